package pgnfs.fs;

/** A file just before and just after a change, with no other change between them. */
public record Changed(Attributes before, Attributes after) {}
