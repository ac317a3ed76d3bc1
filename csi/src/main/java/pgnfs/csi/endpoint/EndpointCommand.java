package pgnfs.csi.endpoint;

import com.google.common.base.Ticker;
import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.time.Duration;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import picocli.CommandLine.Command;
import picocli.CommandLine.ExitCode;
import picocli.CommandLine.Option;

/** Runs a {@link Publisher} until SIGTERM, through any outage of the API server. */
@Command(
    name = "endpoint",
    description = "Lead a Service to this pod whenever the server in it is the active one.")
public final class EndpointCommand implements Callable<Integer> {
  /** Clients wait for up to this much longer after a takeover. */
  private static final Duration POLL = Duration.ofMillis(200);

  private static final Duration RETRY_PAUSE = Duration.ofMillis(800);

  private interface Step {
    void run() throws IOException;
  }

  @Option(
      names = "--service",
      required = true,
      paramLabel = "NAME",
      description = "A Service with no selector, in this pod's namespace.")
  private String service = "";

  @Option(names = "--pod", required = true, paramLabel = "NAME", description = "This pod's name.")
  private String pod = "";

  @Option(names = "--address", required = true, paramLabel = "IP", description = "Its address.")
  private String address = "";

  @Option(names = "--node", required = true, paramLabel = "NAME", description = "Its node.")
  private String node = "";

  @Option(
      names = "--http-port",
      paramLabel = "PORT",
      description = "The server's HTTP port (default: 9049).")
  private int httpPort = 9049;

  @Option(
      names = "--ready-file",
      paramLabel = "FILE",
      description = "A file to make once Kubernetes has accepted a write, for a probe.")
  private @Nullable Path readyFile;

  private final CountDownLatch stop = new CountDownLatch(1);

  @Override
  public Integer call() throws IOException, GeneralSecurityException {
    var api = new KubernetesApi(System.getenv());
    var slice = new EndpointSlice(api, service, new EndpointSlice.Pod(pod, address, node));
    var server = new LocalServer(httpPort);
    var publisher = new Publisher(slice, server::activeIncarnation, address, Ticker.systemTicker());
    while (!attempt(slice::prepare)) {
      Uninterruptibles.sleepUninterruptibly(POLL);
    }
    if (readyFile != null) {
      Files.writeString(readyFile, "");
    }
    var stopped = new CountDownLatch(1);
    Runnable awaitEnd =
        () -> {
          stop.countDown();
          Uninterruptibles.awaitUninterruptibly(stopped);
        };
    Runtime.getRuntime().addShutdownHook(new Thread(awaitEnd, "shutdown"));
    try {
      do {
        attempt(publisher::step);
      } while (!Uninterruptibles.awaitUninterruptibly(stop, POLL));
      attempt(publisher::withdraw);
    } finally {
      stopped.countDown();
    }
    return ExitCode.OK;
  }

  private boolean attempt(Step step) {
    try {
      step.run();
      return true;
    } catch (IOException e) {
      LoggerFactory.getLogger(EndpointCommand.class)
          .warn("Cannot update the endpoint of the Service {}: {}", service, e.getMessage());
      Uninterruptibles.sleepUninterruptibly(RETRY_PAUSE);
      return false;
    }
  }
}
