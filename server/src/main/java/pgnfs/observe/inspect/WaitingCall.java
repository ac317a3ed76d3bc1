package pgnfs.observe.inspect;

import com.google.common.base.Joiner;
import java.util.function.Function;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import pgnfs.admin.Backend;
import pgnfs.admin.Cause;
import pgnfs.observe.log.Printable;

/**
 * A call that a client is waiting for.
 *
 * @param file the last that it named. For a call on a name, that is the directory
 * @param retrying whether it was told to try again, and so waits in its client
 */
public record WaitingCall(
    String client,
    String protocol,
    String operation,
    @Nullable Location file,
    double seconds,
    boolean retrying,
    Cause waitsFor) {
  /** Says what it waits for, with all that is known of PostgreSQL's processes. */
  public String reason() {
    return reason(backend -> backend.pid() + details(backend));
  }

  /** The same with only their ids, as an application chooses some of the rest. */
  String briefReason() {
    return reason(backend -> Integer.toString(backend.pid()));
  }

  private String reason(Function<Backend, String> describe) {
    String blockers =
        waitsFor.blockers().stream().map(describe).collect(Collectors.joining(" or "));
    return switch (waitsFor.kind()) {
      case WORKER -> "a free worker, as all are busy with other calls";
      case TRANSACTION ->
          blockers.isEmpty()
              ? "an SQL transaction"
              : "the SQL transaction of PostgreSQL process " + blockers;
      case DATABASE -> "the database, which is away";
      case DISK -> "room on the database's disk";
      case CONNECTION -> "a free connection to the database";
      case STATEMENT -> statement(blockers);
      case COMMIT -> "the volume's earlier commits";
      case DELEGATION -> "the return of a delegation";
      case MAINTENANCE -> "maintenance, which is behind";
      case DENY_MODE -> "the close of an open that denies it";
      case GRACE -> "the end of the grace period";
      case HOST_NAME -> "the look-up of a host's name";
      case OTHER -> "other work in the server";
    };
  }

  private String statement(String blockers) {
    Backend backend = waitsFor.backend();
    if (backend == null) {
      return "a statement";
    }
    String event = backend.waitEvent() == null ? "" : " (" + backend.waitEvent() + ")";
    return "a statement in PostgreSQL process "
        + backend.pid()
        + event
        + (blockers.isEmpty() ? "" : ", which is blocked by process " + blockers);
  }

  private static String details(Backend backend) {
    Double seconds = backend.transactionSeconds();
    String details =
        Joiner.on(", ")
            .skipNulls()
            .join(
                backend.role() == null ? null : "role " + backend.role(),
                backend.application() == null ? null : "application " + backend.application(),
                backend.state(),
                seconds == null ? null : "open for " + Math.round(seconds) + " s");
    return details.isEmpty() ? "" : " (" + Printable.text(details) + ")";
  }
}
