package pgnfs.nfs4.state;

import com.google.common.base.Ticker;
import com.google.common.collect.ArrayListMultimap;
import com.google.common.collect.Multimap;
import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.util.BitSet;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.locks.Lock;
import java.util.concurrent.locks.ReentrantLock;
import pgnfs.base.Bytes;
import pgnfs.fs.Delegation;
import pgnfs.fs.DelegationRecord;
import pgnfs.fs.DelegationRecords;
import pgnfs.fs.WouldBlock;
import pgnfs.handle.FileHandle;

/**
 * Keeps the database's records of delegations ahead of the delegations themselves.
 *
 * <p>A record covers a block of inode numbers. It names single files, so that after a takeover only
 * those wait. But a client that opens one file after another would then wait for a commit each
 * time. So in a burst the record names its whole block, and is cut back once the burst is over.
 *
 * <p>The monitor is the innermost lock, and nothing waits under it.
 */
final class DelegationRecorder {
  /** A block that has not been used for this long is no longer in a burst. */
  private static final Duration QUIET = Duration.ofSeconds(1);

  /** How many opens may wait for a record between two sweeps. Others get no delegation. */
  private static final int WRITES_PER_SWEEP = 128;

  /** An open does not wait longer for its turn to write, as it can do without. */
  private static final Duration PATIENCE = Duration.ofMillis(20);

  /** A file's place in a record. */
  record Entry(DelegationRecord.Key key, int bit) {
    static Entry of(Client client, FileHandle file, Delegation.Kind kind) {
      return of(client, file, DelegationRecord.Kind.valueOf(kind.name()));
    }

    static Entry of(Client client, FileHandle file, DelegationRecord.Kind kind) {
      long inode = file.inode().number();
      return new Entry(
          new DelegationRecord.Key(
              client.name(), file.volume(), inode / DelegationRecord.BLOCK, kind),
          (int) (inode % DelegationRecord.BLOCK));
    }
  }

  private static final class Block {
    final BitSet held = new BitSet();

    /** What an earlier process recorded, for as long as that is honoured. */
    BitSet inherited = new BitSet();

    /** What the database is sure to have, whatever becomes of a write that is under way. */
    BitSet stored = new BitSet();

    /** Whether the database may have more than that. */
    boolean isUncertain;

    long lastUse;

    BitSet needed() {
      BitSet needed = (BitSet) held.clone();
      needed.or(inherited);
      return needed;
    }
  }

  private final DelegationRecords records;
  private final Ticker ticker;

  /** Orders the writes. It is taken before the monitor. */
  private final Lock storing = new ReentrantLock();

  // Guarded by this.
  private final Map<DelegationRecord.Key, Block> blocks = new HashMap<>();

  /** The blocks whose records may differ from what is needed. */
  private final Set<DelegationRecord.Key> untidy = new HashSet<>();

  private final Multimap<Bytes, DelegationRecord.Key> inherited = ArrayListMultimap.create();
  private int writesLeft = WRITES_PER_SWEEP;

  DelegationRecorder(DelegationRecords records, Ticker ticker) {
    this.records = records;
    this.ticker = ticker;
  }

  /** Reads an earlier process's records, and keeps each until it is released. Waits. */
  void inherit() {
    List<DelegationRecord> found = records.list();
    synchronized (this) {
      for (DelegationRecord record : found) {
        Block block = use(record.key());
        block.inherited = record.bits();
        block.stored = record.bits();
        inherited.put(record.key().client(), record.key());
      }
    }
  }

  /** Returns the names of the clients that have inherited records. */
  synchronized List<Bytes> heirs() {
    return List.copyOf(inherited.keySet());
  }

  synchronized boolean isInherited(Entry entry) {
    Block block = blocks.get(entry.key());
    return block != null && block.inherited.get(entry.bit());
  }

  synchronized void releaseInherited(Bytes client) {
    inherited.removeAll(client).forEach(key -> use(key).inherited = new BitSet());
  }

