package pgnfs.csi.node;

import static io.grpc.Status.Code.ALREADY_EXISTS;
import static io.grpc.Status.Code.FAILED_PRECONDITION;
import static io.grpc.Status.Code.INVALID_ARGUMENT;
import static io.grpc.Status.Code.NOT_FOUND;
import static io.grpc.Status.Code.UNAVAILABLE;
import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.csi.testing.Caller.MIB;
import static pgnfs.csi.testing.Caller.assertRefused;
import static pgnfs.csi.testing.Caller.capability;
import static pgnfs.csi.testing.Caller.claim;

import com.google.common.net.HostAndPort;
import java.io.IOException;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Executors;
import java.util.function.Consumer;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import pgnfs.csi.rpc.Plugin;
import pgnfs.csi.testing.Caller;
import pgnfs.csi.v1.NodeGetVolumeStatsRequest;
import pgnfs.csi.v1.NodePublishVolumeRequest;
import pgnfs.csi.v1.NodeUnpublishVolumeRequest;
import pgnfs.csi.v1.Volume;
import pgnfs.csi.v1.VolumeCapability.AccessMode.Mode;
import pgnfs.csi.v1.VolumeUsage;
import pgnfs.db.url.DatabaseAddress;
import pgnfs.fs.MountKey;
import pgnfs.testing.Eventually;
import pgnfs.testing.Tables;

/**
 * The node plugin on a real kernel. The tool csi-sanity runs this in its guest, where a controller
 * listens, and where the server can be cut off in silence.
 */
@Timeout(300)
class NodeInGuest {
  private static final Path RUN = Path.of("/run/csi");
  private static final String SERVER = System.getenv("SERVER");

  private static volatile Duration skew = Duration.ZERO;
  private static Plugin plugin;
  private static Caller controller;
  private static Caller kubelet;

  private final Path one = RUN.resolve("pod one");
  private final Path two = RUN.resolve("two");
  private Volume volume;

  @BeforeAll
  static void start() {
    var server = HostAndPort.fromParts(SERVER, Integer.parseInt(System.getenv("PORT")));
    plugin =
        new Plugin(
            RUN.resolve("own.sock"),
            new NodeService("node-7", server, () -> Instant.now().plus(skew)));
    kubelet = new Caller(RUN.resolve("own.sock"));
    controller = new Caller(RUN.resolve("controller.sock"));
  }

  @AfterAll
  static void stop() {
    controller.close();
    kubelet.close();
    plugin.close();
  }

  @BeforeEach
  void create() {
    skew = Duration.ZERO;
    volume = controller.create(claim(4 * MIB).putParameters("files", "100"));
  }

  @AfterEach
  void delete() {
    for (Path target : List.of(one, two)) {
      unpublish(target);
      assertThat(target).doesNotExist();
    }
    controller.delete(volume);
  }

  @Test
  void podsOfOneGroupShareWhatEitherMakes() throws Exception {
    publish(withGroup(one, "3000"));
    assertThat(
            run(
                1001,
                3000,
                one,
                "umask 022; mkdir d; echo a >d/f; echo s >d/private; chmod 600 d/private; stat -c '%g %A' d/f"))
        .startsWith("3000 -rw-")
        .doesNotContain("x");
    String acl = run(0, 0, one, "nfs4_getfacl .");
    publish(withGroup(two, "3000"));

    assertThat(run(0, 0, two, "nfs4_getfacl .")).isEqualTo(acl).contains(":3000:");
    assertThat(run(1002, 3000, two, "echo b >>d/f && mkdir d/e && mv d/f d/e/ && cat d/e/f"))
        .isEqualTo("a\nb\n");
    assertThat(run(1002, 3000, two, "cat d/private")).contains("Permission denied");
    assertThat(run(1003, 4000, two, "echo c >>d/e/f")).contains("Permission denied");
  }

  @Test
  void groupIsAppliedByARetryAndTouchesOnlyTheRoot() throws Exception {
    publish(request(one));
    run(0, 0, one, "touch old; chmod 700 .");
    publish(withGroup(one, "3000"));
    assertThat(run(1001, 3000, one, "touch new && stat -c %g . new old"))
        .isEqualTo("3000\n3000\n0\n");
  }

