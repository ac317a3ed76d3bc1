package pgnfs.store;

import java.util.Map;
import java.util.Optional;
import pgnfs.model.Entry;
import pgnfs.model.Inode;

/**
 * What SQL transactions have changed since some row of the log, as it stands at {@code last}.
 *
 * @param inodes each with its row, or empty if it is gone
 * @param entries likewise
 */
public record Touched(
    LogRow last, Map<Long, Optional<Inode>> inodes, Map<Entry.Key, Optional<Entry>> entries) {}
