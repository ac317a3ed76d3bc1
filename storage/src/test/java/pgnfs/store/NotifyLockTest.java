package pgnfs.store;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.time.InstantSource;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.fs.InodeId;
import pgnfs.fs.Stability;
import pgnfs.fs.VolumeName;
import pgnfs.testing.AsRoot;
import pgnfs.testing.Changes;
import pgnfs.testing.Tables;
import pgnfs.testing.TestCluster;
import pgnfs.testing.TestStorage;
import pgnfs.write.Journal;

/**
 * A commit that notifies waits for a lock that all programs on the server share, just after its
 * deferred triggers have run. A timeout that is still in force then would let them starve it.
 */
class NotifyLockTest {
  private static final String TIMEOUTS =
      "SELECT string_agg(DISTINCT concat(source, timeout), ' ') FROM public.timeouts";

  @Test
  void neitherChangesNorMergesReachTheirCommitWithALockTimeout() {
    TestCluster.skipOnCitus("a worker's commit does not notify");
    try (var storage = TestStorage.start();
        var sql = watch(storage)) {
      var root = new AsRoot(storage.data());
      InodeId file = root.create("file");
      for (int i = 0; i < 20; i++) {
        root.write(file, i, Bytes.utf8("x"), Stability.STABLE);
      }
      storage.awaitNoTail();
      sql.run("BEGIN; SELECT pgnfs.make_directory('data', 'open')");
      root.create("direct");
      sql.run("ROLLBACK");
      storage.cleanup().run();

      assertThat(sql.number("SELECT count(*) FROM pgnfs_store.extent")).as("merged").isOne();
      assertThat(sql.text(TIMEOUTS)).isEqualTo("change0 log0");
    }
  }

  @Test
  void nobodyWhoAppliesTheServersTailReachesTheCommitWithALockTimeout() {
    TestCluster.skipOnCitus("there is no journal");
    var lazy = new Journal.Limits(256, Duration.ofDays(1));
    try (var storage = TestStorage.start(settings -> settings.withJournal(lazy));
        var sql = watch(storage)) {
      var root = new AsRoot(storage.data());
      root.create("for maintenance");
      storage.cleanup().run();
      root.create("for a pin");
      Pin.takeApplied(storage.pool(), new VolumeName("data"), InstantSource.system()).close();

      assertThat(sql.number("SELECT count(*) FROM pgnfs_store.journal")).isZero();
      assertThat(sql.text(TIMEOUTS + " WHERE source = 'change'")).isEqualTo("change0");
    }
  }

  /** Switches the feed on, and records the timeout with which each notifying commit begins. */
  private static Tables watch(TestStorage storage) {
    storage.admin("data").set(Changes.retention(null, Duration.ofHours(1)));
    var sql = new Tables(storage.database());
    sql.run(
        """
        RESET search_path;
        CREATE TABLE public.timeouts (source text, timeout text);
        CREATE FUNCTION public.note() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN
          INSERT INTO public.timeouts VALUES (TG_TABLE_NAME, current_setting('lock_timeout'));
          RETURN NULL;
        END $$;
        CREATE CONSTRAINT TRIGGER note AFTER INSERT ON pgnfs_store.log
          INITIALLY DEFERRED FOR EACH ROW WHEN (NEW.origin = 's') EXECUTE FUNCTION public.note();
        CREATE CONSTRAINT TRIGGER note AFTER INSERT ON pgnfs_store.change
          INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION public.note()""");
    return sql;
  }
}
