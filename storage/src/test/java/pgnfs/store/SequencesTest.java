package pgnfs.store;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgnfs.base.Bytes;
import pgnfs.fs.Caller;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.Removal;
import pgnfs.fs.Stability;
import pgnfs.testing.AsRoot;

/** No id is handed out twice when the rows arrive without their sequences, or with old values. */
class SequencesTest extends SqlFixture {
  private static final String NONE =
      "setval('pgnfs_store.inode_ids', 2, false), setval('pgnfs_store.cookies', 3, false), setval('pgnfs_store.blob_ids', 1, false)";
  private static final String OLD_INODES = "setval('pgnfs_store.inode_ids', 2)";
  private static final String OLD_COOKIES = "setval('pgnfs_store.cookies', 3)";
  private static final String OLD_BLOBS = "setval('pgnfs_store.blob_ids', 1)";

  private InodeId removed;

  @BeforeEach
  void fill() {
    put("first", "first");
    put("second", "second");
    removed = put("removed", "removed");
    root.fs().remove(Caller.ROOT, root.fs().root(), Name.of("removed"), Removal.FILE);
    storage.active().close();
  }

  @ParameterizedTest
  @ValueSource(strings = {NONE, OLD_INODES, OLD_COOKIES, OLD_BLOBS})
  void serverDrawsNewIds(String setBack) {
    sql.run("SELECT " + setBack);
    storage.restart();

    var again = new AsRoot(storage.data());
    again.write(again.create("new"), 0, Bytes.utf8("new"), Stability.STABLE);

    assertAllAreWhole();
  }

  @ParameterizedTest
  @ValueSource(strings = {NONE, OLD_INODES, OLD_COOKIES, OLD_BLOBS})
  void sqlDrawsNewIdsWithNoServer(String setBack) {
    sql.run("SELECT " + setBack);

    call("write_file", "'new', 'new'");

    storage.restart();
    assertAllAreWhole();
  }

  @ParameterizedTest
  @ValueSource(strings = {NONE, OLD_COOKIES})
  void snapshotsGetNewCookies(String setBack) {
    admin.create("before");
    sql.run("SELECT " + setBack);

    admin.create("after");

    assertThat(sql.text("SELECT string_agg(name, ' ' ORDER BY cookie) FROM pgnfs_store.snapshot"))
        .isEqualTo("before after");
  }

  @Test
  void snapshotThatARestoreTakesGetsANewCookie() {
    admin.create("wanted");
    sql.run("SELECT " + OLD_COOKIES);

    String backup = admin.restore("wanted", Bytes.EMPTY, () -> {});

    assertThat(sql.text("SELECT string_agg(name, ' ' ORDER BY cookie) FROM pgnfs_store.snapshot"))
        .isEqualTo("wanted " + backup);
  }

  private void assertAllAreWhole() {
    assertThat(at("new").id().number()).isGreaterThan(removed.number());
    assertThat(new AsRoot(storage.data()).names())
        .containsExactly("first", "second", "new")
        .allSatisfy(name -> assertThat(contents(name)).isEqualTo(name));
    assertThat(storage.problems("data")).isEmpty();
  }
}
