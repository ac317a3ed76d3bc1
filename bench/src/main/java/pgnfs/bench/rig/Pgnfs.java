package pgnfs.bench.rig;

import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import pgnfs.Main;
import pgnfs.launch.Child;
import pgnfs.launch.Server;

/** Runs pgnfs with default settings on one database, and at most one server at a time. */
final class Pgnfs implements AutoCloseable {
  /** Commands such as {@code vacuum} take long on a large database. */
  static final Duration PATIENCE = Duration.ofHours(6);

  private final String url;
  private final @Nullable Path jar;
  private final Path output = Files.createTempDirectory("pgnfs-bench-output");
  private final Thread onExit = new Thread(this::cleanUp);
  private volatile @Nullable Child server;

  /** Runs the given jar, or with null the build that these benchmarks belong to. */
  Pgnfs(String url, @Nullable Path jar) throws IOException {
    this.url = url;
    this.jar = jar;
    Runtime.getRuntime().addShutdownHook(onExit);
  }

  /** Starts a server in place of any earlier one, and returns once it serves. */
  Server serve(List<String> javaFlags, List<String> flags) throws IOException {
    stop();
    return new Server(arguments -> server = start(javaFlags, arguments), flags);
  }

  /** Runs a short command, which must succeed. */
  void run(List<String> arguments) throws IOException {
    start(List.of("-XX:TieredStopAtLevel=1"), arguments).finish().succeeded();
  }

  /** Starts a command that runs until it is closed. */
  Child start(List<String> arguments) throws IOException {
    return start(List.of(), arguments);
  }

  /** Stops the server, and passes on the warnings that it logged. */
  void stop() throws IOException {
    Child running = server;
    server = null;
    if (running != null) {
      System.err.print(running.terminate().err());
    }
  }

  @Override
  public void close() {
    Runtime.getRuntime().removeShutdownHook(onExit);
    cleanUp();
  }

  private void cleanUp() {
    try {
      stop();
      MoreFiles.deleteRecursively(output, RecursiveDeleteOption.ALLOW_INSECURE);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Child start(List<String> javaFlags, List<String> arguments) throws IOException {
    List<String> command = new ArrayList<>(Tools.java());
    command.addAll(javaFlags);
    command.addAll(jar == null ? List.of(Main.class.getName()) : List.of("-jar", jar.toString()));
    command.addAll(arguments);
    Map<String, String> variables = Map.of("PGNFS_DATABASE", url, "PGNFS_HTTP_PORT", "0");
    return new Child(new ProcessBuilder(command), variables, output).within(PATIENCE);
  }
}
