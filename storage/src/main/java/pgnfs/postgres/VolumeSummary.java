package pgnfs.postgres;

import java.time.Instant;
import pgnfs.fs.VolumeName;

/** A volume as it is listed. Its usage leaves out buffered writes. */
public record VolumeSummary(
    VolumeName name, String server, long usedBytes, long usedFiles, Instant created) {}
