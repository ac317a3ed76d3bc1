package pgnfs.db.url;

import static com.google.common.base.Preconditions.checkArgument;
import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Joiner;
import com.google.common.base.Splitter;
import com.google.common.base.Strings;
import com.google.common.net.HostAndPort;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Properties;
import java.util.StringJoiner;
import java.util.TreeMap;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import pgnfs.base.UserError;

/**
 * Where a database is and how to log in to it.
 *
 * <p>A password leaves this class only through {@link #properties} and {@link #urlWithPassword}.
 * The driver quotes its URL in errors, so every parameter travels as a property; and since a
 * mistyped URL can have its password anywhere, no complaint about one repeats any of it.
 */
public final class DatabaseAddress {
  /** The variables by which libpq sets up a session, each with the server's name for it. */
  private static final Map<String, String> SESSION_VARIABLES =
      Map.of("PGTZ", "timezone", "PGDATESTYLE", "datestyle", "PGGEQO", "geqo");

  private static final Pattern URL =
      Pattern.compile(
          "(?<jdbc>jdbc:)?postgres(?:ql)?://(?:(?<user>[^:/?]*)(?::(?<password>[^/?]*))?@)?"
              + "(?<hosts>[^/?@]*)(?:/(?<database>[^/?@]*))?(?:\\?(?<query>.*))?");

  /** A socket's path may have colons of its own, which are encoded. */
  private static final Pattern SOCKET_WITH_PORT = Pattern.compile("((?i:%2F|%40)[^:,]*):(\\d*)");

  /** One of libpq's KEYWORD=VALUE pairs, whose value may be in single quotes. */
  private static final Pattern PAIR =
      Pattern.compile(
          "\\G(\\w+)\\s*=\\s*(?:'((?:[^'\\\\]|\\\\.)*+)'|(?!')((?:[^\\s\\\\]|\\\\.)*+))\\s*");

  private final String hosts;
  private final String database;
  private final Map<String, String> parameters;

  private final @Nullable UnixSocket socket;

  private DatabaseAddress(
      String hosts, @Nullable UnixSocket socket, String database, Map<String, String> parameters) {
    this.hosts = hosts;
    this.socket = socket;
    this.database = database;
    this.parameters = parameters;
  }

  /**
   * Reads a {@code postgres://}, {@code postgresql://} or {@code jdbc:postgresql://} URL, or
   * libpq's {@code host=... user=...}.
   */
  public static DatabaseAddress parse(String url) {
    return parse(url, Map.of());
  }

  /** Takes what the URL leaves out from the PG* variables and the password file, as psql does. */
  public static DatabaseAddress parse(String url, Map<String, String> environment) {
    String text = url.strip();
    Matcher parts = URL.matcher(text);
    try {
      Map<String, String> parameters = parts.matches() ? readUrl(parts) : readPairs(text);
      LibpqSettings.complete(parameters, environment, text.startsWith("jdbc:"));
      return from(parameters, environment);
    } catch (IllegalArgumentException e) {
      throw malformed();
    }
  }

  private static Map<String, String> readUrl(Matcher parts) {
    boolean jdbc = parts.group("jdbc") != null;
    for (String host : Splitter.on(',').split(parts.group("hosts"))) {
      HostAndPort.fromString(host).requireBracketsForIPv6();
    }
    Map<String, String> parameters = new TreeMap<>();
    Map.of("user", "user", "password", "password", "database", "dbname", "hosts", "host")
        .forEach(
            (part, name) ->
                parameters.put(name, decode(Strings.nullToEmpty(parts.group(part)), jdbc)));
    Matcher socket = SOCKET_WITH_PORT.matcher(parts.group("hosts"));
    if (socket.matches()) {
      parameters.put("host", decode(socket.group(1), jdbc));
      parameters.put("port", socket.group(2));
    }
    String query = Strings.nullToEmpty(parts.group("query"));
    for (String pair : Splitter.on('&').omitEmptyStrings().split(query)) {
      int equals = pair.indexOf('=');
      checkArgument(equals > 0);
      parameters.put(
          decode(pair.substring(0, equals), jdbc), decode(pair.substring(equals + 1), jdbc));
    }
    return parameters;
  }

  private static Map<String, String> readPairs(String text) {
    Map<String, String> parameters = new TreeMap<>();
    int end = -1;
    for (Matcher pair = PAIR.matcher(text); pair.find(); end = pair.end()) {
      String value = Objects.requireNonNullElse(pair.group(2), pair.group(3));
      parameters.put(pair.group(1), value.replaceAll("\\\\(.)", "$1"));
    }
    checkArgument(end == text.length());
    return parameters;
  }

