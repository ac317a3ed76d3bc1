package pgnfs.tls;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgnfs.base.UserError;
import pgnfs.wire.Authority;

class CertificatesTest {
  @TempDir private Path directory;
  private Authority authority;

  @BeforeEach
  void makeAuthority() throws IOException {
    authority = new Authority(directory);
  }

  @ParameterizedTest
  @CsvSource({
    "rsa:2048, rsa -traditional, RSA PRIVATE KEY",
    "rsa:2048, pkey, BEGIN PRIVATE KEY",
    "ec -pkeyopt ec_paramgen_curve:P-256, ec, EC PRIVATE KEY",
    "ec -pkeyopt ec_paramgen_curve:P-384, ec, EC PRIVATE KEY",
    "ed25519, pkey, BEGIN PRIVATE KEY"
  })
  void keyIsReadInEveryCommonFormBesideItsCertificate(String kind, String conversion, String label)
      throws IOException {
    authority.issue("server", kind).openssl(conversion + " -in server.key -out converted.key");
    String key = Files.readString(authority.key("converted"));
    assertThat(key).contains(label);
    String both =
        "\uFEFFsubject=CN = server\n" + Files.readString(authority.certificate("server")) + key;
    Path file = Files.writeString(directory.resolve("both.pem"), both.replace("\n", "\r\n"));

    try (var certificates = new Certificates(file, file, null)) {
      assertThat(certificates.newEngine().getEnabledProtocols()).containsExactly("TLSv1.3");
    }
  }

  @ParameterizedTest
  @CsvSource({
    "missing.crt, server.key, ca.crt, missing.crt does not exist",
    "server.key, server.key, ca.crt, server.key has no certificate",
    "server.crt, server.crt, ca.crt, server.crt has no private key",
    "server.crt, ca.key, ca.crt, ca.key is not the key of the first certificate",
    "server.crt, locked.key, ca.crt, locked.key has a key with a passphrase",
    "server.crt, edwards.key, ca.crt, edwards.key has no EC key",
    "server.crt, server.key, ca.key, ca.key has no certificate"
  })
  void mistakeIsNamedWithItsFile(String chain, String key, String authorities, String explanation)
      throws IOException {
    authority.issue("server").issue("edwards", "ed25519");
    authority.openssl("pkey -in server.key -out locked.key -aes128 -passout pass:secret");
    assertThatThrownBy(
            () ->
                new Certificates(
                    directory.resolve(chain),
                    directory.resolve(key),
                    directory.resolve(authorities)))
        .isInstanceOf(UserError.class)
        .hasMessageContaining(explanation);
  }
}
