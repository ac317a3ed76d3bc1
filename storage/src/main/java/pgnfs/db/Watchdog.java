package pgnfs.db;

import com.google.common.base.Stopwatch;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.postgresql.PGConnection;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Frees the pool's connections that are stuck while others work. A timeout could not tell them from
 * a long statement, so PostgreSQL is asked what each is doing. For one thread.
 */
public final class Watchdog {
  private static final Logger LOG = LoggerFactory.getLogger(Watchdog.class);

  private static final Duration OVERDUE = Duration.ofSeconds(2);
  private static final Duration SILENCE = Duration.ofSeconds(10);

  /** After this long without a silent connection, a slow link is no longer suspected. */
  private static final Duration CALM = Duration.ofHours(1);

  /**
   * A statement takes its locks when it has arrived, and commits at the message after it. If the
   * sender is cut off or paused between the two, no timeout of PostgreSQL's ends that transaction,
   * and it holds its volume's log for ever.
   */
  private static final String END_HALF_SENT_COMMITS =
      """
      SELECT pid, pg_terminate_backend(pid)
        FROM pg_stat_activity
       WHERE datname = current_database() AND usename = current_user AND backend_xid IS NOT NULL
         AND state = 'active' AND wait_event = 'ClientRead' AND query_start < now() - interval '2 seconds'
         AND query ~ ('^(SELECT|/\\*) (' || ?::text || ')[( ]')""";

  /** A coordinator of Citus shows its wait for a worker as one for its client. */
  private static final String IS_SILENT =
      """
      SELECT NOT EXISTS (
             SELECT FROM pg_stat_activity
              WHERE pid = ?
                AND (wait_event_type IS DISTINCT FROM 'Client' OR state_change > now() - make_interval(secs => ?)
                     OR (? AND state = 'active' AND wait_event = 'ClientRead')))""";

  private final Database database;
  private final Stopwatch sinceSearch = Stopwatch.createStarted();
  private final Stopwatch sinceSilence = Stopwatch.createStarted();

  private Duration patience = SILENCE;
  private int turn;

  public Watchdog(Database database) {
    this.database = database;
  }

  /** Asks on a connection that is not the pool's. */
  public void look(Sql sql) {
    try {
      if (sinceSearch.elapsed().compareTo(OVERDUE) > 0) {
        sinceSearch.reset().start();
        endHalfSentCommits(sql);
      }
      examineAnOverdueUse(sql);
    } catch (SQLException e) {
      LOG.debug("The connections could not be examined.", e);
    }
  }

  /** On Citus a slow commit would look half sent, and a worker does not wait for the message. */
  private void endHalfSentCommits(Sql sql) throws SQLException {
    String commits =
        database.isDistributed()
            ? "replace_chunk"
            : "commit_changes|append_journal|apply_batch|apply_journal|replace_chunk";
    for (int ended : sql.list(END_HALF_SENT_COMMITS, row -> row.getInt(1), commits)) {
      LOG.warn(
          "Ended the database's process {}, whose pgnfs fell silent in the middle of a commit.",
          ended);
    }
  }

  private void examineAnOverdueUse(Sql sql) throws SQLException {
    if (sinceSilence.elapsed().compareTo(CALM) > 0) {
      patience = SILENCE;
    }
    List<Map.Entry<Connection, Stopwatch>> overdue =
        database.borrowed().entrySet().stream()
            .filter(use -> use.getValue().elapsed().compareTo(OVERDUE) > 0)
            .toList();
    if (overdue.isEmpty()) {
      return;
    }
    // One at a time, or with a distant database the questions would outlast the lease.
    Map.Entry<Connection, Stopwatch> chosen = overdue.get(Math.floorMod(turn++, overdue.size()));
    Connection connection = chosen.getKey();
    Duration age = chosen.getValue().elapsed();
    int backend = connection.unwrap(PGConnection.class).getBackendPID();
    if (age.compareTo(patience) > 0
        && !Poolers.isProxied(sql.connection())
        && sql.isTrue(IS_SILENT, backend, patience.toSeconds(), database.isDistributed())) {
      LOG.warn(
          "A connection to the database has been silent for {} s, and is replaced.",
          age.toSeconds());
      Database.breakOff(connection);
      // It may have been a large transfer on a slow link, which must get through in the end.
      patience = patience.multipliedBy(2);
      sinceSilence.reset().start();
    }
  }
}
