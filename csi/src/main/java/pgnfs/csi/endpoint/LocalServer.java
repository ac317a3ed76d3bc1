package pgnfs.csi.endpoint;

import java.io.IOException;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.util.OptionalInt;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** The {@code pgnfs serve} in this pod. */
final class LocalServer {
  private static final Pattern ACTIVE = Pattern.compile("active (\\d+)\n");

  private final Http http = new Http(HttpClient.newBuilder());
  private final HttpRequest role;

  LocalServer(int httpPort) {
    role = HttpRequest.newBuilder(URI.create("http://127.0.0.1:" + httpPort + "/role")).build();
  }

  OptionalInt activeIncarnation() {
    try {
      Matcher active = ACTIVE.matcher(http.send(role).body());
      return active.matches()
          ? OptionalInt.of(Integer.parseInt(active.group(1)))
          : OptionalInt.empty();
    } catch (IOException notRunning) {
      return OptionalInt.empty();
    }
  }
}
