package pgnfs.lock;

import pgnfs.handle.FileHandle;

/** A row of the share table. */
public record FileShare(FileHandle file, LockOwner owner, Share share) {}
