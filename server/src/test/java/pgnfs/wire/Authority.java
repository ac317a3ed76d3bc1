package pgnfs.wire;

import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.cert.CertificateFactory;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;

/** A certificate authority in a directory of its own, made with openssl. */
public final class Authority {
  private static final String NEW_KEY = "ec -pkeyopt ec_paramgen_curve:P-256";
  private static final String PASSWORD = "secret";

  private final Path directory;

  /** All have one name, so that a client offers its certificate to a server that trusts another. */
  public Authority(Path directory) throws IOException {
    this.directory = Files.createDirectories(directory);
    openssl("req -x509 -nodes -subj /CN=authority -keyout ca.key -out ca.crt -newkey " + NEW_KEY);
  }

  public Path certificate() {
    return certificate("ca");
  }

  public Path certificate(String name) {
    return directory.resolve(name + ".crt");
  }

  public Path key(String name) {
    return directory.resolve(name + ".key");
  }

  /** Makes a key and a certificate for a host name. */
  public Authority issue(String name) throws IOException {
    return issue(name, NEW_KEY);
  }

  public Authority issue(String name, String kindOfKey) throws IOException {
    openssl(
        ("req -x509 -nodes -CA ca.crt -CAkey ca.key -subj /CN=%1$s -keyout %1$s.key -out %1$s.crt"
                + " -addext subjectAltName=DNS:%1$s -addext basicConstraints=CA:false -newkey %2$s")
            .formatted(name, kindOfKey));
    return this;
  }

  /** Runs in the authority's directory. The arguments are split at spaces. */
  public void openssl(String arguments) throws IOException {
    Programs.run(Programs.command(directory, "openssl", arguments));
  }

  /** Returns a client that trusts this authority, and has a new certificate from the given one. */
  public SSLContext client(@Nullable Authority issuer)
      throws IOException, GeneralSecurityException {
    return client(issuer, "");
  }

  /** The same, with more arguments for "openssl req", each after a space. */
  public SSLContext client(@Nullable Authority issuer, String extras)
      throws IOException, GeneralSecurityException {
    KeyStore trusted = KeyStore.getInstance("PKCS12");
    trusted.load(null, null);
    try (InputStream in = Files.newInputStream(certificate())) {
      trusted.setCertificateEntry(
          "ca", CertificateFactory.getInstance("X.509").generateCertificate(in));
    }
    var trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(trusted);
    var keys = KeyManagerFactory.getInstance("SunX509");
    keys.init(issuer == null ? trusted : issuer.clientKeys(extras), PASSWORD.toCharArray());
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(keys.getKeyManagers(), trust.getTrustManagers(), null);
    return context;
  }

  private KeyStore clientKeys(String extras) throws IOException, GeneralSecurityException {
    issue("client", NEW_KEY + extras);
    openssl(
        "pkcs12 -export -in client.crt -inkey client.key -out client.p12 -passout pass:"
            + PASSWORD);
    return KeyStore.getInstance(directory.resolve("client.p12").toFile(), PASSWORD.toCharArray());
  }
}
