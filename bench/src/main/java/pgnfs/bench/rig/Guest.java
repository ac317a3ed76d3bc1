package pgnfs.bench.rig;

import static com.google.common.base.Verify.verify;
import static java.util.Objects.requireNonNull;

import com.google.common.base.Splitter;
import java.io.BufferedReader;
import java.io.BufferedWriter;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import pgnfs.testing.Relay;

/**
 * The real Linux client, in the User-Mode Linux of src/test/tools/kernel-client. It boots once, and
 * then takes commands. It sees this machine's files, and reaches only the servers that it was
 * given.
 */
public final class Guest implements AutoCloseable {
  private static final String END = "exit status ";

  /** Only ends a run that hangs. */
  private static final Duration LIFETIME = Duration.ofHours(4);

  private final List<Endpoint> servers;
  private final Map<Endpoint, Relay> relays = new HashMap<>();
  private final Process process;
  private final BufferedWriter commands;
  private final BufferedReader answers;
  private int mounts;

  /** A mount that shares no cache with another. */
  public final class Mounted implements AutoCloseable {
    private final String point = "/run/mount" + ++mounts;

    private Mounted() {}

    /** Runs a program in the mount's root, and returns what it printed as {@link Tools#figures}. */
    public Map<String, Double> run(Object... words) throws IOException {
      String command =
          Stream.of(words)
              .map(word -> "'" + word.toString().replace("'", "'\\''") + "'")
              .collect(Collectors.joining(" "));
      return Tools.figures(shell("cd " + point + "; exec " + command));
    }

    @Override
    public void close() throws IOException {
      shell("exec umount " + point);
    }
  }

  Guest(List<Endpoint> servers) throws IOException {
    this.servers = servers;
    Set<Integer> ports = new HashSet<>();
    for (Endpoint server : servers) {
      var relay = new Relay(server::port);
      relays.put(server, relay);
      ports.addAll(List.of(server.port(), server.mountPort(), relay.port()));
    }
    List<String> command = new ArrayList<>();
    command.add(Tools.inProject("src/test/tools/kernel-client").toString());
    command.addAll(List.of("--no-mount", "--timeout=" + LIFETIME.toSeconds()));
    ports.forEach(port -> command.add("--forward=" + port));
    command.addAll(List.of("--", "bash"));
    process = new ProcessBuilder(command).redirectError(ProcessBuilder.Redirect.INHERIT).start();
    // Its mounts are hard, so it would wait for servers that have ended with this process.
    Runtime.getRuntime().addShutdownHook(new Thread(process::destroy));
    commands = process.outputWriter(StandardCharsets.UTF_8);
    answers = process.inputReader(StandardCharsets.UTF_8);
  }

  /** Returns pgnfs and Ganesha. */
  public List<Endpoint> servers() {
    return servers;
  }

  /** Mounts with options of nfs(5), each of which must then be in force. */
  public Mounted mount(Endpoint server, String version, String... options) throws IOException {
    List<String> all = new ArrayList<>(List.of(options));
    all.addAll(List.of("vers=" + version, "proto=tcp", "port=" + server.port()));
    List<String> checked = List.copyOf(all);
    all.addAll(List.of("nosharecache", "retry=0"));
    if (version.equals("3")) {
      all.addAll(List.of("nolock", "mountproto=tcp", "mountport=" + server.mountPort()));
    }
    var mounted = new Mounted();
    List<String> entry =
        shell(
            "mkdir %1$s; mount -t nfs -o %2$s $SERVER:/%3$s %1$s; exec grep ' %1$s ' /proc/mounts"
                .formatted(mounted.point, String.join(",", all), server.volume()));
    verify(
        Splitter.onPattern("[ ,]").splitToList(entry.get(0)).containsAll(checked),
        "%s lacks one of %s",
        entry,
        checked);
    return mounted;
  }

  /** Mounts through the server's {@link #relay}. No other mount of it may be left. */
  public Mounted mountFromAfar(Endpoint server, String version, String... options)
      throws IOException {
    return mount(server.behind(relay(server)), version, options);
  }

  public Relay relay(Endpoint server) {
    return requireNonNull(relays.get(server));
  }

  @Override
  public void close() throws IOException {
    commands.close();
    process.onExit().join();
    for (Relay relay : relays.values()) {
      relay.close();
    }
  }

  private List<String> shell(String script) throws IOException {
    commands.write("(set -e; %s) </dev/null; echo \"%s$?\"\n".formatted(script, END));
    commands.flush();
    List<String> lines = new ArrayList<>();
    for (String line = answers.readLine(); line != null; line = answers.readLine()) {
      if (line.startsWith(END)) {
        verify(line.equals(END + 0), "%s from %s", line, script);
        return lines;
      }
      lines.add(line);
    }
    throw new IOException("the guest has stopped");
  }
}
