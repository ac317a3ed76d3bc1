package pgnfs.db.url;

import java.io.File;
import java.io.IOException;
import java.net.Socket;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Properties;
import java.util.Set;
import org.newsclub.net.unix.AFUNIXSocket;
import org.newsclub.net.unix.AFUNIXSocketAddress;
import pgnfs.base.UserError;

/**
 * A server's Unix socket, named as libpq does.
 *
 * @param directory a path, or with "@" a prefix in Linux's abstract namespace
 */
record UnixSocket(String directory, int port) {
  /** Where builds of libpq look by default. The password file knows these as localhost. */
  private static final Set<String> USUAL = Set.of("/var/run/postgresql", "/run/postgresql", "/tmp");

  /** Returns the socket that some settings name, if they name one. */
  static Optional<UnixSocket> in(String hosts, String port, Map<String, String> others) {
    if (!hosts.matches("(?s)(.*,\\s*)?[/@].*")) {
      return Optional.empty();
    }
    if (hosts.contains(",")) {
      throw new UserError("A Unix socket must be the database's only host.");
    }
    for (String name : List.of("hostaddr", "requirepeer", "socketFactory")) {
      if (others.containsKey(name)) {
        throw new UserError("The database's " + name + " cannot be combined with a Unix socket.");
      }
    }
    return Optional.of(new UnixSocket(hosts, DatabaseSockets.servers("", port).get(0).getPort()));
  }

  /** Returns its names in a password file. */
  List<String> hostNames() {
    return USUAL.contains(directory) ? List.of(directory, "localhost") : List.of(directory);
  }

  /**
   * Has the driver use this socket. As in libpq, nothing on it is encrypted, whatever the settings.
   */
  void installIn(Properties driver) {
    driver.setProperty(OwnProperties.SOCKET, directory + "/.s.PGSQL." + port);
    driver.setProperty("socketFactory", DatabaseSockets.class.getName());
    driver.setProperty("sslmode", "disable");
    driver.setProperty("gssEncMode", "disable");
    driver.remove("sslNegotiation");
  }

  static Socket connect(String path) throws IOException {
    return AFUNIXSocket.connectTo(
        path.startsWith("@")
            ? AFUNIXSocketAddress.inAbstractNamespace(path.substring(1))
            : AFUNIXSocketAddress.of(new File(path)));
  }
}
