package pgnfs.fs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.concurrent.atomic.AtomicInteger;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import pgnfs.base.Bytes;
import pgnfs.testing.ManualClock;
import pgnfs.testing.Tables;
import pgnfs.testing.TestStorage;

/** Gives each test an empty volume, a clock that it controls, and short words for setting up. */
abstract class OnFreshVolume {
  static final int STAFF = 100;
  static final int GUESTS = 200;
  static final Caller ROOT = Caller.ROOT;
  static final Caller OWNER = Caller.of(1000, STAFF);

  /** Is in the owner's group by a supplementary group only. */
  static final Caller COLLEAGUE = new Caller(1001, 1001, List.of(STAFF));

  static final Caller STRANGER = Caller.of(2000, GUESTS);
  static final AttributeUpdate SET = AttributeUpdate.NONE;
  static final Name A = Name.of("a");
  static final Name B = Name.of("b");
  static final Name C = Name.of("c");
  static final ManualClock CLOCK = new ManualClock();

  private static final AtomicInteger VOLUMES = new AtomicInteger();
  static TestStorage storage;

  FileSystem fs;
  InodeId top;

  @BeforeAll
  static void startStorage() {
    storage = TestStorage.start(settings -> settings.withClock(CLOCK));
  }

  @AfterAll
  static void stopStorage() {
    storage.close();
  }

  @BeforeEach
  void createVolume() {
    fs = storage.createVolume("v" + VOLUMES.incrementAndGet());
    top = fs.root();
  }

  static void assertRefused(FsError error, ThrowingCallable call) {
    assertThatThrownBy(call)
        .isInstanceOfSatisfying(FsException.class, e -> assertThat(e.error()).isEqualTo(error));
  }

  /** Restarts storage, so that what follows is read from the database. */
  void restart() {
    VolumeId id = fs.id();
    storage.restart();
    fs = storage.volumes().find(id).orElseThrow();
  }

  /** Creates a file for {@link #OWNER} and {@link #STAFF}, whatever the directory allows. */
  InodeId make(InodeId directory, Name name, NewFile kind, int mode) {
    AttributeUpdate initial = SET.withMode(mode).withUid(OWNER.uid()).withGid(STAFF);
    return fs.create(ROOT, directory, name, kind, initial).file().id();
  }

  InodeId file(InodeId directory, Name name, int mode) {
    return make(directory, name, NewFile.REGULAR, mode);
  }

  InodeId directory(InodeId parent, Name name, int mode) {
    return make(parent, name, NewFile.DIRECTORY, mode);
  }

  InodeId symlink(InodeId directory, Name name) {
    return make(directory, name, new NewFile.Symlink(Bytes.utf8("target")), 0777);
  }

  InodeId find(InodeId directory, Name name) {
    return fs.lookup(ROOT, directory, name).file().id();
  }

  List<Page.Item> items(InodeId directory) {
    return Listings.all(fs, directory);
  }

  List<Name> names(InodeId directory) {
    return items(directory).stream().map(Page.Item::name).toList();
  }

  /** Counts this volume's rows in one of the private tables. */
  long rows(String table) {
    try (var tables = new Tables(storage.database())) {
      return tables
          .applied()
          .number(
              "SELECT count(*) FROM "
                  + table
                  + " WHERE "
                  + Tables.keyOf(table)
                  + " = "
                  + fs.id().value());
    }
  }

  int mode(InodeId file) {
    return fs.attributes(file).mode();
  }

  Written write(Caller caller, InodeId file, long offset, String text) {
    return fs.write(caller, file, offset, Bytes.utf8(text), Stability.STABLE);
  }

  String text(InodeId file) {
    return new String(fs.read(ROOT, file, 0, 1000).bytes().toArray(), StandardCharsets.UTF_8);
  }
}
