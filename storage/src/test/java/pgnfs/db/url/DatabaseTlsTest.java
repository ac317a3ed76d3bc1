package pgnfs.db.url;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.catchThrowableOfType;

import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.RepeatedTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgnfs.base.UserError;
import pgnfs.db.Sql;
import pgnfs.embedded.Binaries;
import pgnfs.embedded.EmbeddedDatabase;

/** Logins to a PostgreSQL that asks for certificates. In parameters, ~ is the files' directory. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class DatabaseTlsTest {
  private static final String FILES =
      """
      chmod 755 .; umask 077
      EC='-newkey ec -pkeyopt ec_paramgen_curve:P-256'
      openssl req -x509 -nodes $EC -subj /CN=ca -keyout ca.key -out ca.crt
      issue() {
        name=$1; shift
        openssl req -x509 -nodes -CA ca.crt -CAkey ca.key -subj /CN=$name -keyout $name.key -out $name.crt \\
          -addext basicConstraints=CA:false -addext subjectAltName=DNS:localhost "$@"
      }
      issue server $EC; issue ec $EC; issue rsa -newkey rsa:2048; issue ed -newkey ed25519
      openssl req -x509 -nodes -newkey rsa:2048 -subj /CN=ca -keyout forged.key -out forged.crt
      cp -p server.* ca.crt data/cluster; chown --reference=data/cluster data/cluster/server.* data/cluster/ca.crt
      printf "ssl = on\\nssl_ca_file = 'ca.crt'\\n" >>data/cluster/postgresql.conf

      printf 'p\\303\\244ss' >pass; P='-passout file:pass'
      openssl rsa -in rsa.key -traditional -out pkcs1.key
      openssl rsa -in rsa.key -traditional -outform DER -out pkcs1.der
      openssl rsa -in rsa.key -traditional -aes256 $P -out pkcs1-aes.key
      openssl ecparam -name prime256v1 -out sec1.key; openssl ec -in ec.key >>sec1.key
      openssl ec -in ec.key -des3 $P -out sec1-des3.key
      pkcs8() { openssl pkcs8 -topk8 -in ec.key "$@"; }
      pkcs8 $P -out aes.key; pkcs8 $P -v2 des3 -out des3.key; pkcs8 $P -scrypt -out scrypt.key
      pkcs8 $P -v2 aes192 -v2prf hmacWithSHA1 -out sha1.key
      pkcs8 -nocrypt -outform DER -out ec.pk8; chmod 644 ec.pk8
      pkcs8 -passout pass:pass -v1 PBE-SHA1-3DES -outform DER -out old.pk8
      openssl pkcs12 -export -in ec.crt -inkey ec.key -passout pass:pass -out ec.p12
      openssl x509 -in ec.crt -outform DER -out ec.der
      cat ec.key ec.crt >both.pem; install -m 644 ec.key open.key; sed 2d ec.key >cut.key

      printf '[ca]\\ndefault_ca=a\\n[a]\\ndatabase=index\\ndefault_md=sha256\\ndefault_crl_days=2\\n' >conf; : >index
      ca() { openssl ca -config conf -cert ca.crt -keyfile ca.key "$@"; }
      ca -gencrl -out none.crl; ca -revoke server.crt; mkdir lists; ca -gencrl -out lists/server.crl
      openssl rehash lists

      mkdir -p ann/.postgresql bob/.postgresql
      cp ec.crt ann/.postgresql/postgresql.crt; cp ec.key ann/.postgresql/postgresql.key
      cp ca.crt bob/.postgresql/root.crt; cp lists/server.crl bob/.postgresql/root.crl
      """;

  private Path directory;
  private EmbeddedDatabase database;

  @BeforeAll
  void start(@TempDir Path scratch) throws Exception {
    directory = scratch;
    assertThat(scratch.toFile().setExecutable(true, false)).isTrue();
    EmbeddedDatabase.open(scratch.resolve("data"), Binaries.installedOrBundled()).close();
    Process shell =
        new ProcessBuilder("sh", "-ec", FILES)
            .directory(scratch.toFile())
            .redirectErrorStream(true)
            .start();
    String output = new String(shell.getInputStream().readAllBytes(), UTF_8);
    assertThat(shell.waitFor()).as(output).isZero();
    database = EmbeddedDatabase.open(scratch.resolve("data"), Binaries.installedOrBundled());
  }

  @AfterAll
  void stop() {
    database.close();
  }

  @ParameterizedTest
  @CsvSource({
    "rsa.crt, rsa.key, , /CN=rsa",
    "rsa.crt, pkcs1.key, , /CN=rsa",
    "rsa.crt, pkcs1.der, , /CN=rsa",
    "rsa.crt, pkcs1-aes.key, päss, /CN=rsa",
    "ec.crt, ec.key, unused, /CN=ec",
    "ec.crt, sec1.key, , /CN=ec",
    "ec.crt, sec1-des3.key, päss, /CN=ec",
    "ec.crt, aes.key, päss, /CN=ec",
    "ec.crt, des3.key, päss, /CN=ec",
    "ec.crt, sha1.key, päss, /CN=ec",
    "ec.der, ec.pk8, , /CN=ec",
    "ec.crt, old.pk8, pass, /CN=ec",
    "absent, ec.p12, pass, /CN=ec",
    "both.pem, both.pem, , /CN=ec",
    "ed.crt, ed.key, , /CN=ed",
    "absent, absent, , nobody"
  })
  void keyLogsInInEachForm(String certificate, String key, String passphrase, String subject)
      throws SQLException {
    String parameters =
        "sslmode=verify-ca&sslrootcert=~/ca.crt&sslcert=~/%s&sslkey=~/%s&sslpassword=%s"
            .formatted(certificate, key, passphrase == null ? "" : passphrase);

    assertThat(ask(address(parameters, ""), "client_dn")).isEqualTo(subject);
  }

  @ParameterizedTest
  @CsvSource({
    "sslmode=prefer, ann, client_dn, /CN=ec",
    "sslcertmode=disable, ann, client_dn, nobody",
    "ssl_min_protocol_version=TLSv1.3, ann, version, TLSv1.3",
    "ssl_max_protocol_version=TLSv1.2&sslsni=0, ann, version, TLSv1.2",
    "sslmode=require&sslcrl=~/none.crl, bob, version, TLSv1.3",
    "host=localhost&sslmode=verify-full&sslrootcert=~/ca.crt, ann, version, TLSv1.3"
  })
  void settingHasItsEffect(String parameters, String home, String column, String value)
      throws SQLException {
    assertThat(ask(address(parameters, home), column)).isEqualTo(value);
  }

  @Test
  void hostaddrIsConnectedToWhileTheHostIsVerified() throws SQLException {
    assertThat(ask(address("host=127.0.0.9&hostaddr=127.0.0.1", ""), "ssl::text"))
        .isEqualTo("true");
    assertThat(
            failure(
                address(
                    "host=127.0.0.9&hostaddr=127.0.0.1&sslmode=verify-full&sslrootcert=~/ca.crt",
                    "")))
        .hasMessageContaining("hostname 127.0.0.9 could not be verified");
  }

  @ParameterizedTest
  @CsvSource({
    "sslkey=~/absent, ann, absent does not exist",
    "sslkey=~/ca.key, ann, ca.key is not the key of the first certificate",
    "sslkey=~/pkcs1.key, ann, pkcs1.key has no EC key",
    "sslkey=~/ec.crt, ann, ec.crt has no private key",
    "sslkey=~/cut.key, ann, cut.key has a damaged key",
    "sslkey=~/open.key, ann, open.key is open to other users",
    "sslkey=~/aes.key, ann, give sslpassword",
    "sslkey=~/aes.key&sslpassword=secret, ann, aes.key has a key with another passphrase",
    "sslkey=~/sec1-des3.key&sslpassword=secret, ann, another passphrase",
    "sslkey=~/ec.p12&sslpassword=secret, ann, another passphrase",
    "sslkey=~/scrypt.key&sslpassword=päss, ann, scrypt.key has a key whose encryption Java lacks",
    "sslmode=verify-full, ann, root.crt does not exist",
    "sslmode=verify-full&sslrootcert=~/ca.crt, ann, could not be verified",
    "sslrootcert=system, ann, certification path",
    "sslmode=require, bob, revoked",
    "sslmode=require&sslcrldir=~/lists, bob, revoked",
    "sslmode=require&sslcrl=~/absent, bob, absent does not exist"
  })
  void mistakeIsNamedAndIsNoOutage(String parameters, String home, String explanation) {
    UserError problem = failure(address(parameters, home));

    assertThat(problem).hasMessageContaining(explanation).hasMessageNotContaining("secret");
    assertThat(problem.isOutage()).isFalse();
  }

  /** Whether the client reads the server's alert or finds the connection closed is a race. */
  @RepeatedTest(5)
  void certificateThatTheServerRefusesIsNoOutage() {
    UserError problem = failure(address("sslcert=~/forged.crt&sslkey=~/forged.key", ""));

    assertThat(problem.getMessage()).containsAnyOf("client certificate", "fatal alert");
    assertThat(problem.isOutage()).isFalse();
  }

  @Test
  void badKeyIsNamedThoughTheServerIsDown() throws Exception {
    int port;
    try (var socket = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = socket.getLocalPort();
    }
    String down = "host=127.0.0.1:" + port + "&sslmode=require";

    assertThat(failure(address(down, "ann")).isOutage()).isTrue();
    assertThat(failure(address(down + "&sslkey=~/cut.key", "ann")))
        .hasMessageContaining("damaged key")
        .matches(problem -> !problem.isOutage());
  }

  @Test
  void renewedCertificateNeedsNoRestart() throws Exception {
    Path file = Files.copy(directory.resolve("both.pem"), directory.resolve("renewed.pem"));
    DatabaseAddress address = address("sslcert=~/renewed.pem&sslkey=~/renewed.pem", "");
    assertThat(ask(address, "client_dn")).isEqualTo("/CN=ec");

    Files.writeString(
        file,
        Files.readString(directory.resolve("rsa.crt"))
            + Files.readString(directory.resolve("rsa.key")));

    assertThat(ask(address, "client_dn")).isEqualTo("/CN=rsa");
  }

  private DatabaseAddress address(String parameters, String home) {
    String url = database.url();
    String port = url.replaceAll(".*:(\\d+)/.*", "$1");
    return DatabaseAddress.parse(
        url.replace("sslmode=disable", parameters.replace("~", directory.toString())),
        Map.of("HOME", directory.resolve(home).toString(), "PGPORT", port));
  }

  private static UserError failure(DatabaseAddress address) {
    return ConnectionFailures.explain(
        address, catchThrowableOfType(SQLException.class, address::connect));
  }

  private static String ask(DatabaseAddress address, String column) throws SQLException {
    try (Connection connection = address.connect()) {
      return new Sql(connection)
          .one(
              "SELECT coalesce(%s, 'nobody') FROM pg_stat_ssl WHERE pid = pg_backend_pid()"
                  .formatted(column),
              row -> row.getString(1));
    }
  }
}
