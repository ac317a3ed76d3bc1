package pgnfs.csi.endpoint;

import com.google.common.primitives.Ints;
import com.google.gson.JsonArray;
import com.google.gson.JsonObject;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * The EndpointSlice of a Service that has no selector. It has the Service's name, and is deleted
 * with it. The chart does not make it, or an upgrade or a sync would put back an old endpoint.
 */
final class EndpointSlice implements Slice {
  private static final String INCARNATION = "pgnfs.io/incarnation";

  /** The pod that this process is in. */
  record Pod(String name, String address, String node) {}

  private final KubernetesApi api;
  private final String service;
  private final Pod pod;
  private final String path;

  EndpointSlice(KubernetesApi api, String service, Pod pod) {
    this.api = api;
    this.service = service;
    this.pod = pod;
    path = "/apis/discovery.k8s.io/v1/namespaces/" + api.namespace() + "/endpointslices/" + service;
  }

  /** Makes the slice if need be, and sets all of it but the endpoint. */
  JsonObject prepare() throws IOException {
    JsonObject owner =
        api.get("/api/v1/namespaces/" + api.namespace() + "/services/" + service)
            .orElseThrow(() -> new IOException("there is no Service " + service));
    JsonObject port =
        owner.getAsJsonObject("spec").getAsJsonArray("ports").get(0).getAsJsonObject();
    String uid = owner.getAsJsonObject("metadata").get("uid").getAsString();
    Map<String, ?> metadata =
        Map.of(
            "name",
            service,
            "labels",
            Map.of(
                "kubernetes.io/service-name",
                service,
                "endpointslice.kubernetes.io/managed-by",
                "pgnfs.io"),
            "ownerReferences",
            List.of(Map.of("apiVersion", "v1", "kind", "Service", "name", service, "uid", uid)));
    return api.apply(
        path,
        Map.ofEntries(
            Map.entry("apiVersion", "discovery.k8s.io/v1"),
            Map.entry("kind", "EndpointSlice"),
            Map.entry("metadata", metadata),
            Map.entry("addressType", pod.address().contains(":") ? "IPv6" : "IPv4"),
            Map.entry(
                "ports", List.of(Map.of("name", port.get("name"), "port", port.get("port"))))));
  }

  @Override
  public Seen read() throws IOException {
    Optional<JsonObject> stored = api.get(path);
    JsonObject slice = stored.isPresent() ? stored.get() : prepare();
    JsonObject metadata = slice.getAsJsonObject("metadata");
    String version = metadata.get("resourceVersion").getAsString();
    if (!(slice.get("endpoints") instanceof JsonArray endpoints) || endpoints.size() != 1) {
      return new Seen(version, null);
    }
    String address =
        endpoints.get(0).getAsJsonObject().getAsJsonArray("addresses").get(0).getAsString();
    Integer incarnation =
        metadata.get("annotations") instanceof JsonObject notes && notes.has(INCARNATION)
            ? Ints.tryParse(notes.get(INCARNATION).getAsString())
            : null;
    return new Seen(version, new Endpoint(address, Objects.requireNonNullElse(incarnation, 0)));
  }

  @Override
  public boolean replace(Seen seen, @Nullable Endpoint endpoint) throws IOException {
    Map<String, String> annotations =
        endpoint == null ? Map.of() : Map.of(INCARNATION, String.valueOf(endpoint.incarnation()));
    return api.merge(
        path,
        Map.of(
            "metadata",
            Map.of("resourceVersion", seen.version(), "annotations", annotations),
            "endpoints",
            endpoint == null ? List.of() : List.of(describe(endpoint))));
  }

  private Map<String, ?> describe(Endpoint endpoint) {
    return Map.of(
        "addresses", List.of(endpoint.address()),
        "conditions", Map.of("ready", true),
        "nodeName", pod.node(),
        "targetRef", Map.of("kind", "Pod", "namespace", api.namespace(), "name", pod.name()));
  }
}
