package pgnfs.testing;

import java.time.Duration;
import org.jspecify.annotations.Nullable;
import pgnfs.admin.VolumeChange;
import pgnfs.model.Compression;
import pgnfs.store.VolumePolicy;

/** Changes to one group of a volume's settings. Null leaves a setting as it is. */
public final class Changes {
  private Changes() {}

  public static VolumeChange retention(@Nullable Duration history, @Nullable Duration feed) {
    return new VolumeChange(VolumePolicy.Change.NONE, history, feed, null);
  }

  public static VolumeChange policy(
      @Nullable Long maxBytes,
      @Nullable Long maxFiles,
      @Nullable Compression compression,
      @Nullable Boolean dedup) {
    return new VolumeChange(
        new VolumePolicy.Change(maxBytes, maxFiles, compression, dedup, null, null, null, null),
        null,
        null,
        null);
  }

  public static VolumeChange historySize(long bytes) {
    return new VolumeChange(
        new VolumePolicy.Change(null, null, null, null, bytes, null, null, null), null, null, null);
  }

  public static VolumeChange readOnly(boolean isOn) {
    return new VolumeChange(
        new VolumePolicy.Change(null, null, null, null, null, isOn, null, null), null, null, null);
  }

  public static VolumeChange relatime(boolean isOn) {
    return new VolumeChange(
        new VolumePolicy.Change(null, null, null, null, null, null, isOn, null), null, null, null);
  }

  public static VolumeChange snapshotDirectory(String name) {
    return new VolumeChange(
        new VolumePolicy.Change(null, null, null, null, null, null, null, name), null, null, null);
  }

  public static VolumeChange server(String server) {
    return new VolumeChange(VolumePolicy.Change.NONE, null, null, server);
  }
}
