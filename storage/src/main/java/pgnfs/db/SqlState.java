package pgnfs.db;

import com.google.common.base.Ascii;
import com.google.common.collect.ImmutableList;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Set;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;
import pgnfs.base.UserError;
import pgnfs.base.UserError.Code;
import pgnfs.db.url.ConnectionFailures;
import pgnfs.db.url.DatabaseAddress;

/** The SQLSTATEs by which pgnfs tells one failed statement from another. */
public enum SqlState {
  LOCK_NOT_AVAILABLE("55P03"),
  QUERY_CANCELED("57014"),
  DEADLOCK("40P01"),
  SERIALIZATION_FAILURE("40001"),
  UNIQUE_VIOLATION("23505"),
  FOREIGN_KEY_VIOLATION("23503"),
  DISK_FULL("53100"),
  READ_ONLY("25006"),
  NOT_IN_TRANSACTION("25001"),
  NOT_SUPPORTED("0A000"),
  DATA_CORRUPTED("XX001"),
  UNDEFINED_OBJECT("42704"),
  DUPLICATE_OBJECT("42710"),
  /** A name, a path or an instant is malformed, or names the wrong type of file. */
  INVALID("42602", "42622", "42809", "22007"),
  /** The functions of pgnfs raise this for a volume that is read-only, or has no feed. */
  WRONG_STATE("55000"),
  LIMIT_EXCEEDED("54000"),
  /** The functions of pgnfs raise this when another process has taken the server's name. */
  REPLACED("PN001"),
  /**
   * The connection could not be made or was lost. An error in the database's files counts too,
   * because like a crash it can strike during the commit itself.
   */
  DISCONNECTED("08", "28", "57", "58", "53300", "3D000"),
  OTHER("");

  /** The parts of Citus that report a broken connection to a worker as an internal error. */
  private static final Set<String> CONNECTION_CODE =
      Set.of("remote_commands.c", "remote_transaction.c", "multi_copy.c", "intermediate_results.c");

  /** Whole codes, or the classes that codes start with. The first constant that matches wins. */
  private final ImmutableList<String> prefixes;

  SqlState(String... prefixes) {
    this.prefixes = ImmutableList.copyOf(prefixes);
  }

  public static SqlState of(SQLException failure) {
    String code = failure.getSQLState();
    if (code == null || isWorkerAway(failure)) {
      return DISCONNECTED;
    }
    return Arrays.stream(values())
        .filter(state -> state.prefixes.stream().anyMatch(code::startsWith))
        .findFirst()
        .orElseThrow();
  }

  /** Tells whether a coordinator of Citus says that it cannot reach a worker, or has lost it. */
  static boolean isWorkerAway(SQLException failure) {
    ServerErrorMessage report =
        failure instanceof PSQLException e ? e.getServerErrorMessage() : null;
    return report != null
        && ("08006".equals(report.getSQLState())
            || ("XX000".equals(report.getSQLState())
                && CONNECTION_CODE.contains(String.valueOf(report.getFile()))));
  }

  /** Words a failure for a person, and gives it a code. */
  public static UserError explain(DatabaseAddress address, SQLException failure) {
    String reason = ConnectionFailures.reason(failure);
    // The functions of pgnfs refuse a request in words that are meant for a person.
    String refusal = Ascii.toUpperCase(reason.charAt(0)) + reason.substring(1) + ".";
    return switch (of(failure)) {
      case UNDEFINED_OBJECT -> new UserError(Code.NOT_FOUND, refusal, failure);
      case DUPLICATE_OBJECT -> new UserError(Code.ALREADY_EXISTS, refusal, failure);
      case INVALID, WRONG_STATE -> new UserError(Code.INVALID, refusal, failure);
      case LIMIT_EXCEEDED -> new UserError(Code.EXHAUSTED, refusal, failure);
      case DISK_FULL ->
          new UserError(Code.EXHAUSTED, ConnectionFailures.cannotUse(address, failure), failure);
      case LOCK_NOT_AVAILABLE, DEADLOCK, SERIALIZATION_FAILURE ->
          new UserError(Code.BUSY, ConnectionFailures.cannotUse(address, failure), failure);
      case READ_ONLY ->
          new UserError(
              Code.READ_ONLY,
              ReadOnly.ask(address)
                  .orElse("The database %s is read-only, or was a moment ago.".formatted(address)),
              failure);
      default ->
          isWorkerAway(failure)
              ? ConnectionFailures.unreachable(address, failure)
              : ConnectionFailures.explain(address, failure);
    };
  }
}
