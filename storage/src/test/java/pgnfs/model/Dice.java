package pgnfs.model;

import com.google.common.collect.Range;
import java.time.Instant;
import java.util.Arrays;
import java.util.List;
import java.util.Random;
import java.util.function.Predicate;
import java.util.stream.Stream;
import pgnfs.base.Bytes;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Caller;
import pgnfs.fs.Device;
import pgnfs.fs.FileSystem;
import pgnfs.fs.FileType;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.NewFile;
import pgnfs.fs.NewTime;

/**
 * Draws arguments. Most fit the tree as it is, so that calls succeed and build on each other; the
 * rest lie just beside a rule. No draw depends on an id's value, which differs from run to run.
 */
final class Dice {
  private static final int MIB = 1 << 20;

  /** Ids with the top bit set, and a caller in root's group, catch careless comparisons. */
  private static final List<Caller> CALLERS =
      List.of(
          Caller.ROOT,
          Caller.of(1000, 100),
          new Caller(1001, 101, List.of(100, 102)),
          new Caller(1002, 0, List.of(101)),
          new Caller(-2, -2, List.of(102)));

  private static final List<Integer> GROUPS = List.of(0, 100, 101, 102, -2);

  private static final List<Name> NAMES =
      Stream.concat(
              Stream.of(
                      "a",
                      "A",
                      "b",
                      "c",
                      "d",
                      "e",
                      "f",
                      "...",
                      "a ",
                      "'\\\"{,}",
                      "é",
                      "x".repeat(255))
                  .map(Name::of),
              Stream.of(new Name(Bytes.wrap(new byte[] {(byte) 0xff, (byte) 0x80, '\n'}))))
          .toList();

  private final Random random;
  private final Tree tree;

  Dice(Random random, Tree tree) {
    this.random = random;
    this.tree = tree;
  }

  boolean percent(int chance) {
    return random.nextInt(100) < chance;
  }

  int below(int bound) {
    return random.nextInt(bound);
  }

  <T> T oneOf(List<T> values) {
    return values.get(below(values.size()));
  }

  InodeId anyFile() {
    return file(node -> true);
  }

  InodeId directory() {
    return file(Node::isDirectory);
  }

  InodeId regular() {
    return file(node -> node.type == FileType.REGULAR);
  }

  InodeId special() {
    return file(Dice::isSpecial);
  }

  private static boolean isSpecial(Node node) {
    return node.type != FileType.REGULAR && !node.isDirectory();
  }

  /** Draws a file that is mostly of the wanted sort, and sometimes another or a stale one. */
  InodeId file(Predicate<Node> wanted) {
    if (percent(4)) {
      return stale();
    }
    List<Node> fitting = tree.nodes().stream().filter(wanted).toList();
    if (fitting.isEmpty() || percent(6)) {
      // Special files are few, so their refusals would seldom be reached without a share of their
      // own.
      List<Node> special = tree.nodes().stream().filter(Dice::isSpecial).toList();
      return oneOf(special.isEmpty() || percent(60) ? tree.nodes() : special).id;
    }
    // Old files are favoured, so that some grow a long history.
    return fitting.get((int) (fitting.size() * Math.pow(random.nextDouble(), 2.5))).id;
  }

  private InodeId stale() {
    if (!tree.removed().isEmpty() && percent(60)) {
      return oneOf(tree.removed());
    }
    InodeId live = oneOf(tree.nodes()).id;
    return percent(70)
        ? new InodeId(live.number(), live.generation() ^ 1L << below(64))
        : new InodeId(~live.number(), live.generation());
  }

  /** Draws a caller, often the file's owner. */
  Caller caller(InodeId file) {
    int owner = tree.find(file).map(node -> node.uid).orElse(0);
    return percent(40)
        ? CALLERS.stream().filter(caller -> caller.uid() == owner).findAny().orElseThrow()
        : oneOf(CALLERS);
  }

  /** Draws a name that the directory has with the given chance, and otherwise any. */
  Name name(InodeId directory, int takenChance) {
    List<Name> taken =
        tree.find(directory).map(node -> List.copyOf(node.entries.keySet())).orElse(List.of());
    return oneOf(!taken.isEmpty() && percent(takenChance) ? taken : NAMES);
  }

