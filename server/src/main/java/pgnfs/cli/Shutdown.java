package pgnfs.cli;

import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;
import pgnfs.base.UserError;
import pgnfs.observe.log.Logs;
import picocli.CommandLine.ExitCode;

/**
 * Turns SIGTERM and Ctrl-C into a request, which the main thread answers by closing what it opened.
 * The process then ends with the command's own status instead of the signal's.
 */
final class Shutdown {
  /** How long a flush may wait, for instance for a database that has gone away. */
  private static final Duration PATIENCE = Duration.ofMinutes(2);

  /** Something that waits, and has done nothing that needs undoing if it is interrupted. */
  interface Wait<T> {
    T get() throws InterruptedException;
  }

  private final CompletableFuture<Void> requested = new CompletableFuture<>();
  private final CompletableFuture<Integer> status = new CompletableFuture<>();
  private @Nullable Thread waiting;

  void listen() {
    Runtime.getRuntime().addShutdownHook(new Thread(this::requestAndWait, "shutdown"));
  }

  CompletableFuture<Void> requested() {
    return requested;
  }

  void finished(int exitStatus) {
    status.complete(exitStatus);
  }

  /** Lets a request interrupt this wait. Nothing else is interrupted, least of all a flush. */
  <T> T interruptibly(Wait<T> wait) throws InterruptedException {
    synchronized (this) {
      if (requested.isDone()) {
        throw new InterruptedException();
      }
      waiting = Thread.currentThread();
    }
    try {
      return wait.get();
    } catch (UserError e) {
      // The driver reports an interrupted login as a failure to connect.
      if (requested.isDone()) {
        throw new InterruptedException();
      }
      throw e;
    } finally {
      synchronized (this) {
        waiting = null;
        Thread.interrupted();
      }
    }
  }

  private void requestAndWait() {
    synchronized (this) {
      requested.complete(null);
      if (waiting != null) {
        waiting.interrupt();
      }
    }
    int exitStatus = ExitCode.SOFTWARE;
    try {
      exitStatus = status.get(PATIENCE.toSeconds(), TimeUnit.SECONDS);
    } catch (ExecutionException | InterruptedException | TimeoutException e) {
      Logs.fail("Gave up waiting for the database; clients will send unflushed writes again.");
    }
    Runtime.getRuntime().halt(exitStatus);
  }
}
