package pgnfs.db.url;

import com.google.common.base.Strings;
import java.nio.file.Files;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.Set;
import java.util.stream.Stream;
import org.postgresql.PGProperty;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.base.UserError;

/**
 * Translates the settings that people know from psql into those of the JDBC driver. The table has
 * every parameter of libpq 18. The driver drops in silence what it does not know, so each is
 * honoured here, or is ignored with a warning if nothing rests on it, or is refused.
 */
final class LibpqSettings {
  private static final Logger LOG = LoggerFactory.getLogger(LibpqSettings.class);

  /**
   * A parameter of libpq.
   *
   * @param variable empty if it has none
   * @param property its name for the driver, or for the socket factories
   * @param honoured a pattern for the values that have their effect
   * @param otherwise ends a sentence about any other value
   * @param isVital whether any other value is refused, and not just ignored
   */
  private record Setting(
      String name,
      String variable,
      String property,
      String honoured,
      String otherwise,
      boolean isVital) {
    Setting as(String other) {
      return new Setting(name, variable, other, honoured, otherwise, isVital);
    }

    Setting inAnyCase() {
      return new Setting(name, variable, property, "(?i)" + honoured, otherwise, isVital);
    }

    void check(String source, String value) {
      if (value.matches(honoured)) {
        return;
      }
      if (isVital) {
        throw new UserError("The database's " + source + " " + otherwise + ".");
      }
      LOG.warn("The database's {} is ignored: {}.", source, otherwise);
    }
  }

  private static final String METHOD = "!?(none|password|md5|gss|sspi|scram-sha-256)";
  private static final String NO_OAUTH = "the driver cannot log in by OAuth";
  private static final String NO_SCRAM_KEYS = "the driver needs the password itself";

  private static final List<Setting> SETTINGS =
      List.of(
          text("service", "PGSERVICE"),
          text("host", "PGHOST"),
          text("hostaddr", "PGHOSTADDR"),
          text("port", "PGPORT"),
          text("dbname", "PGDATABASE"),
          text("user", "PGUSER"),
          text("password", "PGPASSWORD"),
          text("passfile", "PGPASSFILE"),
          text("options", "PGOPTIONS"),
          text("application_name", "PGAPPNAME").as("ApplicationName"),
          text("fallback_application_name", ""),
          number("connect_timeout", "PGCONNECT_TIMEOUT").as("connectTimeout"),
          number("keepalives", ""),
          number("keepalives_idle", ""),
          number("keepalives_interval", ""),
          number("keepalives_count", ""),
          choice("sslmode", "PGSSLMODE", "disable|allow|prefer|require|verify-ca|verify-full")
              .inAnyCase(),
          choice("requiressl", "PGREQUIRESSL", "0|1"),
          choice("ssl", "", "true|false").inAnyCase(),
          choice("sslnegotiation", "PGSSLNEGOTIATION", "postgres|direct").as("sslNegotiation"),
          text("sslrootcert", "PGSSLROOTCERT"),
          text("sslcert", "PGSSLCERT"),
          text("sslkey", "PGSSLKEY"),
          text("sslpassword", ""),
          text("sslcrl", "PGSSLCRL"),
          text("sslcrldir", "PGSSLCRLDIR"),
          choice("sslcertmode", "PGSSLCERTMODE", "disable|allow"),
          choice("sslsni", "PGSSLSNI", "0|1"),
          choice(
                  "ssl_min_protocol_version",
                  "PGSSLMINPROTOCOLVERSION",
                  "TLSv1|TLSv1.1|TLSv1.2|TLSv1.3")
              .inAnyCase(),
          choice("ssl_max_protocol_version", "PGSSLMAXPROTOCOLVERSION", "TLSv1.2|TLSv1.3")
              .inAnyCase(),
          choice("channel_binding", "PGCHANNELBINDING", "disable|prefer|require")
              .as("channelBinding"),
          new Setting(
              "require_auth",
              "PGREQUIREAUTH",
              "requireAuth",
              METHOD + "(\\s*,\\s*" + METHOD + ")*",
              "must be a list of none, password, md5, gss, sspi and scram-sha-256",
              true),
          choice("gssencmode", "PGGSSENCMODE", "disable|allow|prefer|require")
              .inAnyCase()
              .as("gssEncMode"),
          text("krbsrvname", "PGKRBSRVNAME").as("kerberosServerName"),
          choice("gsslib", "PGGSSLIB", "auto|gssapi|sspi"),
          choice(
                  "target_session_attrs",
                  "PGTARGETSESSIONATTRS",
                  "any|read-write|read-only|primary|standby|prefer-standby|preferPrimary"
                      + "|secondary|preferSecondary|master|slave|preferSlave")
              .as("targetServerType"),
          choice("load_balance_hosts", "PGLOADBALANCEHOSTS", "disable|random"),
          choice("min_protocol_version", "PGMINPROTOCOLVERSION", "3.0"),
          choice("max_protocol_version", "PGMAXPROTOCOLVERSION", "3.0|3.2|latest"),
          refused("replication", "0|off|false|no", "pgnfs needs an ordinary session"),
          refused("scram_client_key", "", NO_SCRAM_KEYS),
          refused("scram_server_key", "", NO_SCRAM_KEYS),
          refused("oauth_issuer", "", NO_OAUTH),
          refused("oauth_client_id", "", NO_OAUTH),
          refused("oauth_client_secret", "", NO_OAUTH),
          refused("oauth_scope", "", NO_OAUTH),
          ignored(
              "client_encoding", "PGCLIENTENCODING", "(?i)auto|utf-?8|unicode", "pgnfs uses UTF-8"),
          ignored("tcp_user_timeout", "", "0", "Java cannot set it"),
          ignored("sslcompression", "PGSSLCOMPRESSION", "0", "PostgreSQL no longer compresses"),
          ignored("sslkeylogfile", "", "", "Java does not give out the keys of TLS"),
          ignored("gssdelegation", "PGGSSDELEGATION", "0", "pgnfs delegates no credentials"),
          ignored("requirepeer", "PGREQUIREPEER", "", "it is for Unix sockets"));

