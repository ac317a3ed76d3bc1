package pgnfs.model;

import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.model.SqlTransactions.quote;

import com.google.common.base.Utf8;
import com.google.common.collect.Iterables;
import com.google.common.collect.Range;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import pgnfs.base.Bytes;
import pgnfs.fs.FileType;
import pgnfs.fs.XattrName;
import pgnfs.testing.Tables;

/** Reads the volume through the SQL API, and holds that to the model. */
final class SqlReads implements AutoCloseable {
  private static final List<String> LEVELS =
      List.of("READ COMMITTED", "REPEATABLE READ", "SERIALIZABLE");

  /** What is compared of each file. SQL sees no buffered write, so those files show less. */
  private static final String ROWS =
      """
      SELECT string_agg(concat_ws(' ', path, inode, mode, uid, gid, (SELECT count(*) FROM jsonb_object_keys(xattrs)),
                                  CASE WHEN inode <> ALL ('{%s}') THEN size || ' ' || (extract(epoch FROM ctime) * 1e6)::bigint END), chr(1))
        FROM pgnfs.%s""";

  /** The SQLSTATE for contents that are stored with zstd. */
  private static final String NOT_SUPPORTED = "0A000";

  private final Judge judge;
  private final Tree tree;
  private final Tables sql;
  private Instant lastRead = Instant.MIN;
  private String lastState = "";
  private int reads;
  private long longestTail;

  SqlReads(Judge judge) {
    this.judge = judge;
    tree = judge.tree();
    sql = new Tables(judge.storage().database());
  }

  long longestTail() {
    return longestTail;
  }

  /**
   * Reads at the next isolation level. It compares the whole tree if the log or the tail has moved,
   * and more closely what has changed and one other file.
   */
  void verify() {
    Map<String, Node> paths = tree.paths();
    sql.run("BEGIN READ ONLY, ISOLATION LEVEL " + LEVELS.get(reads++ % LEVELS.size()));
    String state =
        sql.text("SELECT (SELECT count(*) FROM journal) || ' ' || (SELECT max(position) FROM log)");
    longestTail = Math.max(longestTail, Long.parseLong(state.substring(0, state.indexOf(' '))));
    if (!state.equals(lastState)) {
      assertRows("tree('data')", paths);
    }
    lastState = state;
    String sample = Iterables.get(paths.keySet(), reads % paths.size());
    paths.forEach(
        (path, node) -> {
          if (node.ctime.isAfter(lastRead) || path.equals(sample)) {
            assertRows("stat('data', %s)".formatted(quote(path)), Map.of(path, node));
            verifyContents(path, node);
          }
        });
    if (reads % 4 == 0) {
      verifyOtherReaders(sample, paths);
    }
    sql.run("COMMIT");
    lastRead = judge.clock().instant();
  }

  @Override
  public void close() {
    sql.close();
  }

  private void verifyOtherReaders(String path, Map<String, Node> paths) {
    Node file = paths.get(path);
    assertThat(paths.get(sql.text("SELECT pgnfs.path_of('data', " + file.id.number() + ")")))
        .isSameAs(file);
    List<Node> below =
        paths.keySet().stream()
            .filter(each -> path.equals("/") || (each + "/").startsWith(path + "/"))
            .map(paths::get)
            .distinct()
            .toList();
    if (below.stream().noneMatch(node -> node.buffered)) {
      assertThat(
              sql.text(
                  "SELECT bytes || ' ' || files FROM pgnfs.usage('data', " + quote(path) + ")"))
          .isEqualTo(below.stream().mapToLong(Node::chargedBytes).sum() + " " + below.size());
    }
    Bytes value = file.xattrs.get(XattrName.of("a"));
    assertThat(
            sql.text(
                "SELECT encode(pgnfs.read_xattr('data', " + quote(path) + ", 'user.a'), 'hex')"))
        .isEqualTo(value == null ? null : value.toHex());
    if (file.type == FileType.SYMLINK && Utf8.isWellFormed(file.target.toArray())) {
      assertThat(Bytes.utf8(sql.text("SELECT pgnfs.read_link('data', " + quote(path) + ")")))
          .isEqualTo(file.target);
    }
  }

  private void assertRows(String call, Map<String, Node> expected) {
    String buffered =
        expected.values().stream()
            .filter(node -> node.buffered)
            .map(node -> Long.toString(node.id.number()))
            .collect(Collectors.joining(","));
    List<String> rows = new ArrayList<>();
    expected.forEach((path, node) -> rows.add(rowOf(path, node)));
    String found = String.valueOf(sql.text(ROWS.formatted(buffered, call)));
    assertThat(List.of(found.split("\u0001")).stream().sorted().toList())
        .as("SQL's " + call)
        .isEqualTo(rows.stream().sorted().toList());
  }

  private static String rowOf(String path, Node node) {
    String row =
        "%s %d %04o %s %s %d"
            .formatted(
                path,
                node.id.number(),
                node.mode,
                Integer.toUnsignedString(node.uid),
                Integer.toUnsignedString(node.gid),
                node.xattrs.size());
    long micros =
        ChronoUnit.MILLIS.between(Instant.EPOCH, node.ctime) * 1000
            + node.ctime.getNano() / 1000 % 1000;
    return node.buffered ? row : row + " " + node.size + " " + micros;
  }

  private void verifyContents(String path, Node node) {
    for (Range<Long> range : node.buffered ? List.<Range<Long>>of() : node.contents.ranges()) {
      int length = Contents.length(range);
      String hash = node.contents.read(range.lowerEndpoint(), length).sha256().toHex();
      String state =
          sql.failureOf(
              "SAVEPOINT contents; SELECT 1 / (sha256(pgnfs.read_file('data', %s, %d, %d)) = '\\x%s')::integer"
                  .formatted(quote(path), range.lowerEndpoint(), length, hash));
      sql.run("ROLLBACK TO contents");
      assertThat(state).as("SQL's %s of %s", range, path).isIn("none", NOT_SUPPORTED);
    }
  }
}
