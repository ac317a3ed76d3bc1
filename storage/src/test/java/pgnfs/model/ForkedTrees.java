package pgnfs.model;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Caller;
import pgnfs.fs.FileSystem;
import pgnfs.fs.FileType;
import pgnfs.fs.Stability;
import pgnfs.fs.VolumeName;
import pgnfs.testing.AsRoot;
import pgnfs.testing.Changes;
import pgnfs.testing.Tables;
import pgnfs.testing.TestCluster;
import pgnfs.testing.TestStorage;

/** Keeps a model for each fork, changes both, and holds storage to those. */
final class ForkedTrees {
  private static final int MAX_FORKS = 2;

  private final Judge judge;
  private final TestStorage storage;
  private final Tables sql;
  private final Dice dice;
  private final Tally tally;
  private final Map<String, Tree> forks = new LinkedHashMap<>();
  private int made;

  ForkedTrees(Judge judge, Tables sql, Dice dice, Tally tally) {
    this.sql = sql;
    this.judge = judge;
    this.dice = dice;
    this.tally = tally;
    storage = judge.storage();
  }

  /** Forks a fork, or the volume now or at one of some points. The oldest fork makes room. */
  void fork(Map<String, Tree> points) {
    if (!forks.isEmpty() && dice.percent(50)) {
      String origin = dice.oneOf(List.copyOf(forks.keySet()));
      add(origin, null, forks.get(origin));
      tally.count("fork of a fork", true);
    } else if (!points.isEmpty() && dice.percent(50)) {
      String point = dice.oneOf(List.copyOf(points.keySet()));
      add("data", point, points.get(point));
    } else {
      add("data", null, judge.tree());
    }
    if (forks.size() > MAX_FORKS) {
      verifyAndDelete(forks.keySet().iterator().next());
    }
  }

  /** Deletes the first origin, and then each fork, with maintenance after each. */
  void finish() {
    add("data", null, judge.tree());
    storage.catalog().delete(new VolumeName("data"));
    storage.restart();
    for (String name : List.copyOf(forks.keySet())) {
      storage.cleanup().reclaim();
      assertThat(storage.problems(name)).isEmpty();
      verifyAndDelete(name);
    }
    storage.cleanup().reclaim();
  }

  private void add(String origin, @Nullable String point, Tree source) {
    String name = "fork" + made++;
    if (dice.percent(50) || (point == null && TestCluster.isUsed())) {
      storage.fork(name, origin, point);
    } else {
      sql.afterARollback(
          "SELECT pgnfs.create_volume('%s', from_volume => '%s', as_of => %s)"
              .formatted(name, origin, point == null ? "NULL" : "'" + point + "'"));
      tally.count("sql create_volume", true);
    }
    FileSystem fs = storage.volume(name);
    Tree tree = source.copy();
    forks.put(name, tree);
    storage.admin(name).set(Changes.retention(Duration.ZERO, null));
    var model = new Model(fs.id(), fs.name(), tree, judge, judge.clock());
    List<Node> files =
        tree.paths().values().stream().filter(node -> node.type == FileType.REGULAR).toList();
    for (int i = 0; i < Math.min(files.size(), 4); i++) {
      judge.clock().tick();
      Node file = dice.oneOf(files);
      Bytes data = AsRoot.noise(made + i, 1 + dice.below(5000));
      int offset = dice.below(3000);
      boolean empties = dice.percent(50);
      for (FileSystem side : List.of(fs, model)) {
        if (empties) {
          side.setAttributes(Caller.ROOT, file.id, AttributeUpdate.NONE.withSize(0));
        }
        side.write(Caller.ROOT, file.id, offset, data, Stability.STABLE);
      }
    }
  }

  private void verifyAndDelete(String name) {
    storage.active().dropCaches();
    FileSystem fs = storage.volume(name);
    TreeComparison.verify(fs, fs.root(), forks.remove(name));
    sql.afterARollback("SELECT pgnfs.drop_volume('" + name + "')");
  }
}
