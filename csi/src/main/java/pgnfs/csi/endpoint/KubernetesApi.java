package pgnfs.csi.endpoint;

import com.google.common.net.HostAndPort;
import com.google.gson.Gson;
import com.google.gson.JsonObject;
import com.google.gson.JsonParser;
import java.io.IOException;
import java.net.HttpURLConnection;
import java.net.URI;
import java.net.http.HttpClient;
import java.net.http.HttpRequest;
import java.net.http.HttpResponse;
import java.nio.file.Files;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.cert.PKIXBuilderParameters;
import java.util.Map;
import java.util.Optional;
import javax.net.ssl.CertPathTrustManagerParameters;
import javax.net.ssl.SSLContext;
import javax.net.ssl.TrustManagerFactory;
import pgnfs.base.UserError;
import pgnfs.base.pem.Pem;

/** The API server, as the service account of this pod. */
final class KubernetesApi {
  private static final Path ACCOUNT = Path.of("/var/run/secrets/kubernetes.io/serviceaccount");

  private final String origin;
  private final String namespace;
  private final Http http;

  KubernetesApi(Map<String, String> environment) throws IOException, GeneralSecurityException {
    String host = environment.get("KUBERNETES_SERVICE_HOST");
    String port = environment.get("KUBERNETES_SERVICE_PORT");
    if (host == null || port == null || !Files.isReadable(ACCOUNT.resolve("token"))) {
      throw new UserError("This command runs only in a pod that has a service account's token.");
    }
    origin = "https://" + HostAndPort.fromParts(host, Integer.parseInt(port));
    namespace = Files.readString(ACCOUNT.resolve("namespace")).strip();
    var authorities =
        new PKIXBuilderParameters(Pem.read(ACCOUNT.resolve("ca.crt")).anchors(), null);
    authorities.setRevocationEnabled(false);
    var trust = TrustManagerFactory.getInstance("PKIX");
    trust.init(new CertPathTrustManagerParameters(authorities));
    var tls = SSLContext.getInstance("TLS");
    tls.init(null, trust.getTrustManagers(), null);
    http = new Http(HttpClient.newBuilder().sslContext(tls));
  }

  String namespace() {
    return namespace;
  }

  /** Returns nothing if there is no such object. */
  Optional<JsonObject> get(String path) throws IOException {
    HttpResponse<String> response = http.send(request(path).build());
    return response.statusCode() == HttpURLConnection.HTTP_NOT_FOUND
        ? Optional.empty()
        : Optional.of(object(response));
  }

  /** Makes the object if need be, and sets the given fields of it. */
  JsonObject apply(String path, Map<String, ?> fields) throws IOException {
    return object(patch(path + "?fieldManager=pgnfs&force=true", "apply-patch+yaml", fields));
  }

  /** Returns false if the fields have a resourceVersion that the object no longer has. */
  boolean merge(String path, Map<String, ?> fields) throws IOException {
    HttpResponse<String> response = patch(path, "merge-patch+json", fields);
    if (response.statusCode() == HttpURLConnection.HTTP_CONFLICT) {
      return false;
    }
    object(response);
    return true;
  }

  private HttpResponse<String> patch(String path, String type, Map<String, ?> fields)
      throws IOException {
    return http.send(
        request(path)
            .header("Content-Type", "application/" + type)
            .method("PATCH", HttpRequest.BodyPublishers.ofString(new Gson().toJson(fields)))
            .build());
  }

  private HttpRequest.Builder request(String path) throws IOException {
    // The kubelet renews the token.
    String token = Files.readString(ACCOUNT.resolve("token")).strip();
    return HttpRequest.newBuilder(URI.create(origin + path))
        .header("Authorization", "Bearer " + token);
  }

  private static JsonObject object(HttpResponse<String> response) throws IOException {
    if (response.statusCode() / 100 != 2) {
      throw new IOException(
          "Kubernetes answered " + response.statusCode() + " " + response.body().strip());
    }
    return JsonParser.parseString(response.body()).getAsJsonObject();
  }
}
