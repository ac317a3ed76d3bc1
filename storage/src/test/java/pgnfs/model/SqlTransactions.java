package pgnfs.model;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Ascii;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import pgnfs.base.Bytes;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Caller;
import pgnfs.fs.FileType;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.NewFile;
import pgnfs.fs.NewTime;
import pgnfs.fs.Removal;
import pgnfs.fs.Stability;
import pgnfs.testing.Tables;

/**
 * Runs random transactions of the SQL API, and the same calls on the model as root. Each call has a
 * savepoint, so that a refusal shows its SQLSTATE and the transaction goes on.
 */
final class SqlTransactions implements Choices {
  private static final Map<FsError, String> STATES =
      Map.ofEntries(
          Map.entry(FsError.NOT_FOUND, "58P01"),
          Map.entry(FsError.EXISTS, "58P02"),
          Map.entry(FsError.NOT_DIRECTORY, "42809"),
          Map.entry(FsError.IS_DIRECTORY, "42809"),
          Map.entry(FsError.NOT_PERMITTED, "42809"),
          Map.entry(FsError.NOT_EMPTY, "2BP01"),
          Map.entry(FsError.INVALID, "22023"),
          Map.entry(FsError.NO_XATTR, "42704"),
          Map.entry(FsError.XATTR_TOO_BIG, "54000"),
          Map.entry(FsError.FILE_TOO_BIG, "54000"));

  // In place of an offset.
  private static final long WHOLE = -1;
  private static final long AT_END = -2;

  /** A call, as its SQL and as its effect on the model. */
  record Call(String function, String arguments, Runnable effect) {}

  private final Tables sql;
  private final Tree tree;
  private final Dice dice;
  private final InstantSource clock;
  private final Model model;
  private final Tally tally;
  private final Map<String, Tree> snapshots;
  private String newPath = "";

  SqlTransactions(Judge judge, Tables sql, Dice dice, Tally tally, Map<String, Tree> snapshots) {
    this.snapshots = snapshots;
    this.sql = sql;
    this.dice = dice;
    this.tally = tally;
    tree = judge.tree();
    clock = judge.clock();
    model = new Model(judge.real().id(), judge.real().name(), tree, this, clock);
    sql.run(
        "CREATE OR REPLACE FUNCTION now_nanos() RETURNS bigint LANGUAGE sql RETURN coalesce(nullif(current_setting('model.now', true), '')::bigint, to_nanos(clock_timestamp()))");
  }

  /** Runs one transaction, and returns once the server shows it. */
  void run() {
    Tree before = tree.copy();
    // A server whose tail lasts keeps an SQL writer waiting for a second, so that is left to a few.
    (dice.percent(90) ? sql.applied() : sql).run("BEGIN");
    for (int calls = 1 + dice.below(16); calls > 0; calls--) {
      check(next());
    }
    boolean commits = dice.percent(75);
    sql.run(commits ? "COMMIT" : "ROLLBACK");
    tally.count(commits ? "transaction committed" : "transaction undone", true);
    if (!commits) {
      tree.revertTo(before);
    }
    sql.run("SELECT pgnfs.sync('data')");
  }

  private void check(Call call) {
    String statement = "SELECT pgnfs.%s('data', %s)".formatted(call.function(), call.arguments());
    sql.run("SAVEPOINT call");
    String state = sql.failureOf(statement);
    sql.run(state.equals("none") ? "RELEASE call" : "ROLLBACK TO call");
    Tree before = tree.copy();
    Object result = true;
    try {
      call.effect().run();
    } catch (FsException e) {
      result = e.error();
      tree.revertTo(before);
    }
    assertThat(state)
        .as(call.function() + " " + Ascii.truncate(call.arguments(), 300, "..."))
        .isEqualTo(result instanceof FsError error ? STATES.get(error) : "none");
    tally.count("sql " + call.function(), result);
  }

