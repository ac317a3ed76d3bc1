package pgnfs.transfer;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import com.google.common.util.concurrent.ThreadFactoryBuilder;
import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.base.Nanos;
import pgnfs.base.UserError;
import pgnfs.db.Database;
import pgnfs.fs.VolumeName;
import pgnfs.maintenance.Cleanup;
import pgnfs.store.TreeTables;
import pgnfs.transfer.ImportTables.Link;
import pgnfs.transfer.ImportTables.Obstacle;
import pgnfs.transfer.ImportTables.Outcome;
import pgnfs.transfer.ImportTables.Piece;
import pgnfs.transfer.ImportTables.Times;
import pgnfs.transfer.ImportTables.Whole;

/**
 * Writes a tree, in any order, into a volume. The caller's thread reads and compresses one batch
 * while another stores the one before, so two are in memory at most.
 */
final class VolumeSink implements Sink {
  private static final int TIMES_BYTES = 3 * Long.BYTES;
  private static final int TIMES_AT_ONCE = 500;

  private final ImportTables tables;
  private final ImportLock lock;
  private final TreeTables tree;
  private final Cleanup cleanup;
  private final TreePath top;
  private final Report report;
  private final ExecutorService writer =
      Executors.newSingleThreadExecutor(
          new ThreadFactoryBuilder().setNameFormat("import").setDaemon(true).build());

  /** The times of directories, which are set when all their names are in. */
  private final Spool times = new Spool();

  private Future<?> writing = CompletableFuture.completedFuture(null);
  private Batch batch = new Batch();
  private @Nullable LargeFile lastLarge;

  VolumeSink(Database database, VolumeName volume, TreePath top, Report report) {
    this.tables = new ImportTables(database, volume);
    this.tree = new TreeTables(database, tables.volume(), OptionalLong.empty());
    this.cleanup = new Cleanup(database, database.clock());
    this.top = top;
    this.report = report;
    this.lock = ImportLock.take(database, tables.volume(), top);
  }

  @Override
  public void add(Member original, Contents contents) throws IOException {
    Member member = original.at(placeOf(original));
    var upload = new Upload(member);
    try {
      contents.read(upload);
    } catch (IOException e) {
      upload.abandon();
      throw e;
    }
    upload.finish();
  }

  @Override
  public void link(Member member, TreePath existing) throws IOException {
    TreePath path = placeOf(member); // This may start a new batch.
    batch.add(new Link(path, top.resolve(existing)));
  }

  /** Returns a member's path in the volume, and sees to it that the batch can take it. */
  private TreePath placeOf(Member member) throws IOException {
    TreePath path = top.resolve(member.path());
    Limits.checkPath(path);
    if (batch.isFull() || batch.conflictsWith(path, member.isDirectory())) {
      flush();
    }
    return path;
  }

  @Override
  public void finish() throws IOException {
    flush();
    await();
    for (long at = 0; at < times.size(); at += TIMES_AT_ONCE * TIMES_BYTES) {
      ByteBuffer records =
          times.read(at, (int) Math.min(TIMES_AT_ONCE * TIMES_BYTES, times.size() - at));
      List<Times> some = new ArrayList<>();
      while (records.hasRemaining()) {
        some.add(new Times(records.getLong(), records.getLong(), records.getLong()));
      }
      tables.setTimes(some);
    }
    tables.sync();
  }

  @Override
  public void close() throws IOException {
    writer.shutdown();
    try (lock;
        times) {
      await();
    } finally {
      if (lastLarge != null) {
        lastLarge.reportIfUnfinished(report);
      }
    }
  }

  private void flush() throws IOException {
    Batch full = batch;
    batch = new Batch();
    submit(
        () -> {
          requireRoom(full.files().stream().flatMap(file -> file.pieces().stream()).toList());
          storeFiles(full.files());
          storeLinks(full.links());
          tables.deleteOrphans();
        });
  }

