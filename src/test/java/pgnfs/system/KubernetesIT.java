package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.collect.Lists;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import pgnfs.launch.Child;
import pgnfs.launch.Outcome;

/** The manifests on a real API server, and the jar as the Pods that it admits would run it. */
@Tag("deployment")
class KubernetesIT {
  private static final Path MANIFESTS = Dockerfile.PROJECT.resolve("docker/kubernetes");
  private static final String ADMITTED = "ADMITTED_NETWORK=" + Admission.NETWORK;

  @AutoClose private static final Sandbox SHARED = new Sandbox();
  private static ApiServer cluster;

  @AutoClose private final Sandbox sandbox = new Sandbox();
  private PrivateMachine node;

  @BeforeAll
  static void startCluster() throws Exception {
    KernelClient.checkMachine();
    Needs.programs("curl", "flock");
    cluster = new ApiServer(SHARED);
    cluster.create(Files.readString(MANIFESTS.resolve("base/namespace.yaml"))).succeeded();
    // A controller would make this.
    cluster.kubectl("create", "serviceaccount", "default").succeeded();
  }

  @Test
  void podWithPostgresServesAClaimToTheAdmittedNetworkOnly() throws Exception {
    apply("with-postgres", ADMITTED).succeeded();
    Pod pod = createPod("with-postgres");
    String address = routeServiceTo(pod);
    Container server = pod.server();
    Child serving = server.start();

    serving.awaitOutput("Waiting");
    assertThat(pod.probe("startupProbe", address)).isEqualTo(200);
    assertThat(pod.probe("livenessProbe", address)).isEqualTo(200);
    assertThat(pod.probe("readinessProbe", address)).isEqualTo(503);
    pod.sidecar().start().awaitOutput("ready to accept connections");
    serving.awaitUntil(() -> pod.probe("readinessProbe", address) == 200);
    assertDatabaseIsThePodsAlone(pod, address);

    server
        .exec("pgnfs", "volume", "create", "uploads", "--size=3Gi", "--compression=zstd")
        .succeeded();
    cluster.create(claim("uploads", "3Gi", "default").succeeded()).succeeded();
    JsonNode volume = cluster.get("persistentvolume/pgnfs-uploads").path("spec");
    long size =
        Admission.assertOnlyInsidersMount(
            sandbox,
            node,
            volume.at("/nfs/server").asText(),
            volume.at("/nfs/path").asText(),
            Json.strings(volume.path("mountOptions")));

    assertThat(size).isEqualTo(3L << 30);
    assertThat(scrape(address))
        .as("the buffer is a sixteenth of a heap that is half of the limit of 1 GiB")
        .containsPattern("pgnfs_write_buffer_limit_bytes\\S* " + (double) (32 << 20));
    assertThat(Container.stop(serving).succeeded()).contains("Stopped");
  }

  private String scrape(String address) throws Exception {
    String port = cluster.get("deployment/pgnfs").findValuesAsText("prometheus.io/port").get(0);
    String get = "curl --noproxy '*' -fsS http://%s:%s/metrics".formatted(address, port);
    return node.start(get).finish().succeeded();
  }

  private void assertDatabaseIsThePodsAlone(Pod pod, String address) throws Exception {
    assertThat(node.start("exec bash -c ': </dev/tcp/%s/5432'".formatted(address)).finish().err())
        .contains("Connection refused");
    String disk = pod.volume("database").toString();
    assertThat(sandbox.run("flock", "--nonblock", "-E", "75", disk, "true").status()).isEqualTo(75);
  }

  @Test
  void podOnAnExistingDatabaseServesTheStorageClassToTheAdmittedNetworkOnly() throws Exception {
    String password = "p@ss/word?";
    apply("existing-database", ADMITTED).succeeded();
    cluster
        .kubectl(
            "create",
            "secret",
            "generic",
            "database",
            "--from-literal=uri=postgres://ann@db.example/files",
            "--from-literal=password=" + password)
        .succeeded();
    Pod pod = createPod("existing-database");
    String address = routeServiceTo(pod);
    new Container(sandbox, node, Image.postgres(sandbox))
        .with("POSTGRES_USER", "ann")
        .with("POSTGRES_DB", "files")
        .with("POSTGRES_PASSWORD", password)
        .tmpfs("/var/lib/postgresql", "mode=1777")
        .tmpfs("/var/run/postgresql", "mode=1777")
        .start();
    // Not loopback, where PostgreSQL would ask for no password.
    node.addAddress("10.30.0.1");
    Child serving = pod.server().knowsHost("db.example", "10.30.0.1").start();
    serving.awaitUntil(() -> pod.probe("readinessProbe", address) == 200);

    JsonNode storageClass = cluster.get("storageclass/pgnfs-shared");
    Admission.assertOnlyInsidersMount(
        sandbox,
        node,
        storageClass.at("/parameters/server").asText(),
        storageClass.at("/parameters/share").asText(),
        Json.strings(storageClass.path("mountOptions")));
  }

  @Test
  void policyAdmitsTheSameNetworkAndTheMonitoringNamespace() throws Exception {
    apply("with-postgres", ADMITTED).succeeded();
    JsonNode policy = cluster.get("networkpolicy/pgnfs").path("spec");
    JsonNode deployment = cluster.get("deployment/pgnfs").path("spec");

    assertThat(policy.at("/podSelector/matchLabels"))
        .isNotEmpty()
        .isEqualTo(deployment.at("/template/metadata/labels"));
    assertThat(policy.findValuesAsText("cidr")).containsExactly(Admission.NETWORK);
    assertThat(Json.strings(policy.findPath("values"))).containsExactly("monitoring");
    assertThat(policy.findValuesAsText("port"))
        .isEqualTo(deployment.findValuesAsText("containerPort"));
    assertThat(deployment.at("/strategy/type").asText()).isEqualTo("Recreate");
  }

