package pgnfs.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import pgnfs.testing.TestDatabase;

class DatabaseAddressTest {
  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          postgres://ann@db/files                        | jdbc:postgresql://db:5432/files
          postgresql://ann@db:6000                       | jdbc:postgresql://db:6000/ann
          postgres://ann@[::1]:6000/my%20files           | jdbc:postgresql://[::1]:6000/my%20files
          postgres://ann@a,b:6000/files                  | jdbc:postgresql://a:5432,b:6000/files
          postgres:///files?host=db&port=6000            | jdbc:postgresql://db:6000/files
          host = ::1 port=6000 dbname='my files'         | jdbc:postgresql://[::1]:6000/my%20files
          host=a,b port=1,2 user=ann                     | jdbc:postgresql://a:1,b:2/ann
          jdbc:postgresql://db/files?user=ann&password=x | jdbc:postgresql://db:5432/files
          """)
  void eachFormOfUrlNamesItsServer(String url, String jdbcUrl) {
    assertThat(DatabaseAddress.parse(url).jdbcUrl()).isEqualTo(jdbcUrl);
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "postgres://ann:a%2Fb+c%20@:d@db/files?sslmode=require&connect_timeout=3",
        "jdbc:postgresql://db/files?user=ann&password=a/b%2Bc+@:d&sslmode=require&connectTimeout=3"
      })
  void passwordAndParametersReachTheDriverButNoMessage(String url) {
    var address = DatabaseAddress.parse(url);

    assertThat(address.properties())
        .containsEntry("user", "ann")
        .containsEntry("password", "a/b+c @:d")
        .containsEntry("sslmode", "require")
        .containsEntry("connectTimeout", "3");
    assertThat(address).hasToString("postgres://ann@db:5432/files");
    assertThat(DatabaseAddress.parse(address.urlWithPassword()).properties())
        .isEqualTo(address.properties());
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "mysql://ann:secret@db/files",
        "postgres://ann:secret/files",
        "host=db password='secret",
        "secret",
        "postgres://ann:1/secret@db/files",
        "postgres://ann:1?secret@db/files",
        "postgres://ann:secret%@db/files",
        "postgres://ann:secret@db:99999/files",
        "postgres://ann:secret@::1/files"
      })
  void malformedUrlIsRefusedWithoutBeingRepeated(String url) {
    assertThatThrownBy(() -> DatabaseAddress.parse(url))
        .isInstanceOf(SetupException.class)
        .hasMessageStartingWith("The database URL must look like")
        .hasMessageNotContaining("secret")
        .hasNoCause();
  }

  @Test
  void variablesGiveOnlyWhatTheUrlLeavesOut() {
    var variables =
        Map.of(
            "PGHOST",
            "db",
            "PGPORT",
            "6000",
            "PGDATABASE",
            "files",
            "PGUSER",
            "ann",
            "PGPASSWORD",
            "a%b",
            "PGSSLMODE",
            "require",
            "PGCONNECT_TIMEOUT",
            "3",
            "PGAPPNAME",
            "");
    var whole = DatabaseAddress.parse("postgres://", variables);
    assertThat(whole).hasToString("postgres://ann@db:6000/files");
    assertThat(whole.properties())
        .containsEntry("password", "a%b")
        .containsEntry("sslmode", "require")
        .containsEntry("ApplicationName", "pgnfs");
    var typed =
        DatabaseAddress.parse(
            "postgres://bob:c@other:1/d?sslmode=disable&connectTimeout=9", variables);
    assertThat(typed).hasToString("postgres://bob@other:1/d");
    assertThat(typed.properties())
        .containsEntry("password", "c")
        .containsEntry("sslmode", "disable")
        .containsEntry("connectTimeout", "9");
  }

  @Test
  void pgpassGivesThePasswordOfItsFirstMatchingLine(@TempDir Path home) throws IOException {
    Files.writeString(
        home.resolve(".pgpass"),
        "\uFEFFdb:1:*:*:first\r\n#db:5432:*:*:no\r\n\r\ndb:5432:files:ann:a\\:b\\\\\r\n*:*:*:ann:any");
    var variables = Map.of("HOME", home.toString());
    Map.of("db:1/files", "first", "db/files", "a:b\\", "db/other", "any")
        .forEach(
            (server, password) ->
                assertThat(
                        DatabaseAddress.parse("postgres://ann@" + server, variables).properties())
                    .containsEntry("password", password));
    Path named = Files.writeString(home.resolve("named"), "\\:\\:1:*:*:*:six\n");
    var naming = Map.of("HOME", home.toString(), "PGPASSFILE", named.toString());
    assertThat(DatabaseAddress.parse("postgres://ann@[::1]", naming).properties())
        .containsEntry("password", "six");
    assertThat(DatabaseAddress.parse("postgres://ann@db", naming).properties())
        .doesNotContainKey("password");
  }

  @Test
  void passwordFileIsReadAtEachLogin(@TempDir Path directory) throws Exception {
    try (TestDatabase database = TestDatabase.create()) {
      Path file = Files.writeString(directory.resolve("password"), "wrong\n");
      DatabaseAddress address = database.address().withPasswordIn(file);
      assertThatThrownBy(address::connect).hasFieldOrPropertyWithValue("SQLState", "28P01");
      TestDatabase.administer("ALTER ROLE " + database.name() + " PASSWORD ' p@ss/%'");
      Files.writeString(file, "\uFEFF p@ss/%\r\n");
      try (Connection connection = address.connect()) {
        assertThat(connection.getMetaData().getUserName()).isEqualTo(database.name());
      }
    }
  }

  @Test
  void passwordFileOfNoLineOrSeveralIsRefused(@TempDir Path directory) throws IOException {
    for (String text : List.of("", " \n", "user\nsecret\n")) {
      Path file = Files.writeString(directory.resolve("password"), text);
      assertThatThrownBy(() -> DatabaseAddress.parse("postgres://db").withPasswordIn(file))
          .hasMessageContaining("just the password")
          .hasMessageNotContaining("secret");
    }
  }

  @Test
  void namingAnAuthorityImpliesVerification() {
    assertThat(DatabaseAddress.parse("postgres://db?sslmode=require&sslrootcert=ca").properties())
        .containsEntry("sslmode", "verify-ca");
    assertThat(DatabaseAddress.parse("postgres://db/files?sslrootcert=system").properties())
        .containsEntry("sslmode", "verify-full")
        .containsEntry("sslfactory", "org.postgresql.ssl.DefaultJavaSSLFactory");
  }

  @ParameterizedTest
  @CsvSource({
    "postgres://db/files?sslmode=required, sslmode must be one of",
    "postgres://db/files?sslrootcert=system&sslmode=prefer, must be verify-full",
    "postgres://db/files?sslrootcert=system&sslmode=require, must be verify-full",
    "postgres://db/files?sslrootcert=system&sslmode=verify-ca, must be verify-full",
    "postgres://db/files?sslmod=require, parameter that pgnfs does not know",
    "postgres://%2Fvar%2Frun/files, Unix socket",
    "postgres://db/files?passfile=/no/such/file, /no/such/file"
  })
  void settingThatCannotBeHonouredIsRefused(String url, String explanation) {
    assertThatThrownBy(() -> DatabaseAddress.parse(url))
        .isInstanceOf(SetupException.class)
        .hasMessageContaining(explanation);
  }
}
