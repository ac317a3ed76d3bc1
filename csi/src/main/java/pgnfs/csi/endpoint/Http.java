package pgnfs.csi.endpoint;

import com.google.common.util.concurrent.Uninterruptibles;
import java.io.IOException;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeoutException;

/** Makes requests with a limit on their whole time. The client's own ends with the headers. */
final class Http {
  private static final Duration TIMEOUT = Duration.ofSeconds(5);

  private final HttpClient client;

  Http(HttpClient.Builder builder) {
    // On HTTP/2, a connection that has fallen silent would outlive each request that gave up on it.
    client = builder.version(HttpClient.Version.HTTP_1_1).build();
  }

  HttpResponse<String> send(HttpRequest request) throws IOException {
    Future<HttpResponse<String>> answer =
        client.sendAsync(request, HttpResponse.BodyHandlers.ofString());
    try {
      return Objects.requireNonNull(Uninterruptibles.getUninterruptibly(answer, TIMEOUT));
    } catch (ExecutionException e) {
      throw new IOException(request.uri() + " failed with " + e.getCause(), e);
    } catch (TimeoutException e) {
      answer.cancel(true);
      throw new IOException(request.uri() + " did not answer", e);
    }
  }
}
