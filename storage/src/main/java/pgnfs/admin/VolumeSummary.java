package pgnfs.admin;

import java.time.Instant;
import pgnfs.fs.VolumeName;
import pgnfs.store.Space;
import pgnfs.store.VolumePolicy;

/**
 * A volume as it is listed. Its usage leaves out buffered writes.
 *
 * @param space as the last sweep found it
 */
public record VolumeSummary(
    VolumeName name,
    String server,
    long usedBytes,
    long usedFiles,
    Instant created,
    VolumePolicy policy,
    Space space) {}
