package pgnfs.store;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import java.sql.SQLException;
import java.time.Duration;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.OptionalLong;
import java.util.Random;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.db.DatabaseException;
import pgnfs.db.Sql;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Caller;
import pgnfs.fs.FileOffset;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.NewFile;
import pgnfs.fs.Removal;
import pgnfs.fs.Stability;
import pgnfs.fs.VolumeId;
import pgnfs.fs.XattrMode;
import pgnfs.fs.XattrName;
import pgnfs.model.ChangeSet;
import pgnfs.model.Chunk;
import pgnfs.model.DirtyFile;
import pgnfs.model.Entry;
import pgnfs.model.EntryPage;
import pgnfs.model.Extent;
import pgnfs.model.Inode;
import pgnfs.model.Room;
import pgnfs.model.Xattrs;
import pgnfs.posix.AttributeChanges;
import pgnfs.posix.Creation;
import pgnfs.posix.Draft;
import pgnfs.posix.DraftContext;
import pgnfs.posix.Names;
import pgnfs.posix.PublishedRows;
import pgnfs.posix.Ranges;
import pgnfs.posix.Writes;
import pgnfs.posix.XattrRules;
import pgnfs.testing.AsRoot;
import pgnfs.testing.Changes;
import pgnfs.testing.TestCluster;

/** Change sets that are made and applied beside the server, in a transaction of the test's own. */
class ChangeSetTest extends SqlFixture {
  private static final int MIB = 1 << 20;

  /**
   * What a volume holds, without the positions and layouts that depend on the number of commits.
   */
  private static final String CONTENTS =
      """
      SELECT to_jsonb(i) - '{since, layout}'::text[] FROM inode i WHERE volume_id = %1$d
      UNION ALL SELECT to_jsonb(e) - 'since' FROM entry e WHERE volume_id = %1$d
      UNION ALL SELECT to_jsonb(a) - 'since' FROM xattr a WHERE volume_id = %1$d
      UNION ALL SELECT to_jsonb(x) - 'since' FROM extent x WHERE volume_id = %1$d
      UNION ALL SELECT to_jsonb(c) - 'time' FROM change c WHERE volume_id = %1$d
      UNION ALL (SELECT jsonb_build_array(used_bytes, used_files, cursor) FROM log WHERE volume_id = %1$d
                  ORDER BY position DESC LIMIT 1)""";

  private final InodeId top = root.fs().root();
  private final VolumeId volume = new VolumeId(top.generation());
  private final VolumeLog log = new VolumeLog(storage.pool(), volume, InstantSource.system());
  private final Sequences ids = new Sequences(storage.pool(), volume);
  private final Random random = new Random(1);
  private Sql own;
  private int extentsRead;

  @BeforeEach
  void connect() throws SQLException {
    own = new Sql(storage.pool().connect());
    own.connection().setAutoCommit(false);
  }

  @AfterEach
  void disconnect() throws SQLException {
    own.connection().close();
  }

  @Test
  void stackedChangesEqualTheSameAppliedInTurn() throws SQLException {
    admin.set(Changes.retention(null, Duration.ofHours(1)));
    for (int round = 0; round < 12; round++) {
      admin.create("round-" + round);
      List<ChangeSet> sets = new ArrayList<>();
      for (int i = 0; i < 8; i++) {
        sets.add(apply(draft -> random.ints(4).forEach(n -> changeAtRandom(draft))));
      }
      List<String> inTurn = contents();
      own.connection().rollback();

      ChangeSet stacked = sets.stream().reduce(ChangeSet::then).orElseThrow();
      log.apply(own, log.begin(own), stacked, VolumePolicy.DEFAULT);

      assertThat(contents()).as("round %d", round).containsExactlyInAnyOrderElementsOf(inTurn);
      own.connection().commit();
    }
    assertThat(sql.number("SELECT count(*) FROM pgnfs_store.extent_history")).isPositive();
    assertThat(storage.problems("data")).isEmpty();
  }

  @Test
  void serverShowsWhatWasAppliedOverItsCaches() throws SQLException {
    InodeId file = put("file", "old text");
    assertThat(contents("file")).isEqualTo("old text");

    apply(
        draft -> {
          write(draft, file, 0, Bytes.utf8("new"));
          Names.rename(draft, Caller.ROOT, top, Name.of("file"), top, Name.of("moved"));
        });
    own.connection().commit();
    sql.run("SELECT pgnfs.sync('data')");

    assertThat(root.names()).containsExactly("moved");
    assertThat(contents("moved")).isEqualTo("new text");
  }

  @Test
  void appendReadsNoExtentAndOverwriteOnlyItsOwnHoweverManyTheChunkHas() throws SQLException {
    InodeId file = root.create("log");
    int lines = 2 * Chunk.MAX_EXTENTS;
    apply(
        draft -> {
          for (int i = 0; i < lines; i++) {
            write(draft, file, 10L * i, Bytes.utf8("123456789\n"));
          }
        });

    apply(draft -> write(draft, file, 10L * lines, Bytes.utf8("last\n")));
    assertThat(extentsRead).isZero();

    apply(draft -> write(draft, file, 10L * lines - 15, Bytes.utf8("abcdefgh")));
    assertThat(extentsRead).isBetween(1, 4);
    own.connection().commit();
    sql.run("SELECT pgnfs.sync('data')");
    assertThat(root.read(file, 10L * lines - 20))
        .isEqualTo(Bytes.utf8("12345abcdefgh456789\nlast\n"));
  }

