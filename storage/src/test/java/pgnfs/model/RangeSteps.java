package pgnfs.model;

import java.util.List;
import pgnfs.fs.Caller;
import pgnfs.fs.FileOffset;
import pgnfs.fs.InodeId;
import pgnfs.fs.Region;

/** Makes the steps that find, add, punch and copy ranges of files. */
final class RangeSteps {
  private static final int MIB = 1 << 20;

  private final Dice dice;
  private final Tree tree;

  RangeSteps(Dice dice, Tree tree) {
    this.dice = dice;
    this.tree = tree;
  }

  Step seek() {
    FileOffset from = place(dice.percent(5) ? dice.special() : filled(), dice.length());
    Caller drawn = dice.caller(from.file());
    // Few files are closed to others, so those that are often meet a stranger.
    boolean isClosed = tree.find(from.file()).filter(node -> (node.mode & 05) == 0).isPresent();
    Caller caller = isClosed && from.offset() % 2 == 0 ? Caller.of(4242, 4242) : drawn;
    Region wanted = dice.oneOf(List.of(Region.values()));
    return Step.of("seek " + wanted, fs -> fs.seek(caller, from, wanted), caller, from);
  }

  Step allocate() {
    int near = dice.length();
    FileOffset start = place(dice.regular(), near);
    long length = Math.min(length(start, near), 2 * MIB); // The model reads all that is allocated.
    Caller caller = dice.caller(start.file());
    return Step.of("allocate", fs -> fs.allocate(caller, start, length), caller, start, length);
  }

  Step deallocate() {
    int near = dice.length();
    FileOffset start = place(filled(), near);
    long length = length(start, near);
    Caller caller = dice.caller(start.file());
    return Step.of("deallocate", fs -> fs.deallocate(caller, start, length), caller, start, length);
  }

  Step copy() {
    int near = dice.length();
    FileOffset from = place(filled(), near);
    long wanted = length(from, near);
    long length = dice.percent(90) ? Math.min(wanted, rest(from)) : wanted;
    InodeId target = dice.percent(30) ? from.file() : dice.regular();
    // Much of the data lands across a border between chunks that it did not cross before.
    FileOffset to =
        dice.percent(30)
            ? new FileOffset(target, (1L + dice.below(3)) * MIB - dice.below(near + 1))
            : place(target, near);
    Caller caller = dice.caller(target);
    String kind =
        "copy %s %s"
            .formatted(
                tree.find(from.file()).filter(node -> node.buffered).isPresent()
                    ? "buffered"
                    : "stored",
                target.equals(from.file()) ? "within" : "across");
    return Step.of(kind, fs -> fs.copy(caller, from, to, length), caller, from, to, length);
  }

  private InodeId filled() {
    return dice.file(node -> !node.contents.ranges().isEmpty());
  }

  private FileOffset place(InodeId file, int length) {
    return new FileOffset(file, dice.offset(file, length));
  }

  /** A range is not bound by the size of a transfer. A negative length is an unsigned one. */
  private long length(FileOffset start, int usual) {
    return switch (dice.below(20)) {
      case 0 -> -1;
      case 1, 2, 3 -> rest(start);
      case 4, 5, 6 -> MIB + dice.below(3 * MIB);
      default -> usual;
    };
  }

  private long rest(FileOffset start) {
    return Math.max(0, tree.find(start.file()).map(node -> node.size - start.offset()).orElse(0L));
  }
}
