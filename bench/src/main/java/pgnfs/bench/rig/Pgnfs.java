package pgnfs.bench.rig;

import static java.util.Objects.requireNonNull;

import com.google.common.net.InetAddresses;
import java.io.BufferedReader;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import pgnfs.Main;

/** Runs pgnfs in processes of its own, with default settings, on one database. */
final class Pgnfs implements AutoCloseable {
  private static final Pattern SERVING = Pattern.compile("Serving NFS on ([\\d.]+):(\\d+) ");

  private final String url;
  private final Thread onExit = new Thread(this::stop);
  private volatile @Nullable Process server;

  Pgnfs(String url) {
    this.url = url;
    Runtime.getRuntime().addShutdownHook(onExit);
  }

  /** Starts a server in place of any earlier one, and returns its address once it serves. */
  InetSocketAddress serve(List<String> javaFlags, List<String> flags) throws IOException {
    stop();
    List<String> arguments = new ArrayList<>(List.of("serve"));
    arguments.addAll(flags);
    Process process = start(javaFlags, arguments);
    server = process;
    // Its few other lines fit in the pipe.
    BufferedReader lines = process.inputReader(StandardCharsets.UTF_8);
    for (String line = lines.readLine(); line != null; line = lines.readLine()) {
      Matcher serving = SERVING.matcher(line);
      if (serving.find()) {
        return new InetSocketAddress(
            InetAddresses.forString(serving.group(1)), Integer.parseInt(serving.group(2)));
      }
    }
    throw new IOException("pgnfs serve did not start");
  }

  /** Runs a short command, which must succeed. */
  void run(List<String> arguments) throws IOException, InterruptedException {
    Process process = start(List.of("-XX:TieredStopAtLevel=1"), arguments);
    String printed = new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    if (process.waitFor() != 0) {
      throw new IOException("pgnfs " + String.join(" ", arguments) + " failed: " + printed);
    }
  }

  @Override
  public void close() {
    Runtime.getRuntime().removeShutdownHook(onExit);
    stop();
  }

  long pid() {
    return requireNonNull(server).pid();
  }

  void stop() {
    Process process = server;
    if (process != null) {
      process.toHandle().destroy();
      process.onExit().join();
    }
  }

  private Process start(List<String> javaFlags, List<String> arguments) throws IOException {
    List<String> command = new ArrayList<>(Tools.java());
    command.addAll(javaFlags);
    command.add(Main.class.getName());
    command.addAll(arguments);
    var builder = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT);
    Map<String, String> variables = builder.environment();
    // A developer's own settings must neither change a figure nor lead to their own data.
    variables.keySet().removeIf(name -> name.startsWith("PG"));
    variables.putAll(Map.of("PGNFS_DATABASE", url, "PGNFS_PORT", "0", "PGNFS_HTTP_PORT", "0"));
    return builder.start();
  }
}
