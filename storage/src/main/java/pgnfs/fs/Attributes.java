package pgnfs.fs;

import java.time.Instant;

/**
 * What stat(2) tells of a file.
 *
 * @param mode the twelve permission bits, without the type
 * @param used the bytes that hold data, which excludes holes
 * @param change grows with every change to the file
 */
public record Attributes(
    InodeId id,
    FileType type,
    int mode,
    int links,
    int uid,
    int gid,
    long size,
    long used,
    Device device,
    Instant atime,
    Instant mtime,
    Instant ctime,
    Instant birthTime,
    long change) {}