  NewFile newFile() {
    return switch (below(16)) {
      case 0, 1, 2 -> NewFile.REGULAR;
      case 3, 4, 5, 6, 7 -> NewFile.DIRECTORY;
      case 8, 9 -> NewFile.REGULAR_OR_EXISTING;
      case 10, 11 -> new NewFile.Exclusive(oneOf(List.of(0L, -1L, Long.MIN_VALUE)));
      case 12, 13 -> new NewFile.Symlink(target());
      case 14 -> new NewFile.Plain(oneOf(List.of(FileType.FIFO, FileType.SOCKET)), Device.NONE);
      default ->
          new NewFile.Plain(
              oneOf(List.of(FileType.BLOCK_DEVICE, FileType.CHARACTER_DEVICE)),
              new Device(random.nextInt(), random.nextInt()));
    };
  }

  private Bytes target() {
    return switch (below(10)) {
      case 0 -> Bytes.utf8(oneOf(List.of("", "a\0b")));
      case 1, 2 -> Bytes.utf8("t".repeat(FileSystem.MAX_TARGET + below(2)));
      default -> Bytes.concat(List.of(Bytes.utf8("../"), oneOf(NAMES).bytes()));
    };
  }

  /** Draws an update without a size or a guard, in which each other part has the given chance. */
  AttributeUpdate update(int modeChance, int otherChance) {
    return new AttributeUpdate(
        percent(modeChance) ? mode() : null,
        percent(otherChance) ? oneOf(CALLERS).uid() : null,
        percent(otherChance) ? oneOf(GROUPS) : null,
        null,
        percent(otherChance) ? time() : null,
        percent(otherChance) ? time() : null,
        null,
        null,
        null,
        percent(otherChance) ? instant() : null);
  }

  private int mode() {
    int special = percent(50) ? below(8) << 9 : 0;
    int beyond = percent(5) ? 0100000 : 0;
    return beyond | special | (percent(65) ? oneOf(List.of(0777, 0777, 0767, 0775)) : below(01000));
  }

  private NewTime time() {
    return percent(50) ? NewTime.NOW : new NewTime.At(instant());
  }

  private Instant instant() {
    return Instant.EPOCH.plusNanos(random.nextLong());
  }

  /** Draws the length of a transfer. */
  int length() {
    return switch (below(20)) {
      case 0 -> 0;
      case 1 -> percent(50) ? MIB : MIB - below(MIB / 2);
      case 2, 3 -> 1 + below(128 << 10);
      case 4, 5, 6, 7 -> 4096 << below(3);
      case 8, 9, 10, 11, 12 -> 1 + below(10_000);
      default -> 1 + below(100);
    };
  }

  /** Draws where a transfer of the given length starts. A negative offset is an unsigned one. */
  long offset(InodeId file, int length) {
    long size = tree.find(file).map(node -> node.size).orElse(0L);
    List<Range<Long>> data = tree.find(file).map(node -> node.contents.ranges()).orElse(List.of());
    if (!data.isEmpty() && percent(45)) {
      Range<Long> range = oneOf(data);
      long inside = range.lowerEndpoint() + below(Contents.length(range));
      return across(oneOf(List.of(range.lowerEndpoint(), inside, range.upperEndpoint())), length);
    }
    return switch (below(20)) {
      case 0 -> percent(50) ? -1 - below(2 * MIB) : Long.MIN_VALUE;
      case 1 -> FileSystem.MAX_SIZE - length + 1 - below(3);
      case 2, 3 -> across(1L << oneOf(List.of(31, 32, 40, 62)), length);
      case 4, 5, 6 -> across((1L + below(3)) * MIB, length);
      case 7, 8, 9, 10, 11 -> size;
      case 12, 13 -> across(size, length);
      case 14, 15, 16 -> 0;
      default -> below(20_000);
    };
  }

  /** Returns where a transfer starts that begins at a point, ends at it or crosses it. */
  private long across(long point, int length) {
    return Math.max(0, point - oneOf(List.of(0, length, below(length + 1))));
  }

  Bytes bytes(int length) {
    byte[] bytes = new byte[length];
    random.nextBytes(bytes);
    if (percent(30)) {
      Arrays.fill(bytes, length / 4, length, (byte) length); // These compress.
    }
    return Bytes.wrap(bytes);
  }
}