  private static DatabaseAddress from(
      Map<String, String> parameters, Map<String, String> environment) {
    parameters.putIfAbsent("user", System.getProperty("user.name"));
    String user = requireNonNull(parameters.get("user"));
    String database = Objects.requireNonNullElse(parameters.remove("dbname"), user);
    String hostaddr = parameters.getOrDefault("hostaddr", "");
    String host = Objects.requireNonNullElse(parameters.remove("host"), hostaddr);
    String port = Strings.nullToEmpty(parameters.remove("port"));
    UnixSocket socket = UnixSocket.in(host, port, parameters).orElse(null);
    List<HostAndPort> servers = DatabaseSockets.servers(socket == null ? host : "", port);
    if (!hostaddr.isEmpty()) {
      DatabaseSockets.addresses(servers, hostaddr); // A mistake shows now, and not as an outage.
    }
    SESSION_VARIABLES.forEach(
        (variable, setting) -> {
          String value = Strings.nullToEmpty(environment.get(variable));
          if (!value.isEmpty() && !value.equalsIgnoreCase("default")) {
            parameters.put(OwnProperties.PREFIX + setting, value);
          }
        });
    String passFile = parameters.remove("passfile");
    if (!parameters.containsKey("password")) {
      PgPass.locate(passFile, environment)
          .flatMap(
              file ->
                  socket == null
                      ? file.password(servers, database, user)
                      : file.password(socket, database, user))
          .ifPresent(password -> parameters.put("password", password));
    }
    return new DatabaseAddress(Joiner.on(',').join(servers), socket, database, parameters);
  }

  /** A plus sign is a space to the JDBC driver, and itself to libpq. */
  private static String decode(String text, boolean jdbc) {
    return URLDecoder.decode(jdbc ? text : text.replace("+", "%2B"), UTF_8);
  }

  private static String encode(String text) {
    return URLEncoder.encode(text, UTF_8).replace("+", "%20");
  }

  private static UserError malformed() {
    return new UserError(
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
    properties.setProperty("connectTimeout", "10");
    properties.setProperty("tcpKeepAlive", "true");
    LibpqSettings.translate(parameters, properties);
    if (socket != null) {
      socket.installIn(properties);
    }
    if (parameters.containsKey(OwnProperties.PASSWORD_FILE)) {
      properties.setProperty("authenticationPluginClassName", PasswordFile.class.getName());
    }
    return properties;
  }

  public Connection connect() throws SQLException {
    return Logins.connect(jdbcUrl(), properties());
  }

  /** Gives a session for a person's own SQL the settings that psql would take from variables. */
  public void applyVariables(Connection connection) throws SQLException {
    for (String setting : SESSION_VARIABLES.values()) {
      String value = parameters.get(OwnProperties.PREFIX + setting);
      if (value != null) {
        // The driver reads only ISO dates. Going back to those keeps the order of day and month.
        try (PreparedStatement set =
            connection.prepareStatement(
                "SELECT set_config(?, ?, false), set_config('datestyle', 'ISO', false)")) {
          set.setString(1, setting);
          set.setString(2, value);
          set.execute();
        }
      }
    }
  }

  /** The address of another database on the same server, for another role. */
  public DatabaseAddress with(String otherDatabase, String user, String password) {
    Map<String, String> changed = new TreeMap<>(parameters);
    changed.remove(OwnProperties.PASSWORD_FILE);
    changed.put("user", user);
    changed.put("password", password);
    return new DatabaseAddress(hosts, socket, otherDatabase, changed);
  }

  /** The same address with the password that a file holds at the time of each login. */
  public DatabaseAddress withPasswordIn(Path file) {
    Map<String, String> changed = new TreeMap<>(parameters);
    changed.put("password", PasswordFile.passwordIn(file));
    changed.put(OwnProperties.PASSWORD_FILE, file.toString());
    return new DatabaseAddress(hosts, socket, database, changed);
  }

  /**
   * The same address, on which a host that has vanished is noticed within a minute and not after
   * hours. Settings that were given stay.
   */
  public DatabaseAddress withKeepalives() {
    Map<String, String> changed = new TreeMap<>(parameters);
    if (!changed.containsKey("socketFactory")) {
      Map.of("keepalives_idle", "15", "keepalives_interval", "5", "keepalives_count", "6")
          .forEach(changed::putIfAbsent);
    }
    return new DatabaseAddress(hosts, socket, database, changed);
  }

  /** A URL that both {@link #parse} and psql accept. Not for messages. */
  public String urlWithPassword() {
    Map<String, String> rest = new TreeMap<>(parameters);
    rest.remove("user");
    rest.keySet().removeIf(name -> name.startsWith(OwnProperties.PREFIX));
    String password = rest.remove("password");
    var query = new StringJoiner("&", "?", "").setEmptyValue("");
    rest.forEach((name, value) -> query.add(name + "=" + encode(value)));
    return url(password == null ? "" : ":" + encode(password)) + query;
  }

  public String user() {
    return requireNonNull(parameters.get("user"));
  }

  public String database() {
    return database;
  }

  private String url(String afterUser) {
    String server = socket == null ? hosts : encode(socket.directory()) + ":" + socket.port();
    return "postgres://" + encode(user()) + afterUser + "@" + server + "/" + encode(database);
  }

  /** The URL without its password and parameters. */
  @Override
  public String toString() {
    return url("");
  }
}
