package pgnfs.system;

import com.google.common.collect.Lists;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import pgnfs.launch.Child;
import pgnfs.launch.Outcome;
import pgnfs.launch.Server;

/**
 * The Linux kernel's NFS client, in User-Mode Linux. Each script that it starts runs on a machine
 * of its own, so two of them are two clients to the server.
 *
 * <p>A script runs under {@code bash -eu}, as root, in the mounted volume {@code data}. It may call
 * {@code pause NAME} to let the test act: see {@link Guest#awaitPause}.
 */
final class KernelClient {
  private static final Path TOOL = Path.of("tools/kernel-client").toAbsolutePath();
  private static final String PRELUDE =
      """
      exec 7>&1 8<&0
      pause() { echo "paused $1" >&7; read -r <&8; }
      export -f pause
      """;

  /** A running script. */
  record Guest(Child process) {
    void awaitPause(String name) throws Exception {
      process.awaitOutput("paused " + name + "\n");
    }

    void resume() throws IOException {
      process.type("");
    }

    Outcome finish() throws Exception {
      return process.finish();
    }
  }

  private final Sandbox sandbox;
  private final List<String> flags;
  private List<String> prefix = List.of();

  /** Takes the flags of tools/kernel-client, such as {@code --vers=3}. */
  KernelClient(Sandbox sandbox, Server server, String... flags) {
    this(sandbox, server.port(), flags);
  }

  KernelClient(Sandbox sandbox, int port, String... flags) {
    this(sandbox, Lists.asList("--port=" + port, "--export=/data", flags));
  }

  private KernelClient(Sandbox sandbox, List<String> flags) {
    checkMachine();
    this.sandbox = sandbox;
    this.flags = flags;
  }

  /** For scripts that mount something themselves, on {@code $MNT}. */
  static KernelClient unmounted(Sandbox sandbox, String... flags) {
    return new KernelClient(sandbox, Lists.asList("--no-mount", flags));
  }

  static void checkMachine() {
    Needs.root();
    Needs.programs("linux.uml", "mount.nfs", "ip", "modprobe", "python3", "gcc");
  }

  static void checkNewerKernel() {
    checkMachine();
    Needs.that(
        Files.exists(Path.of("/opt/kernel-client/bin/tlshd")),
        "kernel-client --setup --kernel 6.12");
  }

  /** Runs the tool through another program, such as nsenter. */
  KernelClient through(String... command) {
    prefix = List.of(command);
    return this;
  }

  Guest start(String script) throws IOException {
    List<String> command = new ArrayList<>(prefix);
    command.add(TOOL.toString());
    command.addAll(flags);
    command.addAll(List.of("--", "bash", "-euo", "pipefail", "-c", PRELUDE + script));
    // A version manager's shims on the PATH would take seconds to start in the guest.
    return new Guest(sandbox.start(command, Map.of("PATH", "/usr/sbin:/usr/bin:/sbin:/bin")));
  }

  Outcome run(String script) throws Exception {
    return start(script).finish();
  }
}
