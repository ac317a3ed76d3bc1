package pgnfs.model;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.OptionalLong;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import pgnfs.fs.Attributes;
import pgnfs.fs.Caller;
import pgnfs.fs.Copied;
import pgnfs.fs.Created;
import pgnfs.fs.FileSystem;
import pgnfs.fs.FsError;
import pgnfs.fs.Hold;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.Page;
import pgnfs.fs.WouldBlock;
import pgnfs.fs.Written;
import pgnfs.testing.Changes;
import pgnfs.testing.ManualClock;
import pgnfs.testing.StorageVariant;
import pgnfs.testing.TestStorage;

/**
 * Runs each step on storage and on the model, and fails where they differ.
 *
 * <p>The clock moves once for each step, so every time has one right value. The change attribute
 * and the write verifier are storage's choice, and are held to their promises instead.
 */
final class Judge implements Choices, AutoCloseable {
  private final ManualClock clock = new ManualClock();
  private final TestStorage storage;
  private final Tree tree;
  private final Model model;
  private final HoldSteps holds;
  private final Map<InodeId, NavigableMap<Instant, Long>> changesByCtime = new HashMap<>();
  private final Set<Long> verifiersBeforeCrash = new HashSet<>();
  private FileSystem real;
  private OptionalLong verifier = OptionalLong.empty();
  private Object actual = FsError.IO;

  Judge(StorageVariant variant) {
    storage = TestStorage.start(settings -> variant.apply(settings).withClock(clock));
    // The comparisons themselves read every file, the past too, and would move access times.
    storage.admin("data").set(Changes.relatime(false));
    real = storage.data();
    tree = new Tree(real.attributes(real.root()));
    model = new Model(real.id(), real.name(), tree, this, clock);
    holds = new HoldSteps(tree);
    reconnect();
  }

  ManualClock clock() {
    return clock;
  }

  TestStorage storage() {
    return storage;
  }

  FileSystem real() {
    return real;
  }

  void expectNewVerifier() {
    verifier = OptionalLong.empty();
  }

  HoldSteps holds() {
    return holds;
  }

  Tree tree() {
    return tree;
  }

  /**
   * Returns the result on which both sides agree.
   *
   * @param fromMemory whether to try the non-blocking view first, as a server's I/O thread does
   */
  Object check(Step step, boolean fromMemory) {
    clock.tick();
    Set<InodeId> estimated = buffered();
    actual = fromMemory ? runFromMemoryIfPossible(step) : step.runOn(real);
    Object expected = step.runOn(model);
    estimated.addAll(buffered());
    assertThat(new Answers(estimated, this::checkChange).of(actual))
        .isEqualTo(new Answers(estimated, file -> {}).of(expected));
    if (actual instanceof Written written) {
      checkVerifier(written.verifier());
    } else if (actual instanceof Copied copied) {
      checkVerifier(copied.target().verifier());
    }
    return expected;
  }

  void restart() {
    storage.restart();
    reconnect();
    tree.nodes().forEach(node -> node.buffered = false);
    verifier = OptionalLong.empty();
  }

  /** Crashes, and runs something while no server does. */
  void crashAndRestart(Runnable meanwhile) {
    storage.active().abandon();
    meanwhile.run();
    storage.crashAndRestart();
    reconnect();
    verifier.ifPresent(verifiersBeforeCrash::add);
    verifier = OptionalLong.empty();
  }

  /** Does what a server and its clients do in a grace period. */
  private void reconnect() {
    Hold all = storage.volumes().holdAll();
    real = storage.data();
    holds.renewOn(real);
    all.close();
  }

  private Object runFromMemoryIfPossible(Step step) {
    try {
      return step.runOn(storage.volumes().nonBlocking().find(model.id()).orElseThrow());
    } catch (WouldBlock e) {
      return step.runOn(real);
    }
  }

  private Set<InodeId> buffered() {
    return tree.nodes().stream()
        .filter(node -> node.buffered)
        .map(node -> node.id)
        .collect(Collectors.toCollection(HashSet::new));
  }

  /** The change attribute moves exactly when ctime does, and only upwards. */
  private void checkChange(Attributes file) {
    var changes = changesByCtime.computeIfAbsent(file.id(), id -> new TreeMap<>());
    long first = changes.computeIfAbsent(file.ctime(), ctime -> file.change());
    assertThat(file.change()).as("change of %s, seen before", file).isEqualTo(first);
    var earlier = changes.lowerEntry(file.ctime());
    if (earlier != null) {
      assertThat(file.change()).as("change of %s", file).isGreaterThan(earlier.getValue());
    }
  }

  /** The verifier stays while storage runs, and a crash changes it. */
  private void checkVerifier(long seen) {
    assertThat(seen).as("verifier").isEqualTo(verifier.orElse(seen));
    assertThat(verifiersBeforeCrash).doesNotContain(seen);
    verifier = OptionalLong.of(seen);
  }

  /** If storage created nothing the results will differ, whatever id the model's file has. */
  @Override
  public InodeId newId() {
    return actual instanceof Created created && created.isNew()
        ? created.file().id()
        : new InodeId(-1, -1);
  }

  @Override
  public long cookie(InodeId directory, Name name) {
    List<Page.Item> items = Step.fullPage(real, Caller.ROOT, directory, 0, 1000).items();
    assertThat(items.stream().map(Page.Item::cookie))
        .doesNotHaveDuplicates()
        .allMatch(cookie -> cookie >= Page.FIRST_COOKIE);
    return items.stream()
        .filter(item -> item.name().equals(name))
        .findAny()
        .orElseThrow(() -> new AssertionError("The listing lacks " + name))
        .cookie();
  }

  @Override
  public void close() {
    storage.close();
  }
}
