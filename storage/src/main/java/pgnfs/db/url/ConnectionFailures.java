package pgnfs.db.url;

import com.google.common.base.CharMatcher;
import com.google.common.base.Strings;
import com.google.common.base.Throwables;
import java.io.EOFException;
import java.net.SocketException;
import java.net.UnknownHostException;
import java.sql.SQLException;
import java.util.Objects;
import javax.net.ssl.SSLException;
import org.postgresql.util.PSQLException;
import org.postgresql.util.ServerErrorMessage;
import pgnfs.base.UserError;
import pgnfs.base.UserError.Code;
import pgnfs.base.pem.PemException;

/** Tells a person why a connection could not be made, or was lost. */
public final class ConnectionFailures {
  private ConnectionFailures() {}

  /** Says whether the server, the login or the database's name is at fault. */
  public static UserError explain(DatabaseAddress address, SQLException failure) {
    // A pool wraps the driver's exception in one of its own.
    SQLException cause = failure;
    for (Throwable link : Throwables.getCausalChain(failure)) {
      if (link instanceof PSQLException original) {
        cause = original;
      } else if (link instanceof PemException) {
        return new UserError(Code.INVALID, String.valueOf(link.getMessage()), failure);
      }
    }
    String state = Objects.requireNonNullElse(cause.getSQLState(), "08000");
    String reason = reason(failure);
    return switch (state) {
      // The server does not tell a wrong password from an unknown role.
      case "28P01" ->
          new UserError(
              Code.DENIED,
              "The password for %s is wrong, or that role does not exist.%s"
                  .formatted(
                      address,
                      endsALine(address) ? " It ends in a line break, as from a file." : ""),
              failure);
      case "28000", Logins.REJECTED ->
          new UserError(
              Code.DENIED,
              "The database %s refused the login (%s).".formatted(address, reason),
              failure);
      case "3D000" ->
          new UserError(
              Code.INVALID,
              "The database %s does not exist: make it with CREATE DATABASE %s OWNER %s."
                  .formatted(address, quote(address.database()), quote(address.user())),
              failure);
      case "42501" ->
          new UserError(
              Code.DENIED,
              "A privilege is missing in %s (%s): pgnfs needs GRANT CONNECT, CREATE ON DATABASE %s TO %s."
                  .formatted(address, reason, quote(address.database()), quote(address.user())),
              failure);
      // These say that the connection broke, or that the server is starting, stopping or full.
      default ->
          state.matches("08...|57P..|53300") && !isRefusalInTls(cause)
              ? unreachable(address, failure)
              : new UserError(Code.FAILED, cannotUse(address, failure), failure);
    };
  }

  public static UserError unreachable(DatabaseAddress address, SQLException failure) {
    return new UserError(
        Code.UNAVAILABLE,
        "Cannot reach the database %s (%s).".formatted(address, reason(failure)),
        failure);
  }

  /** Returns the sentence for a failure that has no wording of its own. */
  public static String cannotUse(DatabaseAddress address, SQLException failure) {
    return "Cannot use the database %s (%s).".formatted(address, reason(failure));
  }

  private static boolean endsALine(DatabaseAddress address) {
    return address.properties().getProperty("password", "").matches("(?s).*[\r\n]");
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

  /** Returns what the server or the network said, as one line. */
  public static String reason(SQLException failure) {
    Throwable root = Throwables.getRootCause(failure);
    if (root instanceof UnknownHostException) {
      return "no such host";
    }
    ServerErrorMessage report = root instanceof PSQLException e ? e.getServerErrorMessage() : null;
    String text = Strings.nullToEmpty(report == null ? root.getMessage() : report.getMessage());
    // The server's message is one sentence, but may quote a file name that has a line feed.
    String line = report == null ? text.lines().findFirst().orElse("") : text.replace("\n", "\\n");
    return line.isEmpty()
        ? "the connection was closed"
        : CharMatcher.is('.').trimTrailingFrom(line);
  }

  private static String quote(String identifier) {
    return '"' + identifier.replace("\"", "\"\"") + '"';
  }
}
