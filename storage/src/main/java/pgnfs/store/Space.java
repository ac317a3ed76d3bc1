package pgnfs.store;

/**
 * The bytes that a volume's contents take in the database, after compression and deduplication.
 *
 * @param held the part of {@code stored} that only snapshots and history need
 */
public record Space(long stored, long held) {}
