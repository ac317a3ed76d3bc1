package pgnfs.testing;

import java.sql.Connection;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import pgnfs.postgres.DatabaseAddress;
import pgnfs.postgres.SetupException;

/** A fresh, empty database that is owned by a fresh, ordinary role. Closing it drops both. */
public final class TestDatabase implements AutoCloseable {
  private final String name;
  private final DatabaseAddress address;

  private TestDatabase(String name, DatabaseAddress address) {
    this.name = name;
    this.address = address;
  }

  public static TestDatabase create() {
    String name = "pgnfs_test_" + Long.toHexString(ThreadLocalRandom.current().nextLong());
    String password = UUID.randomUUID().toString();
    administer(
        "CREATE ROLE %s LOGIN PASSWORD '%s' ROLE CURRENT_USER".formatted(name, password),
        "CREATE DATABASE %s OWNER %s".formatted(name, name));
    return new TestDatabase(name, TestServer.administrator().with(name, name, password));
  }

  /** Runs statements outside any test's database, as the role that creates them. */
  public static void administer(String... statements) {
    DatabaseAddress administrator = TestServer.administrator();
    try (Connection connection = administrator.connect();
        Statement statement = connection.createStatement()) {
      for (String sql : statements) {
        statement.execute(sql);
      }
    } catch (SQLException e) {
      throw SetupException.explain(administrator, e);
    }
  }

  /** The name of both the database and its role. */
  public String name() {
    return name;
  }

  public DatabaseAddress address() {
    return address;
  }

  public String url() {
    return address.urlWithPassword();
  }

  @Override
  public void close() {
    administer("DROP DATABASE IF EXISTS " + name + " WITH (FORCE)", "DROP ROLE IF EXISTS " + name);
  }
}