  @Test
  void overwriteTakesOverTheRowsOfTheExtentsThatItCutsOrReplaces() throws SQLException {
    TestCluster.skipOnCitus("a worker has the counts");
    InodeId file = root.create("file");
    root.write(file, 0, Bytes.utf8("0123456789"), Stability.STABLE);

    apply(draft -> write(draft, file, 4, Bytes.utf8("ab")));
    apply(draft -> write(draft, file, 4, Bytes.utf8("cd")));

    String counts =
        "SELECT concat_ws(' ', n_tup_ins, n_tup_upd, n_tup_del) FROM pg_stat_xact_user_tables WHERE relname = 'extent'";
    assertThat(own.<String>one(counts, row -> row.getString(1))).isEqualTo("2 2 0");
    own.connection().commit();
    sql.run("SELECT pgnfs.sync('data')");
    assertThat(contents("file")).isEqualTo("0123cd6789");
  }

  @Test
  void changeToAnInodeThatHasNoRowIsRefused() throws SQLException {
    InodeId file = root.create("file");
    ChangeSet changes = apply(draft -> write(draft, file, 0, Bytes.utf8("text")));
    own.connection().rollback();
    root.fs().remove(Caller.ROOT, top, Name.of("file"), Removal.ANY);
    storage.awaitNoTail();

    assertThatThrownBy(() -> log.apply(own, log.begin(own), changes, VolumePolicy.DEFAULT))
        .hasMessageContaining("has no row");
  }

  private ChangeSet apply(Consumer<Draft> change) throws SQLException {
    own.execute("SELECT suspend_journal(?)", volume.value());
    LogRow row = log.begin(own);
    var context =
        new DraftContext(ids, 1, InstantSource.system(), inode -> false, row.feed(), Room.AMPLE);
    var draft = new Draft(new OwnRows(), context);
    change.accept(draft);
    log.apply(own, row, draft.changes(), VolumePolicy.DEFAULT);
    return draft.changes();
  }

  private List<String> contents() throws SQLException {
    return own.list(CONTENTS.formatted(volume.value()), row -> row.getString(1));
  }

  private void changeAtRandom(Draft draft) {
    Name name = Name.of("f" + random.nextInt(3));
    InodeId file =
        Creation.create(
                draft, Caller.ROOT, top, name, NewFile.REGULAR_OR_EXISTING, AttributeUpdate.NONE)
            .file()
            .id();
    var at = new FileOffset(file, offset());
    switch (random.nextInt(16)) {
      case 0 -> Names.remove(draft, Caller.ROOT, top, name, Removal.ANY);
      case 1 -> Names.rename(draft, Caller.ROOT, top, name, top, Name.of("f" + random.nextInt(3)));
      case 2 ->
          AttributeChanges.set(draft, Caller.ROOT, file, AttributeUpdate.NONE.withSize(offset()));
      case 3, 4 -> Ranges.deallocate(draft, Caller.ROOT, at, offset());
      case 5, 6 -> {
        var key = new XattrName(Bytes.utf8("k" + random.nextInt(2)));
        XattrRules.set(draft, Caller.ROOT, file, key, AsRoot.noise(offset(), 4), XattrMode.EITHER);
      }
      case 7 -> {
        long length = Math.min(at.offset(), draft.file(file).attributes().size());
        Ranges.copy(draft, null, Caller.ROOT, new FileOffset(file, 0), at, length);
      }
      default -> write(draft, file, at.offset(), AsRoot.noise(offset(), 1 + random.nextInt(150)));
    }
  }

  /** Draws an offset near the border of a chunk, so that changes often meet. */
  private long offset() {
    return Math.max(0, (long) random.nextInt(4) * MIB + random.nextInt(200) - 100);
  }

  private static void write(Draft draft, InodeId file, long offset, Bytes data) {
    Writes.write(draft, Caller.ROOT, file, Writes.Request.of(offset, data), Stability.STABLE);
  }

  /** The tables as the test's transaction sees them. It counts the extents that it hands out. */
  private final class OwnRows implements PublishedRows {
    private final TreeTables tables = new TreeTables(this::run, volume, OptionalLong.empty());

    private <T> T run(Sql.Work<T> work) {
      try {
        return work.run(own);
      } catch (SQLException e) {
        throw new DatabaseException(e);
      }
    }

    @Override
    public @Nullable Inode storedInode(long number) {
      return Iterables.getFirst(tables.inode(number).value(), null);
    }

    @Override
    public @Nullable DirtyFile dirty(long number) {
      return null;
    }

    @Override
    public @Nullable Entry entry(long directory, Name name) {
      return Iterables.getFirst(
          Lists.transform(tables.entry(directory, name).value(), TreeTables.Named::entry), null);
    }

    @Override
    public Xattrs xattrs(Inode file) {
      return tables.xattrs(file.number()).value();
    }

    @Override
    public EntryPage entries(long directory, long afterCookie, int limit) {
      throw new UnsupportedOperationException("no change lists a directory");
    }

    @Override
    public Chunk chunk(Inode stored, long index) {
      Chunk chunk = tables.chunk(stored.number(), index).value();
      extentsRead += chunk.extents().size();
      return chunk;
    }

    @Override
    public List<Extent> extents(long inode, long from, long to, int limit) {
      List<Extent> extents = tables.extents(inode, from, to, limit).value();
      extentsRead += extents.size();
      return extents;
    }

    @Override
    public long bytesIn(long inode, long from, long to) {
      return tables.bytesIn(inode, from, to).value();
    }
  }
}
