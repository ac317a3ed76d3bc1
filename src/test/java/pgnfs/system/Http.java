package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;

import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import pgnfs.launch.Child;
import pgnfs.testing.Eventually;

/** The HTTP port of a {@code pgnfs serve}. */
record Http(String url) {
  private static final HttpClient CLIENT =
      HttpClient.newBuilder().version(HttpClient.Version.HTTP_1_1).build();

  static Http of(Child server) throws Exception {
    return new Http(server.awaitOutput("metrics are at (http://[^/]+)/").group(1));
  }

  /** Returns the body of a page that must be there. */
  String get(String path) {
    HttpResponse<String> response = send(path);
    assertThat(response.statusCode()).as(path).isEqualTo(200);
    return response.body();
  }

  /** Returns the status and the text of {@code /readyz}. */
  String readiness() {
    return statusAndText("/readyz");
  }

  String role() {
    return statusAndText("/role");
  }

  private String statusAndText(String path) {
    HttpResponse<String> response = send(path);
    return response.statusCode() + " " + response.body().strip();
  }

  void awaitReadiness(String wanted) {
    Eventually.await("readiness is " + wanted, () -> readiness().equals(wanted));
  }

  /** Returns the value of a series, written as {@code /metrics} writes it. */
  double metric(String series) {
    return get("/metrics")
        .lines()
        .filter(line -> line.startsWith(series + " "))
        .mapToDouble(line -> Double.parseDouble(line.substring(series.length())))
        .findFirst()
        .orElseThrow(() -> new AssertionError("There is no series " + series));
  }

  private HttpResponse<String> send(String path) {
    var request = HttpRequest.newBuilder(URI.create(url + path)).timeout(Duration.ofMinutes(1));
    return CLIENT.sendAsync(request.build(), HttpResponse.BodyHandlers.ofString()).join();
  }
}
