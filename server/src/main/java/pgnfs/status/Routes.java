package pgnfs.status;

import java.util.Map;
import java.util.function.Supplier;
import pgnfs.http.Response;

/** The paths of the HTTP port. docs/monitoring.md promises them. */
public final class Routes {
  private Routes() {}

  public static Map<String, Supplier<Response>> of(Supplier<State> state) {
    return Map.of(
        // Asks nothing of the database: a restart would not bring it back.
        "/livez", () -> Response.line(200, "live"), "/readyz", () -> readiness(state.get()));
  }

  private static Response readiness(State state) {
    return Response.line(state == State.SERVING ? 200 : 503, state.words());
  }
}
