package pgnfs.embedded;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.sql.Connection;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import javax.net.ssl.SSLException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import pgnfs.base.Disk;
import pgnfs.db.url.DatabaseAddress;

/** An embedded database to which its owner has added settings. */
class SettingsIT {
  @TempDir Path scratch;

  @BeforeEach
  void create() throws IOException {
    Disk.setMode(scratch, "rwxr-xr-x"); // Under root, PostgreSQL runs as another user.
    open("original").close();
  }

  @Test
  void restoredBackupDoesNotArchive() throws Exception {
    configure("archive_mode = on\narchive_command = 'true'\n");
    try (EmbeddedDatabase original = open("original");
        OutputStream out = Files.newOutputStream(scratch.resolve("backup.tar"))) {
      assertThat(ask(original.address(), "SHOW archive_mode")).isEqualTo("on");
      original.backUp(out);
    }
    sh("mkdir -m 700 copy; tar -xf backup.tar -C copy");
    try (EmbeddedDatabase copy = open("copy")) {
      assertThat(ask(copy.address(), "SHOW archive_mode")).isEqualTo("off");
    }
  }

  @Test
  void requiredTlsTrustsOnlyTheAuthorityThatIsNamed() throws Exception {
    sh(
        """
        for name in server other; do
          openssl req -x509 -newkey rsa:2048 -nodes -subj /CN=$name -keyout $name.key -out $name.crt
        done
        chmod 600 server.key; chown --reference=original/cluster server.*; cp -p server.* original/cluster
        """);
    configure("ssl = on\n");
    try (EmbeddedDatabase database = open("original")) {
      String url = database.url().replace("disable", "require&sslrootcert=" + scratch);
      String query = "SELECT ssl::text FROM pg_stat_ssl WHERE pid = pg_backend_pid()";
      assertThat(ask(DatabaseAddress.parse(url + "/server.crt"), query)).isEqualTo("true");
      assertThatThrownBy(() -> ask(DatabaseAddress.parse(url + "/other.crt"), query))
          .hasCauseInstanceOf(SSLException.class);
    }
  }

  private EmbeddedDatabase open(String name) {
    return EmbeddedDatabase.open(scratch.resolve(name), Binaries.installedOrBundled());
  }

  private void configure(String lines) throws IOException {
    Files.writeString(
        scratch.resolve("original/cluster/postgresql.conf"), lines, StandardOpenOption.APPEND);
  }

  private static String ask(DatabaseAddress address, String query) throws SQLException {
    try (Connection connection = address.connect();
        Statement statement = connection.createStatement();
        ResultSet row = statement.executeQuery(query)) {
      row.next();
      return row.getString(1);
    }
  }

  private void sh(String script) throws Exception {
    Process process =
        new ProcessBuilder("sh", "-ec", script)
            .directory(scratch.toFile())
            .redirectErrorStream(true)
            .start();
    String output = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    assertThat(process.waitFor()).as(output).isZero();
  }
}
