package pgnfs.db;

import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.util.Set;

/** A statement failed while serving. Its kind, taken from the SQLSTATE, says what may cure it. */
public final class DatabaseException extends RuntimeException {
  /** What went wrong. */
  public enum Kind {
    /** The database is away, or cannot take writes for now. */
    DISCONNECTED,
    /** No connection was free or could be made, so nothing was sent. */
    NOT_SENT,
    /** Another transaction holds a lock. */
    LOCKED,
    /** The database does not hold what this process believes. */
    OUT_OF_STEP,
    /** Another process is active for the server's name. */
    REPLACED,
    DISK_FULL,
    OTHER
  }

  /**
   * The SQLSTATEs that a worker of Citus raises before it commits, and its coordinator never after.
   */
  private static final Set<SqlState> REFUSALS =
      Set.of(
          SqlState.LOCK_NOT_AVAILABLE,
          SqlState.UNIQUE_VIOLATION,
          SqlState.FOREIGN_KEY_VIOLATION,
          SqlState.SERIALIZATION_FAILURE,
          SqlState.DISK_FULL);

  private final Kind kind;
  private final SqlState state;
  private boolean isRelayed;

  public DatabaseException(Kind kind, String message) {
    super(message);
    this.kind = kind;
    state = SqlState.OTHER;
  }

  public DatabaseException(SQLException cause) {
    super(cause.getMessage(), cause);
    state = SqlState.of(cause);
    // The pool reports its timeout by this type, and the driver never does.
    kind = cause instanceof SQLTransientConnectionException ? Kind.NOT_SENT : kindOf(state);
  }

  public Kind kind() {
    return kind;
  }

  /** Tells whether the statement may have committed all the same. */
  public boolean mayHaveTakenEffect() {
    return kind == Kind.DISCONNECTED
        || (isRelayed && kind != Kind.NOT_SENT && !REFUSALS.contains(state));
  }

  /**
   * Marks this as the failure of a call that a coordinator of Citus had handed to a worker. The
   * first may be cancelled, or fail, when the second has committed.
   */
  public DatabaseException relayed() {
    isRelayed = getCause() != null;
    return this;
  }

  /** Tells whether the database refused a change because it takes none. */
  public boolean isReadOnly() {
    return state == SqlState.READ_ONLY;
  }

  /** Tells whether the database found its own data damaged. */
  public boolean isCorruption() {
    return state == SqlState.DATA_CORRUPTED;
  }

  private static Kind kindOf(SqlState state) {
    return switch (state) {
      // A lock timeout that fires just as the lock is granted is reported as a cancellation.
      case LOCK_NOT_AVAILABLE, QUERY_CANCELED, DEADLOCK -> Kind.LOCKED;
      case UNIQUE_VIOLATION, FOREIGN_KEY_VIOLATION, SERIALIZATION_FAILURE -> Kind.OUT_OF_STEP;
      case REPLACED -> Kind.REPLACED;
      case DISK_FULL -> Kind.DISK_FULL;
      case DISCONNECTED, READ_ONLY -> Kind.DISCONNECTED;
      default -> Kind.OTHER;
    };
  }
}