  /** The driver's words for those of libpq. */
  private static final Map<String, String> SERVER_TYPES =
      Map.of(
          "read-write", "primary",
          "read-only", "secondary",
          "standby", "secondary",
          "prefer-standby", "preferSecondary");

  private LibpqSettings() {}

  /**
   * Checks the parameters of a URL, and adds what it leaves out from its service and then from the
   * variables.
   */
  static void complete(
      Map<String, String> parameters, Map<String, String> environment, boolean isJdbc) {
    parameters.replace("ssl", "", "true");
    parameters.values().removeIf(String::isEmpty);
    boolean namesMode = parameters.containsKey("sslmode");
    String service = parameters.getOrDefault("service", environment.getOrDefault("PGSERVICE", ""));
    if (!service.isEmpty()) {
      ServiceFile.read(service, home(environment), environment).forEach(parameters::putIfAbsent);
    }
    requireKnown(parameters.keySet());
    if ("1".equals(parameters.get("requiressl"))) {
      parameters.putIfAbsent("sslmode", "require");
    }
    for (Setting setting : SETTINGS) {
      String name = parameters.containsKey(setting.name()) ? setting.name() : setting.property();
      String given = parameters.get(name);
      String variable = environment.get(setting.variable());
      if (given != null) {
        setting.check(name, given);
      } else if (!Strings.isNullOrEmpty(variable)) {
        setting.check(setting.variable(), variable);
        parameters.put(setting.name(), variable);
      }
    }
    parameters.remove("service");
    parameters.put(OwnProperties.HOME, home(environment));
    settleSslMode(parameters, namesMode, isJdbc);
    DatabaseTls.check(parameters);
  }

  private static String home(Map<String, String> environment) {
    String home = Strings.nullToEmpty(environment.get("HOME"));
    return home.isEmpty() ? System.getProperty("user.home") : home;
  }

