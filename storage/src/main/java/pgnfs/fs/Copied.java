package pgnfs.fs;

/**
 * The result of a copy, which is stable.
 *
 * @param count the bytes that were copied
 */
public record Copied(long count, Written target) {}
