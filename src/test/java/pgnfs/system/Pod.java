package pgnfs.system;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.JsonNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Base64;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Does a kubelet's part for a Pod that the API server has admitted: makes its containers. */
final class Pod {
  static final String ADDRESS = "10.40.0.5";

  private static final Pattern REFERENCE = Pattern.compile("\\$\\((\\w+)\\)");

  private final Sandbox sandbox;
  private final PrivateMachine machine;
  private final ApiServer cluster;
  private final JsonNode spec;
  private final Map<String, String> fields;

  Pod(Sandbox sandbox, PrivateMachine machine, ApiServer cluster, String name) throws Exception {
    fields = Map.of("metadata.name", name, "status.podIP", ADDRESS, "spec.nodeName", "node");
    machine.addAddress(ADDRESS);
    this.sandbox = sandbox;
    this.machine = machine;
    this.cluster = cluster;
    spec = cluster.get("pod/" + name).required("spec");
  }

  Container server() throws Exception {
    JsonNode description = serverDescription();
    String limit = description.requiredAt("/resources/limits/memory").asText();
    return container(description).memoryLimit(limit.replace("i", ""));
  }

  Container sidecar(String name) throws Exception {
    return container(Json.named(spec.path("initContainers"), name));
  }

  /** Makes one of the server's probes, such as its livenessProbe, and returns the HTTP status. */
  int probe(String kind) throws Exception {
    JsonNode request = serverDescription().required(kind).required("httpGet");
    return machine.httpStatus(
        ADDRESS, port(request.required("port")), request.required("path").asText());
  }

  /** The number of the server's port that has this name. */
  private int port(JsonNode name) {
    return Json.named(serverDescription().path("ports"), name.asText())
        .required("containerPort")
        .asInt();
  }

  Path volume(String name) throws Exception {
    JsonNode volume = Json.named(spec.path("volumes"), name);
    Path directory = Files.createDirectories(sandbox.path("volume-" + name));
    if (volume.has("projected")) {
      cluster.project(spec.required("serviceAccountName").asText(), directory);
    }
    Files.setAttribute(directory, "unix:gid", spec.at("/securityContext/fsGroup").asInt(0));
    // A new disk belongs to root, so only the pod's fsGroup opens it.
    boolean grouped = spec.path("securityContext").has("fsGroup");
    int mode = volume.has("emptyDir") ? 0777 : grouped ? 02775 : 0755;
    return Files.setAttribute(directory, "unix:mode", mode);
  }

  private JsonNode serverDescription() {
    return Json.named(spec.path("containers"), "pgnfs");
  }

  private Container container(JsonNode description) throws Exception {
    Map<String, String> variables = variables(description);
    Image image = Image.named(sandbox, description.required("image").asText());
    var container =
        new Container(sandbox, machine, image)
            .entryPoint(expand(description.path("command"), variables))
            .arguments(expand(description.path("args"), variables));
    variables.forEach(container::with);
    JsonNode security = description.path("securityContext");
    if (security.has("runAsUser")) {
      container.user(
          security.path("runAsUser").asInt() + ":" + security.path("runAsGroup").asInt());
    }
    if (spec.path("securityContext").has("fsGroup")) {
      container.alsoInGroup(spec.at("/securityContext/fsGroup").asInt());
    }
    for (JsonNode mount : description.path("volumeMounts")) {
      container.volume(volume(mount.path("name").asText()), mount.path("mountPath").asText());
    }
    return container;
  }

  private Map<String, String> variables(JsonNode description) throws Exception {
    Map<String, String> variables = new HashMap<>();
    variables.put("KUBERNETES_SERVICE_HOST", "127.0.0.1");
    variables.put("KUBERNETES_SERVICE_PORT", "6443");
    for (JsonNode variable : description.path("env")) {
      JsonNode source = variable.path("valueFrom");
      String value = variable.path("value").asText();
      if (source.has("fieldRef")) {
        value = fields.get(source.at("/fieldRef/fieldPath").asText());
      } else if (source.has("secretKeyRef")) {
        value = secret(source.path("secretKeyRef"));
      }
      variables.put(variable.path("name").asText(), value);
    }
    return variables;
  }

  private String secret(JsonNode reference) throws Exception {
    JsonNode data = cluster.get("secret/" + reference.path("name").asText()).path("data");
    String encoded = data.required(reference.path("key").asText()).asText();
    return new String(Base64.getDecoder().decode(encoded), UTF_8);
  }

  /** Kubernetes leaves a reference to an unknown variable as it is. */
  private static List<String> expand(JsonNode words, Map<String, String> variables) {
    return Json.strings(words).stream()
        .map(REFERENCE::matcher)
        .map(
            word ->
                word.replaceAll(
                    found ->
                        Matcher.quoteReplacement(
                            variables.getOrDefault(found.group(1), found.group()))))
        .toList();
  }
}
