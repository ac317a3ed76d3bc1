package pgnfs.maintenance;

import java.util.List;
import org.jspecify.annotations.Nullable;
import pgnfs.fs.VolumeId;
import pgnfs.fs.VolumeName;
import pgnfs.model.Compression;
import pgnfs.store.Space;

/**
 * What the database shows of a volume's need for attention.
 *
 * @param name null once it is deleted
 * @param space as the last sweep measured it
 * @param position that of its log's last row
 * @param time that of the same row
 * @param outside the position of the last row that did not come from a server's writer
 * @param periods those of its schedules, in nanoseconds
 */
public record Signs(
    VolumeId id,
    @Nullable VolumeName name,
    Compression compression,
    Space space,
    long position,
    long time,
    long outside,
    List<Long> periods,
    boolean hasHistory,
    boolean hasFeed,
    boolean hasPin,
    boolean hasExpiry,
    boolean hasRemnants) {}
