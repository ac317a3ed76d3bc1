package pgnfs.model;

import com.google.common.collect.Iterables;
import com.google.common.collect.Range;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;
import java.util.Random;
import java.util.function.Supplier;
import pgnfs.base.Bytes;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Caller;
import pgnfs.fs.FileType;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.NewFile;
import pgnfs.fs.Page;
import pgnfs.fs.Removal;
import pgnfs.fs.Stability;
import pgnfs.fs.Written;

/** Makes steps that suit the model's present tree. A new kind of step is one more in the mix. */
final class Steps {
  /** Above this many files creations turn into removals, so that a long run stays fast. */
  private static final int MAX_FILES = 120;

  private final Tree tree;
  private final Dice dice;
  private final List<Supplier<Step>> mix = new ArrayList<>();
  private Optional<Page> unfinishedListing = Optional.empty();
  private Optional<Supplier<Step>> replay = Optional.empty();

  Steps(Random random, Tree tree, HoldSteps holds) {
    this.tree = tree;
    dice = new Dice(random, tree);
    add(3, () -> Step.attributes(dice.anyFile()));
    add(2, () -> Step.readLink(dice.file(node -> node.type == FileType.SYMLINK)));
    add(3, () -> Step.commit(dice.file(node -> node.buffered)));
    add(1, Step::usage);
    add(5, this::lookup);
    add(2, this::parent);
    add(2, this::access);
    add(7, this::list);
    add(12, this::read);
    add(15, this::write);
    add(4, this::truncate);
    add(8, this::setAttributes);
    add(14, this::create);
    add(4, this::link);
    add(7, this::remove);
    add(12, this::rename);
    var ranges = new RangeSteps(dice, tree);
    add(4, ranges::seek);
    add(3, ranges::allocate);
    add(2, ranges::deallocate);
    add(6, ranges::copy);
    var xattrs = new XattrSteps(dice, tree);
    add(2, xattrs::get);
    add(1, xattrs::list);
    add(3, xattrs::set);
    add(1, xattrs::remove);
    add(2, () -> holds.hold(dice));
    add(1, () -> holds.release(dice));
  }

  private void add(int weight, Supplier<Step> kind) {
    mix.addAll(Collections.nCopies(weight, kind));
  }

  Step next() {
    return dice.oneOf(mix).get();
  }

  /** Takes note of a step's result, so that later steps can go on from it. */
  void saw(Object result) {
    if (result instanceof Page page) {
      unfinishedListing = Optional.of(page).filter(it -> !it.last());
    }
  }

  /** Returns steps that commit every unstable write. */
  List<Step> commitAll() {
    return tree.nodes().stream().filter(n -> n.buffered).map(n -> Step.commit(n.id)).toList();
  }

  /** Returns steps that look at everything: each file, name and byte, and each removed id. */
  List<Step> survey() {
    var steps = new ArrayList<>(List.of(Step.usage()));
    tree.removed().forEach(id -> steps.add(Step.attributes(id)));
    for (Node node : tree.nodes()) {
      steps.add(Step.attributes(node.id));
      if (node.type == FileType.SYMLINK) {
        steps.add(Step.readLink(node.id));
      } else if (node.isDirectory()) {
        steps.add(Step.list("list", Caller.ROOT, node.id, 0, 1000));
        node.entries.keySet().forEach(name -> steps.add(Step.lookup(Caller.ROOT, node.id, name)));
      }
      steps.add(XattrSteps.list(Caller.ROOT, node.id));
      node.xattrs.keySet().forEach(name -> steps.add(XattrSteps.get(Caller.ROOT, node.id, name)));
      // Data where the model has a hole needs no read: it shows in the file's used bytes.
      for (Range<Long> range : node.contents.ranges()) {
        steps.add(Step.read(Caller.ROOT, node.id, range.lowerEndpoint(), Contents.length(range)));
      }
    }
    return steps;
  }

  private Step lookup() {
    InodeId directory = dice.directory();
    return Step.lookup(dice.caller(directory), directory, dice.name(directory, 50));
  }

  private Step parent() {
    InodeId directory = dice.directory();
    return Step.parent(dice.caller(directory), directory);
  }

  private Step access() {
    InodeId file = dice.anyFile();
    Caller caller = dice.caller(file);
    return Step.of("access", fs -> fs.access(caller, file), caller, file);
  }

  private Step list() {
    int limit = dice.percent(80) ? 1 + dice.below(4) : 100;
    if (unfinishedListing.isEmpty() || dice.percent(20)) {
      InodeId directory = dice.directory();
      return Step.list("list", dice.caller(directory), directory, 0, limit);
    }
    InodeId directory = unfinishedListing.get().directory().id();
    Page.Item last = Iterables.getLast(unfinishedListing.get().items());
    String kind = "list after " + sortOf(directory, last.name());
    return Step.list(kind, dice.caller(directory), directory, last.cookie(), limit);
  }

  private Step read() {
    InodeId file = dice.regular();
    int length = dice.length();
    return Step.read(dice.caller(file), file, dice.offset(file, length), length);
  }

