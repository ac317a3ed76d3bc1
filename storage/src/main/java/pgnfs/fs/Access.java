package pgnfs.fs;

/** What a caller may do to a file. For a directory, to execute is to search. */
public record Access(Attributes file, boolean read, boolean write, boolean execute) {}
