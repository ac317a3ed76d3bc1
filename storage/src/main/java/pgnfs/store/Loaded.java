package pgnfs.store;

/**
 * Something that was read from a volume.
 *
 * @param position where the volume's log ended in the snapshot that it was read from
 */
public record Loaded<T>(long position, T value) {}
