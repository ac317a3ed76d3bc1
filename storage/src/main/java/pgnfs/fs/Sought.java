package pgnfs.fs;

/**
 * The result of a seek.
 *
 * @param offset where the region starts, or the file's size if there is none before the end
 */
public record Sought(Attributes file, long offset) {}
