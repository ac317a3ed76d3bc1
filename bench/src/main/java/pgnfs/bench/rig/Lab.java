package pgnfs.bench.rig;

import com.google.common.io.Closer;
import java.io.IOException;
import java.sql.SQLException;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Properties;
import org.jspecify.annotations.Nullable;
import pgnfs.db.url.DatabaseAddress;

/**
 * What the experiments on speed need beyond one server: several, side by side on one PostgreSQL,
 * and the Linux client. Each is started when it is first asked for, and is then shared.
 */
public final class Lab implements AutoCloseable {
  private final DatabaseAddress address;
  private final Choices choices;
  private final Closer started = Closer.create();
  private final Map<Variant, Server> servers = new HashMap<>();
  private @Nullable Tools tools;
  private @Nullable Guest guest;

  Lab(DatabaseAddress address, Choices choices) {
    this.address = address;
    this.choices = choices;
  }

  public Choices choices() {
    return choices;
  }

  public DatabaseAddress address() {
    return address;
  }

  public Server server(Variant variant) throws IOException, SQLException {
    Server server = servers.get(variant);
    if (server == null) {
      server = new Server(variant, variant.isApart() ? database(variant.name()) : address, choices);
      started.register(server::close);
      servers.put(variant, server);
    }
    return server;
  }

  /**
   * Runs all maintenance if the endpoint is one of pgnfs, and has the machine write what it has
   * buffered.
   */
  public void settle(Endpoint used) throws IOException, InterruptedException {
    for (Server server : servers.values()) {
      if (server.serves(used)) {
        server.vacuum();
      }
    }
    Tools.run(List.of("sync"));
  }

  public Tools tools() throws IOException {
    if (tools == null) {
      tools = new Tools();
      started.register(tools::close);
    }
    return tools;
  }

  /** Returns a client of the strict variant and of Ganesha. */
  public Guest guest() throws IOException, SQLException {
    if (guest == null) {
      guest = new Guest(List.of(server(Variant.STRICT).volume("mounted"), Ganesha.endpoint()));
      started.register(guest::close);
    }
    return guest;
  }

  /** Returns a further client, of one server. */
  public Guest guestOf(Endpoint server) throws IOException {
    var other = new Guest(List.of(server));
    started.register(other::close);
    return other;
  }

  @Override
  public void close() throws IOException {
    started.close();
  }

  /** Returns a further database of the same PostgreSQL, and makes it if it is missing. */
  public DatabaseAddress database(String name) throws SQLException {
    try (var sql = new SqlSession(address.connect())) {
      if (sql.number("SELECT count(*) FROM pg_database WHERE datname = ?", name) == 0) {
        sql.run("CREATE DATABASE \"" + name + "\"");
      }
    }
    Properties login = address.properties();
    return address.with(name, login.getProperty("user"), login.getProperty("password"));
  }
}
