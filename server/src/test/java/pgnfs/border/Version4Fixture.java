package pgnfs.border;

import java.io.IOException;
import java.net.InetAddress;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.provider.Arguments;
import pgnfs.wire.Nfs4Client;
import pgnfs.wire.Nfs4Connection;
import pgnfs.wire.Nfs4Status;
import pgnfs.wire.Op;

/** One site for all of a class's tests, with NFSv4 clients. */
@Timeout(120)
abstract class Version4Fixture {
  static final List<Integer> MINOR_VERSIONS = List.of(0, 1, 2);

  private static final AtomicInteger NAMES = new AtomicInteger();

  @AutoClose static Site site;
  private final List<Nfs4Connection> connections = new ArrayList<>();

  @BeforeAll
  static void start() throws IOException {
    site = new Site();
  }

  @BeforeEach
  void reset() {
    site.reset();
  }

  @AfterEach
  void disconnect() {
    connections.forEach(Nfs4Connection::close);
  }

  /** Returns each row with each minor version that has its operation. */
  static Stream<Arguments> rows(Predicate<Version4Row> wanted) {
    return MINOR_VERSIONS.stream()
        .flatMap(
            minor -> {
              Set<Integer> offered = operations(minor);
              return Version4Row.ALL.stream()
                  .filter(row -> offered.contains(row.code()) && wanted.test(row))
                  .map(row -> Arguments.of(row, minor));
            });
  }

  /** Asks the server which operations it has, by sending each number with no arguments. */
  static Set<Integer> operations(int minor) {
    try (var connection = new Nfs4Connection(site.connect(Site.HOME), minor)) {
      Nfs4Client client = named(connection, minor).establish(1);
      Set<Nfs4Status> absent = Set.of(Nfs4Status.NOTSUPP, Nfs4Status.OP_ILLEGAL);
      return IntStream.range(0, Site.PROBED_NUMBERS)
          .filter(code -> !absent.contains(client.send(Op.of(code, 0)).status()))
          .boxed()
          .collect(Collectors.toSet());
    }
  }

  Nfs4Connection connect(InetAddress from, int minor) {
    var connection = new Nfs4Connection(site.connect(from), minor);
    connections.add(connection);
    return connection;
  }

  static Nfs4Client client(Nfs4Connection connection, int minor) {
    return named(connection, minor).establish(1).finishReclaims();
  }

  private static Nfs4Client named(Nfs4Connection connection, int minor) {
    return new Nfs4Client(connection, minor, "client " + NAMES.incrementAndGet());
  }
}