  @Test
  void failoverOverlayRunsTwoPodsThatAreReplacedOnlyWhenDeleted() throws Exception {
    apply("failover", ADMITTED).succeeded();
    JsonNode set = cluster.get("statefulset/pgnfs").path("spec");
    assertThat(set.path("replicas").asInt()).isEqualTo(2);
    // In order, the second would wait for the first, which as a standby is never ready.
    assertThat(set.path("podManagementPolicy").asText()).isEqualTo("Parallel");
    assertThat(set.at("/updateStrategy/type").asText()).isEqualTo("OnDelete");
    assertThat(cluster.get("service/pgnfs").at("/spec/selector"))
        .isEqualTo(set.at("/template/metadata/labels"));
    assertThat(set.findValue("secretKeyRef").path("name").asText()).isEqualTo("database");
    assertThat(set.findValue("image").asText()).isEqualTo("pgnfs:local");
  }

  @Test
  void namespaceRefusesThePodOnceItIsLessConfined() throws Exception {
    apply("with-postgres", ADMITTED).succeeded();
    ObjectNode pod = podFromTemplate("weakened");
    pod.withObject("/spec/containers/0/securityContext").remove("capabilities");

    assertThat(cluster.create(pod.toString()).err())
        .contains("Forbidden", "violates PodSecurity \"restricted:latest\"", "capabilities");
  }

  @Test
  void nothingIsAppliedWithoutTheNetwork() throws Exception {
    Outcome forgotten = apply("with-postgres", "");

    assertThat(forgotten.status()).isOne();
    assertThat(forgotten.out()).isEmpty();
    assertThat(forgotten.err()).contains("ADMITTED_NETWORK` is missing");
  }

  @Test
  void emptyNetworkIsRefusedByTheClusterAndByTheServer() throws Exception {
    assertThat(apply("with-postgres", "ADMITTED_NETWORK=").err()).contains("ipBlock.cidr");

    // kubectl has applied the other objects all the same.
    assertThat(createPod("empty-network").server().start().finish().err())
        .contains("--export", "no client");
  }

  @Test
  void claimRefusesWhatKubernetesWouldReadDifferently() throws Exception {
    assertThat(claim("My_Files", "1Gi", "default").err()).contains("'My_Files'");
    assertThat(claim("files", "1G", "default").err()).contains("'1G'");
    assertThat(claim("files", "1Gi").err()).contains("namespace");
  }

  @Test
  void prometheusOperatorIsGivenEveryAlertRule() throws Exception {
    // The server lacks the operator's types, so kubectl only reads the objects.
    String read = "\"$0\" | kubectl label --local -f - a=b -o 'jsonpath={.spec.groups..alert}'";
    String script = MANIFESTS.resolve("prometheus-operator").toString();
    String alerts = cluster.run(List.of("sh", "-c", read, script)).succeeded();

    assertThat(Files.readAllLines(MANIFESTS.resolveSibling("monitoring/alerts.yml")))
        .filteredOn(line -> line.contains("- alert: "))
        .isNotEmpty()
        .allSatisfy(line -> assertThat(alerts).contains(line.replaceFirst(".*: ", "")));
  }

  /** Applies an overlay as the manual says: after adding a line to the settings. */
  private Outcome apply(String overlay, String setting) throws Exception {
    Path copy = sandbox.path("kubernetes");
    sandbox.run("cp", "-r", MANIFESTS.toString(), copy.toString()).succeeded();
    Files.writeString(copy.resolve("base/settings.env"), setting + "\n", StandardOpenOption.APPEND);
    return cluster.kubectl("apply", "--warnings-as-errors", "-k", copy.resolve(overlay).toString());
  }

  private static Outcome claim(String... arguments) throws Exception {
    return cluster.run(Lists.asList(MANIFESTS.resolve("claim").toString(), arguments));
  }

  /** Pod Security only warns about a Deployment. It is the Pod that it would refuse. */
  private Pod createPod(String name) throws Exception {
    cluster.create(podFromTemplate(name).toString()).succeeded();
    node = new PrivateMachine(sandbox);
    return new Pod(sandbox, node, cluster, name);
  }

  private static ObjectNode podFromTemplate(String name) throws Exception {
    ObjectNode pod = cluster.get("deployment/pgnfs").withObject("/spec/template");
    pod.put("apiVersion", "v1").put("kind", "Pod").withObject("/metadata").put("name", name);
    return pod;
  }

  /** Does kube-proxy's part, by giving the pod the Service's address. */
  private String routeServiceTo(Pod pod) throws Exception {
    JsonNode service = cluster.get("service/pgnfs").path("spec");
    assertThat(service.path("selector"))
        .isEqualTo(cluster.get("deployment/pgnfs").at("/spec/template/metadata/labels"));
    assertThat(pod.port(service.at("/ports/0/targetPort")))
        .isEqualTo(service.at("/ports/0/port").asInt());
    String address = service.path("clusterIP").asText();
    node.addAddress(address);
    return address;
  }
}
