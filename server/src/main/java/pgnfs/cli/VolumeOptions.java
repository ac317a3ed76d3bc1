package pgnfs.cli;

import java.time.Duration;
import org.jspecify.annotations.Nullable;
import pgnfs.admin.VolumeChange;
import pgnfs.model.Compression;
import pgnfs.store.VolumePolicy;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Option;

/** The flags for a volume's settings that can be changed later. */
final class VolumeOptions {
  @Option(
      names = "--size",
      paramLabel = "SIZE",
      description = "The most that its files may hold, such as 10G, or off (at first: off).")
  private @Nullable Long size;

  @Option(
      names = "--files",
      paramLabel = "N",
      converter = Count.class,
      description = "The most files and directories that it may have, or off (at first: off).")
  private @Nullable Long files;

  @Option(
      names = "--compression",
      paramLabel = "off|auto|zstd",
      description =
          "auto is PostgreSQL's lz4, if it has that; zstd is smaller, but SQL cannot read it (at first: auto).")
  private @Nullable Compression compression;

  @Option(
      names = "--dedup",
      arity = "0..1",
      fallbackValue = "true",
      paramLabel = "on|off",
      converter = Switch.class,
      description = "Store equal contents once; --dedup=off ends that (at first: off).")
  private @Nullable Boolean dedup;

  @Option(
      names = "--history",
      paramLabel = "TIME",
      description =
          "Keep every commit readable for this long, such as 24h, or off (at first: off).")
  private @Nullable Duration history;

  @Option(
      names = "--history-size",
      paramLabel = "SIZE",
      converter = HistorySize.class,
      description =
          "Shorten the history so that it keeps at most this much, or off; auto is as much as --size (at first: auto).")
  private @Nullable Long historySize;

  @Option(
      names = "--read-only",
      arity = "0..1",
      fallbackValue = "true",
      paramLabel = "on|off",
      converter = Switch.class,
      description =
          "Refuse every change, by NFS, SQL or import; --read-only=off ends that (at first: off).")
  private @Nullable Boolean readOnly;

  @Option(
      names = "--feed",
      paramLabel = "TIME",
      description =
          "Record changes for pgnfs.changes and keep them this long, such as 7d, or off (at first: off).")
  private @Nullable Duration feed;

  @Option(
      names = "--atime",
      paramLabel = "relative|off",
      description =
          "relative moves a file's access time when it is read, as Linux's relatime does (at first: relative).")
  private @Nullable AccessTimes atime;

  @Option(
      names = "--snapshot-dir",
      paramLabel = "NAME|off",
      converter = DirectoryName.class,
      description = "The hidden directory in which clients find snapshots (at first: .snapshots).")
  private @Nullable String snapshotDirectory;

  /** Returns what was given, together with a move to a server unless that is null. */
  VolumeChange change(@Nullable String server) {
    Boolean relatime = atime == null ? null : atime == AccessTimes.RELATIVE;
    return new VolumeChange(
        new VolumePolicy.Change(
            size, files, compression, dedup, historySize, readOnly, relatime, snapshotDirectory),
        history,
        feed,
        server);
  }

  static final class Count implements ITypeConverter<Long> {
    @Override
    public Long convert(String text) {
      return Values.count(text);
    }
  }

  static final class HistorySize implements ITypeConverter<Long> {
    @Override
    public Long convert(String text) {
      return Values.historySize(text);
    }
  }

  static final class DirectoryName implements ITypeConverter<String> {
    @Override
    public String convert(String text) {
      return Values.snapshotDirectory(text);
    }
  }

  static final class Switch implements ITypeConverter<Boolean> {
    @Override
    public Boolean convert(String text) {
      return Values.isOn(text);
    }
  }
}
