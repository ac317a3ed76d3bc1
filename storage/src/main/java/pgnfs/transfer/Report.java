package pgnfs.transfer;

import com.google.common.collect.EnumMultiset;
import com.google.common.collect.LinkedHashMultimap;
import com.google.common.collect.Multiset;
import com.google.common.collect.SetMultimap;
import java.io.IOException;
import java.util.Locale;
import java.util.Optional;
import java.util.StringJoiner;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Counts what a copy has done, and passes on each problem at once. Any thread may use it. */
public final class Report {
  /** Copies one file. */
  interface Step {
    void run() throws IOException;
  }

  /** Something that differs from the source, but loses no contents and gives nobody access. */
  enum Remark {
    FOREIGN_ATTRIBUTE("attributes that a volume does not keep"),
    LEADING_SLASH("paths that were made relative"),
    UNKNOWN_TYPE("members of an unknown type, stored as regular files"),
    MOVED_TIME("times that were moved into the years 1677 to 2262"),
    NO_END("the archive has no end marker, and so may have been cut short"),
    TRAILING_BYTES("bytes after the archive's end were ignored");

    private final String subject;

    Remark(String subject) {
      this.subject = subject;
    }
  }

  private static final int MAX_EXAMPLES = 4;

  private final Multiset<Remark> remarks = EnumMultiset.create(Remark.class);
  private final SetMultimap<Remark, String> examples = LinkedHashMultimap.create();
  private final AtomicLong unchanged = new AtomicLong();
  private final AtomicLong deleted = new AtomicLong();
  private final AtomicLong newer = new AtomicLong();
  private final AtomicLong omitted = new AtomicLong();
  private final Consumer<String> listener;
  private final AtomicLong files = new AtomicLong();
  private final AtomicLong bytes = new AtomicLong();
  private final AtomicLong problems = new AtomicLong();

  /** The listener gets a line for each thing that is not carried over. */
  public Report(Consumer<String> listener) {
    this.listener = listener;
  }

  /** Counts names of every type. */
  public long files() {
    return files.get();
  }

  /** Counts data, and not holes. */
  public long bytes() {
    return bytes.get();
  }

  public long problems() {
    return problems.get();
  }

  /** Counts those of the files that the volume had already. */
  public long unchanged() {
    return unchanged.get();
  }

  public long deleted() {
    return deleted.get();
  }

  /** Counts the files that were replaced by older ones. */
  public long newerReplaced() {
    return newer.get();
  }

  /** Returns one line for all harmless losses, if there were any. */
  public synchronized Optional<String> remarks() {
    var line = new StringJoiner("; ", "Note: ", ".");
    for (Remark each : remarks.elementSet()) {
      line.add(
          examples.containsKey(each)
              ? String.format(
                  Locale.ROOT,
                  "%s: %,d, such as %s",
                  each.subject,
                  remarks.count(each),
                  String.join(", ", examples.get(each)))
              : each.subject);
    }
    return remarks.isEmpty() ? Optional.empty() : Optional.of(line.toString());
  }

  synchronized void remark(Remark remark) {
    remarks.add(remark);
  }

  synchronized void remark(Remark remark, Object example) {
    remark(remark);
    if (examples.get(remark).size() < (remark == Remark.FOREIGN_ATTRIBUTE ? MAX_EXAMPLES : 1)) {
      examples.put(remark, example.toString());
    }
  }

  boolean hasLeftOut() {
    return omitted.get() > 0;
  }

  void foundUnchanged() {
    unchanged.incrementAndGet();
  }

  void deletedFile() {
    deleted.incrementAndGet();
  }

  void replacedNewer() {
    newer.incrementAndGet();
  }

  void copiedFile() {
    files.incrementAndGet();
  }

  void copiedBytes(long count) {
    bytes.addAndGet(count);
  }

  /** Notes something that a copied file has lost. */
  void lost(Object path, String what) {
    problems.incrementAndGet();
    listener.accept(path + ": " + what + ".");
  }

  void leftOut(Object path, @Nullable String reason) {
    omitted.incrementAndGet();
    lost(path, "left out, since " + reason);
  }

  /** Counts a file as copied, unless it met an obstacle. */
  void count(TreePath path, @Nullable Obstacle obstacle) {
    if (obstacle == null) {
      copiedFile();
    } else {
      leftOut(path, obstacle.getMessage());
    }
  }

  /** Reports a step that is refused, and returns whether it was done. */
  boolean attempt(Object path, Step step) throws IOException {
    try {
      step.run();
      return true;
    } catch (Refusal refusal) {
      leftOut(path, refusal.getMessage());
      return false;
    }
  }
}
