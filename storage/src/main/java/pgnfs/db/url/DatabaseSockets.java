package pgnfs.db.url;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.base.Splitter;
import com.google.common.net.HostAndPort;
import com.google.common.net.InetAddresses;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketOption;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import javax.net.SocketFactory;
import jdk.net.ExtendedSocketOptions;
import pgnfs.base.UserError;

/**
 * Gives the driver sockets that follow libpq's hostaddr and keepalives, or are Unix sockets. The
 * driver keeps the host's name, for TLS and Kerberos. This is public because the driver constructs
 * it.
 */
public final class DatabaseSockets extends SocketFactory {
  private static final Map<String, SocketOption<Integer>> KEEPALIVES =
      Map.of(
          "keepalives_idle", ExtendedSocketOptions.TCP_KEEPIDLE,
          "keepalives_interval", ExtendedSocketOptions.TCP_KEEPINTERVAL,
          "keepalives_count", ExtendedSocketOptions.TCP_KEEPCOUNT);

  private static final int DEFAULT_PORT = 5432;

  /** The greatest values that Linux takes. */
  private static final int MAX_SECONDS = Short.MAX_VALUE;

  private static final int MAX_PROBES = Byte.MAX_VALUE;

  private final Properties properties;
  private final Map<HostAndPort, InetAddress> addresses;

  public DatabaseSockets(Properties properties) {
    this.properties = properties;
    String hostaddr = properties.getProperty("hostaddr");
    addresses =
        hostaddr == null
            ? Map.of()
            : addresses(
                servers(properties.getProperty("PGHOST"), properties.getProperty("PGPORT")),
                hostaddr);
  }

  static void installIn(Properties driver) {
    if ((driver.containsKey("hostaddr")
            || KEEPALIVES.keySet().stream().anyMatch(driver::containsKey))
        && driver.putIfAbsent("socketFactory", DatabaseSockets.class.getName()) != null) {
      throw new UserError(
          "The database's hostaddr and keepalives cannot be combined with a socketFactory.");
    }
  }

  /** There is one port for all hosts, or one for each. */
  static List<HostAndPort> servers(String hostList, String portList) {
    List<String> hosts = Splitter.on(',').trimResults().splitToList(hostList);
    List<String> ports = Splitter.on(',').trimResults().splitToList(portList);
    checkArgument(ports.size() == 1 || ports.size() == hosts.size());
    List<HostAndPort> servers = new ArrayList<>();
    for (String host : hosts) {
      String given = ports.get(servers.size() % ports.size());
      int port = given.isEmpty() ? DEFAULT_PORT : Integer.parseInt(given);
      String named = host.matches("(:\\d*)?") ? "localhost" + host : host;
      servers.add(HostAndPort.fromString(named).withDefaultPort(port));
    }
    return servers;
  }

  /** Returns the address of each server that has one in the list. */
  static Map<HostAndPort, InetAddress> addresses(List<HostAndPort> servers, String hostaddr) {
    List<String> listed = Splitter.on(',').trimResults().splitToList(hostaddr);
    if (listed.size() != servers.size()
        || servers.stream().distinct().count() != servers.size()
        || !listed.stream().allMatch(one -> one.isEmpty() || InetAddresses.isInetAddress(one))) {
      throw new UserError(
          "The database's hostaddr must have one IP address for each host, and the hosts must differ.");
    }
    Map<HostAndPort, InetAddress> addresses = new HashMap<>();
    for (int i = 0; i < listed.size(); i++) {
      if (!listed.get(i).isEmpty()) {
        HostAndPort server = servers.get(i);
        addresses.put(
            key(server.getHost(), server.getPort()), InetAddresses.forString(listed.get(i)));
      }
    }
    return addresses;
  }

  /** An address can be written in several ways. */
  private static HostAndPort key(String host, int port) {
    return HostAndPort.fromParts(
        InetAddresses.isInetAddress(host) ? InetAddresses.forString(host).getHostAddress() : host,
        port);
  }

  @Override
  public Socket createSocket() throws IOException {
    String path = properties.getProperty(OwnProperties.SOCKET);
    if (path != null) {
      return UnixSocket.connect(path); // The driver leaves a socket that is connected as it is.
    }
    Socket socket =
        new Socket() {
          @Override
          public void connect(SocketAddress endpoint, int timeout) throws IOException {
            var named = (InetSocketAddress) endpoint;
            InetAddress address = addresses.get(key(named.getHostString(), named.getPort()));
            super.connect(
                address == null ? named : new InetSocketAddress(address, named.getPort()), timeout);
          }
        };
    for (var option : KEEPALIVES.entrySet()) {
      int value = Integer.parseInt(properties.getProperty(option.getKey(), "0"));
      if (value > 0) {
        int most = option.getKey().endsWith("count") ? MAX_PROBES : MAX_SECONDS;
        socket.setOption(option.getValue(), Math.min(value, most));
      }
    }
    return socket;
  }

  @Override
  public Socket createSocket(String host, int port) {
    throw unused();
  }

  @Override
  public Socket createSocket(InetAddress host, int port) {
    throw unused();
  }

  @Override
  public Socket createSocket(String host, int port, InetAddress local, int localPort) {
    throw unused();
  }

  @Override
  public Socket createSocket(InetAddress host, int port, InetAddress local, int localPort) {
    throw unused();
  }

  private static UnsupportedOperationException unused() {
    return new UnsupportedOperationException("the driver connects its sockets itself");
  }
}
