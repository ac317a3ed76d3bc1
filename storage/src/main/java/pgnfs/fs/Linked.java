package pgnfs.fs;

/** A file with its new name counted, and the directory that holds that name. */
public record Linked(Attributes file, Changed directory) {}
