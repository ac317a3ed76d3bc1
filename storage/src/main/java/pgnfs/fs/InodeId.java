package pgnfs.fs;

/**
 * A file's identity within its volume.
 *
 * @param number unique among the files that exist
 * @param generation random, because a restored database hands out numbers a second time
 */
public record InodeId(long number, long generation) {}
