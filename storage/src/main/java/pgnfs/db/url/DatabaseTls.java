package pgnfs.db.url;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Maps;
import java.io.IOException;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.cert.CRL;
import java.security.cert.CertStore;
import java.security.cert.CollectionCertStoreParameters;
import java.security.cert.PKIXBuilderParameters;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import java.util.stream.Stream;
import javax.net.ssl.CertPathTrustManagerParameters;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.SSLSocket;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;
import org.postgresql.ssl.BaseX509KeyManager;
import org.postgresql.ssl.NonValidatingFactory;
import org.postgresql.ssl.WrappedFactory;
import org.postgresql.util.PSQLException;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.base.UserError;
import pgnfs.base.pem.Pem;
import pgnfs.base.pem.PemException;

/**
 * Sets up TLS to the database as libpq does. The driver constructs one for each login, so renewed
 * files need no restart. A file that cannot be used causes a {@link PemException}.
 */
public final class DatabaseTls extends WrappedFactory {
  private static final Logger LOG = LoggerFactory.getLogger(DatabaseTls.class);

  /** As sslrootcert, it stands for the authorities that come with Java. */
  static final String SYSTEM = "system";

  /** What the driver's own factories would ignore. */
  private static final List<String> OWN_PARAMETERS =
      List.of(
          "sslcrl",
          "sslcrldir",
          "sslcertmode",
          "sslsni",
          "ssl_min_protocol_version",
          "ssl_max_protocol_version");

  private final Map<String, String> parameters;

  public DatabaseTls(Properties properties) throws GeneralSecurityException {
    parameters = Maps.fromProperties(properties);
    SSLContext context = SSLContext.getInstance("TLS");
    context.init(keys(parameters), trust(parameters), null);
    factory = context.getSocketFactory();
  }

  static void installIn(Properties driver) {
    if (!driver.containsKey("sslpasswordcallback")) {
      driver.putIfAbsent("sslfactory", DatabaseTls.class.getName());
    }
  }

  /** Refuses, or warns of, a parameter that the others leave without effect. */
  static void check(Map<String, String> parameters) {
    if (parameters.containsKey("sslfactory") || parameters.containsKey("sslpasswordcallback")) {
      for (String name : OWN_PARAMETERS) {
        if (parameters.containsKey(name)) {
          throw new UserError(
              "The database's %s cannot be combined with an sslfactory or an sslpasswordcallback."
                  .formatted(name));
        }
      }
    } else if (SYSTEM.equals(parameters.get("sslrootcert"))
        && (parameters.containsKey("sslcrl") || parameters.containsKey("sslcrldir"))) {
      throw new UserError(
          "The database's sslcrl and sslcrldir need a file as sslrootcert, and not system.");
    } else if (protocols(parameters).isEmpty()) {
      throw new UserError(
          "The database's ssl_min_protocol_version is above its ssl_max_protocol_version.");
    } else if (!mode(parameters).equals("disable")) {
      Stream.of("sslrootcert", "sslcrl", "sslcrldir")
          .filter(name -> parameters.containsKey(name) && !verifies(parameters))
          .forEach(
              name -> LOG.warn("The database's {} is ignored: add sslmode=verify-full.", name));
      Path certificate = file(parameters, "sslcert", "postgresql.crt");
      if ((parameters.containsKey("sslcert") || parameters.containsKey("sslkey"))
          && !Files.exists(certificate)
          && !isPkcs12(keyFile(parameters))) {
        LOG.warn("The database gets no client certificate, as there is no file {}.", certificate);
      }
    }
  }

  /** Reads the files that a login needs, and throws if one cannot be used. */
  static void checkFiles(Properties driver) throws GeneralSecurityException {
    Map<String, String> parameters = Maps.fromProperties(driver);
    if (isRequired(parameters) && isInstalledIn(driver)) {
      keys(parameters);
      trust(parameters);
    }
  }

  static boolean showsCertificate(Properties driver) {
    Map<String, String> parameters = Maps.fromProperties(driver);
    return isInstalledIn(driver)
        && !mode(parameters).equals("disable")
        && (isPkcs12(keyFile(parameters))
            || Files.exists(file(parameters, "sslcert", "postgresql.crt")));
  }

  private static boolean isInstalledIn(Properties driver) {
    return DatabaseTls.class.getName().equals(driver.get("sslfactory"));
  }

  static boolean isRequired(Map<String, String> parameters) {
    return mode(parameters).equals("require") || verifies(parameters);
  }

  static Path standardFile(Map<String, String> parameters, String name) {
    return Path.of(requireNonNull(parameters.get(OwnProperties.HOME)), ".postgresql", name);
  }

