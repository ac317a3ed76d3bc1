package pgnfs.fs;

/**
 * The result of a write or a commit.
 *
 * @param stability what was achieved, which may be more than was asked for
 * @param verifier changes whenever unstable writes may have been lost
 */
public record Written(Changed file, Stability stability, long verifier) {}