  private Call next() {
    InodeId directory = directory();
    Name name = dice.name(directory, 55);
    String path = quote(tree.path(directory, name));
    List<Name> names = dice.percent(20) ? List.of(name, dice.name(directory, 0)) : List.of(name);
    String deep = quote(tree.path(directory, names.toArray(Name[]::new)));
    Bytes data = dice.bytes(dice.length());
    String contents = deep + ", '\\x" + data.toHex() + "'";
    boolean flag = dice.percent(70);
    return switch (dice.below(18)) {
      case 0 ->
          new Call(
              "write_file",
              contents + ", " + flag,
              () -> store(directory, names, data, WHOLE, flag));
      case 1 ->
          new Call("append_file", contents, () -> store(directory, names, data, AT_END, true));
      case 2 -> new Call("make_directory", deep, () -> obtain(directory, names, NewFile.DIRECTORY));
      case 3 -> {
        boolean recursive = flag && tree.nodes().size() > 60 && dice.percent(30);
        yield new Call("remove", path + ", " + recursive, () -> remove(directory, name, recursive));
      }
      case 4, 5 -> {
        long start = dice.below(flag ? 3000 : 3 << 20);
        yield new Call(
            "write_at",
            "%s, %d, '\\x%s'".formatted(deep, start, data.toHex()),
            () -> store(directory, names, data, start, true));
      }
      case 6 ->
          new Call(
              "write_text",
              deep + ", E'é\\\\n\\n'",
              () -> store(directory, names, Bytes.utf8("é\\n\n"), WHOLE, true));
      case 7 ->
          new Call(
              "symlink",
              deep + ", 'target'",
              () -> make(directory, names, new NewFile.Symlink(Bytes.utf8("target"))));
      case 8 -> touch(directory, name, path);
      case 9, 10 -> copy(directory, names, deep);
      case 11, 12, 13, 14 ->
          new SqlAttributeCalls(model, tree, dice).next(directory, dice.name(directory, 90));
      default -> {
        InodeId target = directory();
        Name to = dice.name(target, 25);
        yield new Call(
            "rename",
            path + ", " + quote(tree.path(target, to)),
            () -> model.rename(Caller.ROOT, directory, name, target, to));
      }
    };
  }

  private Call touch(InodeId directory, Name name, String path) {
    Instant time = Instant.ofEpochSecond(dice.below(1 << 30), 1000L * dice.below(1_000_000));
    return new Call(
        "touch",
        path + ", '" + time + "'",
        () -> {
          boolean exists = tree.get(directory).entries.containsKey(name);
          InodeId file =
              exists
                  ? tree.existing(tree.get(directory), name).id
                  : obtain(directory, List.of(name), NewFile.REGULAR);
          model.setAttributes(
              Caller.ROOT,
              file,
              AttributeUpdate.NONE.withAtime(new NewTime.At(time)).withMtime(new NewTime.At(time)));
        });
  }

  private Call copy(InodeId directory, List<Name> names, String newPathText) {
    String point =
        snapshots.isEmpty() || dice.percent(60)
            ? null
            : dice.oneOf(List.copyOf(snapshots.keySet()));
    Tree from = (point == null ? tree : snapshots.get(point)).copy();
    List<Name> path = from.somePath(dice);
    Node source = from.at(path).orElseThrow();
    if (tree.nodes().size() > 100 && source.isDirectory()) {
      return next(); // The tree would grow without bound.
    }
    // A directory's row has its new time only from the commit on.
    if (point == null
        && source.isDirectory()
        && from.paths().values().stream()
            .anyMatch(
                node ->
                    node.isDirectory()
                        && node.mtime.equals(clock.instant())
                        && from.isOrContains(source, node))) {
      return next();
    }
    String text = from.path(from.root(), path.toArray(Name[]::new));
    String target = tree.path(directory, names.toArray(Name[]::new));
    return new Call(
        "copy",
        "%s, %s, as_of => %s"
            .formatted(quote(text), newPathText, point == null ? "NULL" : quote(point)),
        () -> {
          Rules.require(point != null || !(target + "/").startsWith(text + "/"), FsError.INVALID);
          Node parent =
              tree.get(obtain(directory, names.subList(0, names.size() - 1), NewFile.DIRECTORY));
          Name name = names.get(names.size() - 1);
          Node.Entry old = parent.entries.get(name);
          if (old != null) {
            Rules.require(source.type == FileType.REGULAR, FsError.EXISTS);
            Rules.require(tree.get(old.file()).type == FileType.REGULAR, FsError.NOT_DIRECTORY);
            model.remove(Caller.ROOT, parent.id, name, Removal.ANY);
          }
          copy(from, source, parent, name, old == null ? OptionalLong.empty() : old.cookie());
        });
  }

