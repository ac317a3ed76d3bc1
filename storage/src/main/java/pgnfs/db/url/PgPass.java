package pgnfs.db.url;

import com.google.common.net.HostAndPort;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.IntStream;
import org.jspecify.annotations.Nullable;

/**
 * A file of lines HOST:PORT:DATABASE:USER:PASSWORD. The driver's own reader of these ignores $HOME,
 * and finds no line for a URL with several hosts.
 */
record PgPass(List<String> lines) {
  private static final String FIELD = "((?:[^:\\\\]|\\\\.)*+)";
  private static final Pattern LINE = Pattern.compile("(?!#)" + (FIELD + ":").repeat(4) + FIELD);

  /** Reads the named file, which must exist, or else the one at home if there is one. */
  static Optional<PgPass> locate(@Nullable String named, Map<String, String> environment) {
    Optional<Path> atHome =
        Optional.ofNullable(environment.get("HOME")).map(home -> Path.of(home, ".pgpass"));
    return (named == null ? atHome.filter(Files::isReadable) : Optional.of(Path.of(named)))
        .map(file -> new PgPass(PasswordFile.read(file, "password file").lines().toList()));
  }

  /** Returns the password of the first line that matches the first server which has one. */
  Optional<String> password(List<HostAndPort> servers, String database, String user) {
    return servers.stream()
        .flatMap(
            server ->
                password(List.of(server.getHost()), server.getPort(), database, user).stream())
        .findFirst();
  }

  Optional<String> password(UnixSocket socket, String database, String user) {
    return password(socket.hostNames(), socket.port(), database, user);
  }

  private Optional<String> password(
      List<String> hostNames, int port, String database, String user) {
    var wanted = List.of(String.valueOf(port), database, user);
    for (String line : lines) {
      Matcher fields = LINE.matcher(line);
      if (fields.lookingAt()
          && hostNames.stream().anyMatch(name -> admits(fields.group(1), name))
          && IntStream.range(0, 3).allMatch(i -> admits(fields.group(i + 2), wanted.get(i)))) {
        return Optional.of(unescape(fields.group(5)));
      }
    }
    return Optional.empty();
  }

  private static boolean admits(String field, String value) {
    return field.equals("*") || unescape(field).equals(value);
  }

  private static String unescape(String field) {
    return field.replaceAll("\\\\(.)", "$1");
  }
}
