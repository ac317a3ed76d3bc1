package pgnfs.launch;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;

/** A {@code pgnfs serve} that can be killed and started again on its port. */
public final class Server {
  /** Matches the last line that a server prints as it starts, and captures the port. */
  public static final String READY = "mount -t nfs .*,port=(\\d+),.*\n";

  /** Matches all that a server prints as it starts, even if it has no volume to mount yet. */
  private static final String STARTED =
      "Serving NFS on \\S+:(\\d+) from (?s:.*)(mountport=|volume create).*\n";

  private final List<String> flags;
  private Launcher pgnfs;
  private Child process;
  private int port;

  public Server(Launcher pgnfs, List<String> flags) throws IOException {
    this.pgnfs = pgnfs;
    this.flags = flags;
    process = launch();
  }

  public void start() throws IOException {
    process = launch();
  }

  private Child launch() throws IOException {
    List<String> arguments = new ArrayList<>(List.of("serve", "--port=" + port));
    arguments.addAll(flags);
    Child started = pgnfs.start(arguments);
    port = Integer.parseInt(started.awaitOutput(STARTED).group(1));
    return started;
  }

  /** Starts another build on the same port. */
  public void startAs(Launcher other) throws IOException {
    pgnfs = other;
    start();
  }

  public int port() {
    return port;
  }

  public Child process() {
    return process;
  }

  public void kill() {
    process.close();
  }

  public Outcome stop() throws IOException {
    return process.terminate();
  }
}
