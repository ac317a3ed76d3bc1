package pgnfs.system;

import java.util.ArrayList;
import java.util.List;

/** A {@code pgnfs serve} that can be killed and started again on its port. */
final class Server {
  /** Matches the last line that a server prints as it starts, and captures the port. */
  static final String READY = "mount -t nfs .*,port=(\\d+),.*\n";

  private final List<String> flags;
  private Pgnfs pgnfs;
  private Child process;
  private int port;

  Server(Pgnfs pgnfs, List<String> flags) throws Exception {
    this.pgnfs = pgnfs;
    this.flags = flags;
    start();
  }

  void start() throws Exception {
    List<String> arguments = new ArrayList<>(List.of("serve", "--port=" + port));
    arguments.addAll(flags);
    process = pgnfs.start(arguments.toArray(String[]::new));
    port = Integer.parseInt(process.awaitOutput(READY).group(1));
  }

  /** Starts another build on the same port. */
  void startAs(Pgnfs other) throws Exception {
    pgnfs = other;
    start();
  }

  int port() {
    return port;
  }

  Child process() {
    return process;
  }

  void kill() {
    process.close();
  }

  Outcome stop() throws Exception {
    return process.terminate();
  }
}
