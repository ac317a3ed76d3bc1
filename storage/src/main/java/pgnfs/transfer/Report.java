package pgnfs.transfer;

import java.io.IOException;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Counts what a copy has done, and passes on each problem at once. Any thread may use it. */
public final class Report {
  /** Copies one file. */
  interface Step {
    void run() throws IOException;
  }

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
