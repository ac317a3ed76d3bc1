package pgnfs.db;

import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;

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
  private static final Set<String> REFUSALS = Set.of("55P03", "23505", "23503", "40001", "53100");

  private final Kind kind;
  private final boolean isRelayed;

  public DatabaseException(Kind kind, String message) {
    super(message);
    this.kind = kind;
    isRelayed = false;
  }

  public DatabaseException(SQLException cause) {
    this(cause, false);
  }

  private DatabaseException(SQLException cause, boolean isRelayed) {
    super(cause.getMessage(), cause);
    this.isRelayed = isRelayed;
    // The pool reports its timeout by this type, and the driver never does.
    kind =
        cause instanceof SQLTransientConnectionException ? Kind.NOT_SENT : kindOf(stateOf(cause));
  }

  public Kind kind() {
    return kind;
  }

  /** Tells whether the statement may have committed all the same. */
  public boolean mayHaveTakenEffect() {
    return kind == Kind.DISCONNECTED
        || (isRelayed
            && kind != Kind.NOT_SENT
            && getCause() instanceof SQLException cause
            && !REFUSALS.contains(String.valueOf(cause.getSQLState())));
  }

  /**
   * Returns this as the failure of a call that a coordinator of Citus had handed to a worker. The
   * first may be cancelled, or fail, when the second has committed.
   */
  public DatabaseException relayed() {
    return getCause() instanceof SQLException cause ? new DatabaseException(cause, true) : this;
  }

  /** Tells whether the database refused a change because it takes none. */
  public boolean isReadOnly() {
    return getCause() instanceof SQLException cause
        && Database.READ_ONLY.equals(cause.getSQLState());
  }

  /** Tells whether the database found its own data damaged. */
  public boolean isCorruption() {
    return getCause() instanceof SQLException cause && "XX001".equals(cause.getSQLState());
  }

  /** Returns the SQLSTATE, which for any lost connection is of class 08. */
  public static String stateOf(SQLException failure) {
    return Citus.isWorkerAway(failure)
        ? "08006"
        : Objects.requireNonNullElse(failure.getSQLState(), "08000");
  }

  private static Kind kindOf(String state) {
    return switch (state) {
      // A lock timeout that fires just as the lock is granted is reported as a cancellation.
      case "55P03", "57014", "40P01" -> Kind.LOCKED;
      case "23505", "23503", "40001" -> Kind.OUT_OF_STEP;
      case "PN001" -> Kind.REPLACED;
      case "53100" -> Kind.DISK_FULL;
      case "53300", "25006", "3D000" -> Kind.DISCONNECTED;
      // An error in the database's files or a crash can strike during the commit itself.
      default ->
          Stream.of("08", "28", "57", "58").anyMatch(state::startsWith)
              ? Kind.DISCONNECTED
              : Kind.OTHER;
    };
  }
}
