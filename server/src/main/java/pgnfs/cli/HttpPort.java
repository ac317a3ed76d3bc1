package pgnfs.cli;

import com.google.common.base.Throwables;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import pgnfs.base.Console;
import pgnfs.base.Daemons;
import pgnfs.observe.http.Response;
import pgnfs.observe.http.WebServer;
import pgnfs.observe.log.Addresses;

/**
 * The HTTP port of {@code serve}. A port that was asked for must be had. The default one is waited
 * for, so that a standby beside the active process inherits it as it does the NFS port.
 */
final class HttpPort implements AutoCloseable {
  private static final Duration RETRY_INTERVAL = Duration.ofSeconds(1);

  private final Map<String, Supplier<Response>> routes;
  private final ScheduledExecutorService retries =
      Executors.newSingleThreadScheduledExecutor(Daemons.named("http-retry"));

  // Guarded by this.
  private @Nullable WebServer server;
  private @Nullable String announcement;

  HttpPort(Map<String, Supplier<Response>> routes) {
    this.routes = routes;
  }

  synchronized void open(InetSocketAddress address) {
    try {
      start(address);
    } catch (IOException e) {
      throw Addresses.unavailable(
          "for HTTP on " + Addresses.format(address), e, "--http-port or --bind");
    }
  }

  @SuppressWarnings("FutureReturnValueIgnored") // The retries end with their executor.
  synchronized void openWhenFree(InetSocketAddress address) {
    try {
      start(address);
    } catch (IOException e) {
      announcement =
          "Cannot listen for HTTP on %s (%s), so there is no status page until it is free. --http-port chooses another."
              .formatted(Addresses.format(address), Throwables.getRootCause(e).getMessage());
      long interval = RETRY_INTERVAL.toMillis();
      retries.scheduleWithFixedDelay(
          () -> retry(address), interval, interval, TimeUnit.MILLISECONDS);
    }
  }

  /** Says where the port is, or why it is not open, unless that has been said. */
  synchronized void announce() {
    if (announcement != null) {
      Console.say(announcement);
      announcement = null;
    }
  }

  @Override
  public synchronized void close() {
    retries.shutdown();
    if (server != null) {
      server.close();
    }
  }

  private synchronized void retry(InetSocketAddress address) {
    if (retries.isShutdown()) {
      return;
    }
    try {
      start(address);
      retries.shutdown();
      announce();
    } catch (IOException e) {
      LoggerFactory.getLogger(HttpPort.class).trace("The HTTP port is still taken.", e);
    }
  }

  private void start(InetSocketAddress address) throws IOException {
    server = new WebServer(address, routes);
    announcement = "Status and metrics are at http://" + Addresses.format(server.address()) + "/.";
  }
}
