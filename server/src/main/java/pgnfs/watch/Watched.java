package pgnfs.watch;

import java.io.IOException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.ExecutorService;
import java.util.function.Function;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.base.Bytes;
import pgnfs.base.Console;
import pgnfs.base.Daemons;
import pgnfs.base.UserError;

/**
 * A value that is made from files, and made again when their contents change.
 *
 * <p>Contents are compared, not times, since Kubernetes swaps a mounted secret by a link. Files
 * that give no value leave the old one in force: a key and its certificate are replaced one by one.
 */
public final class Watched<T> implements Supplier<T>, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Watched.class);
  private static final long POLL_MILLIS = 1000;

  private final String subject;
  private final List<Path> files;
  private final Function<List<Bytes>, T> maker;
  private final ExecutorService poller;
  private volatile T value;

  // Guarded by this.
  private List<Bytes> contents;
  private @Nullable String lastProblem;
  private boolean wasReported;

  /**
   * Reads the files for the first time.
   *
   * @param subject what they hold, as in "Reloaded the certificates"
   * @param maker gets the contents in the order of the files
   * @throws UserError if a file cannot be read, or the maker throws one
   */
  public Watched(String subject, List<Path> files, Function<List<Bytes>, T> maker) {
    this.subject = subject;
    this.files = List.copyOf(files);
    this.maker = maker;
    contents = readAll(files);
    value = maker.apply(contents);
    poller = Daemons.repeat("file-watcher", Duration.ofMillis(POLL_MILLIS), this::poll);
  }

  /**
   * Returns a file's contents, or throws a {@link UserError} that names its kind and says why not.
   */
  public static Bytes read(String kind, Path file) {
    try {
      return Bytes.wrap(Files.readAllBytes(file));
    } catch (NoSuchFileException e) {
      throw new UserError("The " + kind + " " + file + " does not exist.");
    } catch (IOException e) {
      String reason = e instanceof AccessDeniedException ? "no permission" : e.getMessage();
      throw new UserError("Cannot read the " + kind + " " + file + " (" + reason + ").");
    }
  }

  @Override
  public T get() {
    return value;
  }

  /** Does now what is otherwise done each second. */
  public synchronized void poll() {
    try {
      List<Bytes> next = readAll(files);
      if (!next.equals(contents)) {
        value = maker.apply(next);
        contents = next;
        Console.say("Reloaded " + subject + ".");
      }
      lastProblem = null;
    } catch (RuntimeException e) {
      noteProblem(e instanceof UserError ? String.valueOf(e.getMessage()) : e + ".");
    }
  }

  @Override
  public void close() {
    poller.shutdown();
  }

  /** Reports a problem once, and only if it is still there at the next look. */
  private void noteProblem(String problem) {
    boolean lasts = problem.equals(lastProblem);
    if (lasts && !wasReported) {
      LOG.error("{} Nothing of {} was reloaded.", problem, subject);
    }
    wasReported = lasts;
    lastProblem = problem;
  }

  private static List<Bytes> readAll(List<Path> files) {
    return files.stream().map(file -> read("file", file)).toList();
  }
}
