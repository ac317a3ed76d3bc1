package pgnfs.model;

/** A row of the log whose state can be read. */
public record Point(long position, long changeSet) {}
