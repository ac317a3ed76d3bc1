package pgnfs.transfer;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Throwables;
import com.google.common.collect.Lists;
import java.io.IOException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.base.Daemons;
import pgnfs.base.Nanos;
import pgnfs.model.Inode;
import pgnfs.store.OutsideWriter;
import pgnfs.transfer.Batch.Link;
import pgnfs.transfer.Batch.Whole;
import pgnfs.transfer.Importer.Piece;

/**
 * Writes a tree, in any order, into a volume. The caller's thread reads and compresses one batch
 * while another stores the one before, so two are in memory at most.
 */
final class VolumeSink implements Target {
  /** Bounds the memory for the paths of the directories whose times are set at once. */
  private static final int MAX_PATH_BYTES = 128 << 10;

  private final Importer importer;
  private final OutsideWriter volume;
  private final TreePath top;
  private final Report report;
  private final ExecutorService writer = Executors.newSingleThreadExecutor(Daemons.named("import"));

  /**
   * The times of directories, which are set when all their names are in. Until then each new name
   * must move them, as some clients trust their listing for as long as the time stands.
   */
  private final Spool times = new Spool();

  private CompletableFuture<?> writing = CompletableFuture.completedFuture(null);
  private Batch batch = new Batch();
  private @Nullable LargeFile lastLarge;

  VolumeSink(OutsideWriter volume, Importer importer, TreePath top, Report report) {
    this.volume = volume;
    this.importer = importer;
    this.top = top;
    this.report = report;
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
    keepTimesIfDirectory(original);
  }

  @Override
  public boolean compare(Member member, Contents contents, Inode twin) throws IOException {
    add(member, contents); // A batch compares each file that has a twin.
    return false;
  }

  @Override
  public void adjust(Member original) throws IOException {
    Member member = original.at(placeOf(original));
    batch.add(new Whole(member, List.of(), true));
    keepTimesIfDirectory(original);
  }

  @Override
  public void remove(TreePath original, boolean isDirectory) {
    TreePath path = top.resolve(original);
    if (batch.isFull() || batch.conflictsWith(path, false)) {
      flush();
    }
    batch.add(new Batch.Gone(path, isDirectory));
  }

  @Override
  public void keepTimes(TreePath path, long atime, long mtime) throws IOException {
    times.append(top.resolve(path), atime, mtime);
  }

  private void keepTimesIfDirectory(Member member) throws IOException {
    if (member.isDirectory()) {
      keepTimes(member.path(), Nanos.of(member.atime()), Nanos.of(member.mtime()));
    }
  }

  @Override
  public void link(Member member, TreePath existing) throws IOException {
    TreePath path = placeOf(member); // This may start a new batch.
    batch.add(new Link(path, top.resolve(existing)));
  }

  /** Returns a member's path in the volume, and sees to it that the batch can take it. */
  private TreePath placeOf(Member member) throws IOException {
    TreePath path = top.resolve(member.path());
    Limits.checkDepth(path);
    if (batch.isFull() || batch.conflictsWith(path, member.isDirectory())) {
      flush();
    }
    return path;
  }

  @Override
  public void finish() throws IOException {
    flush();
    await();
    for (long at = 0; at < times.size(); ) {
      at = setTimes(at);
    }
    volume.sync();
  }

  @Override
  public void close() throws IOException {
    writer.shutdown();
    try (times) {
      await();
    } finally {
      if (lastLarge != null) {
        lastLarge.reportIfUnfinished(report);
      }
    }
  }

  /** Sets the times of a batch of directories, and returns where the next starts in the spool. */
  private long setTimes(long start) throws IOException {
    List<Spool.Item> items = new ArrayList<>();
    long end = start;
    while (end < times.size() && items.size() < Batch.MAX_ROWS && end - start < MAX_PATH_BYTES) {
      items.add(times.read(end));
      end = items.get(items.size() - 1).end();
    }
    importer.write(
        Lists.transform(items, Spool.Item::path),
        List.of(),
        (draft, none) -> {
          for (Spool.Item item : items) {
            Instant atime = Nanos.toInstant(item.numbers().get(0));
            Placement.setTimes(draft, item.path(), atime, Nanos.toInstant(item.numbers().get(1)));
          }
        });
    return end;
  }

  private void flush() {
    Batch full = batch;
    batch = new Batch();
    submit(
        () -> {
          full.store(importer, report);
          volume.deleteOrphans();
        });
  }

  private void submit(Runnable step) {
    await();
    writing = CompletableFuture.runAsync(step, writer);
  }

  /** Throws the writer's failure, once. */
  private void await() {
    try {
      writing.join();
    } catch (CompletionException e) {
      writing = CompletableFuture.completedFuture(null);
      Throwables.throwIfUnchecked(requireNonNull(e.getCause()));
      throw e;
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
    public void visit(long start, Bytes data) {
      if (weight >= Batch.MAX_BYTES) {
        handOver(start);
      }
      Piece piece = importer.encode(start, data);
      pieces.add(piece);
      weight += Batch.weight(piece);
      report.copiedBytes(data.length());
    }

    private void handOver(long end) {
      if (large == null) {
        flush();
        large = new LargeFile(importer, member);
        lastLarge = large;
      }
      LargeFile file = large;
      List<Piece> some = pieces;
      pieces = new ArrayList<>();
      weight = 0;
      submit(() -> file.append(some, end));
    }

    void finish() {
      LargeFile file = large;
      if (file == null) {
        batch.add(new Whole(member, pieces, false));
      } else {
        submit(() -> file.finish(pieces, report));
      }
    }

    void abandon() {
      if (large != null) {
        submit(large::discard);
      }
    }
  }
}
