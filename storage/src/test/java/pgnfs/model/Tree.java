package pgnfs.model;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Utf8;
import com.google.common.collect.Sets;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import pgnfs.base.Bytes;
import pgnfs.fs.Attributes;
import pgnfs.fs.FileType;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;

/**
 * The model's whole state. Whatever follows from the entries, such as link counts and parents, is
 * worked out when asked for, so it cannot drift.
 */
final class Tree {
  private final InodeId root;
  private final Map<InodeId, Node> nodes = new LinkedHashMap<>();
  private final List<InodeId> removed = new ArrayList<>();

  /** Starts as the empty directory with the given attributes. */
  Tree(Attributes empty) {
    var node = new Node(empty.id(), FileType.DIRECTORY, empty.birthTime());
    node.mode = empty.mode();
    node.uid = empty.uid();
    node.gid = empty.gid();
    root = node.id;
    add(node);
  }

  private Tree(Tree original) {
    root = original.root;
    revertTo(original);
  }

  Tree copy() {
    return new Tree(this);
  }

  /** Forgets all that has happened since a copy was made. */
  void revertTo(Tree copy) {
    nodes.clear();
    copy.nodes.forEach((id, node) -> nodes.put(id, node.copy()));
    removed.clear();
    removed.addAll(copy.removed);
  }

  /** Takes the files of a copy in place of its own, which count as removed. */
  void restoreTo(Tree copy) {
    Set<InodeId> known = new LinkedHashSet<>(removed);
    known.addAll(nodes.keySet());
    revertTo(copy);
    removed.clear();
    removed.addAll(Sets.difference(known, nodes.keySet()));
    nodes().forEach(this::dropIfUnused);
  }

  /** Returns the path of some names below a directory, as SQL prints it. */
  String path(InodeId directory, Name... names) {
    String below =
        Stream.of(names)
            .map(name -> "/" + shown(name.bytes().toArray()))
            .collect(Collectors.joining());
    if (directory.equals(root)) {
      return below;
    }
    Node parent = parent(get(directory));
    Name own =
        parent.entries.keySet().stream()
            .filter(name -> parent.entries.get(name).file().equals(directory))
            .findAny()
            .orElseThrow();
    return path(parent.id, own) + below;
  }

  /** Returns every file that has a name, by each of its paths as SQL prints them. */
  Map<String, Node> paths() {
    Map<String, Node> paths = new TreeMap<>(Map.of("/", get(root)));
    collect(get(root), "", paths);
    return paths;
  }

  private void collect(Node directory, String path, Map<String, Node> paths) {
    for (Name name : directory.entries.keySet()) {
      Node child = child(directory, name).orElseThrow();
      String own = path + path(root, name);
      paths.put(own, child);
      collect(child, own, paths);
    }
  }

  /** Returns the names that lead to some file, which is the root only if that is empty. */
  List<Name> somePath(Dice dice) {
    List<Name> names = new ArrayList<>();
    for (Node at = get(root); !at.entries.isEmpty() && (names.isEmpty() || dice.percent(60)); ) {
      // Directories are the harder case.
      Node directory = at;
      List<Name> below =
          at.entries.keySet().stream()
              .filter(name -> existing(directory, name).isDirectory())
              .toList();
      names.add(
          dice.oneOf(
              below.isEmpty() || dice.percent(30) ? List.copyOf(at.entries.keySet()) : below));
      at = existing(at, names.get(names.size() - 1));
    }
    return names;
  }

  Optional<Node> at(List<Name> names) {
    Optional<Node> found = find(root);
    for (Name name : names) {
      found = found.flatMap(directory -> child(directory, name));
    }
    return found;
  }

  static Bytes bytesOf(List<Name> path) {
    return Bytes.concat(
        path.stream().flatMap(name -> Stream.of(Bytes.utf8("/"), name.bytes())).toList());
  }

  private static String shown(byte[] name) {
    if (Utf8.isWellFormed(name)) {
      return new String(name, StandardCharsets.UTF_8).replace("\\", "\\\\");
    }
    var text = new StringBuilder();
    for (byte b : name) {
      text.append(b < 0 ? "\\x%02x".formatted(b) : b == '\\' ? "\\\\" : Character.toString(b));
    }
    return text.toString();
  }

  InodeId root() {
    return root;
  }

  /** Returns the files that exist, oldest first. */
  List<Node> nodes() {
    return List.copyOf(nodes.values());
  }

  List<InodeId> removed() {
    return Collections.unmodifiableList(removed);
  }

  Optional<Node> find(InodeId id) {
    return Optional.ofNullable(nodes.get(id));
  }

  Node get(InodeId id) {
    return find(id).orElseThrow(() -> new FsException(FsError.STALE));
  }

  Optional<Node> child(Node directory, Name name) {
    return Optional.ofNullable(directory.entries.get(name)).map(entry -> get(entry.file()));
  }

  Node existing(Node directory, Name name) {
    return child(directory, name).orElseThrow(() -> new FsException(FsError.NOT_FOUND));
  }

  Node parent(Node directory) {
    return holders(directory).findAny().orElse(directory);
  }

  boolean isOrContains(Node ancestor, Node directory) {
    return ancestor == directory
        || (!directory.id.equals(root) && isOrContains(ancestor, parent(directory)));
  }

  void add(Node node) {
    assertThat(removed).as("ids of removed files").doesNotContain(node.id);
    assertThat(nodes.keySet()).noneMatch(id -> id.number() == node.id.number());
    nodes.put(node.id, node);
  }

  /** Adds a file that may have existed before. */
  void revive(Node node) {
    removed.remove(node.id);
    add(node);
  }

  boolean isNameless(Node node) {
    return !node.id.equals(root) && holders(node).findAny().isEmpty();
  }

  /** Forgets a file that has lost a name or a hold, if nothing else keeps it. */
  void dropIfUnused(Node node) {
    if (isNameless(node) && (node.holds == 0 || node.type != FileType.REGULAR)) {
      nodes.remove(node.id);
      removed.add(node.id);
    }
  }

  /** Returns a file's attributes. The change attribute is storage's choice, and is left zero. */
  Attributes stat(Node node) {
    long links =
        node.isDirectory()
            ? 2 + node.entries.values().stream().filter(e -> get(e.file()).isDirectory()).count()
            : holders(node).count();
    return new Attributes(
        node.id,
        node.type,
        node.mode,
        (int) links,
        node.uid,
        node.gid,
        node.size,
        node.contents.used(),
        node.device,
        node.atime,
        node.mtime,
        node.ctime,
        node.birthTime,
        0,
        null);
  }

  /** Returns the directory of each of the file's names. */
  private Stream<Node> holders(Node file) {
    return nodes.values().stream()
        .filter(Node::isDirectory)
        .flatMap(
            directory ->
                directory.entries.values().stream()
                    .filter(entry -> entry.file().equals(file.id))
                    .map(entry -> directory));
  }
}
