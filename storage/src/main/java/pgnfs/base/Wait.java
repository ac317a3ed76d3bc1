package pgnfs.base;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** What a {@link WatchedThread} is waiting for, or a client that was told to try again. */
public interface Wait {
  /**
   * What a call can wait for. Their names, in lower case, are promised in docs/troubleshooting.md.
   */
  enum Kind implements Wait {
    /** A free worker thread. */
    WORKER,
    /** The end of an SQL transaction that has locked a row. */
    TRANSACTION,
    /** The return of a database that is away. */
    DATABASE,
    /** Room on the database's disk. */
    DISK,
    /** A free connection of the pool. */
    CONNECTION,
    /** PostgreSQL's answer. */
    STATEMENT,
    /** The volume's commits that are ahead of it. */
    COMMIT,
    /** The return of a delegation. */
    DELEGATION,
    /** Maintenance, which holds back large writes while it is behind. */
    MAINTENANCE,
    /** The close of another client's open that denies the access. */
    DENY_MODE,
    /** The end of the grace period. */
    GRACE,
    /** The look-up of a host that an export rule names. */
    HOST_NAME,
    OTHER
  }

  /** A change needs rows that a transaction has locked. They are probably among these inodes. */
  record OnRows(long volume, List<Long> inodes) implements Wait {}

  /** A change is queued for a volume's writer. */
  interface OnWriter extends Wait {
    /** Returns the thread that is the writer now, or was last. */
    @Nullable Thread leader();
  }
}
