package pgnfs.store;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Caller;
import pgnfs.fs.FileSystem;
import pgnfs.fs.FileType;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.NewFile;
import pgnfs.fs.Page;
import pgnfs.fs.Stability;
import pgnfs.testing.Eventually;
import pgnfs.testing.Tables;

/** Both sides move a few directories into each other at once, and write files into them. */
class CrossingRenamesTest extends SqlFixture {
  private static final int DIRECTORIES = 5;
  private static final int ROUNDS = 150;

  /** The refusals of a path that has just changed, of a move into itself, and of a crossed move. */
  private static final Set<String> EXPECTED =
      Set.of("58P01", "22004", "22023", "2BP01", "40001", "40P01");

  private final FileSystem fs = storage.data();
  private final List<InodeId> directories =
      IntStream.range(0, DIRECTORIES)
          .mapToObj(
              n ->
                  fs.create(
                          Caller.ROOT,
                          fs.root(),
                          Name.of("d" + n),
                          NewFile.DIRECTORY,
                          AttributeUpdate.NONE)
                      .file()
                      .id())
          .toList();
  private final Set<String> acknowledged = ConcurrentHashMap.newKeySet();
  private final Set<String> movers = ConcurrentHashMap.newKeySet();

  @Test
  void noSubtreeIsDetachedAndNoWriteIsLost() {
    IntStream.range(0, 4)
        .mapToObj(n -> Eventually.inThread(() -> n % 2 == 0 ? throughNfs(n) : throughSql(n)))
        .toList()
        .forEach(CompletableFuture::join);
    sql.run("SELECT pgnfs.sync('data')");

    assertThat(movers).containsExactlyInAnyOrder("nfs", "sql");
    assertThat(storage.problems("data")).isEmpty();
    assertThat(
            sql.text(
                    "SELECT string_agg(encode(pgnfs.read_file(volume, path), 'escape'), ' ') FROM pgnfs.files WHERE type = 'file'")
                .split(" "))
        .containsExactlyInAnyOrderElementsOf(acknowledged);
    assertThat(contentsBelow(fs.root())).containsExactlyInAnyOrderElementsOf(acknowledged);
  }

  private boolean throughNfs(int worker) {
    var random = new Random(worker);
    for (int round = 0; round < ROUNDS; round++) {
      int moved = random.nextInt(DIRECTORIES);
      InodeId target =
          random.nextInt(4) == 0 ? fs.root() : directories.get(random.nextInt(DIRECTORIES));
      try {
        Name name = Name.of("d" + moved);
        fs.rename(
            Caller.ROOT,
            fs.parent(Caller.ROOT, directories.get(moved)).file().id(),
            name,
            target,
            name);
        movers.add("nfs");
      } catch (FsException e) {
        assertThat(e.error()).isIn(FsError.NOT_FOUND, FsError.INVALID, FsError.NOT_EMPTY);
      }
      String text = worker + "-" + round;
      root.write(
          fs.create(Caller.ROOT, target, Name.of(text), NewFile.REGULAR, AttributeUpdate.NONE)
              .file()
              .id(),
          0,
          Bytes.utf8(text),
          Stability.STABLE);
      acknowledged.add(text);
    }
    return true;
  }

  private boolean throughSql(int worker) {
    var random = new Random(worker);
    try (var session = new Tables(storage.database())) {
      for (int round = 0; round < ROUNDS; round++) {
        int moved = random.nextInt(DIRECTORIES);
        String target = random.nextInt(4) == 0 ? "''" : pathOf(random.nextInt(DIRECTORIES));
        String text = worker + "-" + round;
        // The pause lets another rename commit between this one and its commit.
        String state =
            session.failureOf(
                """
            SELECT pgnfs.rename('data', %s, %s || '/d%d');
            SELECT pgnfs.write_file('data', '%s', '%4$s'), pg_sleep(0.002)"""
                    .formatted(pathOf(moved), target, moved, text));
        if (state.equals("none")) {
          acknowledged.add(text);
          movers.add("sql");
        } else {
          assertThat(state).isIn(EXPECTED);
        }
      }
    }
    return true;
  }

  private String pathOf(int directory) {
    return "path_at(%d, latest(), %d)"
        .formatted(fs.id().value(), directories.get(directory).number());
  }

  private List<String> contentsBelow(InodeId directory) {
    return fs.list(Caller.ROOT, directory, 0, 10_000).items().stream()
        .map(Page.Item::file)
        .flatMap(
            file ->
                file.type() == FileType.DIRECTORY
                    ? contentsBelow(file.id()).stream()
                    : Stream.of(root.read(file.id(), 0).toString()))
        .toList();
  }
}
