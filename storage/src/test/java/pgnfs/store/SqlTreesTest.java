package pgnfs.store;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import pgnfs.fs.Caller;
import pgnfs.fs.Name;
import pgnfs.testing.Changes;

/** Copying a tree, measuring it, and finding a file in it by its number. */
class SqlTreesTest extends SqlFixture {
  private static final long LARGE = 2_500_000;

  /** Both files, and the extended attribute's name without "user." and its value. */
  private static final long TREE_BYTES = LARGE + 5 + 4;

  @BeforeEach
  void makeATree() {
    call("write_text", "'tree/small', 'small', mode => '0640', uid => 7, gid => 8");
    call("write_at", "'tree/sub/large', 100, repeat('x', %d)::bytea".formatted(LARGE));
    call("set_xattr", "'tree/small', 'user.a', 'abc'");
    call("symlink", "'tree/sub/link', '../small'");
    call("make_directory", "'tree/empty', mode => '0700'");
  }

  @AfterEach
  void checkVolume() {
    assertThat(storage.problems("data")).isEmpty();
  }

  @Test
  void copyOfATreeIsEqualAndStoresNoContents() {
    long blobs = blobs();
    call("copy", "'tree', 'parent/copy'");

    assertThat(describe("parent/copy")).isEqualTo(describe("tree"));
    assertThat(blobs()).isEqualTo(blobs);
    assertThat(contents("parent/copy/small")).isEqualTo("small");
  }

  @Test
  void copyKeepsModificationTimes() {
    sql.run("SELECT pgnfs.touch('data', path, '2020-02-02Z') FROM pgnfs.tree('data', 'tree')");
    call("copy", "'tree', 'copy'");

    assertThat(
            sql.text(
                "SELECT string_agg(path, ' ') FROM pgnfs.tree('data', 'copy') WHERE mtime <> '2020-02-02Z'"))
        .as("copies with another time")
        .isNull();
  }

  @Test
  void copyAndItsSourceChangeApart() {
    call("copy", "'tree', 'copy'");
    call("write_at", "'copy/small', 0, 'S'");
    call("truncate", "'tree/small', 2");

    assertThat(contents("copy/small")).isEqualTo("Small");
    assertThat(contents("tree/small")).isEqualTo("sm");
  }

  @Test
  void copyFromASnapshotBringsBackWhatWasRemovedAndOutlivesTheSnapshot() {
    String before = describe("tree");
    long blobs = blobs();
    call("create_snapshot", "'monday'");
    call("remove", "'tree', recursive => true");

    call("copy", "'tree', 'tree', as_of => 'monday'");
    assertThat(blobs()).isEqualTo(blobs);
    call("drop_snapshot", "'monday'");

    assertThat(describe("tree")).isEqualTo(before);
  }

  @Test
  void copyReplacesAFileWithItsOlderSelf() {
    call("create_snapshot", "'monday'");
    call("write_text", "'tree/small', 'newer'");
    call("copy", "'tree/small', 'tree/small', as_of => 'monday'");

    assertThat(contents("tree/small")).isEqualTo("small");
  }

  @Test
  void copyCountsInFullTowardsTheQuota() {
    admin.set(Changes.policy(2 * TREE_BYTES - 1, null, null, null));
    assertState("53100", () -> call("copy", "'tree', 'copy'"));

    admin.set(Changes.policy(2 * TREE_BYTES, null, null, null));
    call("copy", "'tree', 'copy'");
  }

  @Test
  void pathOfFollowsRenamesByBothSides() {
    long inode = inodeOf("tree/sub/large");
    call("create_snapshot", "'monday'");

    call("rename", "'tree/sub/large', 'tree/sub/big'");
    assertThat(pathOf(inode, "NULL")).isEqualTo("/tree/sub/big");

    root.fs().rename(Caller.ROOT, at("tree").id(), Name.of("sub"), root.fs().root(), Name.of("up"));
    assertThat(pathOf(inode, "NULL")).isEqualTo("/up/big");

    sql.run("BEGIN; SELECT pgnfs.rename('data', 'up', 'tree/empty/down')");
    assertThat(pathOf(inode, "NULL")).isEqualTo("/tree/empty/down/big");
    sql.run("ROLLBACK");

    assertThat(pathOf(inode, "NULL")).isEqualTo("/up/big");
    assertThat(pathOf(inode, "'monday'")).isEqualTo("/tree/sub/large");
  }

  @Test
  void pathOfIsNullOnceTheFileIsReplaced() {
    long inode = inodeOf("tree/small");
    call("append_file", "'tree/small', 'er'");
    assertThat(pathOf(inode, "NULL")).isEqualTo("/tree/small");

    call("write_text", "'tree/small', 'another'");

    assertThat(pathOf(inode, "NULL")).isNull();
    assertThat(pathOf(-1, "NULL")).isNull();
    assertThat(pathOf(1, "NULL")).isEqualTo("/");
  }

  @Test
  void usageCountsAttributesAndNoHoles() {
    assertThat(usage("'tree'")).isEqualTo(TREE_BYTES + " 6");
    assertThat(usage("'tree/small'")).isEqualTo("9 1");
    assertThat(usage("'tree/empty'")).isEqualTo("0 1");
    assertThat(usage("'/'")).isEqualTo(TREE_BYTES + " 7");
  }

  @Test
  void usageCountsAHardLinkOnceAndWorksInASnapshot() {
    call("create_snapshot", "'monday'");
    root.fs().link(Caller.ROOT, at("tree/small").id(), at("tree").id(), Name.of("again"));
    call("truncate", "'tree/sub/large'");

    assertThat(usage("'tree'")).isEqualTo("9 6");
    assertThat(usage("'tree', 'monday'")).isEqualTo(TREE_BYTES + " 6");
  }

  private String describe(String top) {
    return sql.text(
        """
        SELECT string_agg(concat_ws(' ', substr(path, length('/%1$s') + 1), type, size, mode, uid, gid, xattrs,
                                    CASE type WHEN 'file' THEN md5(pgnfs.read_file(volume, path))
                                              WHEN 'symlink' THEN pgnfs.read_link(volume, path) END),
                          E'\\n' ORDER BY path)
          FROM pgnfs.tree('data', '%1$s')"""
            .formatted(top));
  }

  private long inodeOf(String path) {
    return sql.number("SELECT inode FROM pgnfs.stat('data', '%s')".formatted(path));
  }

  private long blobs() {
    return sql.applied().number("SELECT count(*) FROM pgnfs_store.blob");
  }

  private String pathOf(long inode, String point) {
    return sql.text("SELECT pgnfs.path_of('data', %d, %s)".formatted(inode, point));
  }

  private String usage(String arguments) {
    return sql.text("SELECT bytes || ' ' || files FROM pgnfs.usage('data', " + arguments + ")");
  }
}