  static void translate(Map<String, String> parameters, Properties driver) {
    driver.putAll(parameters);
    for (Setting setting : SETTINGS) {
      Object value = driver.remove(setting.name());
      if (value != null) {
        driver.put(setting.property(), value);
      }
    }
    driver.remove("replication");
    Object fallback = driver.remove("fallback_application_name");
    driver.putIfAbsent("ApplicationName", Objects.requireNonNullElse(fallback, "pgnfs"));
    SERVER_TYPES.forEach((word, type) -> driver.replace("targetServerType", word, type));
    if ("random".equals(parameters.get("load_balance_hosts"))) {
      driver.setProperty("loadBalanceHosts", "true");
    }
    String keepalives = parameters.get("keepalives");
    if (keepalives != null && Integer.parseInt(keepalives) == 0) {
      driver.setProperty("tcpKeepAlive", "false");
    }
    int seconds = Math.max(0, Integer.parseInt(driver.getProperty("connectTimeout")));
    driver.setProperty("connectTimeout", Integer.toString(seconds));
    // Covers a server that accepts the connection and then says nothing.
    driver.putIfAbsent("loginTimeout", Integer.toString(Math.max(20, seconds)));
    DatabaseSockets.installIn(driver);
    DatabaseTls.installIn(driver);
  }

  /** Leaves in sslmode all that the other parameters say of it. */
  private static void settleSslMode(
      Map<String, String> parameters, boolean namesMode, boolean isJdbc) {
    parameters.computeIfPresent("sslmode", (name, mode) -> mode.toLowerCase(Locale.ROOT));
    // Anybody can get a certificate from a public authority, so only its name proves anything.
    if (DatabaseTls.SYSTEM.equals(parameters.get("sslrootcert"))
        && !parameters.computeIfAbsent("sslmode", name -> "verify-full").equals("verify-full")) {
      throw new UserError("With sslrootcert=system, the database's sslmode must be verify-full.");
    }
    boolean hasAuthority =
        parameters.containsKey("sslrootcert")
            || Files.exists(DatabaseTls.standardFile(parameters, "root.crt"));
    // To libpq ssl=true means require, and to the driver verify-full, which needs an authority.
    if (Boolean.parseBoolean(parameters.remove("ssl"))
        && !namesMode
        && !DatabaseTls.isRequired(parameters)) {
      boolean verifies = isJdbc || hasAuthority || parameters.containsKey("sslfactory");
      parameters.put("sslmode", verifies ? "verify-full" : "require");
    }
    if ("1".equals(parameters.remove("requiressl"))) {
      parameters.putIfAbsent("sslmode", "require");
    }
    if (hasAuthority) {
      // libpq checks against an authority whenever it has one, and the driver only if told to.
      parameters.replace("sslmode", "require", "verify-ca");
    }
  }

  /** A mistyped sslmode would switch TLS off. A plug-in of the driver may have any parameters. */
  private static void requireKnown(Set<String> names) {
    if (Stream.of("socketFactory", "sslfactory", "authenticationPluginClassName")
        .anyMatch(names::contains)) {
      return;
    }
    List<String> known =
        Stream.concat(
                SETTINGS.stream().map(Setting::name),
                Stream.of(PGProperty.values()).map(PGProperty::getName))
            .toList();
    for (String name : names) {
      if (!known.contains(name)) {
        throw ForeignParameters.refuse(name, known);
      }
    }
  }

  private static Setting text(String name, String variable) {
    return new Setting(name, variable, name, "(?s).*", "", true);
  }

  private static Setting number(String name, String variable) {
    return new Setting(name, variable, name, "[-+]?\\d{1,6}", "must be a whole number", true);
  }

  private static Setting choice(String name, String variable, String values) {
    String list = values.contains("|") ? "one of " + values.replace("|", ", ") : values;
    return new Setting(name, variable, name, values.replace(".", "\\."), "must be " + list, true);
  }

  private static Setting refused(String name, String harmless, String reason) {
    return new Setting(name, "", name, harmless, "is not supported: " + reason, true);
  }

  private static Setting ignored(String name, String variable, String harmless, String reason) {
    return new Setting(name, variable, name, harmless, reason, false);
  }
}
