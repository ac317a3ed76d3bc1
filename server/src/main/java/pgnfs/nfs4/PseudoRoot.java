package pgnfs.nfs4;

import com.google.common.collect.Comparators;
import java.time.Instant;
import java.time.InstantSource;
import java.util.Map;
import java.util.concurrent.TimeUnit;
import java.util.stream.Collectors;
import pgnfs.export.Exports;
import pgnfs.export.Gatekeeper;
import pgnfs.fs.Attributes;
import pgnfs.fs.Device;
import pgnfs.fs.FileSystem;
import pgnfs.fs.FileType;
import pgnfs.fs.InodeId;
import pgnfs.fs.Page;
import pgnfs.fs.VolumeId;
import pgnfs.fs.VolumeName;
import pgnfs.fs.Volumes;

/**
 * The read-only directory above the volumes (RFC 8881 7.3). A client sees those that it may use.
 */
public final class PseudoRoot {
  private static final InodeId ID = new InodeId(1, 0);
  private static final long SIZE = 4096;

  private final InstantSource clock;
  private final Gatekeeper gatekeeper;

  // Guarded by this.
  private Map<VolumeId, VolumeName> lastSeen = Map.of();
  private Exports lastRules;
  private Instant changed;

  public PseudoRoot(InstantSource clock, Gatekeeper gatekeeper) {
    this.clock = clock;
    this.gatekeeper = gatekeeper;
    lastRules = gatekeeper.rules();
    changed = clock.instant();
  }

  /** Returns a volume's cookie in the listing, which is also the file id that it is mounted on. */
  static long numberOf(VolumeId volume) {
    return Math.max(volume.value() >>> 1, Page.FIRST_COOKIE);
  }

  Attributes attributes(Volumes volumes) {
    Instant time =
        lastChange(
            volumes.list().stream().collect(Collectors.toMap(FileSystem::id, FileSystem::name)));
    long change = TimeUnit.MILLISECONDS.toNanos(time.toEpochMilli());
    return new Attributes(
        ID,
        FileType.DIRECTORY,
        0555,
        2,
        0,
        0,
        SIZE,
        0,
        Device.NONE,
        time,
        time,
        time,
        time,
        change,
        null);
  }

  private synchronized Instant lastChange(Map<VolumeId, VolumeName> volumes) {
    // New rules may show a client other volumes, or the same ones with other rights.
    Exports rules = gatekeeper.rules();
    if (!volumes.equals(lastSeen) || !rules.equals(lastRules)) {
      lastRules = rules;
      lastSeen = volumes;
      changed = Comparators.max(clock.instant(), changed.plusMillis(1));
    }
    return changed;
  }
}
