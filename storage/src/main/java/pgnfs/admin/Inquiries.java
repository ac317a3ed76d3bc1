package pgnfs.admin;

import com.google.common.base.Stopwatch;
import com.google.common.util.concurrent.Uninterruptibles;
import java.security.SecureRandom;
import java.sql.SQLException;
import java.time.Duration;
import org.jspecify.annotations.Nullable;
import pgnfs.base.UserError;
import pgnfs.db.Database;
import pgnfs.db.SqlState;
import pgnfs.store.LogListener;

/**
 * How a command asks a server's active process something, with only the database between them. A
 * question is a row, which NOTIFY points the {@link Inbox} to. Questions and answers are text that
 * storage does not look into. Every method fails as a person's command does.
 */
public record Inquiries(Database database) {
  /** A question that no process has taken by then is void, so nothing is done long after. */
  static final Duration VALIDITY = Duration.ofSeconds(10);

  private static final Duration POLL_PAUSE = Duration.ofMillis(100);
  private static final SecureRandom RANDOM = new SecureRandom();

  /** A question that has been asked. */
  public record Asked(long id, String server) {}

  private record Progress(boolean isTaken, @Nullable String answer, int incarnation) {}

  public Asked ask(String server, String question) {
    long id = RANDOM.nextLong();
    database.administer(
        sql -> {
          // A command that was interrupted has left its row.
          sql.execute("DELETE FROM inquiry WHERE asked < now() - interval '2 minutes'");
          return sql.execute(
              "INSERT INTO inquiry (id, server, question) VALUES (?, ?, ?)", id, server, question);
        });
    ring();
    return new Asked(id, server);
  }

  /** Waits for the answer, and removes the row. The patience must be from 15 s to a minute. */
  public String await(Asked asked, Duration patience) {
    Stopwatch waited = Stopwatch.createStarted();
    Integer taker = null;
    while (waited.elapsed().compareTo(patience) < 0) {
      Uninterruptibles.sleepUninterruptibly(POLL_PAUSE);
      Progress progress = progress(asked);
      if (progress.answer() != null) {
        execute("DELETE FROM inquiry WHERE id = ?", asked);
        return progress.answer();
      }
      if (!progress.isTaken()) {
        if (waited.elapsed().compareTo(VALIDITY) > 0
            && execute("DELETE FROM inquiry WHERE id = ? AND NOT is_taken", asked) > 0) {
          throw new UserError(
              "The server '%s' does not answer, and has done nothing: see pgnfs status and its log."
                  .formatted(asked.server()));
        }
        ring(); // It may only just have begun to listen.
      } else if (taker == null) {
        taker = progress.incarnation();
      } else if (taker != progress.incarnation()) {
        throw new UserError(
            "Another process took over the server '%s' before it had answered: try again."
                .formatted(asked.server()));
      }
    }
    throw unfinished(asked);
  }

  private Progress progress(Asked asked) {
    return database
        .administer(
            sql ->
                sql.first(
                    "SELECT is_taken, answer, incarnation FROM inquiry LEFT JOIN server ON name = inquiry.server WHERE id = ?",
                    row -> new Progress(row.getBoolean(1), row.getString(2), row.getInt(3)),
                    asked.id()))
        .orElseThrow(() -> unfinished(asked));
  }

  /**
   * A commit that waits for a replica can hold NOTIFY's lock for ever. A server whose calls are
   * stuck behind that looks into its inbox by itself.
   */
  private void ring() {
    database.administer(
        sql -> {
          try {
            return sql.execute(
                "SELECT set_config('lock_timeout', '100ms', true), pg_notify(?, '')",
                LogListener.INQUIRY_CHANNEL);
          } catch (SQLException e) {
            if (SqlState.of(e) != SqlState.LOCK_NOT_AVAILABLE) {
              throw e;
            }
            return 0;
          }
        });
  }

  private int execute(String statement, Asked asked) {
    return database.administer(sql -> sql.execute(statement, asked.id()));
  }

  private static UserError unfinished(Asked asked) {
    return new UserError(
        "The server '%s' did not finish its answer: see pgnfs status and its log, and try again."
            .formatted(asked.server()));
  }
}
