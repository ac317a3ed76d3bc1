package pgnfs.observe.http;

import com.sun.net.httpserver.Headers;
import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.base.Daemons;

/**
 * Answers GET and HEAD on fixed paths. A route sees nothing of the request, so no request can
 * change anything or be echoed.
 */
public final class WebServer implements AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(WebServer.class);

  /** Each may have a thread, so that clients which dawdle do not hold up a probe. */
  static final int MAX_CONNECTIONS = 64;

  private static final Map<String, String> HEADERS =
      Map.of(
          "Content-Security-Policy",
          "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self';"
              + " connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none';"
              + " require-trusted-types-for 'script'; trusted-types 'none'",
          "X-Content-Type-Options",
          "nosniff",
          "Referrer-Policy",
          "no-referrer",
          "Cache-Control",
          "no-store");

  // The JDK's server takes its limits from these alone, and reads them once. Times are in seconds.
  static {
    Map.of(
            "jdk.httpserver.maxConnections", String.valueOf(MAX_CONNECTIONS),
            "sun.net.httpserver.maxIdleConnections", String.valueOf(MAX_CONNECTIONS / 2),
            "sun.net.httpserver.maxReqHeaderSize", "32768",
            "sun.net.httpserver.maxReqTime", "5",
            "sun.net.httpserver.maxRspTime", "30",
            "sun.net.httpserver.idleInterval", "30",
            "sun.net.httpserver.nodelay", "true")
        .forEach(System.getProperties()::putIfAbsent);
  }

  private final Map<String, Supplier<Response>> routes;
  private final HttpServer server;
  private final InetSocketAddress address;
  private final ExecutorService threads =
      new ThreadPoolExecutor(
          0,
          MAX_CONNECTIONS,
          1,
          TimeUnit.MINUTES,
          new SynchronousQueue<>(),
          Daemons.named("http-%d"));

  /** Starts to serve, or throws a {@link java.net.BindException} if the port is taken. */
  public WebServer(InetSocketAddress requested, Map<String, Supplier<Response>> routes)
      throws IOException {
    this.routes = Map.copyOf(routes);
    // The JDK's server leaks its descriptors and timers when it fails to bind.
    new ServerSocket(requested.getPort(), 1, requested.getAddress()).close();
    server = HttpServer.create(requested, MAX_CONNECTIONS);
    server.setExecutor(threads);
    server.createContext("/", this::handle);
    server.start();
    address = new InetSocketAddress(requested.getAddress(), server.getAddress().getPort());
  }

  /** Returns the address that was asked for, with the port that was bound. */
  public InetSocketAddress address() {
    return address;
  }

  @Override
  public void close() {
    server.stop(0);
    threads.shutdown();
  }

  private void handle(HttpExchange exchange) throws IOException {
    try (exchange) {
      String method = exchange.getRequestMethod();
      Headers headers = exchange.getResponseHeaders();
      HEADERS.forEach(headers::set);
      Response response;
      if (method.equals("GET") || method.equals("HEAD")) {
        response = answer(exchange.getRequestURI().getRawPath());
      } else {
        headers.set("Allow", "GET, HEAD");
        response = Response.line(405, "This port is read-only.");
      }
      headers.set("Content-Type", response.contentType());
      byte[] body = response.body().getBytes(StandardCharsets.UTF_8);
      boolean hasBody = !method.equals("HEAD");
      exchange.sendResponseHeaders(response.status(), hasBody ? body.length : -1);
      if (hasBody) {
        exchange.getResponseBody().write(body);
      }
    }
  }

  private Response answer(String path) {
    Supplier<Response> route = routes.get(path);
    if (route == null) {
      return Response.line(404, "There is no such page.");
    }
    try {
      return route.get();
    } catch (RuntimeException e) {
      LOG.error("The page {} failed.", path, e);
      return Response.line(500, "The page failed; the log says why.");
    }
  }
}