  private void requireRoom(List<Piece> pieces) {
    if (!cleanup.makeRoomFor(pieces.stream().mapToLong(Batch::weight).sum())) {
      throw new UserError("The database's disk is full: make room, and import again.");
    }
  }

  private void storeFiles(List<Whole> files) throws IOException {
    List<Outcome> outcomes = files.isEmpty() ? List.of() : tables.store(files);
    ByteBuffer records = ByteBuffer.allocate(files.size() * TIMES_BYTES);
    for (int i = 0; i < files.size(); i++) {
      Member member = files.get(i).member();
      Outcome outcome = outcomes.get(i);
      count(member.path(), Optional.ofNullable(outcome.obstacle()));
      if (outcome.obstacle() == null && member.isDirectory()) {
        records
            .putLong(outcome.inode())
            .putLong(Nanos.of(member.atime()))
            .putLong(Nanos.of(member.mtime()));
      }
    }
    times.append(records);
  }

  private void storeLinks(List<Link> links) {
    List<Optional<Obstacle>> obstacles = links.isEmpty() ? List.of() : tables.link(links);
    for (int i = 0; i < links.size(); i++) {
      count(links.get(i).path(), obstacles.get(i));
    }
  }

  private void count(TreePath path, Optional<Obstacle> obstacle) {
    obstacle.ifPresentOrElse(found -> report.leftOut(path, explain(found)), report::copiedFile);
  }

  private static String explain(Obstacle obstacle) {
    return switch (obstacle) {
      case DIRECTORY -> "the volume has a directory of that name";
      case SYMLINK -> "its path leads through a symbolic link, and so could leave the target";
      case OTHER_FILE -> "the volume has a file where its path needs a directory";
      case NOTHING_TO_LINK ->
          "the file that it links to is missing, is a directory, or has too many names";
      case DISTURBED -> "somebody changed it in the volume meanwhile";
    };
  }

  private void submit(Report.Step step) throws IOException {
    await();
    writing =
        writer.submit(
            () -> {
              step.run();
              return null;
            });
  }

  /** Throws the writer's failure, once. */
  private void await() throws IOException {
    try {
      Uninterruptibles.getUninterruptibly(writing);
    } catch (ExecutionException e) {
      writing = CompletableFuture.completedFuture(null);
      Throwable cause = requireNonNull(e.getCause());
      Throwables.throwIfInstanceOf(cause, IOException.class);
      Throwables.throwIfUnchecked(cause);
      throw new IllegalStateException(cause);
    }
  }

  /** Collects a file's pieces for the batch, unless they turn out to be too many. */
  private final class Upload implements Contents.PieceVisitor {
    private final Member member;
    private List<Piece> pieces = new ArrayList<>();
    private long weight;
    private @Nullable LargeFile large;

    Upload(Member member) {
      this.member = member;
    }

    @Override
    public void visit(long start, Bytes data) throws IOException {
      if (weight >= Batch.MAX_BYTES) {
        handOver(start);
      }
      Piece piece = tables.encode(start, data);
      pieces.add(piece);
      weight += Batch.weight(piece);
      report.copiedBytes(data.length());
    }

    private void handOver(long end) throws IOException {
      if (large == null) {
        flush();
        large = new LargeFile(tables, tree, member);
        lastLarge = large;
      }
      LargeFile file = large;
      List<Piece> some = pieces;
      pieces = new ArrayList<>();
      weight = 0;
      submit(
          () -> {
            requireRoom(some);
            file.append(some, end);
          });
    }

    void finish() throws IOException {
      LargeFile file = large;
      if (file == null) {
        batch.add(new Whole(member, pieces));
      } else {
        submit(
            () -> {
              requireRoom(pieces);
              count(member.path(), file.finish(pieces));
            });
      }
    }

    void abandon() throws IOException {
      if (large != null) {
        submit(large::discard);
      }
    }
  }
}
