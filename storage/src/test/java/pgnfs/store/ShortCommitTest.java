package pgnfs.store;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import pgnfs.base.Bytes;
import pgnfs.fs.Caller;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.Removal;
import pgnfs.fs.Stability;
import pgnfs.testing.AsRoot;
import pgnfs.testing.Tables;
import pgnfs.testing.TestCluster;
import pgnfs.testing.TestStorage;

/** The model's test judges what is stored. These show which way it went. */
@Timeout(120)
class ShortCommitTest {
  private final TestStorage storage = TestStorage.start();
  private final AsRoot root = new AsRoot(storage.data());
  private final Tables tables = new Tables(storage.database());

  @BeforeEach
  void noteHowCommitsAreMade() {
    TestCluster.skipOnCitus("every commit there is a call of the function");
    root.create("first");
    tables.run("CREATE TABLE made (position bigint, way text)");
    tables.onEachCommit(
        """
        INSERT INTO pgnfs_store.made
        SELECT NEW.position, CASE WHEN current_query() LIKE 'SELECT%' THEN 'function' ELSE 'short' END
         WHERE NEW.origin = 'w'""");
  }

  @AfterEach
  void close() {
    tables.close();
    storage.close();
  }

  @Test
  void loneClientsCommonChangesAreShort() {
    InodeId file = root.create("file");
    root.write(file, 0, AsRoot.noise(1, 12_288), Stability.STABLE);
    root.write(file, 4096, AsRoot.noise(2, 4096), Stability.STABLE);
    root.chmod(file, 0600);
    root.fs().remove(Caller.ROOT, root.fs().root(), Name.of("first"), Removal.ANY);

    assertThat(ways()).isEqualTo("short short short short short");
  }

  @Test
  void renamesAndRemovalsAreShortUntilThereIsHistoryToKeep() {
    InodeId file = root.create("file");
    root.write(file, 0, Bytes.utf8("text"), Stability.STABLE);
    InodeId top = root.fs().root();
    root.fs().rename(Caller.ROOT, top, Name.of("file"), top, Name.of("other"));
    root.fs().remove(Caller.ROOT, top, Name.of("other"), Removal.ANY);

    assertThat(tables.number("SELECT count(*) FROM extent")).isZero();
    tables.run("SELECT pgnfs.create_snapshot('data', 'kept')");
    tables.run("SELECT pgnfs.sync('data')");
    root.create("second");
    root.create("third");

    assertThat(ways()).isEqualTo("short short short short function function");
  }

  @Test
  void rowThatSqlMayHaveMovedIsLookedForOnceByTheFunction() {
    tables.run("SELECT pgnfs.write_file('data', '/by-sql', 'text')");
    tables.run("SELECT pgnfs.sync('data')");

    root.create("second");
    root.create("third");

    assertThat(ways()).isEqualTo("function short");
  }

  private String ways() {
    return tables.text("SELECT string_agg(way, ' ' ORDER BY position) FROM made");
  }
}
