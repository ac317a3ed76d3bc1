package pgnfs.fs;

/** The two directories of a rename, which may be the same one. */
public record Renamed(Changed from, Changed to) {}
