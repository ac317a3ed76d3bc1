package pgnfs.lock;

import org.jspecify.annotations.Nullable;
import pgnfs.handle.FileHandle;

/**
 * A row of the lock table.
 *
 * @param blocker for a lock that is waited for, one that stands in its way
 */
public record FileLock(FileHandle file, RangeLock lock, @Nullable RangeLock blocker) {}