  private Step write() {
    InodeId file = dice.regular();
    Caller caller = dice.caller(file);
    Bytes data = dice.bytes(dice.length());
    long offset = dice.offset(file, data.length());
    Stability stability = dice.percent(65) ? Stability.UNSTABLE : Stability.STABLE;
    return Step.of(
        "write " + stability,
        fs -> {
          Written written = fs.write(caller, file, offset, data, stability);
          // Storage may do more than it was asked to.
          return stability == Stability.STABLE
              ? written
              : new Written(written.file(), stability, written.verifier());
        },
        caller,
        file,
        offset,
        data.length());
  }

  private Step truncate() {
    InodeId file = dice.regular();
    long size = dice.offset(file, dice.length());
    boolean down = tree.find(file).filter(node -> size < node.size).isPresent();
    return update(down ? "truncate down" : "truncate up", file, dice.update(8, 5).withSize(size));
  }

  private Step setAttributes() {
    InodeId file = dice.anyFile();
    AttributeUpdate update = dice.update(45, 20);
    if (dice.percent(15)) {
      Instant ctime = tree.find(file).map(node -> node.ctime).orElse(Instant.EPOCH);
      update = update.withGuard(ctime.minusNanos(dice.below(2)));
    }
    return update("setAttributes", file, update);
  }

  private Step update(String kind, InodeId file, AttributeUpdate update) {
    Caller caller = dice.caller(file);
    return Step.of(kind, fs -> fs.setAttributes(caller, file, update), caller, file, update);
  }

  private Step create() {
    if (tree.nodes().size() > MAX_FILES) {
      return remove();
    }
    if (replay.isPresent() && dice.percent(8)) {
      return replay.get().get();
    }
    InodeId directory = dice.directory();
    NewFile kind = dice.newFile();
    Name name = dice.name(directory, kind instanceof NewFile.RegularOrExisting ? 50 : 0);
    AttributeUpdate update = dice.update(80, 8);
    AttributeUpdate initial =
        dice.percent(30) ? update.withSize(dice.oneOf(List.of(0L, 0L, 5000L))) : update;
    if (kind instanceof NewFile.Exclusive) {
      replay = Optional.of(() -> create("create replay", directory, name, kind, initial));
    }
    return create("create " + kind.type(), directory, name, kind, initial);
  }

  private Step create(
      String label, InodeId directory, Name name, NewFile kind, AttributeUpdate initial) {
    Caller caller = dice.caller(directory);
    return Step.of(
        label + " onto " + sortOf(directory, name),
        fs -> fs.create(caller, directory, name, kind, initial),
        caller,
        directory,
        name,
        kind,
        initial);
  }

  private Step link() {
    InodeId file = dice.file(node -> !node.isDirectory());
    InodeId directory = dice.directory();
    Caller caller = dice.caller(directory);
    Name name = dice.name(directory, 0);
    return Step.of(
        "link", fs -> fs.link(caller, file, directory, name), caller, file, directory, name);
  }

  private Step remove() {
    if (unfinishedListing.isPresent() && dice.percent(25)) {
      Page page = unfinishedListing.get();
      return remove(page.directory().id(), Iterables.getLast(page.items()).name());
    }
    InodeId directory = filledDirectory();
    return remove(directory, dice.name(directory, 85));
  }

  private Step remove(InodeId directory, Name name) {
    Caller caller = dice.caller(directory);
    Removal removal = dice.percent(50) ? Removal.ANY : dice.oneOf(List.of(Removal.values()));
    return Step.of(
        "remove " + sortOf(directory, name),
        fs -> fs.remove(caller, directory, name, removal),
        caller,
        directory,
        name,
        removal);
  }

  private Step rename() {
    InodeId source = filledDirectory();
    InodeId target = dice.percent(35) ? source : dice.directory();
    Caller caller = dice.caller(source);
    Name from = dice.name(source, 90);
    // Chance alone would seldom find a directory that can be replaced.
    Name to =
        emptyDirectoryIn(target)
            .filter(name -> dice.percent(15))
            .orElseGet(() -> dice.name(target, 25));
    String kind =
        "rename %s %s onto %s"
            .formatted(
                sortOf(source, from),
                source.equals(target) ? "within" : "across",
                sortOf(target, to));
    return Step.of(
        kind, fs -> fs.rename(caller, source, from, target, to), caller, source, from, target, to);
  }

  private Optional<Name> emptyDirectoryIn(InodeId directory) {
    return tree.find(directory)
        .flatMap(
            node ->
                node.entries.keySet().stream()
                    .filter(
                        name ->
                            tree.child(node, name)
                                .filter(child -> child.isDirectory() && child.entries.isEmpty())
                                .isPresent())
                    .findFirst());
  }

  private InodeId filledDirectory() {
    return dice.file(node -> !node.entries.isEmpty());
  }

  private String sortOf(InodeId directory, Name name) {
    return tree.find(directory)
        .flatMap(node -> tree.child(node, name))
        .map(node -> node.isDirectory() ? "directory" : "file")
        .orElse("nothing");
  }
}
