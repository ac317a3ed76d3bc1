package pgnfs.postgres;

import static com.google.common.base.Preconditions.checkArgument;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Splitter;
import com.google.common.net.HostAndPort;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Where a database is and how to log in to it.
 *
 * <p>A password leaves this class only through {@link #properties} and {@link #urlWithPassword}.
 * The driver quotes its URL in errors, so every parameter travels as a property; and since a
 * mistyped URL can have its password anywhere, no complaint about one repeats any of it.
 */
public final class DatabaseAddress {
  private static final int DEFAULT_PORT = 5432;
  private static final Pattern URL =
      Pattern.compile(
          "(?<jdbc>jdbc:)?postgres(?:ql)?://(?:(?<user>[^:/?]*)(?::(?<password>[^/?]*))?@)?"
              + "(?<hosts>[^/?@]*)(?:/(?<database>[^/?@]*))?(?:\\?(?<query>.*))?");

  /** The driver's names for those parameters that libpq spells differently. */
  private static final Map<String, String> DRIVER_NAMES =
      Map.of(
          "application_name", "ApplicationName",
          "channel_binding", "channelBinding",
          "connect_timeout", "connectTimeout",
          "gssencmode", "gssEncMode",
          "sslnegotiation", "sslNegotiation",
          "target_session_attrs", "targetServerType");

  private final String hosts;
  private final String database;
  private final Map<String, String> parameters;

  private DatabaseAddress(String hosts, String database, Map<String, String> parameters) {
    this.hosts = hosts;
    this.database = database;
    this.parameters = parameters;
  }

  /** Reads a {@code postgres://}, {@code postgresql://} or {@code jdbc:postgresql://} URL. */
  public static DatabaseAddress parse(String url) {
    Matcher parts = URL.matcher(url.strip());
    if (!parts.matches()) {
      throw malformed();
    }
    try {
      return from(parts);
    } catch (IllegalArgumentException e) {
      throw malformed();
    }
  }

  private static DatabaseAddress from(Matcher parts) {
    boolean jdbc = parts.group("jdbc") != null;
    Map<String, String> parameters = new TreeMap<>();
    for (String name : List.of("user", "password", "database")) {
      String value = parts.group(name);
      if (value != null && !value.isEmpty()) {
        parameters.put(name.equals("database") ? "dbname" : name, decode(value, jdbc));
      }
    }
    String query = Objects.requireNonNullElse(parts.group("query"), "");
    for (String pair : Splitter.on('&').omitEmptyStrings().split(query)) {
      int equals = pair.indexOf('=');
      checkArgument(equals > 0);
      parameters.put(pair.substring(0, equals), decode(pair.substring(equals + 1), jdbc));
    }
    parameters.putIfAbsent("user", System.getProperty("user.name"));
    String hosts = Objects.requireNonNullElse(parameters.remove("host"), parts.group("hosts"));
    String port = parameters.remove("port");
    String database = parameters.remove("dbname");
    return new DatabaseAddress(
        normalize(hosts, port == null ? DEFAULT_PORT : Integer.parseInt(port)),
        database == null ? requireNonNull(parameters.get("user")) : database,
        parameters);
  }

  private static String normalize(String hosts, int defaultPort) {
    if (hosts.startsWith("/") || hosts.startsWith("%2F")) {
      throw new SetupException(
          "The database URL names a Unix socket, but pgnfs connects over TCP: give a host name.");
    }
    return Splitter.on(',')
        .splitToStream(hosts)
        .map(host -> host.isEmpty() || host.startsWith(":") ? "localhost" + host : host)
        .map(host -> HostAndPort.fromString(host).requireBracketsForIPv6())
        .map(host -> host.withDefaultPort(defaultPort).toString())
        .collect(Collectors.joining(","));
  }

  /** A plus sign is a space to the JDBC driver, and itself to libpq. */
  private static String decode(String text, boolean jdbc) {
    return URLDecoder.decode(jdbc ? text : text.replace("+", "%2B"), UTF_8);
  }

  private static String encode(String text) {
    return URLEncoder.encode(text, UTF_8).replace("+", "%20");
  }

  private static SetupException malformed() {
    return new SetupException(
        "The database URL must look like postgres://USER:PASSWORD@HOST:PORT/DATABASE,"
            + " with any of / ? @ % in a part written as %2F %3F %40 %25.");
  }

  /** The URL for the driver, which goes with {@link #properties}. */
  public String jdbcUrl() {
    return "jdbc:postgresql://" + hosts + "/" + encode(database);
  }

  /** A fresh copy of the driver's properties, the user and password among them. */
  public Properties properties() {
    var properties = new Properties();
    properties.setProperty("ApplicationName", "pgnfs");
    properties.setProperty("connectTimeout", "10");
    // Covers a server that accepts the connection and then says nothing.
    properties.setProperty("loginTimeout", "20");
    properties.setProperty("tcpKeepAlive", "true");
    parameters.forEach(
        (name, value) -> properties.setProperty(DRIVER_NAMES.getOrDefault(name, name), value));
    if ("read-write".equals(properties.getProperty("targetServerType"))) {
      properties.setProperty("targetServerType", "primary");
    }
    return properties;
  }

  public Connection connect() throws SQLException {
    return DriverManager.getConnection(jdbcUrl(), properties());
  }

  /** The address of another database on the same server, for another role. */
  public DatabaseAddress with(String otherDatabase, String user, String password) {
    Map<String, String> changed = new TreeMap<>(parameters);
    changed.put("user", user);
    changed.put("password", password);
    return new DatabaseAddress(hosts, otherDatabase, changed);
  }

  /** A URL that both {@link #parse} and psql accept. Not for messages. */
  public String urlWithPassword() {
    Map<String, String> rest = new TreeMap<>(parameters);
    rest.remove("user");
    String password = rest.remove("password");
    var query = new StringJoiner("&", "?", "").setEmptyValue("");
    rest.forEach((name, value) -> query.add(name + "=" + encode(value)));
    return url(password == null ? "" : ":" + encode(password)) + query;
  }

  String user() {
    return requireNonNull(parameters.get("user"));
  }

  String database() {
    return database;
  }

  private String url(String afterUser) {
    return "postgres://" + encode(user()) + afterUser + "@" + hosts + "/" + encode(database);
  }

  /** The URL without its password and parameters. */
  @Override
  public String toString() {
    return url("");
  }
}
