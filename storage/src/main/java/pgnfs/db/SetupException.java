package pgnfs.db;

import com.google.common.base.Ascii;
import com.google.common.base.CharMatcher;
import com.google.common.base.Throwables;
import java.io.EOFException;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.sql.SQLException;
import javax.net.ssl.SSLException;
import org.jspecify.annotations.Nullable;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;
import pgnfs.base.pem.PemException;
import pgnfs.db.url.DatabaseAddress;

/** A problem that a person has to put right. The message is one sentence, with no password. */
public final class SetupException extends RuntimeException {
  private final boolean unreachable;

  public SetupException(String sentence) {
    this(sentence, null, false);
  }

  private SetupException(String sentence, @Nullable SQLException cause, boolean unreachable) {
    super(sentence, cause);
    this.unreachable = unreachable;
  }

  /** Returns a problem that may end by itself, and so can be waited for. */
  static SetupException passing(String sentence) {
    return new SetupException(sentence, null, true);
  }

  /** Says what went wrong, by the SQLSTATE of the driver's own exception. */
  public static SetupException explain(DatabaseAddress address, SQLException failure) {
    // A pool wraps the driver's exception in one of its own.
    SQLException cause = failure;
    for (Throwable link : Throwables.getCausalChain(failure)) {
      if (link instanceof PSQLException original) {
        cause = original;
      } else if (link instanceof PemException) {
        return new SetupException(String.valueOf(link.getMessage()), failure, false);
      }
    }
    String state = DatabaseException.stateOf(cause);
    if (meansUnreachable(state) && !isRefusalInTls(cause)) {
      return new SetupException(
          "Cannot reach the database " + address + " (" + reason(cause) + ").", failure, true);
    }
    return new SetupException(
        sentence(address, state, reason(cause)), failure, state.equals(Database.READ_ONLY));
  }

  /**
   * Whether waiting may be enough: the server is down, starting, stopping, full or yet to be
   * promoted.
   */
  public boolean isUnreachable() {
    return unreachable;
  }

  /** Tells whether the database refused a change because it takes none. */
  public boolean isReadOnly() {
    return getCause() instanceof SQLException cause && new DatabaseException(cause).isReadOnly();
  }

  private static boolean meansUnreachable(String state) {
    // 08004 is a refusal, such as of a login with no password.
    return (state.startsWith("08") && !state.equals("08004"))
        || state.startsWith("57P")
        || state.equals("53300");
  }

  /** The driver gives these the SQLSTATEs of a lost connection. */
  private static boolean isRefusalInTls(SQLException failure) {
    if (failure.getCause() instanceof SSLException) {
      Throwable root = Throwables.getRootCause(failure);
      // A proxy whose server is down may hang up in the handshake.
      return !(root instanceof EOFException || root instanceof SocketException);
    }
    // A connection that broke has a cause, and a certificate for another host has none.
    return failure instanceof PSQLException own
        && "08006".equals(own.getSQLState())
        && own.getCause() == null
        && own.getServerErrorMessage() == null;
  }

  private static String sentence(DatabaseAddress address, String state, String reason) {
    return switch (state) {
      // The server does not tell a wrong password from an unknown role.
      case "28P01" ->
          "The password for %s is wrong, or that role does not exist.".formatted(address);
      case "28000", "08004" -> "The database %s refused the login (%s).".formatted(address, reason);
      case "3D000" ->
          "The database %s does not exist: make it with CREATE DATABASE %s OWNER %s."
              .formatted(address, quote(address.database()), quote(address.user()));
      case "42501" ->
          "A privilege is missing in %s (%s): pgnfs needs GRANT CONNECT, CREATE ON DATABASE %s TO %s."
              .formatted(address, reason, quote(address.database()), quote(address.user()));
      case Database.READ_ONLY ->
          ReadOnly.ask(address)
              .orElse("The database %s is read-only, or was a moment ago.".formatted(address));
      // The functions of pgnfs refuse a request with these.
      case "42704", "42710", "42602", "54000" ->
          Ascii.toUpperCase(reason.charAt(0)) + reason.substring(1) + ".";
      default -> "Cannot use the database %s (%s).".formatted(address, reason);
    };
  }

  private static String reason(SQLException failure) {
    Throwable root = Throwables.getRootCause(failure);
    if (root instanceof UnknownHostException) {
      return "no such host";
    }
    ServerErrorMessage report = root instanceof PSQLException e ? e.getServerErrorMessage() : null;
    String text = report == null ? root.getMessage() : report.getMessage();
    String line = text == null ? "" : text.lines().findFirst().orElse("");
    return line.isEmpty()
        ? "the connection was closed"
        : CharMatcher.is('.').trimTrailingFrom(line);
  }

  private static String quote(String identifier) {
    return '"' + identifier.replace("\"", "\"\"") + '"';
  }
}
