package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import pgnfs.launch.Child;
import pgnfs.launch.Outcome;

/**
 * The chart on a real API server that has no custom resources, and the jars as the Pods that it
 * admits would run them. src/test/cluster has the tests on a kubelet.
 */
@Tag("deployment")
class ChartIT {
  private static final Path CHART = Dockerfile.PROJECT.resolve("docker/chart");
  private static final String NAMESPACE =
      """
      apiVersion: v1
      kind: Namespace
      metadata: {name: pgnfs, labels: {pod-security.kubernetes.io/enforce: restricted}}
      """;

  @AutoClose private static final Sandbox SHARED = new Sandbox();
  private static ApiServer cluster;

  @AutoClose private final Sandbox sandbox = new Sandbox();

  @BeforeAll
  static void startCluster() throws Exception {
    KernelClient.checkMachine();
    Needs.programs("curl", "flock");
    cluster = new ApiServer(SHARED);
    cluster.create(NAMESPACE).succeeded();
    // A controller would make this.
    cluster.kubectl("create", "serviceaccount", "default").succeeded();
  }

  @Test
  void podWithPostgresPublishesItselfWhileItServes() throws Exception {
    install(
        "--set-json=server.exports=[\"/uploads -rw,no_root_squash " + Admission.NETWORK + "\"]");
    PrivateMachine node = cluster.machine();
    Pod pod = createPod("default", node);
    Child publisher = pod.sidecar("endpoint").start();
    Container server = pod.server();
    Child serving = server.start();

    serving.awaitOutput("Waiting");
    publisher.awaitUntil(() -> Files.exists(pod.volume("endpoint-tmp").resolve("ready")));
    assertThat(pod.probe("startupProbe")).isEqualTo(200);
    assertThat(pod.probe("livenessProbe")).isEqualTo(200);
    assertThat(pod.probe("readinessProbe")).isEqualTo(503);
    assertThat(endpoint()).isEmpty();
    pod.sidecar("postgres").start().awaitOutput("ready to accept connections");
    publisher.awaitUntil(() -> endpoint().equals(Pod.ADDRESS));
    assertThat(pod.probe("readinessProbe")).isEqualTo(200);
    assertDatabaseIsThePodsAlone(pod, node);

    cluster.kubectl("delete", "endpointslice/pgnfs").succeeded();
    publisher.awaitUntil(() -> endpoint().equals(Pod.ADDRESS));
    server
        .exec("pgnfs", "volume", "create", "uploads", "--size=3Gi", "--compression=zstd")
        .succeeded();
    assertThat(
            Admission.assertOnlyInsidersMount(
                sandbox, node, Pod.ADDRESS, "/uploads", List.of("nfsvers=4.2")))
        .isEqualTo(3L << 30);
    assertThat(scrape(node))
        .as("the buffer is a sixteenth of a heap that is half of the limit of 1 GiB")
        .containsPattern("pgnfs_write_buffer_limit_bytes\\S* " + (double) (32 << 20));

    assertThat(Container.stop(serving).succeeded()).contains("Stopped");
    Container.stop(publisher);
    assertThat(endpoint()).isEmpty();
  }

  private static String endpoint() throws Exception {
    String addresses = "--output=jsonpath={.items[*].endpoints[*].addresses[*]}";
    return cluster
        .kubectl("get", "endpointslices", "--selector=kubernetes.io/service-name=pgnfs", addresses)
        .succeeded();
  }

  private static String scrape(PrivateMachine node) throws Exception {
    String port = cluster.get("deployment/pgnfs").findValuesAsText("prometheus.io/port").get(0);
    String get = "curl --noproxy '*' -fsS http://%s:%s/metrics".formatted(Pod.ADDRESS, port);
    return node.start(get).finish().succeeded();
  }

  private void assertDatabaseIsThePodsAlone(Pod pod, PrivateMachine node) throws Exception {
    String connect = "exec bash -c ': </dev/tcp/%s/5432'".formatted(Pod.ADDRESS);
    assertThat(node.start(connect).finish().err()).contains("Connection refused");
    String disk = pod.volume("database").toString();
    assertThat(sandbox.run("flock", "--nonblock", "-E", "75", disk, "true").status()).isEqualTo(75);
  }

