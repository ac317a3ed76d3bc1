package pgnfs.launch;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.TimeUnit;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A running program. Its output goes to files, so it never blocks and can be read at any time. */
public final class Child implements AutoCloseable {
  private final Process process;
  private final Path out;
  private final Path err;
  private Duration patience = Duration.ofMinutes(5);

  /** Starts the program with these further variables, and keeps its output in the directory. */
  public Child(ProcessBuilder builder, Map<String, String> variables, Path directory)
      throws IOException {
    // The developer's own settings must neither change a result nor lead to their own data.
    builder
        .environment()
        .keySet()
        .removeIf(name -> name.matches("PG.*|XDG_DATA_HOME|.*JAVA.*_OPTIONS"));
    builder.environment().putAll(variables);
    out = Files.createTempFile(directory, "out-", "");
    err = Files.createTempFile(directory, "err-", "");
    process = builder.redirectOutput(out.toFile()).redirectError(err.toFile()).start();
  }

  /** Sets how long each later wait may take before it fails. */
  public Child within(Duration limit) {
    patience = limit;
    return this;
  }

  public long pid() {
    return process.pid();
  }

  public String out() throws IOException {
    return read(out);
  }

  public String err() throws IOException {
    return read(err);
  }

  public boolean isAlive() {
    return process.isAlive();
  }

  /** Returns the processes that this one has started. */
  public List<ProcessHandle> descendants() {
    return process.descendants().toList();
  }

  public void type(String line) throws IOException {
    process.getOutputStream().write((line + "\n").getBytes(StandardCharsets.UTF_8));
    process.getOutputStream().flush();
  }

  /** Waits until the standard output has a match. Fails if the program ends first. */
  public MatchResult awaitOutput(String regex) throws IOException {
    Pattern pattern = Pattern.compile(regex);
    long deadline = System.nanoTime() + patience.toNanos();
    while (true) {
      boolean hope = process.isAlive() && System.nanoTime() - deadline < 0;
      Matcher match = pattern.matcher(out());
      if (match.find()) {
        return match;
      }
      assertThat(hope).as("no '%s' in:%n%s%s", regex, out(), read(err)).isTrue();
      Uninterruptibles.sleepUninterruptibly(Duration.ofMillis(20));
    }
  }

  /** Waits until something has come about. Fails if the program ends first. */
  public void awaitUntil(Callable<Boolean> condition) throws Exception {
    long deadline = System.nanoTime() + patience.toNanos();
    while (!condition.call()) {
      boolean hope = process.isAlive() && System.nanoTime() - deadline < 0;
      assertThat(hope).as("waited in vain after:%n%s%s", out(), read(err)).isTrue();
      Thread.sleep(300);
    }
  }

  /** Ends the standard input and waits for the program to end. */
  public Outcome finish() throws IOException {
    process.getOutputStream().close();
    process.onExit().completeOnTimeout(process, patience.toSeconds(), TimeUnit.SECONDS).join();
    assertThat(isAlive()).as("still running after:%n%s%s", out(), read(err)).isFalse();
    return new Outcome(process.exitValue(), out(), read(err));
  }

  /** Sends a signal that is named as in "HUP". */
  public void signal(String name) throws Exception {
    assertThat(new ProcessBuilder("sh", "-c", "kill -" + name + " " + pid()).start().waitFor())
        .isZero();
  }

  /** Sends SIGTERM. */
  public Outcome terminate() throws IOException {
    process.destroy();
    return finish();
  }

  /** Sends SIGKILL. */
  @Override
  public void close() {
    // onExit watches a process id, which another process may have by now if this one has ended.
    if (process.isAlive()) {
      process.destroyForcibly().onExit().join();
    }
  }

  private static String read(Path file) throws IOException {
    return new String(Files.readAllBytes(file), StandardCharsets.UTF_8);
  }
}
