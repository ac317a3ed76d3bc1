package pgnfs.system;

import java.io.IOException;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import pgnfs.launch.Child;

/**
 * A network and a {@code /run} of a test's own, so that it can use port 111 and run rpcbind without
 * meeting those of the real machine.
 */
final class PrivateMachine {
  private final Sandbox sandbox;
  private final Child keeper;

  PrivateMachine(Sandbox sandbox) throws Exception {
    Needs.root();
    Needs.programs("unshare", "nsenter", "ip");
    this.sandbox = sandbox;
    String setup =
        "PATH=$PATH:/usr/sbin:/sbin; mount -t tmpfs none /run; ip link set lo up; echo ready; exec cat";
    keeper = sandbox.start(List.of("unshare", "--net", "--mount", "sh", "-ec", setup), Map.of());
    keeper.awaitOutput("ready");
  }

  /** Returns the words that run a command there. */
  String[] entry() {
    return new String[] {"nsenter", "--target=" + keeper.pid(), "--net", "--mount"};
  }

  void addAddress(String address) throws Exception {
    start("ip address add " + address + " dev lo").finish().succeeded();
  }

  /** The status of a GET, or 0 if nothing answers. */
  int httpStatus(String address, int port, String path) throws Exception {
    String get = "curl --noproxy '*' -so /dev/null -w '%%{http_code}' 'http://%s:%d%s'";
    return Integer.parseInt(start(get.formatted(address, port, path)).finish().out());
  }

  /** Returns the path by which a file there is reached from here. */
  Path path(String there) {
    return Path.of("/proc/" + keeper.pid() + "/root" + there);
  }

  Child start(String script) throws IOException {
    List<String> command = new ArrayList<>(List.of(entry()));
    command.addAll(List.of("sh", "-ec", "PATH=$PATH:/usr/sbin:/sbin; " + script));
    return sandbox.start(command, Map.of());
  }
}