  @Test
  void standbyOnAnExistingDatabaseIsReadyAndHasABudget() throws Exception {
    String password = "p@ss/word?";
    install("--set=database.secret=files,standby=true");
    String uri = "--from-literal=uri=postgres://ann@db.example/files";
    cluster
        .kubectl("create", "secret", "generic", "files", uri, "--from-literal=password=" + password)
        .succeeded();
    var node = new PrivateMachine(sandbox);
    Pod pod = createPod("standby", node);
    new Container(sandbox, node, Image.postgres(sandbox))
        .with("POSTGRES_USER", "ann")
        .with("POSTGRES_DB", "files")
        .with("POSTGRES_PASSWORD", password)
        .tmpfs("/var/lib/postgresql", "mode=1777")
        .tmpfs("/var/run/postgresql", "mode=1777")
        .start();
    // Not loopback, where PostgreSQL would ask for no password.
    Container server = pod.server().knowsHost("db.example", Pod.ADDRESS);
    server.with("PGNFS_HTTP_PORT", "off").start().awaitOutput("Serving NFS");
    server.with("PGNFS_HTTP_PORT", "9049").start().awaitOutput("Waiting to take over");

    assertThat(pod.probe("readinessProbe")).isEqualTo(200);
    JsonNode deployment = cluster.get("deployment/pgnfs").path("spec");
    assertThat(deployment.path("replicas").asInt()).isEqualTo(2);
    assertThat(deployment.at("/strategy/rollingUpdate/maxUnavailable").asText()).isEqualTo("0");
    assertThat(cluster.get("poddisruptionbudget/pgnfs").at("/spec/selector/matchLabels"))
        .isEqualTo(deployment.at("/template/metadata/labels"));
  }

  @Test
  void neitherAnUpgradeNorUninstallingDeletesTheDatabase() throws Exception {
    install();
    JsonNode claim = cluster.get("pvc/pgnfs-database").path("metadata");

    install("--set=database.secret=other");
    assertThat(helm(List.of("upgrade")).err())
        .contains("of the Secret other", "the claim pgnfs-database");
    helm(List.of("upgrade"), "--reuse-values").succeeded();
    install();
    cluster.run(List.of("helm", "uninstall", "pgnfs")).succeeded();

    assertThat(cluster.kubectl("get", "deployment/pgnfs").err()).contains("NotFound");
    JsonNode left = cluster.get("pvc/pgnfs-database").path("metadata");
    assertThat(left.path("uid")).isEqualTo(claim.path("uid"));
    assertThat(left.has("deletionTimestamp")).isFalse();
  }

  @Test
  void onlyTheNodePluginIsPrivilegedAndItHasNoCredentials() throws Exception {
    install();
    ObjectNode plugin = podFromTemplate("daemonset/pgnfs-node", "plugin");
    JsonNode server = podFromTemplate("deployment/pgnfs", "server");

    assertThat(cluster.create(plugin.toString()).err())
        .contains("violates PodSecurity", "privileged (container \"driver\" must not");
    assertThat(plugin.toString()).doesNotContain("PGNFS_DATABASE", "serviceAccountToken");
    assertThat(List.of(plugin, server))
        .allMatch(pod -> !pod.requiredAt("/spec/automountServiceAccountToken").asBoolean());
    assertThat(Json.named(server.at("/spec/containers"), "pgnfs").toString())
        .doesNotContain("token");
    assertThat(accountMay("patch", "endpointslices/pgnfs")).isTrue();
    assertThat(accountMay("create", "endpointslices/other")).isFalse();
    assertThat(accountMay("get", "secrets")).isFalse();

    JsonNode policy = cluster.get("networkpolicy/pgnfs").path("spec");
    assertThat(policy.at("/podSelector/matchLabels")).isEqualTo(server.at("/metadata/labels"));
    assertThat(policy.findValuesAsText("port")).isEqualTo(server.findValuesAsText("containerPort"));
    assertThat(policy.at("/ingress/1/from").toString()).contains("\"monitoring\"");
  }

