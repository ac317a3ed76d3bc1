package pgnfs.model;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.time.Instant;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.stream.Collectors;
import pgnfs.admin.VolumeAdmin;
import pgnfs.base.Bytes;
import pgnfs.fs.Caller;
import pgnfs.fs.FileSystem;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.View;
import pgnfs.testing.Tables;

/** Keeps a copy of the model for each snapshot and instant, and holds storage to those. */
final class Pasts {
  /** About 800 steps. */
  static final Duration WINDOW = Duration.ofSeconds(1);

  private static final int MAX_SNAPSHOTS = 4;

  private final Judge judge;
  private final VolumeAdmin admin;
  private final Tables sql;
  private final Dice dice;
  private final Map<String, Tree> snapshots = new LinkedHashMap<>();
  private final NavigableMap<Instant, Tree> instants = new TreeMap<>();
  private int taken;

  Pasts(Judge judge, Tables sql, Dice dice) {
    this.judge = judge;
    this.sql = sql;
    this.dice = dice;
    admin = judge.storage().admin("data");
  }

  void takeSnapshot() {
    String name = "s" + taken++;
    admin.create(name);
    add(name);
  }

  void noteInstant() {
    instants.put(judge.clock().instant(), judge.tree().copy());
  }

  /** Compares the oldest instant that is still in the window, and tells whether there was one. */
  boolean verifyInstant() {
    instants.headMap(judge.clock().instant().minus(WINDOW), false).clear();
    Map.Entry<Instant, Tree> oldest = instants.pollFirstEntry();
    if (oldest != null) {
      verify("@" + oldest.getKey(), oldest.getValue());
    }
    return oldest != null;
  }

  /** Returns both sides to some snapshot, and tells whether there was one. Nothing may be held. */
  boolean restore() {
    if (snapshots.isEmpty()) {
      return false;
    }
    String name = dice.oneOf(List.copyOf(snapshots.keySet()));
    Tree wanted = snapshots.get(name).copy();
    add(restore(name, "/", Bytes.EMPTY));
    for (Node node : wanted.nodes()) {
      node.holds = 0;
      if (judge.tree().find(node.id).filter(now -> now.ctime.equals(node.ctime)).isEmpty()) {
        node.changed(judge.clock().instant());
        node.verifier = OptionalLong.empty();
      }
    }
    judge.tree().restoreTo(wanted);
    return true;
  }

  /** Returns both sides of some path to some snapshot, and tells whether that could be done. */
  boolean restorePath() {
    if (snapshots.isEmpty()) {
      return false;
    }
    String name = dice.oneOf(List.copyOf(snapshots.keySet()));
    Tree past = snapshots.get(name).copy();
    List<Name> path = past.somePath(dice);
    if (path.isEmpty()) {
      return false;
    }
    var restore = new PathRestore(judge, past, path);
    Bytes bytes = Tree.bytesOf(path);
    if (restore.isBlocked()) {
      assertThatThrownBy(() -> admin.restore(name, bytes, () -> {}))
          .hasMessageEndingWith("is not a directory.");
      return false;
    }
    add(restore(name, past.path(past.root(), path.toArray(Name[]::new)), bytes));
    restore.follow();
    TreeComparison.verify(judge.real(), judge.real().root(), judge.tree());
    return true;
  }

  /** Returns each point that can be read with the model's copy of it, the instants last. */
  Map<String, Tree> points() {
    Map<String, Tree> all = new LinkedHashMap<>(snapshots);
    instants
        .tailMap(judge.clock().instant().minus(WINDOW.dividedBy(2)), false)
        .forEach((instant, tree) -> all.put("@" + instant, tree));
    return all;
  }

  /** The snapshots, oldest first. */
  Map<String, Tree> snapshots() {
    return snapshots;
  }

  void verifyAndDeleteAll() {
    List.copyOf(snapshots.keySet()).forEach(this::verifyAndDelete);
  }

  private String restore(String name, String path, Bytes bytes) {
    if (dice.percent(50)) {
      return admin.restore(name, bytes, () -> {});
    }
    String backup =
        sql.afterARollback(
            "SELECT pgnfs.restore('data', '%s', %s)".formatted(name, SqlTransactions.quote(path)));
    sql.run("SELECT pgnfs.sync('data')");
    return backup;
  }

  private void add(String name) {
    if (snapshots.size() == MAX_SNAPSHOTS) {
      verifyAndDelete(dice.oneOf(List.copyOf(snapshots.keySet())));
    }
    snapshots.put(name, judge.tree().copy());
  }

  private void verifyAndDelete(String name) {
    Tree copy = snapshots.remove(name);
    verify(name, copy);
    assertThat(
            sql.text(
                "SELECT array_agg(size ORDER BY size) FROM pgnfs.tree('data', as_of => '"
                    + name
                    + "')"))
        .isEqualTo(
            copy.paths().values().stream()
                .map(node -> node.size)
                .sorted()
                .map(String::valueOf)
                .collect(Collectors.joining(",", "{", "}")));
    if (dice.percent(50)) {
      admin.delete(name);
    } else {
      sql.afterARollback("SELECT pgnfs.drop_snapshot('data', '" + name + "')");
    }
  }

  /** Compares all of a view of the past. */
  private void verify(String name, Tree copy) {
    FileSystem fs = judge.real();
    InodeId list = fs.lookup(Caller.ROOT, fs.root(), View.SNAPSHOTS_NAME).file().id();
    TreeComparison.verify(fs, fs.lookup(Caller.ROOT, list, Name.of(name)).file().id(), copy);
  }
}
