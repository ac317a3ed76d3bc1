package pgnfs.csi.controller;

import static io.grpc.Status.Code.ABORTED;
import static io.grpc.Status.Code.NOT_FOUND;
import static io.grpc.Status.Code.UNAVAILABLE;
import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.csi.testing.Caller.MIB;
import static pgnfs.csi.testing.Caller.assertRefused;
import static pgnfs.csi.testing.Caller.claim;
import static pgnfs.csi.testing.Caller.newId;
import static pgnfs.testing.Eventually.inThread;

import java.io.IOException;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgnfs.csi.v1.IdentityGrpc;
import pgnfs.csi.v1.Nothing;
import pgnfs.csi.v1.Snapshot;
import pgnfs.csi.v1.Volume;
import pgnfs.testing.Eventually;
import pgnfs.testing.Relay;
import pgnfs.testing.Tables;

/** Calls that overlap, come from two controllers, or lose their database half way. */
class RetriesTest extends ControllerFixture {
  private static Relay relay;
  private static Controller second;

  @BeforeAll
  static void startSecond() throws IOException {
    relay = new Relay(storage.database()::port);
    second = new Controller("second", storage.database().addressThrough(relay));
  }

  @AfterAll
  static void stopSecond() {
    second.close();
    relay.close();
  }

  @Test
  void controllerWaitsForItsDatabase() throws IOException {
    try (var late = new Relay(storage.database()::port)) {
      late.goDown();
      try (var early = new Controller("early", storage.database().addressThrough(late))) {
        var probe =
            IdentityGrpc.newBlockingStub(early.caller.channel())
                .probe(Nothing.getDefaultInstance());
        assertThat(probe.getReady().getValue()).isTrue();
        assertRefused(UNAVAILABLE, () -> early.caller.create(claim(MIB)));
        late.comeUp();
        assertThat(early.caller.create(claim(MIB)).getCapacityBytes()).isEqualTo(MIB);
      }
    }
  }

  @Test
  void fiftyClaimsAtOnceAreAllMade() {
    List<CompletableFuture<Volume>> calls =
        IntStream.range(0, 50)
            .mapToObj(n -> inThread(() -> caller.create(named("many", "c" + n / 2))))
            .toList();
    assertThat(calls.stream().map(call -> key(call.join()))).doesNotHaveDuplicates();
    assertThat(volumesStartingWith("many."))
        .hasSize(50)
        .filteredOn(name -> !name.contains("_"))
        .hasSize(25);
  }

  @Test
  void twoControllersMakeOneCloneAndARetryDoesNotPileUp() {
    Volume source = caller.create(claim(MIB));
    var request =
        named("race", "clone")
            .setVolumeContentSource(from(source, 0).getVolumeContentSource())
            .build();
    CompletableFuture<Volume> one;
    CompletableFuture<Volume> other;
    try (Tables holder = holdLog(source)) {
      one = inThread(() -> caller.create(request.toBuilder()));
      other = inThread(() -> second.caller.create(request.toBuilder()));
      awaitWaiters(2);
      assertRefused(ABORTED, () -> caller.create(request.toBuilder()));
    }
    assertThat(one.join()).isEqualTo(other.join());
    assertThat(volumesStartingWith("race.")).containsExactly("race.clone");
  }

  @Test
  void twoControllersTakeOneSnapshot() {
    Volume volume = caller.create(claim(MIB));
    String id = newId();
    CompletableFuture<Snapshot> one;
    CompletableFuture<Snapshot> other;
    try (Tables holder = holdLog(volume)) {
      one = inThread(() -> caller.snapshot(volume, id));
      other = inThread(() -> second.caller.snapshot(volume, id));
      awaitWaiters(2);
    }
    assertThat(one.join()).isEqualTo(other.join());
    assertThat(storage.admin(nameOf(volume)).list()).hasSize(1);
  }

  /** The clone would otherwise get the files of the snapshot that the volume is cut down to. */
  @Test
  void callsThatADeletionOvertakesFail() {
    Volume volume = caller.create(claim(MIB));
    caller.snapshot(volume, newId());
    List<CompletableFuture<?>> calls;
    try (Tables holder = holdLog(volume)) {
      calls =
          List.of(
              inThread(() -> assertRefused(NOT_FOUND, () -> caller.create(from(volume, MIB)))),
              inThread(() -> assertRefused(NOT_FOUND, () -> caller.snapshot(volume, newId()))),
              inThread(() -> assertRefused(NOT_FOUND, () -> caller.expand(volume, 2 * MIB))));
      awaitWaiters(3);
      holder.run(
          "SELECT delete_claim('%s', '_deleted', now_nanos())".formatted(volume.getVolumeId()));
    }
    calls.forEach(CompletableFuture::join);
  }

  @ParameterizedTest
  @ValueSource(strings = {"take_pin", "copy_batch", "make_claim", "COMMIT"})
  void cloneThatIsCutShortIsMadeOnceByItsRetry(String statement) {
    Volume source = caller.create(claim(MIB));
    files(source).create("file");
    String namespace = "cut-" + statement.hashCode();
    var request =
        named(namespace, "clone").setVolumeContentSource(from(source, 0).getVolumeContentSource());
    relay.loseReplyTo(statement);
    assertRefused(UNAVAILABLE, () -> second.caller.create(request));

    assertThat(files(second.caller.create(request)).names()).containsExactly("file");
    assertThat(volumesStartingWith(namespace)).containsExactly(namespace + ".clone");
    Eventually.await(
        "what was half made is gone",
        () -> {
          storage.cleanup().reclaim();
          return tables.number("SELECT count(*) FROM volume WHERE name IS NULL") == 0
              && tables.number("SELECT count(*) FROM snapshot WHERE holder IS NOT NULL") == 0;
        });
  }

  @Test
  void deletionsThatAreCutShortAreFinishedByTheirRetries() {
    Volume volume = caller.create(named("cut", "deleted"));
    Snapshot snapshot = caller.snapshot(volume, newId());
    write(volume, "later");

    relay.loseReplyTo("delete_claim(");
    assertRefused(UNAVAILABLE, () -> second.caller.delete(volume));
    assertThat(storage.volumes().find(key(volume), null)).isEmpty();
    assertThat(usedBytesOf("cut.deleted")).containsExactly(MIB);
    caller.delete(volume);
    assertThat(usedBytesOf("cut.deleted")).containsExactly(0L);

    relay.loseReplyTo("delete_claim_snapshot(");
    assertRefused(UNAVAILABLE, () -> second.caller.delete(snapshot));
    assertThat(usedBytesOf("cut.deleted")).hasSize(1);
    caller.delete(snapshot);
    assertThat(usedBytesOf("cut.deleted")).isEmpty();
  }

  private static List<Long> usedBytesOf(String prefix) {
    return storage.catalog().list().stream()
        .filter(each -> each.name().value().startsWith(prefix))
        .map(each -> each.usedBytes())
        .toList();
  }

  /** Keeps every change from a volume until the result is closed. */
  private static Tables holdLog(Volume volume) {
    files(volume).names(); // The server has fenced it by then, and so is none of the waiters.
    var holder = new Tables(storage.database());
    holder.run("SELECT pg_advisory_lock(%s)".formatted(files(volume).fs().id().value()));
    return holder;
  }

  private static void awaitWaiters(int count) {
    String waiting =
        "SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'advisory' AND query ~ 'claim|take_pin'";
    Eventually.await(count + " calls wait", () -> tables.number(waiting) == count);
  }
}
