package pgnfs.db;

import java.sql.Connection;
import java.sql.SQLException;
import pgnfs.db.url.DatabaseAddress;

/**
 * The settings of every session that pgnfs opens. They are statements, since a pooler would refuse
 * them as options of the login.
 */
final class SessionSettings {
  /**
   * What pgnfs relies on, whatever the defaults of the database or the role. Every statement
   * fetches by key, so the planner is kept from plans that suit only a table that is still small.
   */
  private static final String EVERYWHERE =
      """
      SET statement_timeout = 0;
      SELECT set_config(name, wanted, false)
        FROM (VALUES
          ('search_path', 'pgnfs_store, pg_temp'),
          ('default_transaction_isolation', 'read committed'),
          ('synchronous_commit', CASE current_setting('synchronous_commit')
                                   WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END),
          ('array_nulls', 'on'),
          ('standard_conforming_strings', 'on'),
          ('transform_null_equals', 'off'),
          ('bytea_output', 'hex'),
          ('quote_all_identifiers', 'off'),
          ('exit_on_error', 'off'),
          ('default_transaction_deferrable', 'off'),
          ('lock_timeout', '0'),
          ('idle_session_timeout', '0'),
          ('idle_in_transaction_session_timeout', '60s'),
          ('transaction_timeout', '0'),
          ('plan_cache_mode', 'force_generic_plan'),
          ('enable_seqscan', 'off'),
          ('enable_bitmapscan', 'off'),
          ('enable_sort', 'off'),
          ('enable_indexscan', 'on'),
          ('enable_tidscan', 'on'),
          ('max_parallel_workers_per_gather', '0'),
          ('default_toast_compression', (SELECT CASE WHEN 'lz4' = ANY (enumvals) THEN 'lz4' ELSE 'pglz' END
                                           FROM pg_settings WHERE name = 'default_toast_compression')),
          ('tcp_keepalives_idle', '15'),
          ('tcp_keepalives_interval', '5'),
          ('tcp_keepalives_count', '4'),
          ('jit', 'off')) AS setting (name, wanted)
       WHERE current_setting(name, true) IS NOT NULL""";

  /**
   * What is different on Citus. It finds a shard only in a plan that is made for given values, and
   * can be told to run a function's statements outside its transaction. No statement is worth a
   * connection for each shard, and a worker that has vanished should not tie up the pool for long.
   */
  private static final String ON_CITUS =
      """
      ;
      SET plan_cache_mode = auto;
      SET citus.node_connection_timeout = '5s';
      SET citus.max_adaptive_executor_pool_size = 1;
      SET citus.function_opens_transaction_block = on;
      SET citus.select_opens_transaction_block = on""";

  private SessionSettings() {}

  static String of(boolean isDistributed) {
    return isDistributed ? EVERYWHERE + ON_CITUS : EVERYWHERE;
  }

  /** Opens a connection that has these settings, and has then run some more statements. */
  static Connection connect(DatabaseAddress address, boolean isDistributed, String more)
      throws SQLException {
    Connection connection = address.connect();
    try {
      new Sql(connection).script(of(isDistributed) + ";" + more);
      return connection;
    } catch (SQLException e) {
      connection.close();
      throw e;
    }
  }
}
