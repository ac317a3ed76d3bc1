package pgnfs.db.url;

import com.google.common.base.Throwables;
import com.google.common.collect.Maps;
import java.io.IOException;
import java.net.SocketException;
import java.security.GeneralSecurityException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Properties;
import pgnfs.base.pem.PemException;

/** Connects, and tells a client's key or certificate that is at fault from an outage. */
final class Logins {
  static final String REJECTED = "08004";

  private Logins() {}

  static Connection connect(String url, Properties properties) throws SQLException {
    try {
      return DriverManager.getConnection(url, properties);
    } catch (SQLException e) {
      // The driver tells only of the last host, which may be down while a bad key is the cause.
      try {
        DatabaseTls.checkFiles(properties);
      } catch (PemException | GeneralSecurityException mistake) {
        throw new SQLException(mistake.getMessage(), REJECTED, mistake);
      }
      // In TLS 1.3 a server that refuses a certificate hangs up before the client reads why.
      if (!isHangUp(e)
          || !DatabaseTls.showsCertificate(properties)
          || !answersWithoutCertificate(url, properties)) {
        throw e;
      }
    }
    try {
      return DriverManager.getConnection(url, properties); // It may just have been restarting.
    } catch (SQLException e) {
      throw isHangUp(e)
          ? new SQLException(
              "it hangs up on the client certificate, which may have expired or come from an authority that it does not trust",
              REJECTED)
          : e;
    }
  }

  /** The subclasses are for connections that were never made. */
  private static boolean isHangUp(SQLException failure) {
    return Throwables.getRootCause(failure).getClass() == SocketException.class;
  }

  private static boolean answersWithoutCertificate(String url, Properties properties) {
    var without = (Properties) properties.clone();
    without.setProperty("sslcertmode", "disable");
    if (!DatabaseTls.isRequired(Maps.fromProperties(properties))) {
      without.setProperty("sslmode", "require");
    }
    try (Connection connection = DriverManager.getConnection(url, without)) {
      return true;
    } catch (SQLException e) {
      return !(Throwables.getRootCause(e) instanceof IOException);
    }
  }
}
