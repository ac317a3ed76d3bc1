package pgnfs.model;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import pgnfs.admin.VolumeHistory;
import pgnfs.admin.VolumeHistory.Difference;
import pgnfs.admin.VolumeHistory.Version;
import pgnfs.base.Bytes;
import pgnfs.fs.Name;

/** Holds {@code diff} and {@code versions} to the model's copies of the snapshots. */
record HistoryReads(Judge judge, Dice dice, Tally tally) {
  /** Compares some snapshot with the present and with another, and the states of some paths. */
  void verify(Map<String, Tree> snapshots) {
    if (snapshots.isEmpty()) {
      return;
    }
    String first = dice.oneOf(List.copyOf(snapshots.keySet()));
    String second = dice.oneOf(List.copyOf(snapshots.keySet()));
    verifyDiff(first, snapshots.get(first), null, judge.tree());
    verifyDiff(first, snapshots.get(first), second, snapshots.get(second));
    verifyVersions(snapshots.get(first).somePath(dice), snapshots);
    verifyVersions(judge.tree().somePath(dice), snapshots);
  }

  /** Following the rows must lead from one tree to the other. */
  private void verifyDiff(String from, Tree before, @Nullable String to, Tree after) {
    List<Difference> rows = new ArrayList<>();
    history().diff(from, to, Bytes.EMPTY, rows::add);
    rows.forEach(row -> tally.count("diff " + row.kind(), true));
    Map<String, Node> old = before.paths();
    Map<String, Node> now = after.paths();
    Map<String, String> renames = new HashMap<>();
    rows.stream()
        .filter(row -> row.kind().equals("rename"))
        .forEach(row -> renames.put(row.oldPath(), row.path()));
    renames.forEach((was, is) -> assertThat(now.get(is).id).isEqualTo(old.get(was).id));
    Set<String> removed = pathsOf(rows, "remove");
    Set<String> created = pathsOf(rows, "create");
    Map<String, Node> sources = new TreeMap<>();
    old.forEach(
        (path, node) -> {
          if (!removed.contains(path)) {
            assertThat(sources.put(moved(path, renames), node))
                .as("%s after %s", path, rows)
                .isNull();
          }
        });
    List<String> reached = new ArrayList<>(sources.keySet());
    reached.addAll(created);
    assertThat(reached).as("%s", rows).containsExactlyInAnyOrderElementsOf(now.keySet());
    assertThat(
            created.stream()
                .map(path -> now.get(path).id)
                .filter(removed.stream().map(path -> old.get(path).id).toList()::contains))
        .as("a rename that is shown as a removal and a creation")
        .isEmpty();
    Set<String> written = pathsOf(rows, "write");
    Set<String> protectedAnew = pathsOf(rows, "attributes");
    sources.forEach(
        (path, source) ->
            verifyChanges(
                path, source, now.get(path), written.contains(path), protectedAnew.contains(path)));
  }

  private static void verifyChanges(
      String path, Node was, Node is, boolean isWritten, boolean hasAttributes) {
    assertThat(is.type).as(path).isEqualTo(was.type);
    assertThat(hasAttributes)
        .as("attributes of %s", path)
        .isEqualTo(
            was.mode != is.mode
                || was.uid != is.uid
                || was.gid != is.gid
                || !was.xattrs.equals(is.xattrs));
    if (isWritten) {
      assertThat(is.isDirectory() || (is.id.equals(was.id) && is.ctime.equals(was.ctime)))
          .as("%s is untouched", path)
          .isFalse();
    } else if (!is.isDirectory()) {
      assertThat(contentsOf(is)).as("contents of %s", path).isEqualTo(contentsOf(was));
    }
  }

  private void verifyVersions(List<Name> path, Map<String, Tree> snapshots) {
    List<Version> rows = new ArrayList<>();
    history().versions(Tree.bytesOf(path), rows::add);
    List<String> shown = rows.stream().map(HistoryReads::stateOf).toList();
    for (Version row : rows) {
      if (row.point() != null && !row.point().startsWith("@")) {
        assertThat(stateOf(row)).isEqualTo(stateOf(snapshots.get(row.point()).at(path)));
      }
    }
    // Each snapshot's state, and then the present one, must come up in turn.
    List<Tree> trees = new ArrayList<>(snapshots.values());
    trees.add(judge.tree());
    int at = 0;
    for (Tree tree : trees.stream().dropWhile(each -> each.at(path).isEmpty()).toList()) {
      String state = stateOf(tree.at(path));
      assertThat(shown.subList(at, shown.size()))
          .as("versions of %s: %s", path, rows)
          .contains(state);
      at += shown.subList(at, shown.size()).indexOf(state);
    }
    assertThat(shown).last().isEqualTo(stateOf(judge.tree().at(path)));
    assertThat(Collections.indexOfSubList(shown, List.of("deleted", "deleted"))).isNegative();
    if (shown.contains("deleted")) {
      tally.count("version deleted", true);
    }
  }

  private static String stateOf(Version row) {
    return row.inode() == null
        ? row.type()
        : "%d %d %s".formatted(row.inode(), row.size(), row.mode());
  }

  private static String stateOf(Optional<Node> file) {
    return file.map(node -> "%d %d %04o".formatted(node.id.number(), node.size, node.mode))
        .orElse("deleted");
  }

  private static List<Object> contentsOf(Node file) {
    List<Object> all =
        new ArrayList<>(List.of(file.size, file.mtime, file.target, file.contents.ranges()));
    file.contents
        .ranges()
        .forEach(
            range ->
                all.add(
                    file.contents.read(range.lowerEndpoint(), Contents.length(range)).crc32c()));
    return all;
  }

  /** The nearest rename at or above a path decides where it goes. */
  private static String moved(String path, Map<String, String> renames) {
    if (path.isEmpty()) {
      return path;
    }
    int slash = path.lastIndexOf('/');
    return Objects.requireNonNullElseGet(
        renames.get(path), () -> moved(path.substring(0, slash), renames) + path.substring(slash));
  }

  private static Set<String> pathsOf(List<Difference> rows, String kind) {
    return rows.stream()
        .filter(row -> row.kind().equals(kind))
        .map(Difference::path)
        .collect(Collectors.toSet());
  }

  private VolumeHistory history() {
    return judge.storage().history("data");
  }
}
