package pgnfs.model;

import java.util.List;
import pgnfs.base.Bytes;
import pgnfs.fs.Caller;
import pgnfs.fs.FileSystem;
import pgnfs.fs.InodeId;
import pgnfs.fs.XattrMode;
import pgnfs.fs.XattrName;

/** Makes the steps that read and change extended attributes. */
final class XattrSteps {
  private static final List<XattrName> NAMES =
      List.of(
          XattrName.of("a"),
          XattrName.of("A"),
          XattrName.of("a/."),
          XattrName.of("'\\\"{,}"),
          XattrName.of("x".repeat(XattrName.MAX_BYTES)),
          new XattrName(Bytes.wrap(new byte[] {(byte) 0xff, '\n'})));

  private final Dice dice;
  private final Tree tree;

  XattrSteps(Dice dice, Tree tree) {
    this.dice = dice;
    this.tree = tree;
  }

  static Step get(Caller caller, InodeId file, XattrName name) {
    return Step.of("xattr", fs -> fs.xattr(caller, file, name), caller, file, name);
  }

  Step get() {
    InodeId file = marked();
    return get(dice.caller(file), file, name(file, 80));
  }

  static Step list(Caller caller, InodeId file) {
    return Step.of("xattrNames", fs -> fs.xattrNames(caller, file), caller, file);
  }

  Step list() {
    InodeId file = marked();
    return list(dice.caller(file), file);
  }

  Step set() {
    InodeId file = dice.percent(40) ? marked() : dice.anyFile();
    Caller caller = dice.caller(file);
    XattrName name = name(file, 40);
    Bytes value =
        dice.bytes(
            switch (dice.below(10)) {
              case 0, 1 -> 0;
              case 2, 3 -> FileSystem.MAX_XATTR_VALUE + dice.below(2);
              default -> dice.below(100);
            });
    XattrMode mode = dice.oneOf(List.of(XattrMode.values()));
    return Step.of(
        "setXattr " + mode,
        fs -> fs.setXattr(caller, file, name, value, mode),
        caller,
        file,
        name,
        value.length());
  }

  Step remove() {
    InodeId file = marked();
    Caller caller = dice.caller(file);
    XattrName name = name(file, 80);
    return Step.of("removeXattr", fs -> fs.removeXattr(caller, file, name), caller, file, name);
  }

  private InodeId marked() {
    return dice.file(node -> !node.xattrs.isEmpty());
  }

  private XattrName name(InodeId file, int takenChance) {
    List<XattrName> taken =
        tree.find(file).map(node -> List.copyOf(node.xattrs.keySet())).orElse(List.of());
    return dice.oneOf(!taken.isEmpty() && dice.percent(takenChance) ? taken : NAMES);
  }
}
