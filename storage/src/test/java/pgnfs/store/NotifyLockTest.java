package pgnfs.store;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.fs.InodeId;
import pgnfs.fs.Stability;
import pgnfs.testing.Changes;
import pgnfs.testing.TestCluster;

/**
 * A commit that notifies waits for a lock that all programs on the server share, just after its
 * deferred triggers have run. A timeout that is still in force then would let them starve it.
 */
class NotifyLockTest extends SqlFixture {
  @Test
  void neitherChangesNorMergesReachTheirCommitWithALockTimeout() {
    TestCluster.skipOnCitus("a worker's commit does not notify");
    admin.set(Changes.retention(null, Duration.ofHours(1)));
    sql.run(
        """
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
    assertThat(sql.text("SELECT string_agg(DISTINCT concat(source, timeout), ' ') FROM timeouts"))
        .isEqualTo("change0 log0");
  }
}
