package pgnfs.db.url;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.net.URI;
import java.net.URLEncoder;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.sql.Connection;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import pgnfs.base.UserError;
import pgnfs.db.Database;
import pgnfs.db.Sql;
import pgnfs.embedded.Binaries;
import pgnfs.embedded.EmbeddedDatabase;

/**
 * Logins to a PostgreSQL by its Unix sockets, of which one has colons in its path, as Cloud SQL's
 * have.
 */
class UnixSocketTest {
  @Test
  void everyFormOfLibpqReachesTheSocket(@TempDir Path scratch) throws Exception {
    assertThat(scratch.toFile().setExecutable(true, false)).isTrue();
    Path data = scratch.resolve("data");
    Path sockets = Files.createDirectory(scratch.resolve("a:b"));
    assertThat(sockets.toFile().setWritable(true, false)).isTrue();
    String hidden = "@pgnfs-" + UUID.randomUUID();
    EmbeddedDatabase.open(data, Binaries.installedOrBundled()).close();
    Files.writeString(
        data.resolve("cluster/postgresql.auto.conf"),
        "unix_socket_directories = '%s,%s'\n".formatted(sockets, hidden),
        StandardOpenOption.APPEND);
    Files.writeString(
        data.resolve("cluster/pg_hba.conf"),
        "local all all scram-sha-256\n",
        StandardOpenOption.APPEND);
    try (EmbeddedDatabase database = EmbeddedDatabase.open(data, Binaries.installedOrBundled())) {
      DatabaseAddress tcp = database.address();
      int port = URI.create(database.url()).getPort();
      Path passwords =
          Files.writeString(
              scratch.resolve("pgpass"),
              "%s:%d:*:*:%s\n"
                  .formatted(
                      sockets.toString().replace(":", "\\:"),
                      port,
                      tcp.properties().get("password")));
      Map<String, String> variables =
          Map.of(
              "PGUSER",
              tcp.user(),
              "PGDATABASE",
              tcp.database(),
              "PGPASSFILE",
              passwords.toString(),
              "PGSSLMODE",
              "require");

      for (String url :
          List.of(
              "postgres://%s:%d".formatted(URLEncoder.encode(sockets.toString(), UTF_8), port),
              "postgres:///?host=%s&port=%d".formatted(sockets, port),
              "host=%s port=%d password=%s"
                  .formatted(hidden, port, tcp.properties().get("password")))) {
        DatabaseAddress address =
            DatabaseAddress.parse(DatabaseAddress.parse(url, variables).urlWithPassword());
        try (Connection connection = address.connect()) {
          assertThat(new Sql(connection).isTrue("SELECT inet_client_addr() IS NULL"))
              .as(url)
              .isTrue();
        }
      }
      assertThatThrownBy(
              () -> Database.open(DatabaseAddress.parse("host=" + scratch, variables), 1))
          .isInstanceOfSatisfying(UserError.class, e -> assertThat(e.isOutage()).isTrue())
          .hasMessageContaining("No such file");
    }
  }
}