  private void copy(Tree from, Node source, Node directory, Name name, OptionalLong cookie) {
    newPath = tree.path(directory.id, name);
    Node file = source.copyAs(newId());
    file.entries.clear();
    file.holds = 0;
    file.verifier = OptionalLong.empty();
    file.atime = clock.instant();
    file.birthTime = clock.instant();
    file.changed(clock.instant());
    tree.add(file);
    directory.entries.put(name, new Node.Entry(file.id, cookie));
    directory.modified(clock.instant());
    source
        .entries
        .keySet()
        .forEach(
            child -> copy(from, from.existing(source, child), file, child, OptionalLong.empty()));
    file.mtime = source.mtime;
  }

  private void make(InodeId directory, List<Name> names, NewFile kind) {
    InodeId parent = obtain(directory, names.subList(0, names.size() - 1), NewFile.DIRECTORY);
    Rules.require(
        !tree.get(parent).entries.containsKey(names.get(names.size() - 1)), FsError.EXISTS);
    obtain(parent, names.subList(names.size() - 1, names.size()), kind);
  }

  private InodeId directory() {
    return dice.oneOf(tree.nodes().stream().filter(Node::isDirectory).toList()).id;
  }

  private void store(
      InodeId directory, List<Name> names, Bytes data, long start, boolean mayExist) {
    boolean appends = start != WHOLE;
    int count = tree.nodes().size();
    InodeId parent = obtain(directory, names.subList(0, names.size() - 1), NewFile.DIRECTORY);
    Name name = names.get(names.size() - 1);
    Rules.require(mayExist || tree.child(tree.get(parent), name).isEmpty(), FsError.EXISTS);
    Node file = tree.get(obtain(parent, List.of(name), NewFile.REGULAR));
    if (data.isEmpty() && (appends || tree.nodes().size() > count)) {
      return;
    }
    if (!appends) {
      file = tree.nodes().size() > count ? file : replace(parent, name, file);
    }
    model.write(Caller.ROOT, file.id, start < 0 ? file.size : start, data, Stability.STABLE);
    file.dropPrivileges(Caller.ROOT);
  }

  /**
   * Does what a careful editor does: it renames a new file with the same attributes over the old.
   */
  private Node replace(InodeId directory, Name name, Node old) {
    newPath = tree.path(directory, name);
    Name temporary = Name.of("the model's temporary name");
    Node file =
        tree.get(
            model
                .create(Caller.ROOT, directory, temporary, NewFile.REGULAR, AttributeUpdate.NONE)
                .file()
                .id());
    file.uid = old.uid;
    file.gid = old.gid;
    file.mode = old.mode;
    file.xattrs.putAll(old.xattrs);
    model.rename(Caller.ROOT, directory, temporary, directory, name);
    return file;
  }

  /** Returns the file at some names below a directory, having made what is missing. */
  private InodeId obtain(InodeId directory, List<Name> names, NewFile kind) {
    InodeId at = directory;
    for (Name name : names) {
      Node parent = tree.get(at);
      if (tree.child(parent, name).isEmpty()) {
        newPath = tree.path(at, name);
        model.create(
            Caller.ROOT,
            at,
            name,
            kind,
            new AttributeUpdate(null, parent.uid, parent.gid, null, null, null, null));
      }
      Node file = tree.child(parent, name).orElseThrow();
      Rules.require(file.type == kind.type(), FsError.NOT_DIRECTORY);
      at = file.id;
    }
    return at;
  }

  private void remove(InodeId directory, Name name, boolean recursive) {
    if (recursive) {
      tree.child(tree.get(directory), name)
          .ifPresent(
              file ->
                  List.copyOf(file.entries.keySet())
                      .forEach(child -> remove(file.id, child, true)));
    }
    model.remove(Caller.ROOT, directory, name, Removal.ANY);
  }

  static String quote(String path) {
    return "'" + path.replace("'", "''") + "'";
  }

  /** If SQL created nothing the SQLSTATEs will differ, whatever id the model's file has. */
  @Override
  public InodeId newId() {
    String file =
        " FROM find_file(%d, latest(), parse_path(%s))"
            .formatted(model.id().value(), quote(newPath));
    return new InodeId(
        sql.number("SELECT coalesce(id, random_bigint())" + file),
        sql.number("SELECT coalesce(generation, 0)" + file));
  }

  @Override
  public long cookie(InodeId directory, Name name) {
    throw new AssertionError("SQL lists nothing");
  }
}
