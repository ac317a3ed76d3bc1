package pgnfs.testing;

import java.net.URI;
import java.util.UUID;
import java.util.concurrent.ThreadLocalRandom;
import java.util.function.BiConsumer;
import org.postgresql.util.PasswordUtil;
import pgnfs.db.url.DatabaseAddress;

/** A fresh database that is owned by a fresh, ordinary role. Closing it drops both. */
public final class TestDatabase implements AutoCloseable {
  private final String name;
  private final DatabaseAddress address;

  private TestDatabase(String name, DatabaseAddress address) {
    this.name = name;
    this.address = address;
  }

  /** Returns one that has pgnfs's tables, which on a Citus cluster are distributed. */
  public static TestDatabase create() {
    return create(
        TestCluster.isUsed()
            ? TestCluster::createDistributed
            : (name, password) -> Template.copyTo(name));
  }

  /** Returns one that has no tables. */
  public static TestDatabase createEmpty() {
    return create(
        TestCluster.isUsed()
            ? TestCluster::createEmpty
            : (name, password) -> administer("CREATE DATABASE %1$s OWNER %1$s".formatted(name)));
  }

  static TestDatabase create(BiConsumer<String, String> makeDatabase) {
    String name = "pgnfs_test_" + Long.toHexString(ThreadLocalRandom.current().nextLong());
    String password = UUID.randomUUID().toString();
    // With the usual rounds of hashing, logins would take a quarter of the tests' time.
    String verifier = PasswordUtil.encodeScramSha256(password.toCharArray(), 1, new byte[16]);
    administer("CREATE ROLE %s LOGIN PASSWORD '%s' ROLE CURRENT_USER".formatted(name, verifier));
    makeDatabase.accept(name, password);
    return new TestDatabase(name, TestServer.administrator().with(name, name, password));
  }

  /** Runs statements outside any test's database, as the role that creates them. */
  public static void administer(String... statements) {
    TestCluster.administer(statements);
  }

  /** The address of this database for the role that created it. */
  public DatabaseAddress administratorsAddress() {
    return TestServer.administratorOf(name);
  }

  /** Runs statements in this database, as the role that created it. */
  public void administerWithin(String... statements) {
    TestCluster.run(administratorsAddress(), statements);
  }

  /** The name of both the database and its role. */
  public String name() {
    return name;
  }

  public DatabaseAddress address() {
    return address;
  }

  public int port() {
    return URI.create(url()).getPort();
  }

  /** Returns an address without TLS, under which every statement's text is sent each time. */
  public DatabaseAddress addressThrough(Relay relay) {
    URI direct = URI.create(url());
    return DatabaseAddress.parse(
        "postgres://%s@127.0.0.1:%d%s?sslmode=disable&prepareThreshold=0"
            .formatted(direct.getRawUserInfo(), relay.port(), direct.getRawPath()));
  }

  public String url() {
    return address.urlWithPassword();
  }

  @Override
  public void close() {
    if (TestCluster.isUsed()) {
      TestCluster.drop(name);
    } else {
      administer("DROP DATABASE IF EXISTS " + name + " WITH (FORCE)");
    }
    administer("DROP ROLE IF EXISTS " + name);
  }
}