  /** Tries to have a file recorded, so that {@link #addIfRecorded} will take it. */
  void prepare(Entry entry, boolean mayBlock) {
    if (!needsWrite(entry)) {
      return;
    }
    if (!mayBlock) {
      throw new WouldBlock();
    }
    if (Uninterruptibles.tryLockUninterruptibly(storing, PATIENCE)) {
      try {
        if (needsWrite(entry)) {
          write(entry.key(), widen(entry));
        }
      } finally {
        storing.unlock();
      }
    }
  }

  synchronized boolean addIfRecorded(Entry entry) {
    if (!isRecorded(entry)) {
      return false;
    }
    add(entry);
    return true;
  }

  /** Adds a file, whose record follows at the next {@link #flush}. */
  synchronized void add(Entry entry) {
    use(entry.key()).held.set(entry.bit());
  }

  synchronized void remove(Entry entry) {
    use(entry.key()).held.clear(entry.bit());
  }

  /** Makes a record say exactly what is needed, and tells whether that worked. Waits. */
  boolean flush(DelegationRecord.Key key) {
    storing.lock();
    try {
      BitSet needed;
      synchronized (this) {
        Block block = blocks.get(key);
        if (block == null || isExact(block)) {
          return true;
        }
        needed = block.needed();
        block.stored.and(needed);
      }
      return write(key, needed);
    } finally {
      storing.unlock();
    }
  }

  /** Cuts back the records of the blocks that have fallen quiet. Waits for the database. */
  void sweep() {
    List<DelegationRecord.Key> quiet;
    synchronized (this) {
      writesLeft = WRITES_PER_SWEEP;
      quiet = untidy.stream().filter(key -> !isInBurst(key)).toList();
    }
    for (DelegationRecord.Key key : quiet) {
      if (!flush(key)) {
        return;
      }
      forgetIfTidy(key);
    }
  }

  private synchronized boolean needsWrite(Entry entry) {
    if (isRecorded(entry)) {
      use(entry.key());
      return false;
    }
    return writesLeft > 0;
  }

  private boolean isRecorded(Entry entry) {
    Block block = blocks.get(entry.key());
    return block != null && block.stored.get(entry.bit());
  }

  private synchronized BitSet widen(Entry entry) {
    writesLeft--;
    boolean isInBurst = isInBurst(entry.key());
    BitSet wider = (BitSet) use(entry.key()).stored.clone();
    wider.set(entry.bit());
    if (isInBurst) {
      wider.set(0, DelegationRecord.BLOCK);
    }
    return wider;
  }

  private boolean write(DelegationRecord.Key key, BitSet files) {
    Block block;
    synchronized (this) {
      block = blocks.computeIfAbsent(key, absent -> new Block());
      block.isUncertain = true;
      untidy.add(key);
    }
    if (!records.put(new DelegationRecord(key, Bytes.wrap(files.toByteArray())))) {
      return false;
    }
    synchronized (this) {
      block.stored = files;
      block.isUncertain = false;
    }
    return true;
  }

  private synchronized void forgetIfTidy(DelegationRecord.Key key) {
    Block block = blocks.get(key);
    if (block != null && isExact(block) && !isInBurst(key)) {
      untidy.remove(key);
      if (block.stored.isEmpty()) {
        blocks.remove(key);
      }
    }
  }

  private static boolean isExact(Block block) {
    return !block.isUncertain && block.stored.equals(block.needed());
  }

  private boolean isInBurst(DelegationRecord.Key key) {
    Block block = blocks.get(key);
    return block != null && ticker.read() - block.lastUse < QUIET.toNanos();
  }

  private Block use(DelegationRecord.Key key) {
    Block block = blocks.computeIfAbsent(key, absent -> new Block());
    block.lastUse = ticker.read();
    untidy.add(key);
    return block;
  }
}
