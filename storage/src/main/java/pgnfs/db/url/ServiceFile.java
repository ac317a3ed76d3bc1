package pgnfs.db.url;

import com.google.common.base.Strings;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import pgnfs.base.UserError;

/** Finds a service in the user's pg_service.conf, or else in the system's. */
final class ServiceFile {
  /** Where the system's file is on Debian and on Red Hat, since libpq has that compiled in. */
  private static final List<String> SYSTEM_DIRECTORIES =
      List.of("/etc/postgresql-common", "/etc/sysconfig/pgsql", "/etc");

  private ServiceFile() {}

  static Map<String, String> read(String service, String home, Map<String, String> environment) {
    for (Path file : candidates(home, environment)) {
      List<String> lines =
          PasswordFile.read(file, "service file").lines().map(String::strip).toList();
      for (int i = 0; i < lines.size(); i++) {
        if (lines.get(i).startsWith("[" + service + "]")) {
          return section(file, lines, i + 1);
        }
      }
    }
    throw new UserError(
        "No pg_service.conf has the service %s, which the database URL or PGSERVICE names."
            .formatted(service));
  }

  private static List<Path> candidates(String home, Map<String, String> environment) {
    List<Path> files = new ArrayList<>();
    String named = Strings.nullToEmpty(environment.get("PGSERVICEFILE"));
    Path own = Path.of(home, ".pg_service.conf");
    if (!named.isEmpty() || Files.exists(own)) {
      files.add(named.isEmpty() ? own : Path.of(named));
    }
    String system = Strings.nullToEmpty(environment.get("PGSYSCONFDIR"));
    (system.isEmpty() ? SYSTEM_DIRECTORIES : List.of(system))
        .stream()
            .map(directory -> Path.of(directory, "pg_service.conf"))
            .filter(Files::exists)
            .forEach(files::add);
    return files;
  }

  private static Map<String, String> section(Path file, List<String> lines, int start) {
    Map<String, String> parameters = new HashMap<>();
    for (int i = start; i < lines.size() && !lines.get(i).startsWith("["); i++) {
      String line = lines.get(i);
      if (line.isEmpty() || line.startsWith("#")) {
        continue;
      }
      if (!line.matches("(?!service=)\\w+=.*")) {
        throw new UserError(
            "Line %d of %s must be PARAMETER=VALUE, and neither another service nor an LDAP look-up."
                .formatted(i + 1, file));
      }
      int equals = line.indexOf('=');
      parameters.putIfAbsent(line.substring(0, equals), line.substring(equals + 1));
    }
    parameters.values().removeIf(String::isEmpty);
    return parameters;
  }
}
