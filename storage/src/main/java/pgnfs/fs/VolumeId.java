package pgnfs.fs;

/** A volume's identity. It is random, so that no restore can give it to a second volume. */
public record VolumeId(long value) {}
