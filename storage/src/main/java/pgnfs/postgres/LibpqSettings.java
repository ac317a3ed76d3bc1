package pgnfs.postgres;

import com.google.common.base.Strings;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.regex.Pattern;
import org.postgresql.PGProperty;
import org.postgresql.ssl.DefaultJavaSSLFactory;

/** Translates the settings that people know from psql into those of the JDBC driver. */
final class LibpqSettings {
  /** A setting's name in libpq, its variable, and its name in the driver. */
  private record Setting(String name, String variable, String property) {}

  private static final List<Setting> SETTINGS =
      List.of(
          new Setting("host", "PGHOST", "host"),
          new Setting("port", "PGPORT", "port"),
          new Setting("dbname", "PGDATABASE", "dbname"),
          new Setting("user", "PGUSER", "user"),
          new Setting("password", "PGPASSWORD", "password"),
          new Setting("passfile", "PGPASSFILE", "passfile"),
          new Setting("options", "PGOPTIONS", "options"),
          new Setting("sslmode", "PGSSLMODE", "sslmode"),
          new Setting("sslrootcert", "PGSSLROOTCERT", "sslrootcert"),
          new Setting("sslcert", "PGSSLCERT", "sslcert"),
          new Setting("sslkey", "PGSSLKEY", "sslkey"),
          new Setting("sslnegotiation", "PGSSLNEGOTIATION", "sslNegotiation"),
          new Setting("application_name", "PGAPPNAME", "ApplicationName"),
          new Setting("channel_binding", "PGCHANNELBINDING", "channelBinding"),
          new Setting("connect_timeout", "PGCONNECT_TIMEOUT", "connectTimeout"),
          new Setting("gssencmode", "PGGSSENCMODE", "gssEncMode"),
          new Setting("require_auth", "PGREQUIREAUTH", "requireAuth"),
          new Setting("target_session_attrs", "PGTARGETSESSIONATTRS", "targetServerType"));

  /** Settings of libpq that the driver lacks, and on which nobody's safety rests. */
  private static final Pattern HARMLESS =
      Pattern.compile(
          "keepalives(_idle|_interval|_count)?|tcp_user_timeout|client_encoding|sslcompression"
              + "|fallback_application_name");

  private static final List<String> SSL_MODES =
      List.of("disable", "allow", "prefer", "require", "verify-ca", "verify-full");

  private LibpqSettings() {}

  /** The driver ignores what it does not know, so a mistyped sslmode would switch TLS off. */
  static void requireKnown(Set<String> names) {
    for (String name : names) {
      boolean known =
          SETTINGS.stream().anyMatch(setting -> setting.name().equals(name))
              || HARMLESS.matcher(name).matches()
              || (PGProperty.forName(name) != null && !name.equals("service"));
      if (!known) {
        throw new SetupException(
            "The database URL has a parameter that pgnfs does not know: check how each is spelled.");
      }
    }
  }

  /** Adds the variables' values for settings that are missing or empty. */
  static void complete(Map<String, String> parameters, Map<String, String> environment) {
    parameters.values().removeIf(String::isEmpty);
    for (Setting setting : SETTINGS) {
      String value = environment.get(setting.variable());
      if (!Strings.isNullOrEmpty(value) && !parameters.containsKey(setting.property())) {
        parameters.putIfAbsent(setting.name(), value);
      }
    }
    parameters.computeIfPresent("sslmode", (name, mode) -> mode.toLowerCase(Locale.ROOT));
    if (!SSL_MODES.contains(parameters.getOrDefault("sslmode", "prefer"))) {
      throw new SetupException(
          "The database's sslmode must be one of " + String.join(", ", SSL_MODES) + ".");
    }
    // Anybody can get a certificate from a public authority, so only its name proves anything.
    if ("system".equals(parameters.get("sslrootcert"))
        && !parameters.getOrDefault("sslmode", "verify-full").equals("verify-full")) {
      throw new SetupException(
          "With sslrootcert=system, the database's sslmode must be verify-full.");
    }
  }

  static void translate(Map<String, String> parameters, Properties driver) {
    driver.putAll(parameters);
    for (Setting setting : SETTINGS) {
      Object value = driver.remove(setting.name());
      if (value != null) {
        driver.put(setting.property(), value);
      }
    }
    driver.replace("targetServerType", "read-write", "primary");
    if (driver.remove("sslrootcert", "system")) {
      driver.setProperty("sslfactory", DefaultJavaSSLFactory.class.getName());
      driver.putIfAbsent("sslmode", "verify-full");
    } else if (driver.containsKey("sslrootcert")) {
      // libpq checks against an authority whenever it has one, and the driver only if told to.
      driver.replace("sslmode", "require", "verify-ca");
    }
  }
}
