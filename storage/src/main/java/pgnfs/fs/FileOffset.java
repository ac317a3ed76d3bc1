package pgnfs.fs;

/** A place in a file. The offset is unsigned. */
public record FileOffset(InodeId file, long offset) {}
