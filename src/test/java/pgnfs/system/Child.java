package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A running program. Its output goes to files, so it never blocks and can be read at any time. */
final class Child implements AutoCloseable {
  private static final Duration PATIENCE = Duration.ofMinutes(5);

  private final Process process;
  private final Path out;
  private final Path err;

  Child(ProcessBuilder builder, Path directory) throws IOException {
    out = Files.createTempFile(directory, "out-", "");
    err = Files.createTempFile(directory, "err-", "");
    process = builder.redirectOutput(out.toFile()).redirectError(err.toFile()).start();
  }

  long pid() {
    return process.pid();
  }

  String out() throws IOException {
    return read(out);
  }

  String err() throws IOException {
    return read(err);
  }

  boolean isAlive() {
    return process.isAlive();
  }

  /** Returns the processes that this one has started. */
  List<ProcessHandle> descendants() {
    return process.descendants().toList();
  }

  void type(String line) throws IOException {
    process.getOutputStream().write((line + "\n").getBytes(StandardCharsets.UTF_8));
    process.getOutputStream().flush();
  }

  /** Waits until the standard output has a match. Fails if the program ends first. */
  MatchResult awaitOutput(String regex) throws Exception {
    Pattern pattern = Pattern.compile(regex);
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    while (true) {
      boolean hope = process.isAlive() && System.nanoTime() - deadline < 0;
      Matcher match = pattern.matcher(out());
      if (match.find()) {
        return match;
      }
      assertThat(hope).as("no '%s' in:%n%s%s", regex, out(), read(err)).isTrue();
      Thread.sleep(20);
    }
  }

  /** Waits until something has come about. Fails if the program ends first. */
  void awaitUntil(Callable<Boolean> condition) throws Exception {
    long deadline = System.nanoTime() + PATIENCE.toNanos();
    while (!condition.call()) {
      boolean hope = process.isAlive() && System.nanoTime() - deadline < 0;
      assertThat(hope).as("waited in vain after:%n%s%s", out(), read(err)).isTrue();
      Thread.sleep(300);
    }
  }

  /** Ends the standard input and waits for the program to end. */
  Outcome finish() throws Exception {
    process.getOutputStream().close();
    boolean ended = process.waitFor(PATIENCE.toSeconds(), TimeUnit.SECONDS);
    assertThat(ended).as("still running after:%n%s%s", out(), read(err)).isTrue();
    return new Outcome(process.exitValue(), out(), read(err));
  }

  /** Sends a signal that is named as in "HUP". */
  void signal(String name) throws Exception {
    assertThat(new ProcessBuilder("sh", "-c", "kill -" + name + " " + pid()).start().waitFor())
        .isZero();
  }

  /** Sends SIGTERM. */
  Outcome terminate() throws Exception {
    process.destroy();
    return finish();
  }

  /** Sends SIGKILL. */
  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }

  private static String read(Path file) throws IOException {
    return new String(Files.readAllBytes(file), StandardCharsets.UTF_8);
  }
}
