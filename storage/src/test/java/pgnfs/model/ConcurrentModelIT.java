package pgnfs.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CompletableFuture;
import java.util.function.IntConsumer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgnfs.admin.VolumeAdmin;
import pgnfs.base.Bytes;
import pgnfs.fs.Caller;
import pgnfs.fs.FileOffset;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.Removal;
import pgnfs.fs.Stability;
import pgnfs.testing.AsRoot;
import pgnfs.testing.Changes;
import pgnfs.testing.Eventually;
import pgnfs.testing.Tables;
import pgnfs.testing.TestCluster;
import pgnfs.testing.TestStorage;

/**
 * Clients change one directory at once, beside SQL writers, snapshots, blob GC and compaction. Each
 * client has a file of its own, and so knows what every reader must see of it. For a long run, set
 * {@code pgnfs.model.rounds}.
 */
@Timeout(3600)
class ConcurrentModelIT {
  private static final int ROUNDS = Integer.getInteger("pgnfs.model.rounds", 400);
  private static final int CLIENTS = 4;
  private static final int SPAN = 60_000;

  /**
   * SQL writers make commits direct for a second, so there are few enough to leave a tail between.
   */
  private static final int SQL_EVERY = 200;

  @AutoClose private final TestStorage storage = TestStorage.start();
  private final AsRoot root = new AsRoot(storage.data());
  private final Tables tables = storage.connect();
  private final VolumeAdmin admin = storage.admin("data");
  private volatile boolean isOver;

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void everyReaderSeesWhatWasAnswered(boolean hasWindow) {
    if (hasWindow) {
      admin.set(Changes.retention(Duration.ofSeconds(1), Duration.ofHours(1)));
    }

    run();

    assertThat(storage.problems("data")).isEmpty();
    assertThat(tables.number("SELECT count(*) FROM journal_checkpoint"))
        .as("whether the journal was used")
        .isEqualTo(TestCluster.isUsed() ? 0 : 1);
    admin.set(Changes.retention(Duration.ZERO, null));
    // A merge that gave up waiting for the log has left its upload, which would stay for ten
    // minutes.
    tables.run("SELECT abandon_uploads(id, '0') FROM volume");
    storage.cleanup().reclaim();
    assertThat(
            tables.text(
                """
                SELECT string_agg(concat_ws(' ', id, used_by), ', ')
                  FROM blob_uses((SELECT id FROM volume), 0, 1000000)
                 WHERE used_by IS DISTINCT FROM 'file'"""))
        .as("the blobs that no file has")
        .isNull();
  }

  @Test
  void sqlWriterThatDoesNotDrainIsCaught() {
    TestCluster.skipOnCitus("there is no tail");
    tables.run(
        "CREATE OR REPLACE FUNCTION suspend_journal(v bigint) RETURNS void LANGUAGE sql AS ''");

    assertThatThrownBy(this::run).isInstanceOf(RuntimeException.class);
  }

  private void run() {
    List<CompletableFuture<Boolean>> clients = new ArrayList<>();
    for (int i = 0; i < CLIENTS; i++) {
      var client = new Client("file" + i, new Random(i));
      clients.add(Eventually.inThread(client::run));
    }
    List<CompletableFuture<Boolean>> chores =
        List.of(repeat(round -> storage.cleanup().reclaim()), repeat(this::takeAndDeleteSnapshot));
    try {
      CompletableFuture.allOf(clients.toArray(CompletableFuture[]::new)).join();
    } finally {
      isOver = true;
      chores.forEach(CompletableFuture::join);
    }
  }

  private void takeAndDeleteSnapshot(int round) {
    admin.create("chore");
    admin.delete("chore");
  }

  private CompletableFuture<Boolean> repeat(IntConsumer chore) {
    return Eventually.inThread(
        () -> {
          for (int round = 0; !isOver; round++) {
            chore.accept(round);
            Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(100));
          }
          return true;
        });
  }

  /** Changes one file through storage and through SQL, and reads it through both. */
  private final class Client {
    private final String name;
    private final Random random;
    private final Contents contents = new Contents();
    private InodeId file;
    private int size;

    Client(String name, Random random) {
      this.name = name;
      this.random = random;
      file = root.create(name);
    }

    boolean run() {
      try (var sql = new Tables(storage.database())) {
        for (int round = 1; round <= ROUNDS; round++) {
          change();
          if (round % SQL_EVERY == 0) {
            appendBySql(sql);
          } else if (round % 50 == 25) {
            changeBehindSnapshot(sql);
          }
          assertThat(hashBySql(sql, "NULL")).isEqualTo(hash());
          if (round % 10 == 0) {
            storage.active().dropCaches();
            assertThat(root.read(file, 0).sha256().toHex()).isEqualTo(hash());
          }
        }
      }
      return true;
    }

    private void change() {
      if (size > 0 && random.nextInt(40) == 0) {
        replaceByClone();
        return;
      }
      int offset = random.nextInt(Math.min(size, SPAN) + 1);
      Bytes data = AsRoot.noise(random.nextLong(), 1 + random.nextInt(3000));
      root.write(file, offset, data, Stability.STABLE);
      wrote(offset, data);
    }

    private void replaceByClone() {
      InodeId copy = root.create(name + ".new");
      InodeId top = root.fs().root();
      root.fs().copy(Caller.ROOT, new FileOffset(file, 0), new FileOffset(copy, 0), size);
      root.fs().remove(Caller.ROOT, top, Name.of(name), Removal.FILE);
      root.fs().rename(Caller.ROOT, top, Name.of(name + ".new"), top, Name.of(name));
      file = copy;
    }

    private void appendBySql(Tables sql) {
      sql.run("SELECT pgnfs.append_file('data', '%s', 'sql')".formatted(name));
      sql.run("SELECT pgnfs.sync('data')");
      wrote(size, Bytes.utf8("sql"));
    }

    private void changeBehindSnapshot(Tables sql) {
      String before = hash();
      admin.create(name);
      for (int i = 0; i < 10; i++) {
        change();
        assertThat(hashBySql(sql, "'" + name + "'")).isEqualTo(before);
      }
      admin.delete(name);
    }

    private void wrote(int offset, Bytes data) {
      contents.write(offset, data);
      size = Math.max(size, offset + data.length());
    }

    private String hash() {
      return contents.read(0, size).sha256().toHex();
    }

    private String hashBySql(Tables sql, String asOf) {
      return sql.text(
          "SELECT encode(sha256(pgnfs.read_file('data', '%s', as_of => %s)), 'hex')"
              .formatted(name, asOf));
    }
  }
}
