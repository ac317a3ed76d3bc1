package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.sql.SQLException;
import java.time.Instant;
import java.time.InstantSource;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import pgnfs.admin.Catalog;
import pgnfs.admin.NewVolume;
import pgnfs.db.Database;
import pgnfs.fs.VolumeName;
import pgnfs.testing.Eventually;
import pgnfs.testing.TestDatabase;

/** The commands for snapshots, history and grants. No server runs unless a test starts one. */
class SnapshotCommandsIT {
  @AutoClose private final Sandbox sandbox = new Sandbox();

  /** Only its role is used. That is dropped last, after the database that has its grants. */
  private final TestDatabase other = sandbox.database();

  private final TestDatabase database = sandbox.database();
  private final Pgnfs pgnfs = Pgnfs.on(sandbox, database);
  private Application sql;

  @BeforeEach
  void createVolume() throws Exception {
    try (Database opened = Database.open(database.address(), 2)) {
      new Catalog(opened, InstantSource.system())
          .create(new VolumeName("v"), NewVolume.openToAll("default"));
    }
    sql = sandbox.add(new Application(database.address()));
    sql.run("SELECT pgnfs.write_file('v', '/file', 'old')");
  }

  @Test
  void snapshotIsTakenRestoredListedAndDeleted() throws Exception {
    assertThat(pgnfs.run("snapshot", "create", "v", "monday").succeededQuietly())
        .isEqualTo("Took the snapshot monday of v in the database " + database.address() + ".\n");
    assertThat(pgnfs.run("snapshot", "create", "v", "monday").refused())
        .contains("monday", "already");
    sql.run("SELECT pgnfs.write_file('v', '/file', 'newer')");

    assertThat(pgnfs.run("snapshot", "restore", "v", "monday").succeededQuietly())
        .contains("Restored v to the snapshot monday", "before-restore-");
    assertThat(sql.column("SELECT pgnfs.read_lines('v', '/file')")).containsExactly("old");
    assertThat(pgnfs.run("snapshot", "list", "v").succeededQuietly())
        .matches(
            "NAME +TAKEN +SIZE +FILES\nmonday +\\S+Z +3 B +2\nbefore-restore-\\S+ +\\S+Z +5 B +2\n");

    pgnfs.run("snapshot", "delete", "v", "monday").succeededQuietly();
    assertThat(pgnfs.run("snapshot", "restore", "v", "monday").refused())
        .contains("no snapshot named monday");
  }

  @Test
  void runningServerFollowsAScheduleUntilItIsEnded() throws Exception {
    pgnfs.serve();
    pgnfs.run("snapshot", "schedule", "v", "--every=1s", "--keep=1h").succeededQuietly();
    Eventually.await("a scheduled snapshot", this::hasSnapshot);
    assertThat(pgnfs.run("snapshot", "list", "v").succeededQuietly())
        .contains("every-1s-", "Scheduled: a snapshot every 1s, kept for 1h.");

    pgnfs.run("snapshot", "schedule", "v", "--every=1s", "--keep=off").succeededQuietly();
    assertThat(pgnfs.run("snapshot", "list", "v").succeededQuietly())
        .contains("every-1s-")
        .doesNotContain("Scheduled");
  }

  @Test
  void historyAndTheFeedAreSwitchedOneAtATime() throws Exception {
    pgnfs.run("volume", "set", "v", "--history=1h", "--feed=1h").succeededQuietly();
    String past = "SELECT pgnfs.read_lines('v', '/file', as_of => '@" + Instant.now() + "')";
    sql.run("SELECT pgnfs.remove('v', '/file')");
    assertThat(sql.column(past)).containsExactly("old");

    pgnfs.run("volume", "set", "v", "--history=off").succeededQuietly();
    assertRefused("42704", sql, past);
    assertThat(sql.column("SELECT kind FROM pgnfs.changes('v')")).containsExactly("remove");
  }

  @Test
  void accessTimesAndTheSnapshotsDirectoryAreSetByFlags() throws Exception {
    pgnfs.run("volume", "create", "w", "--atime", "off", "--snapshot-dir", ".past").succeeded();
    assertThat(pgnfs.run("volume", "show", "w").succeeded())
        .containsPattern("(?i)access times\\W+off")
        .contains(".past");

    pgnfs
        .run("volume", "set", "w", "--atime", "relative", "--snapshot-dir", "off")
        .succeededQuietly();

    assertThat(pgnfs.run("volume", "show", "w").succeeded())
        .containsPattern("(?i)access times\\W+relative")
        .doesNotContain(".past");
  }

  @Test
  void roleHasWhatItWasGrantedUntilThatIsRevoked() throws Exception {
    String password = other.address().properties().getProperty("password");
    Application role =
        sandbox.add(
            new Application(database.address().with(database.name(), other.name(), password)));
    String read = "SELECT pgnfs.read_lines('v', '/file')";
    String write = "SELECT pgnfs.write_file('v', '/file', 'theirs')";
    assertRefused("42501", role, read);

    pgnfs.run("volume", "grant", "v", other.name(), "write").succeededQuietly();
    role.run(write);
    pgnfs.run("volume", "revoke", "v", other.name(), "write").succeededQuietly();
    assertRefused("42501", role, write);
    assertThat(role.column(read)).containsExactly("theirs");
    pgnfs.run("volume", "revoke", "v", other.name(), "read").succeededQuietly();
    assertRefused("42501", role, read);

    assertThat(pgnfs.run("volume", "grant", "v", "nobody-at-all", "read").refused())
        .contains("no database role");
  }

  private boolean hasSnapshot() {
    try {
      return !sql.column("SELECT name FROM pgnfs.snapshots('v')").isEmpty();
    } catch (SQLException e) {
      throw new AssertionError(e);
    }
  }

  private static void assertRefused(String state, Application application, String query) {
    assertThatThrownBy(() -> application.run(query))
        .isInstanceOfSatisfying(
            SQLException.class, e -> assertThat(e.getSQLState()).isEqualTo(state));
  }
}
