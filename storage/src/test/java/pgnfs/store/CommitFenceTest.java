package pgnfs.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import pgnfs.base.Bytes;
import pgnfs.fs.InodeId;
import pgnfs.fs.Stability;
import pgnfs.testing.AsRoot;
import pgnfs.testing.Eventually;
import pgnfs.testing.Tables;
import pgnfs.testing.TestCluster;
import pgnfs.testing.TestStorage;

/** A commit succeeds only if the log still ends where its writer believes. */
@Timeout(120)
class CommitFenceTest {
  @AutoClose private final TestStorage storage = TestStorage.start();
  private final AsRoot root = new AsRoot(storage.data());
  private final Tables tables = storage.connect();

  @Test
  void statementStaysPreparedWhetherOrNotAValueIsNull() {
    InodeId named = root.create("named");
    TestCluster.skipOnCitus("the statement is prepared on another node than the log's");
    tables.run("CREATE TABLE made (prepared timestamptz)");
    tables.onEachCommit(
        """
        INSERT INTO pgnfs_store.made
        SELECT max(prepare_time) FROM pg_prepared_statements WHERE statement = current_query()""");

    for (int i = 0; i < 20; i++) {
      root.chmod(named, 0600 + i);
      root.chmod(root.fs().root(), 0700 + i); // It has no name.
    }

    assertThat(tables.number("SELECT count(DISTINCT prepared) FROM made")).isBetween(1L, 8L);
  }

  @Test
  void positionThatWasTakenAndPrunedIsNotTakenAgain() {
    InodeId file = root.create("file");
    long taken = overtakeAndPrune(file);

    InodeId other = root.create("other");

    assertThat(root.fs().attributes(file).uid()).isEqualTo(7);
    assertThat(sinceOf(other)).isGreaterThan(taken);
  }

  @Test
  void positionThatIsPrunedWhileTheStatementRunsIsNotTakenAgain() {
    TestCluster.skipOnCitus("the commit would stall on a worker's own advisory lock");
    InodeId file = root.create("file");
    InodeId other = root.create("other");
    tables.run(
        """
        CREATE FUNCTION stall() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN PERFORM pg_advisory_xact_lock(5, 5); RETURN NEW; END';
        CREATE TRIGGER stall BEFORE INSERT ON blob FOR EACH ROW EXECUTE FUNCTION stall();
        SELECT pg_advisory_lock(5, 5)""");
    var write =
        Eventually.inThread(() -> root.write(other, 0, Bytes.utf8("text"), Stability.STABLE));
    String stalled =
        "SELECT count(*) FROM pg_locks WHERE (classid, objid) = (5, 5) AND NOT granted";
    Eventually.await("the commit stalls", () -> tables.number(stalled) > 0);

    long taken = overtakeAndPrune(file);
    tables.run("SELECT pg_advisory_unlock(5, 5)");

    write.join();
    assertThat(sinceOf(other)).isGreaterThan(taken);
  }

  @Test
  void negativeCountIsRefused() {
    for (String column : new String[] {"links", "size", "used", "entries"}) {
      assertThatThrownBy(() -> tables.run("UPDATE inode SET " + column + " = -1"))
          .hasMessageContaining("is_not_negative");
    }
  }

  /**
   * Does what many commits of a successor would, without a word, and returns the last's position.
   */
  private long overtakeAndPrune(InodeId file) {
    tables
        .applied()
        .run(
            """
        BEGIN;
        UPDATE inode SET uid = 7 WHERE id = %d;
        INSERT INTO log SELECT volume_id, position + 9, 1, time, used_bytes, used_files, 0, position + 9, 0, false, 'r',
                               last_inode, last_cookie, last_blob
          FROM log ORDER BY position DESC LIMIT 1;
        DELETE FROM log WHERE change_set <> 1;
        COMMIT"""
                .formatted(file.number()));
    return tables.number("SELECT position FROM log WHERE change_set = 1");
  }

  private long sinceOf(InodeId file) {
    return tables.applied().number("SELECT since FROM inode WHERE id = " + file.number());
  }
}
