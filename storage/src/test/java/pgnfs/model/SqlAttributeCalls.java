package pgnfs.model;

import java.util.List;
import java.util.Map;
import java.util.function.Consumer;
import pgnfs.base.Bytes;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Caller;
import pgnfs.fs.FileType;
import pgnfs.fs.FsError;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.XattrMode;
import pgnfs.fs.XattrName;
import pgnfs.model.SqlTransactions.Call;

/** Draws the SQL API's calls that change a file which exists. */
record SqlAttributeCalls(Model model, Tree tree, Dice dice) {
  Call next(InodeId directory, Name name) {
    int mode = dice.percent(30) ? dice.below(010000) : 0777;
    int uid = 1000 + dice.below(3);
    long size = dice.below(dice.percent(80) ? 3000 : 3 << 20);
    String key = dice.oneOf(List.of("a", "sql"));
    Bytes value = dice.bytes(dice.below(50));
    return switch (dice.below(5)) {
      case 0 ->
          call(
              "chmod",
              directory,
              name,
              "'%04o'".formatted(mode),
              file -> {
                Rules.require(file.type != FileType.SYMLINK, FsError.NOT_PERMITTED);
                set(file, AttributeUpdate.NONE.withMode(mode));
              });
      case 1 ->
          call(
              "chown",
              directory,
              name,
              Integer.toString(uid),
              file -> set(file, AttributeUpdate.NONE.withUid(uid)));
      case 2 ->
          call(
              "truncate",
              directory,
              name,
              Long.toString(size),
              file -> {
                Rules.require(file.type == FileType.REGULAR, FsError.IS_DIRECTORY);
                set(file, AttributeUpdate.NONE.withSize(size));
                file.dropPrivileges(Caller.ROOT);
              });
      case 3 ->
          call(
              "set_xattr",
              directory,
              name,
              "'user.%s', '\\x%s'".formatted(key, value.toHex()),
              file ->
                  model.setXattr(Caller.ROOT, file.id, XattrName.of(key), value, XattrMode.EITHER));
      default -> removeXattr(directory, name, key);
    };
  }

  /** Few files have the attribute, so it mostly looks for one that does. */
  private Call removeXattr(InodeId directory, Name name, String key) {
    String argument = "'user." + key + "'";
    Consumer<Node> effect = file -> model.removeXattr(Caller.ROOT, file.id, XattrName.of(key));
    List<Map.Entry<String, Node>> holders =
        tree.paths().entrySet().stream()
            .filter(each -> each.getValue().xattrs.containsKey(XattrName.of(key)))
            .toList();
    if (holders.isEmpty() || dice.percent(20)) {
      return call("remove_xattr", directory, name, argument, effect);
    }
    Map.Entry<String, Node> holder = dice.oneOf(holders);
    return new Call(
        "remove_xattr",
        SqlTransactions.quote(holder.getKey()) + ", " + argument,
        () -> effect.accept(tree.get(holder.getValue().id)));
  }

  private void set(Node file, AttributeUpdate update) {
    model.setAttributes(Caller.ROOT, file.id, update);
  }

  private Call call(
      String function, InodeId directory, Name name, String more, Consumer<Node> effect) {
    String path = SqlTransactions.quote(tree.path(directory, name));
    return new Call(
        function,
        path + ", " + more,
        () -> effect.accept(tree.existing(tree.get(directory), name)));
  }
}