  private static boolean accountMay(String verb, String object) throws Exception {
    String account = "--as=system:serviceaccount:pgnfs:pgnfs";
    return cluster.kubectl("auth", "can-i", verb, object, account).out().startsWith("yes");
  }

  @Test
  void customResourcesAreMadeWhereTheClusterHasThem() throws Exception {
    String objects =
        template("--api-versions=monitoring.coreos.com/v1,snapshot.storage.k8s.io/v1").succeeded();
    Path file = Files.writeString(sandbox.path("objects.yaml"), objects);
    // The server lacks these types, so kubectl only reads the objects.
    String fields = "--output=jsonpath={.kind} {..containers[*].name} {.spec.groups..alert} ";
    String read =
        cluster.kubectl("label", "--local", "--filename=" + file, "a=b", fields).succeeded();

    assertThat(read).contains("VolumeSnapshotClass", "snapshotter", "PodMonitor");
    assertThat(Files.readAllLines(CHART.resolve("monitoring/alerts.yml")))
        .filteredOn(line -> line.contains("- alert: "))
        .isNotEmpty()
        .allSatisfy(line -> assertThat(read).contains(line.replaceFirst(".*: ", "")));
    assertThat(template().succeeded()).doesNotContain("csi-snapshotter");
  }

  @Test
  void numbersAndAnUnquotedOffBecomeTextAsTheyWereWritten() throws Exception {
    String values = "storageClass: {parameters: {files: 5000000, dedup: on, history: off}}";
    Path file = Files.writeString(sandbox.path("values.yaml"), values);

    assertThat(template("--values=" + file).succeeded())
        .contains("\"dedup\": \"on\"", "\"files\": \"5000000\"", "\"history\": \"off\"");
  }

  @Test
  void postgresRunsAloneForARestore() throws Exception {
    install("--set=postgres.alone=true");

    JsonNode pod = cluster.get("deployment/pgnfs").at("/spec/template/spec");

    assertThat(pod.findValuesAsText("image")).containsExactly("postgres:18");
    assertThat(pod.at("/containers/0/name").asText()).isEqualTo("postgres");
  }

  @Test
  void mistakesInTheValuesAreNamed() throws Exception {
    assertThat(template("--set=image=").err()).contains("Set image");
    assertThat(template("--set=standby=true").err()).contains("set database.secret");
    assertThat(template("--set=database.secretName=a").err()).contains("secretName", "not allowed");
    assertThat(template("--set=storageClass.default=true").err()).contains("pgnfs's own class");
    assertThat(template("--set=postgres.storageClass=pgnfs").err()).contains("pgnfs's own class");
  }

  private static void install(String... arguments) throws Exception {
    cluster.kubectl("delete", "deployment/pgnfs", "--ignore-not-found").succeeded();
    helm(List.of("upgrade", "--install"), arguments).succeeded();
  }

  private static Outcome template(String... arguments) throws Exception {
    return helm(List.of("template"), arguments);
  }

  private static Outcome helm(List<String> verb, String... arguments) throws Exception {
    List<String> command = new ArrayList<>(List.of("helm"));
    command.addAll(verb);
    command.addAll(List.of("pgnfs", CHART.toString(), "--set=image=pgnfs:local"));
    command.addAll(List.of(arguments));
    return cluster.run(command);
  }

  /** Pod Security only warns about a Deployment. It is the Pod that it would refuse. */
  private Pod createPod(String name, PrivateMachine node) throws Exception {
    cluster.create(podFromTemplate("deployment/pgnfs", name).toString()).succeeded();
    return new Pod(sandbox, node, cluster, name);
  }

  private static ObjectNode podFromTemplate(String workload, String name) throws Exception {
    ObjectNode pod = cluster.get(workload).withObject("/spec/template");
    pod.put("apiVersion", "v1").put("kind", "Pod").withObject("/metadata").put("name", name);
    return pod;
  }
}