  @Test
  void readOnlyMountSharesFilesWithAWritableOne() throws Exception {
    publish(withGroup(two, "3000").setReadonly(true));
    publish(request(one));
    assertThat(run(0, 0, two, "cat f")).contains("No such file");
    run(0, 0, one, "echo a >f");
    assertThat(run(0, 0, two, "cat f; stat -c %g .; touch g"))
        .startsWith("a\n0\n")
        .contains("Read-only file system");

    publish(request(one));
    assertRefused(ALREADY_EXISTS, () -> publish(request(one).setReadonly(true)));
    assertRefused(
        ALREADY_EXISTS,
        () -> publish(request(one).putVolumeContext("key", MountKey.random().secret())));
    assertThat(Mount.all()).filteredOn(mount -> mount.keyId().isPresent()).hasSize(2);
  }

  @Test
  void claimFillsAndGrowsWhileItIsMounted() throws Exception {
    publish(request(one));
    String fill = "dd if=/dev/urandom of=f bs=1M count=6 conv=fsync status=none";
    assertThat(run(0, 0, one, fill)).contains("No space left");
    controller.expand(volume, 8 * MIB);
    assertThat(run(0, 0, one, fill)).isEmpty();

    assertThat(usage(one))
        .containsExactly(
            VolumeUsage.newBuilder()
                .setUnit(VolumeUsage.Unit.BYTES)
                .setTotal(8 * MIB)
                .setUsed(6 * MIB)
                .setAvailable(2 * MIB)
                .build(),
            VolumeUsage.newBuilder()
                .setUnit(VolumeUsage.Unit.INODES)
                .setTotal(100)
                .setUsed(2)
                .setAvailable(98)
                .build());
  }

  @Test
  void optionsReachTheKernelAndWrongOnesMountNothing() throws Exception {
    var request = withGroup(one, "3000");
    request
        .getVolumeCapabilityBuilder()
        .getMountBuilder()
        .addMountFlags("nfsvers=4.1,noexec")
        .addMountFlags("actimeo=1");
    publish(request);
    assertThat(run(0, 0, one, "findmnt -no OPTIONS ."))
        .contains("noexec", "vers=4.1", "acregmax=1", "hard", "lookupcache=pos");

    request
        .setTargetPath(two.toString())
        .getVolumeCapabilityBuilder()
        .getMountBuilder()
        .addMountFlags("nonsense");
    assertRefused(INVALID_ARGUMENT, () -> publish(request));
    String wrong = MountKey.random().secret();
    assertThat(assertRefused(NOT_FOUND, () -> publish(request(two).putVolumeContext("key", wrong))))
        .doesNotContain(wrong);
    assertThat(Mount.at(two)).isEmpty();
  }

  @Test
  void claimForOnePodIsMountedOnce() {
    var only = capability(Mode.SINGLE_NODE_SINGLE_WRITER);
    publish(request(one).setVolumeCapability(only));
    publish(request(one).setVolumeCapability(only));
    assertRefused(FAILED_PRECONDITION, () -> publish(request(two).setVolumeCapability(only)));
    unpublish(one);
    publish(request(two).setVolumeCapability(only));
  }

  @Test
  void serverShowsNeitherTheKeyNorTheSecretOfTheNodesName() throws Exception {
    String host = run(0, 0, RUN, "hostname");
    publish(request(one));
    assertThat(run(0, 0, RUN, "hostname")).isEqualTo(host);
    run(0, 0, one, "touch f"); // The server records a client at its first open.
    try (var tables =
        new Tables(DatabaseAddress.parse(System.getenv("PGNFS_DATABASE"), Map.of()))) {
      assertThat(tables.text("SELECT string_agg(convert_from(key, 'UTF8'), ' ') FROM client"))
          .containsPattern("node-7#[0-9a-f]{32}");
    }
    Eventually.await("the status has the node", () -> page("status.json").contains("node-7"));
    assertThat(page("status.json") + page("metrics"))
        .contains(volume.getVolumeId())
        .doesNotContain("node-7#", volume.getVolumeContextOrThrow("key"));
  }

  @Test
  void tableOfMountsHasATicketAndNotTheKey() throws Exception {
    publish(request(one));
    assertThat(Files.readString(Path.of("/proc/mounts")))
        .contains(":/@")
        .doesNotContain(volume.getVolumeContextOrThrow("key"));

    skew = Duration.ofMinutes(-7);
    assertThat(assertRefused(NOT_FOUND, () -> publish(request(two)))).contains("clock");
    skew = Duration.ofMinutes(3);
    publish(request(two));
    run(0, 0, one, "echo a >f");
    assertThat(run(0, 0, two, "cat f")).isEqualTo("a\n");
  }

  @Test
  void podsThatStartTogetherAllGetTheClaim() {
    List<Path> pods = IntStream.range(0, 12).mapToObj(n -> RUN.resolve("pod" + n)).toList();
    inParallel(pods, pod -> publish(withGroup(pod, "3000")));
    assertThat(pods).allMatch(pod -> Mount.at(pod).isPresent());
    inParallel(pods, this::unpublish);
    assertThat(pods).noneMatch(Files::exists);
  }

