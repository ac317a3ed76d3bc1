package pgnfs.fs;

/**
 * The result of a creation.
 *
 * @param isNew false if the file was there before the call
 */
public record Created(Attributes file, Changed directory, boolean isNew) {}