  @Override
  public Socket createSocket(Socket plain, String host, int port, boolean autoClose)
      throws IOException {
    var socket = (SSLSocket) super.createSocket(plain, host, port, autoClose);
    SSLParameters settings = socket.getSSLParameters();
    settings.setProtocols(protocols(parameters).toArray(String[]::new));
    if ("0".equals(parameters.get("sslsni"))) {
      settings.setServerNames(List.of());
    }
    socket.setSSLParameters(settings);
    return socket;
  }

  /** Java has switched off the versions before 1.2. */
  private static List<String> protocols(Map<String, String> parameters) {
    String least = parameters.getOrDefault("ssl_min_protocol_version", "TLSv1.2");
    String most = parameters.getOrDefault("ssl_max_protocol_version", "TLSv1.3");
    return Stream.of("TLSv1.3", "TLSv1.2")
        .filter(one -> one.compareToIgnoreCase(least) >= 0 && one.compareToIgnoreCase(most) <= 0)
        .toList();
  }

  private static KeyManager[] keys(Map<String, String> parameters) {
    if ("disable".equals(parameters.get("sslcertmode"))) {
      return new KeyManager[0];
    }
    Path keyFile = keyFile(parameters);
    String passphrase = parameters.get("sslpassword");
    if (isPkcs12(keyFile)) {
      return Pem.read(keyFile).keyManagersOfPkcs12(passphrase);
    }
    Path certificate = file(parameters, "sslcert", "postgresql.crt");
    if (!Files.exists(certificate)) {
      return new KeyManager[0];
    }
    Pem key = Pem.read(keyFile);
    try {
      // As with the driver's own factory, a key in DER may have any mode.
      if (!key.isDer()) {
        BaseX509KeyManager.validateKeyFilePermissions(keyFile);
      }
    } catch (PSQLException e) {
      throw key.mistake("is open to other users: give it the mode 0600, or if it is root's 0640");
    }
    return key.keyManagers(Pem.read(certificate), passphrase);
  }

  /** The default is libpq's, unless there is only the driver's. */
  private static Path keyFile(Map<String, String> parameters) {
    boolean isDrivers =
        !Files.exists(standardFile(parameters, "postgresql.key"))
            && Files.exists(standardFile(parameters, "postgresql.pk8"));
    return file(parameters, "sslkey", isDrivers ? "postgresql.pk8" : "postgresql.key");
  }

  private static boolean isPkcs12(Path file) {
    return file.toString().matches("(?i).*\\.(p12|pfx)");
  }

  private static TrustManager @Nullable [] trust(Map<String, String> parameters)
      throws GeneralSecurityException {
    if (!verifies(parameters)) {
      return new TrustManager[] {new NonValidatingFactory.NonValidatingTM()};
    }
    if (SYSTEM.equals(parameters.get("sslrootcert"))) {
      return null; // That stands for Java's authorities.
    }
    Pem authorities = Pem.read(file(parameters, "sslrootcert", "root.crt"));
    var checks = new PKIXBuilderParameters(authorities.anchors(), null);
    List<CRL> lists = revocationLists(parameters);
    checks.setRevocationEnabled(!lists.isEmpty());
    checks.addCertStore(
        CertStore.getInstance("Collection", new CollectionCertStoreParameters(lists)));
    var factory = TrustManagerFactory.getInstance("PKIX");
    factory.init(new CertPathTrustManagerParameters(checks));
    return factory.getTrustManagers();
  }

  private static List<CRL> revocationLists(Map<String, String> parameters) {
    List<CRL> lists = new ArrayList<>();
    String directory = parameters.get("sslcrldir");
    Path single = file(parameters, "sslcrl", "root.crl");
    if (parameters.containsKey("sslcrl") || (directory == null && Files.exists(single))) {
      lists.addAll(Pem.read(single).revocationLists());
    }
    if (directory != null) {
      Path folder = Path.of(directory);
      String[] names = folder.toFile().list((parent, name) -> name.matches("\\p{XDigit}+\\.r\\d+"));
      if (names == null || names.length == 0) {
        throw new PemException(folder, "is no directory that 'openssl rehash' found lists in");
      }
      Stream.of(names)
          .forEach(name -> lists.addAll(Pem.read(folder.resolve(name)).revocationLists()));
    }
    return lists;
  }

  private static Path file(Map<String, String> parameters, String name, String standard) {
    String named = parameters.get(name);
    return named == null ? standardFile(parameters, standard) : Path.of(named);
  }

  private static boolean verifies(Map<String, String> parameters) {
    return mode(parameters).startsWith("verify");
  }

  private static String mode(Map<String, String> parameters) {
    return parameters.getOrDefault("sslmode", "prefer");
  }
}
