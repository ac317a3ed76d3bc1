package pgnfs.observe;

import com.google.common.io.Resources;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import pgnfs.observe.http.Response;
import pgnfs.observe.metrics.Metrics;

/** The paths of the HTTP port. docs/monitoring.md promises all but those of the page's parts. */
final class Routes {
  private Routes() {}

  static Map<String, Supplier<Response>> of(
      Lifecycle lifecycle, Supplier<String> metrics, Supplier<String> overview) {
    return Map.ofEntries(
        // Asks nothing of the database: a restart would not bring it back.
        Map.entry("/livez", () -> Response.line(200, "live")),
        Map.entry("/readyz", () -> readiness(lifecycle.state())),
        Map.entry("/role", () -> role(lifecycle)),
        Map.entry("/metrics", () -> Response.ok(Metrics.CONTENT_TYPE, metrics.get())),
        Map.entry("/status.json", () -> Response.ok("application/json", overview.get())),
        Map.entry("/", asset("index.html", "text/html")),
        Map.entry("/page/style.css", asset("style.css", "text/css")),
        Map.entry("/page/icon.svg", asset("icon.svg", "image/svg+xml")),
        Map.entry("/page/status.js", asset("status.js", "text/javascript")),
        Map.entry("/page/chart.js", asset("chart.js", "text/javascript")),
        Map.entry("/page/format.js", asset("format.js", "text/javascript")));
  }

  private static Response readiness(State state) {
    return Response.line(state == State.SERVING ? 200 : 503, state.words());
  }

  private static Response role(Lifecycle lifecycle) {
    Optional<Lifecycle.Serving> serving = lifecycle.serving();
    if (serving.isPresent() && serving.get().storage().isServing()) {
      return Response.line(200, "active " + serving.get().incarnation());
    }
    State state = lifecycle.state();
    return Response.line(state == State.STANDING_BY ? 200 : 503, state.words());
  }

  private static Supplier<Response> asset(String name, String type) {
    try {
      String text =
          Resources.toString(Resources.getResource(Routes.class, name), StandardCharsets.UTF_8);
      Response response = Response.ok(type + "; charset=utf-8", text);
      return () -> response;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
