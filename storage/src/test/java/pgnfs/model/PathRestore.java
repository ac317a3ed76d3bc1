package pgnfs.model;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import pgnfs.fs.Attributes;
import pgnfs.fs.Caller;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;

/**
 * The model's side of restoring one path. A file keeps its id unless it has a name elsewhere now.
 * Whether one that looks the same is rewritten is storage's choice, and so is a copy's id.
 */
final class PathRestore {
  private final Judge judge;
  private final Tree tree;
  private final Tree past;
  private final List<Name> path;

  /** The restored file for each one of the past. */
  private final Map<InodeId, Node> restored = new HashMap<>();

  private Node parent;

  /** How many of the path's directories exist now. */
  private int depth;

  PathRestore(Judge judge, Tree past, List<Name> path) {
    this.judge = judge;
    this.past = past;
    this.path = path;
    tree = judge.tree();
    parent = tree.get(tree.root());
    while (depth < path.size() - 1 && parent.entries.containsKey(path.get(depth))) {
      parent = tree.existing(parent, path.get(depth++));
    }
  }

  boolean isBlocked() {
    return !parent.isDirectory();
  }

  /** Does what storage has just done. */
  void follow() {
    Instant now = judge.clock().instant();
    Name name = path.get(depth);
    Node.Entry old = parent.entries.remove(name);
    List<Node> unlinked = new ArrayList<>();
    if (old != null) {
      dismantle(tree.get(old.file()), unlinked);
    }
    unlinked.stream().distinct().forEach(tree::dropIfUnused);
    attach(parent, name, past.at(path.subList(0, depth + 1)).orElseThrow(), depth + 1);
    if (old == null || !old.file().equals(parent.entries.get(name).file())) {
      parent.modified(now);
    }
    Set<Node> kept = new HashSet<>(restored.values());
    unlinked.stream().filter(node -> !kept.contains(node)).forEach(node -> node.changed(now));
  }

  private void dismantle(Node file, List<Node> unlinked) {
    unlinked.add(file);
    List.copyOf(file.entries.values())
        .forEach(entry -> dismantle(tree.get(entry.file()), unlinked));
    file.entries.clear();
  }

  private void attach(Node directory, Name name, Node source, int level) {
    Attributes real = judge.real().lookup(Caller.ROOT, directory.id, name).file();
    Node file = restored.computeIfAbsent(source.id, id -> nodeFor(source, real));
    directory.entries.put(name, new Node.Entry(file.id, OptionalLong.empty()));
    for (Name child : level < path.size() ? List.of(path.get(level)) : source.entries.keySet()) {
      attach(file, child, past.existing(source, child), level + 1);
    }
  }

  private Node nodeFor(Node source, Attributes real) {
    Node elsewhere = tree.find(source.id).orElse(null);
    if (elsewhere != null && real.id().equals(source.id)) {
      assertThat(elsewhere.ctime)
          .as("a file with other names is left as it is")
          .isEqualTo(source.ctime);
      return elsewhere;
    }
    assertThat(real.id().equals(source.id))
        .as("%s keeps its id", real)
        .isEqualTo(elsewhere == null);
    Node file = source.copyAs(real.id());
    file.entries.clear();
    file.holds = 0;
    if (!real.ctime().equals(source.ctime)) {
      file.changed(judge.clock().instant());
      file.verifier = OptionalLong.empty();
    }
    tree.revive(file);
    return file;
  }
}
