package pgnfs.db.url;

import com.google.common.base.Splitter;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import pgnfs.base.UserError;

/**
 * Words the refusal of a parameter that neither libpq nor the driver has. Only a name that is known
 * from somewhere is repeated, since any other may be a piece of a password with an ampersand in it.
 */
final class ForeignParameters {
  private static final String POOLER =
      "remove it, and give the database's direct address, since pgnfs needs sessions of its own";
  private static final String TLS = "say the same with sslmode, sslrootcert, sslcert and sslkey";
  private static final String REMOVE = "remove it";

  private record Group(String owner, String advice, String names) {}

  private static final List<Group> GROUPS =
      List.of(
          new Group("Prisma", POOLER, "pgbouncer"),
          new Group("Prisma", TLS, "sslaccept sslidentity"),
          new Group(
              "Prisma",
              REMOVE,
              "schema connection_limit pool_timeout socket_timeout statement_cache_size"
                  + " max_connection_lifetime max_idle_connection_lifetime api_key"),
          new Group(
              "Rails",
              REMOVE,
              "pool encoding adapter timeout checkout_timeout idle_timeout reaping_frequency"
                  + " prepared_statements statement_limit advisory_locks schema_search_path"
                  + " min_messages reconnect"),
          new Group(
              "pgx or lib/pq",
              REMOVE,
              "pool_max_conns pool_min_conns pool_min_idle_conns pool_max_conn_lifetime"
                  + " pool_max_conn_lifetime_jitter pool_max_conn_idle_time"
                  + " pool_health_check_period default_query_exec_mode statement_cache_capacity"
                  + " statement_cache_mode description_cache_capacity prefer_simple_protocol"
                  + " binary_parameters disable_prepared_binary_result x-migrations-table"),
          new Group("node-postgres", TLS, "uselibpqcompat rejectUnauthorized"),
          new Group("lib/pq", TLS, "sslinline"),
          new Group(
              "another program's pool",
              REMOVE,
              "pool_size max_overflow pool_recycle pool_pre_ping min_size max_size max_pool_size"
                  + " initial_pool_size conn_max_age command_timeout query_timeout"
                  + " prepared_statement_cache_size"),
          new Group("Doctrine", REMOVE, "serverVersion charset"),
          new Group("Supabase or Vercel", REMOVE, "supa workaround"),
          new Group("a provider's pooler", POOLER, "pool_mode"),
          new Group("Neon", "write options=endpoint%3DNAME", "endpoint project"),
          new Group(
              "Cloud SQL's connector",
              "connect through its proxy, over TCP",
              "cloudSqlInstance ipTypes enableIamAuth unix_sock"),
          new Group("AWS's driver", REMOVE, "wrapperPlugins"),
          new Group(
              "the server's settings",
              "remove it, since pgnfs sets what it relies on, or write options=-c%20NAME%3DVALUE",
              "search_path timezone TimeZone statement_timeout lock_timeout"
                  + " idle_in_transaction_session_timeout"));

  private static final Map<String, String> SYNONYMS =
      Map.of("username", "user", "database", "dbname", "sslca", "sslrootcert");

  private ForeignParameters() {}

  static UserError refuse(String name, List<String> known) {
    for (Group group : GROUPS) {
      if (Splitter.on(' ').splitToList(group.names()).contains(name)) {
        return new UserError(
            "The database URL's parameter %s belongs to %s, and not to libpq: %s."
                .formatted(name, group.owner(), group.advice()));
      }
    }
    String meant = SYNONYMS.getOrDefault(letters(name), letters(name));
    return new UserError(
        "The database URL has a parameter that pgnfs does not know: "
            + known.stream()
                .filter(candidate -> letters(candidate).equals(meant))
                .findFirst()
                .map(candidate -> "write " + candidate + " for " + name + ".")
                .orElse("check how each is spelled."));
  }

  private static String letters(String name) {
    return name.toLowerCase(Locale.ROOT).replaceAll("[-_ ]", "");
  }
}
