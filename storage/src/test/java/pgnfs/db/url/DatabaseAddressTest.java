package pgnfs.db.url;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.base.Splitter;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.util.List;
import java.util.Map;
import jdk.net.ExtendedSocketOptions;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import pgnfs.base.UserError;
import pgnfs.db.Sql;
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
          hostaddr=127.0.0.9 user=ann                    | jdbc:postgresql://127.0.0.9:5432/ann
          host=a,b port=,2 user=ann                      | jdbc:postgresql://a:5432,b:2/ann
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
        .isInstanceOf(UserError.class)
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
        .containsEntry("sslmode", "verify-full");
  }

  @ParameterizedTest
  @CsvSource({
    "postgres://db?ssl=true, PGSSLMODE=disable, sslmode, require",
    "postgres://db?ssl=true&sslrootcert=ca, A=b, sslmode, verify-full",
    "jdbc:postgresql://db/files?ssl=, A=b, sslmode, verify-full",
    "host=db requiressl=1, PGSSLMODE=disable, sslmode, require",
    "host=db, PGREQUIRESSL=1, sslmode, require",
    "host=db sslmode=disable, PGREQUIRESSL=1, sslmode, disable",
    "host=db target_session_attrs=standby, A=b, targetServerType, secondary",
    "host=db, PGTARGETSESSIONATTRS=prefer-standby, targetServerType, preferSecondary",
    "host=db, PGLOADBALANCEHOSTS=random, loadBalanceHosts, true",
    "host=db, PGKRBSRVNAME=pg, kerberosServerName, pg",
    "host=db keepalives=0, A=b, tcpKeepAlive, false",
    "host=db fallback_application_name=a, A=b, ApplicationName, a",
    "host=db fallback_application_name=a, PGAPPNAME=b, ApplicationName, b",
    "host=db connect_timeout=60, A=b, loginTimeout, 60",
    "host=db connect_timeout=-1, A=b, connectTimeout, 0",
    "jdbc:postgresql://db/files?socketFactory=a.B&itsOwn=c, A=b, itsOwn, c"
  })
  void settingReachesTheDriverInItsWords(
      String url, String variable, String property, String value) {
    Map<String, String> variables =
        Splitter.on(',').withKeyValueSeparator('=').split(variable + ",HOME=/no/home");

    assertThat(DatabaseAddress.parse(url, variables).properties()).containsEntry(property, value);
  }

  @Test
  void serviceComesAfterTheUrlAndBeforeTheVariables(@TempDir Path home) throws IOException {
    Files.writeString(
        home.resolve(".pg_service.conf"),
        "[other]\nhost=no\n[app]\r\n# Ours\n host=db\nuser=ann\nport=1\n\n[ldap]\nldap://a/b=c\n");
    Files.writeString(home.resolve("pg_service.conf"), "[app]\nhost=no\n[shared]\nhost=far\n");
    var variables =
        Map.of("HOME", "" + home, "PGSYSCONFDIR", "" + home, "PGUSER", "bob", "PGSERVICE", "app");

    assertThat(DatabaseAddress.parse("port=2", variables)).hasToString("postgres://ann@db:2/ann");
    assertThat(DatabaseAddress.parse("postgres://?service=shared", variables))
        .hasToString("postgres://bob@far:5432/bob");
    assertThatThrownBy(() -> DatabaseAddress.parse("service=ldap", variables))
        .hasMessageContaining("Line 10 of");
    assertThatThrownBy(() -> DatabaseAddress.parse("service=absent", variables))
        .hasMessageContaining("service absent");
  }

  @Test
  void variableThatCannotBeHonouredIsNamed() {
    assertThatThrownBy(() -> DatabaseAddress.parse("host=db", Map.of("PGSSLCERTMODE", "require")))
        .hasMessageContaining("PGSSLCERTMODE must be one of disable, allow");
  }

  @Test
  void unknownParameterMayBeAPieceOfAPasswordAndIsNotRepeated() {
    assertThatThrownBy(() -> DatabaseAddress.parse("postgres://db?password=a&secret=b"))
        .isInstanceOf(UserError.class)
        .hasMessageNotContaining("secret");
  }

  @Test
  void variablesSetUpASessionForAPersonsSql() throws Exception {
    try (TestDatabase database = TestDatabase.createEmpty()) {
      var variables = Map.of("PGTZ", "Asia/Tokyo", "PGDATESTYLE", "SQL, DMY");
      var address = DatabaseAddress.parse(database.address().urlWithPassword(), variables);
      try (Connection connection = address.connect()) {
        address.applyVariables(connection);
        String time =
            new Sql(connection)
                .one("SELECT '01/02/2003'::timestamptz::text", row -> row.getString(1));

        assertThat(time).isEqualTo("2003-02-01 00:00:00+09");
      }
      assertThat(address.urlWithPassword()).isEqualTo(database.address().urlWithPassword());
    }
  }

  @Test
  void keepalivesThatWereGivenOutrankThoseForAFarDatabase() {
    assertThat(DatabaseAddress.parse("host=db keepalives_idle=7").withKeepalives().properties())
        .containsEntry("keepalives_idle", "7")
        .containsEntry("keepalives_interval", "5");
  }

  @Test
  void keepalivesAreSetOnTheSocket() throws IOException {
    var address = DatabaseAddress.parse("host=db keepalives_idle=7 keepalives_count=3");

    assertThat(address.properties())
        .containsEntry("socketFactory", DatabaseSockets.class.getName());
    try (Socket socket = new DatabaseSockets(address.properties()).createSocket()) {
      assertThat(socket.getOption(ExtendedSocketOptions.TCP_KEEPIDLE)).isEqualTo(7);
      assertThat(socket.getOption(ExtendedSocketOptions.TCP_KEEPCOUNT)).isEqualTo(3);
    }
  }

  @ParameterizedTest
  @CsvSource({
    "postgres://db/files?sslmode=required, sslmode must be one of",
    "postgres://db/files?sslrootcert=system&sslmode=prefer, must be verify-full",
    "postgres://db/files?sslrootcert=system&sslmode=require, must be verify-full",
    "postgres://db/files?sslrootcert=system&sslmode=verify-ca, must be verify-full",
    "postgres://db/files?sslmod=require, parameter that pgnfs does not know",
    "jdbc:postgresql://db/files?sslMode=require, write sslmode for sslMode",
    "postgres://db/files?schema=public, schema belongs to Prisma",
    "postgres://db/files?pgbouncer=true, direct address",
    "postgres://db/files?pool=5, pool belongs to Rails",
    "postgres://db/files?pool_max_conns=5, pool_max_conns belongs to pgx",
    "postgres://db/files?ssl=require, ssl must be one of",
    "host=db target_session_attrs=writer, target_session_attrs must be one of",
    "host=db gssEncMode=yes, gssEncMode must be one of",
    "host=db connect_timeout=5s, connect_timeout must be a whole number",
    "host=db replication=database, replication is not supported",
    "host=db oauth_client_id=a, oauth_client_id is not supported",
    "host=db min_protocol_version=3.2, min_protocol_version must be 3.0",
    "host=db hostaddr=db, hostaddr must have one IP address",
    "host=db sslcrl=a sslfactory=b.C, sslcrl cannot be combined",
    "'host=db,/var/run', Unix socket must be the database's only host",
    "postgres://%2Fvar%2Frun/files?requirepeer=postgres, requirepeer cannot be combined",
    "postgres://db/files?passfile=/no/such/file, /no/such/file"
  })
  void settingThatCannotBeHonouredIsRefused(String url, String explanation) {
    assertThatThrownBy(() -> DatabaseAddress.parse(url))
        .isInstanceOf(UserError.class)
        .hasMessageContaining(explanation);
  }
}
