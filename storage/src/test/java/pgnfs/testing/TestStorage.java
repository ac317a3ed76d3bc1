package pgnfs.testing;

import java.util.ArrayList;
import java.util.List;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;
import pgnfs.admin.Catalog;
import pgnfs.admin.Forks;
import pgnfs.admin.NewVolume;
import pgnfs.admin.VolumeAdmin;
import pgnfs.admin.VolumeChange;
import pgnfs.admin.VolumeHistory;
import pgnfs.base.Bytes;
import pgnfs.db.Database;
import pgnfs.db.url.DatabaseAddress;
import pgnfs.engine.StorageSettings;
import pgnfs.fs.FileSystem;
import pgnfs.fs.VolumeName;
import pgnfs.fs.Volumes;
import pgnfs.maintenance.Checker;
import pgnfs.maintenance.Cleanup;
import pgnfs.volume.ActiveStorage;

/** Storage that is being served, on a database of its own, with the volume {@code data}. */
public final class TestStorage implements AutoCloseable {
  public static final StorageSettings DEFAULTS = new TestSettings().build();

  private final TestDatabase testDatabase;
  private final Database database;
  private final StorageSettings settings;
  private final List<Tables> connections = new ArrayList<>();
  private ActiveStorage active;

  private TestStorage(
      TestDatabase testDatabase, DatabaseAddress address, StorageSettings settings) {
    this.testDatabase = testDatabase;
    this.settings = settings;
    database = Database.open(address, 8);
    active = activate();
  }

  public static TestStorage start() {
    return start(settings -> settings);
  }

  public static TestStorage start(UnaryOperator<TestSettings> settings) {
    TestDatabase database = TestDatabase.create();
    return start(database, database.address(), settings);
  }

  /** Takes over a database, and reaches it by the given address. */
  public static TestStorage start(
      TestDatabase database, DatabaseAddress address, UnaryOperator<TestSettings> settings) {
    return new TestStorage(database, address, settings.apply(new TestSettings()).build());
  }

  /** Like {@link #volumes}, to be fetched again after a restart. */
  public FileSystem data() {
    return volume("data");
  }

  public Volumes volumes() {
    return active.volumes();
  }

  public Bytes handleKey() {
    return active.handleKey();
  }

  public FileSystem createVolume(String name) {
    catalog().create(new VolumeName(name), NewVolume.openToAll(settings.serverName()));
    return volume(name);
  }

  /** Forks a volume at a point, or for null as it is now. */
  public FileSystem fork(String name, String origin, @Nullable String point) {
    forks()
        .create(
            new VolumeName(name),
            new Forks.Source(new VolumeName(origin), point),
            settings.serverName(),
            VolumeChange.NONE,
            (files, total) -> {});
    return volume(name);
  }

  public FileSystem volume(String name) {
    return volumes().find(new VolumeName(name)).orElseThrow();
  }

  public Forks forks() {
    return new Forks(database, settings.clock());
  }

  public VolumeHistory history(String volume) {
    return new VolumeHistory(database, new VolumeName(volume), settings.clock());
  }

  public Catalog catalog() {
    return new Catalog(database, settings.clock());
  }

  public VolumeAdmin admin(String volume) {
    return new VolumeAdmin(database, new VolumeName(volume), settings.clock());
  }

  public Database pool() {
    return database;
  }

  public Cleanup cleanup() {
    return new Cleanup(database, settings.clock());
  }

  /** Returns what the checker finds in a volume and its contents, each as "PATH: PROBLEM". */
  public List<String> problems(String volume) {
    List<String> found = new ArrayList<>();
    new Checker(database, settings.clock())
        .check(
            new VolumeName(volume),
            true,
            problem -> found.add(problem.path() + ": " + problem.description()));
    return found;
  }

  /** Waits until the server itself has applied every tail. */
  public void awaitNoTail() {
    try (var tables = new Tables(testDatabase)) {
      Eventually.await("no tail is left", () -> tables.number("SELECT count(*) FROM journal") == 0);
    }
  }

  /** Opens a connection that is closed first when this is, so that its locks delay nothing. */
  public Tables connect() {
    var tables = new Tables(testDatabase);
    connections.add(tables);
    return tables;
  }

  public TestDatabase database() {
    return testDatabase;
  }

  public ActiveStorage active() {
    return active;
  }

  public void restart() {
    restart(() -> {});
  }

  /** Restarts, and does something while no process is active. */
  public void restart(Runnable meanwhile) {
    active.close();
    meanwhile.run();
    active = activate();
  }

  public void crashAndRestart() {
    active.abandon();
    active = activate();
  }

  @Override
  public void close() {
    connections.forEach(Tables::close);
    active.abandon();
    database.close();
    testDatabase.close();
  }

  private ActiveStorage activate() {
    try {
      return ActiveStorage.await(database, settings, holder -> {});
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      throw new IllegalStateException(e);
    }
  }
}
