package pgnfs.postgres;

import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.util.Objects;
import java.util.stream.Stream;

/** A statement failed while serving. Its kind, taken from the SQLSTATE, says what may cure it. */
public final class DatabaseException extends RuntimeException {
  /** What went wrong. Only after {@code DISCONNECTED} may the statement have taken effect. */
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

  private final Kind kind;

  public DatabaseException(Kind kind, String message) {
    super(message);
    this.kind = kind;
  }

  DatabaseException(SQLException cause) {
    super(cause.getMessage(), cause);
    // The pool reports its timeout by this type, and the driver never does.
    kind =
        cause instanceof SQLTransientConnectionException
            ? Kind.NOT_SENT
            : kindOf(Objects.requireNonNullElse(cause.getSQLState(), "08000"));
  }

  public Kind kind() {
    return kind;
  }

  /** Tells whether the database found its own data damaged. */
  boolean isCorruption() {
    return getCause() instanceof SQLException cause && "XX001".equals(cause.getSQLState());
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
