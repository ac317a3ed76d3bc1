package pgnfs.fs;

/** The result of a look-up. */
public record Found(Attributes file, Attributes directory) {}
