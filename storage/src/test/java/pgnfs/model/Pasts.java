package pgnfs.model;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Range;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.OptionalLong;
import java.util.TreeMap;
import java.util.stream.Collectors;
import pgnfs.admin.VolumeAdmin;
import pgnfs.base.Bytes;
import pgnfs.fs.Attributes;
import pgnfs.fs.Caller;
import pgnfs.fs.FileSystem;
import pgnfs.fs.FileType;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.Page;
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
    add(admin.restore(name, () -> {}));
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

  void verifyAndDeleteAll() {
    List.copyOf(snapshots.keySet()).forEach(this::verifyAndDelete);
  }

  private void add(String name) {
    if (snapshots.size() == MAX_SNAPSHOTS) {
      verifyAndDelete(dice.oneOf(List.copyOf(snapshots.keySet())));
    }
    snapshots.put(name, judge.tree().copy());
  }

  private void verifyAndDelete(String name) {
    Tree copy = snapshots.remove(name);
    List<Long> sizes = verify(name, copy);
    assertThat(
            sql.text(
                "SELECT array_agg(size ORDER BY size) FROM pgnfs.tree('data', as_of => '"
                    + name
                    + "')"))
        .isEqualTo(
            sizes.stream()
                .sorted()
                .map(String::valueOf)
                .collect(Collectors.joining(",", "{", "}")));
    admin.delete(name);
  }

  /** Compares all of a view of the past, and returns the size of the file at each path. */
  private List<Long> verify(String name, Tree copy) {
    FileSystem fs = judge.real();
    InodeId list = fs.lookup(Caller.ROOT, fs.root(), View.SNAPSHOTS_NAME).file().id();
    List<Long> sizes = new ArrayList<>();
    verify(fs.lookup(Caller.ROOT, list, Name.of(name)).file(), copy, copy.get(copy.root()), sizes);
    return sizes;
  }

  private void verify(Attributes file, Tree copy, Node node, List<Long> sizes) {
    FileSystem fs = judge.real();
    assertThat(file)
        .usingRecursiveComparison()
        .ignoringFields("id", "change")
        .isEqualTo(copy.stat(node));
    assertThat(file.id().number()).isEqualTo(node.id.number());
    sizes.add(node.size);
    assertThat(fs.xattrNames(Caller.ROOT, file.id()))
        .containsExactlyElementsOf(node.xattrs.keySet());
    node.xattrs.forEach(
        (key, value) -> assertThat(fs.xattr(Caller.ROOT, file.id(), key)).isEqualTo(value));
    for (Range<Long> range : node.contents.ranges()) {
      Bytes found =
          fs.read(Caller.ROOT, file.id(), range.lowerEndpoint(), Contents.length(range)).bytes();
      assertThat(found.crc32c())
          .as("%s of %s", range, file)
          .isEqualTo(node.contents.read(range.lowerEndpoint(), Contents.length(range)).crc32c());
    }
    if (node.type == FileType.SYMLINK) {
      assertThat(fs.readLink(file.id())).isEqualTo(node.target);
    } else if (node.isDirectory()) {
      List<Page.Item> items = Step.fullPage(fs, Caller.ROOT, file.id(), 0, 1000).items();
      assertThat(items.stream().map(Page.Item::name))
          .containsExactlyInAnyOrderElementsOf(node.entries.keySet());
      items.forEach(
          item -> verify(item.file(), copy, copy.child(node, item.name()).orElseThrow(), sizes));
    }
  }
}
