package pgnfs.model;

import pgnfs.base.Bytes;

/** Stored bytes. A blob never changes, and is no larger than a {@link Chunk}. */
public record Blob(long id, Bytes data) {}
