package pgnfs.cli;

import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Strings;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgnfs.admin.Catalog;
import pgnfs.admin.VolumeSummary;
import pgnfs.base.Sizes;
import pgnfs.store.Space;
import pgnfs.store.VolumePolicy;

/**
 * A volume as {@code volume list} and {@code volume show} print it. Its fields are those of their
 * JSON, and one is null if that setting is off.
 */
record VolumeDetails(
    String name,
    String server,
    Instant created,
    VolumeSummary.@Nullable Origin origin,
    boolean readOnly,
    long usedBytes,
    @Nullable Long limitBytes,
    long files,
    @Nullable Long limitFiles,
    long storedBytes,
    long heldBytes,
    long aloneBytes,
    String compression,
    boolean dedup,
    @Nullable Long historySeconds,
    @Nullable Long historyLimitBytes,
    @Nullable Instant historyStart,
    @Nullable Long feedSeconds,
    @Nullable String atime,
    @Nullable String snapshotDirectory,
    @Nullable String claim) {

  static VolumeDetails of(Catalog catalog, VolumeSummary volume) {
    VolumePolicy policy = volume.policy();
    Space space = catalog.measure(volume.name()).orElse(volume.space());
    return new VolumeDetails(
        volume.name().value(),
        volume.server(),
        volume.created(),
        volume.origin(),
        policy.readOnly(),
        volume.usedBytes(),
        unlessOff(policy.maxBytes()),
        volume.usedFiles(),
        unlessOff(policy.maxFiles()),
        space.stored(),
        space.held(),
        space.alone(),
        policy.compression().toString(),
        policy.dedup(),
        unlessOff(volume.history().toSeconds()),
        unlessOff(policy.historyLimit()),
        volume.historyStart(),
        unlessOff(volume.feed().toSeconds()),
        policy.relatime() ? "relative" : null,
        Strings.emptyToNull(policy.snapshotDirectory()),
        volume.claim());
  }

  static Table table(List<VolumeDetails> volumes) {
    var table =
        new Table(
            "NAME",
            "SERVER",
            "USED",
            "SIZE",
            "FILES",
            "STORED",
            "SNAPSHOTS",
            "COMPRESSION",
            "CREATED",
            "ALONE");
    for (VolumeDetails volume : volumes) {
      table.add(
          volume.name,
          volume.server,
          Sizes.format(volume.usedBytes),
          volume.limitBytes == null ? "-" : Sizes.format(volume.limitBytes),
          volume.files + (volume.limitFiles == null ? "" : "/" + volume.limitFiles),
          Sizes.format(volume.storedBytes),
          Sizes.format(volume.heldBytes),
          volume.encoding(),
          second(volume.created),
          Sizes.format(volume.aloneBytes));
    }
    return table;
  }

  /** Returns a line for each fact, to which more can be added. */
  Table facts() {
    var table = new Table("Volume:", name + (readOnly ? ", read-only" : ""));
    table.add("Server:", server);
    table.add("Created:", second(created));
    if (claim != null) {
      table.add("PersistentVolume:", claim);
    }
    if (origin != null) {
      table.add(
          "Forked from:",
          (origin.volume() == null ? "a deleted volume" : origin.volume())
              + ", as of "
              + second(origin.time()));
    }
    table.add(
        "Used:",
        Sizes.format(usedBytes) + (limitBytes == null ? "" : " of " + Sizes.format(limitBytes)));
    table.add("Files:", files + (limitFiles == null ? "" : " of " + limitFiles));
    table.add(
        "Stored:",
        "%s, of which %s for it alone and %s for snapshots and history"
            .formatted(
                Sizes.format(storedBytes), Sizes.format(aloneBytes), Sizes.format(heldBytes)));
    table.add("Compression:", encoding());
    table.add("History:", period(historySeconds) + reach());
    table.add("Feed:", period(feedSeconds));
    table.add("Access times:", requireNonNullElse(atime, "off"));
    table.add("Snapshot directory:", requireNonNullElse(snapshotDirectory, "off"));
    return table;
  }

  private String reach() {
    String limit =
        historyLimitBytes == null
            ? "of any size"
            : "and at most " + Sizes.format(historyLimitBytes);
    return historyStart == null
        ? ""
        : " " + limit + "; it goes back to " + second(historyStart.plusNanos(999_999_999));
  }

  private String encoding() {
    return compression + (dedup ? "+dedup" : "");
  }

  private static String period(@Nullable Long seconds) {
    return seconds == null ? "off" : Periods.format(Duration.ofSeconds(seconds));
  }

  private static Instant second(Instant time) {
    return time.truncatedTo(ChronoUnit.SECONDS);
  }

  private static @Nullable Long unlessOff(long value) {
    return value == 0 ? null : value;
  }
}