  @Test
  void deletedClaimCanStillBeUnmounted() {
    publish(request(one));
    controller.delete(volume);
    assertRefused(NOT_FOUND, () -> publish(request(two)));
  }

  @Test
  void unpublishFollowsLinksAboveItsTargetAndDeletesNoFile() throws IOException {
    Path link = Files.createSymbolicLink(RUN.resolve("link"), RUN);
    publish(request(link.resolve("two")));
    unpublish(link.resolve("two"));
    assertThat(two).doesNotExist();

    Path file = Files.createFile(Files.createDirectory(two).resolve("file"));
    assertRefused(FAILED_PRECONDITION, () -> unpublish(two));
    Files.delete(file);
  }

  @Test
  void claimIsUnmountedWhileTheServerIsGoneAndNothingIsLost() throws Exception {
    publish(request(one));
    Path kept = RUN.resolve("kept");
    publish(request(kept));
    neighbor("replace", "lladdr 02:00:00:00:00:99 nud permanent");
    CompletableFuture<String> writer;
    try {
      writer = Eventually.inThread(() -> run(0, 0, kept, "echo patient >f && cat f"));
      assertRefused(UNAVAILABLE, () -> usage(one));
      unpublish(one);
      assertThat(one).doesNotExist();
      assertThat(writer).isNotDone();
    } finally {
      neighbor("del", "");
    }
    assertThat(writer.join()).isEqualTo("patient\n");

    neighbor("replace", "lladdr 02:00:00:00:00:99 nud permanent");
    try {
      unpublish(kept);
      assertThat(kept).doesNotExist();
    } finally {
      neighbor("del", "");
    }
  }

  private NodePublishVolumeRequest.Builder request(Path target) {
    return NodePublishVolumeRequest.newBuilder()
        .setVolumeId(volume.getVolumeId())
        .putAllVolumeContext(volume.getVolumeContextMap())
        .setVolumeCapability(capability(Mode.MULTI_NODE_MULTI_WRITER))
        .setTargetPath(target.toString());
  }

  private NodePublishVolumeRequest.Builder withGroup(Path target, String group) {
    var request = request(target);
    request.getVolumeCapabilityBuilder().getMountBuilder().setVolumeMountGroup(group);
    return request;
  }

  private static void inParallel(List<Path> pods, Consumer<Path> call) {
    pods.stream()
        .map(pod -> Eventually.inThread(Executors.callable(() -> call.accept(pod))))
        .toList()
        .forEach(CompletableFuture::join);
  }

  private static void publish(NodePublishVolumeRequest.Builder request) {
    kubelet.node().nodePublishVolume(request.build());
  }

  private void unpublish(Path target) {
    var request = NodeUnpublishVolumeRequest.newBuilder().setVolumeId(volume.getVolumeId());
    kubelet.node().nodeUnpublishVolume(request.setTargetPath(target.toString()).build());
  }

  private List<VolumeUsage> usage(Path target) {
    var request = NodeGetVolumeStatsRequest.newBuilder().setVolumeId(volume.getVolumeId());
    return kubelet
        .node()
        .nodeGetVolumeStats(request.setVolumePath(target.toString()).build())
        .getUsageList();
  }

  /** With a wrong hardware address for the server, all that is sent to it vanishes. */
  private static void neighbor(String verb, String rest) throws Exception {
    String device = "$(ip -o route get $SERVER | cut -d' ' -f3)";
    assertThat(run(0, 0, RUN, "ip neighbor %s $SERVER dev %s %s".formatted(verb, device, rest)))
        .isEmpty();
  }

  private static String page(String name) {
    try (var in =
        URI.create("http://%s:%s/%s".formatted(SERVER, System.getenv("HTTP_PORT"), name))
            .toURL()
            .openStream()) {
      return new String(in.readAllBytes(), StandardCharsets.UTF_8);
    } catch (IOException e) {
      throw new AssertionError(e);
    }
  }

  /**
   * Runs a script as a pod would, with its fsGroup beside its own, and returns all that it prints.
   */
  private static String run(int user, int group, Path directory, String script) throws Exception {
    Process shell =
        new ProcessBuilder(
                "setpriv",
                "--reuid=" + user,
                "--regid=" + user,
                "--groups=" + group,
                "sh",
                "-c",
                "cd \"$0\" && { " + script + "; }",
                directory.toString())
            .redirectErrorStream(true)
            .start();
    String output = new String(shell.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
    shell.waitFor();
    return output;
  }
}
