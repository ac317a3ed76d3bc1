package pgnfs.admin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.BooleanSupplier;
import java.util.stream.Stream;
import org.assertj.core.api.ThrowableAssert.ThrowingCallable;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.base.UserError;
import pgnfs.base.UserError.Code;
import pgnfs.fs.VolumeName;
import pgnfs.model.Compression;
import pgnfs.store.SqlFixture;
import pgnfs.store.VolumePolicy;
import pgnfs.testing.Eventually;
import pgnfs.testing.Tables;

/** What a program that retries its calls relies on. */
class RepeatedCallsTest extends SqlFixture {
  private static final VolumeName NEW = new VolumeName("new");
  private static final NewVolume OWNED = new NewVolume("default", -2, 100, 02770);
  private static final Duration DAY = Duration.ofDays(1);
  private static final VolumePolicy.Change QUOTA =
      new VolumePolicy.Change(1000L, null, null, null, null, null, null, null);
  private static final VolumeChange SETTINGS = new VolumeChange(QUOTA, DAY, null, null);

  private final Catalog catalog = storage.catalog();

  @Test
  void onlyTheFirstOfEqualCallsChangesAnything() {
    var schedule = new VolumeAdmin.Schedule(DAY, DAY);
    String role = storage.database().name();

    assertChangesOnce(() -> catalog.create(NEW, OWNED, SETTINGS));
    assertThat(catalog.find(NEW).orElseThrow().policy().maxBytes()).isEqualTo(1000);
    assertChangesOnce(() -> catalog.delete(NEW));
    assertThat(catalog.find(NEW)).isEmpty();
    assertChangesOnce(() -> admin.create("snapshot"));
    assertChangesOnce(() -> admin.delete("snapshot"));
    assertChangesOnce(() -> admin.set(SETTINGS));
    assertChangesOnce(() -> admin.schedule(schedule));
    assertChangesOnce(() -> admin.schedule(new VolumeAdmin.Schedule(DAY, DAY.plus(DAY))));
    assertChangesOnce(() -> admin.unschedule(DAY));
    assertChangesOnce(() -> admin.grant(role, Right.READ));
    assertChangesOnce(() -> admin.grant(role, Right.WRITE));
    assertThat(admin.grant(role, Right.READ)).isFalse();
    assertChangesOnce(() -> admin.revoke(role, Right.WRITE));
    assertChangesOnce(() -> admin.revoke(role, Right.READ));
  }

  @Test
  void oneOfSeveralCallsAtOnceMakesTheChangeAndAllSucceed() {
    for (BooleanSupplier call :
        List.<BooleanSupplier>of(
            () -> catalog.create(NEW, OWNED, SETTINGS), () -> catalog.delete(NEW),
            () -> admin.create("snapshot"), () -> admin.delete("snapshot"))) {
      List<CompletableFuture<Boolean>> calls =
          Stream.generate(
                  () ->
                      CompletableFuture.supplyAsync(
                          call::getAsBoolean, task -> new Thread(task).start()))
              .limit(3)
              .toList();

      assertThat(calls).map(CompletableFuture::join).containsExactlyInAnyOrder(true, false, false);
    }
  }

  @Test
  void deletionThatWaitsForTheLogDoesNotDeadlockWithAChangeOfSettings() {
    catalog.create(NEW, OWNED);
    try (var other = new Tables(storage.database())) {
      other.run("BEGIN; SELECT append_log(volume_for('new', true), 's', 1)");
      var deletion = Eventually.inThread(() -> catalog.delete(NEW));
      String waiting =
          """
          SELECT count(*) FROM pg_stat_activity
           WHERE datname = current_database() AND wait_event = 'advisory' AND query ~ 'delete_volume'""";
      Eventually.await("the deletion waits", () -> sql.number(waiting) == 1);

      other.run(
          "SELECT set_policy(volume_for('new', true), 1000, NULL, NULL, NULL, NULL, NULL, NULL, NULL, 1); COMMIT");

      assertThat(deletion.join()).isTrue();
    }
    assertThat(catalog.find(NEW)).isEmpty();
  }

  @Test
  void volumeThatDiffersInAnythingExistsAlready() {
    catalog.create(NEW, OWNED, SETTINGS);

    for (NewVolume other :
        List.of(
            new NewVolume("other", -2, 100, 02770),
            new NewVolume("default", 0, 100, 02770),
            new NewVolume("default", -2, 0, 02770),
            new NewVolume("default", -2, 100, 0770))) {
      assertCode(Code.ALREADY_EXISTS, () -> catalog.create(NEW, other, SETTINGS));
    }
    for (VolumeChange other :
        List.of(
            VolumeChange.NONE,
            new VolumeChange(QUOTA, null, null, null),
            new VolumeChange(QUOTA, DAY, DAY, null),
            withPolicy(1001, 0, Compression.AUTO, false),
            withPolicy(1000, 1, Compression.AUTO, false),
            withPolicy(1000, 0, Compression.OFF, false),
            withPolicy(1000, 0, Compression.AUTO, true))) {
      assertCode(Code.ALREADY_EXISTS, () -> catalog.create(NEW, OWNED, other));
    }
    assertThat(catalog.create(NEW, OWNED, withPolicy(1000, 0, Compression.AUTO, false))).isFalse();
  }

  @Test
  void lastSnapshotThatHadRoomCanBeAskedForAgain() {
    sql.run(
        "CREATE OR REPLACE FUNCTION pgnfs_store.max_snapshots() RETURNS integer LANGUAGE sql RETURN 1");

    assertChangesOnce(() -> admin.create("last"));
    assertCode(Code.EXHAUSTED, () -> admin.create("another"));
  }

  @Test
  void refusalsHaveCodes() {
    assertCode(Code.NOT_FOUND, () -> admin.restore("none", Bytes.EMPTY, () -> {}));
    assertCode(Code.NOT_FOUND, () -> admin.grant("no such role", Right.WRITE));
    assertCode(Code.NOT_FOUND, () -> admin.set(new VolumeChange(QUOTA, null, null, "nobody")));
    assertCode(Code.INVALID, () -> admin.create("a/b"));
    assertCode(Code.INVALID, () -> new VolumeAdmin.Schedule(DAY, Duration.ofHours(1)));
    assertCode(Code.INVALID, () -> new VolumeChange(QUOTA, DAY.negated(), null, null));
    assertCode(Code.INVALID, () -> withPolicy(-1, 0, Compression.AUTO, false));
    assertCode(
        Code.EXHAUSTED, () -> admin.schedule(new VolumeAdmin.Schedule(Duration.ofSeconds(1), DAY)));

    catalog.delete(new VolumeName("data"));
    assertCode(Code.NOT_FOUND, () -> admin.delete("snapshot"));
  }

  private static VolumeChange withPolicy(
      long bytes, long files, Compression compression, boolean dedup) {
    return new VolumeChange(
        new VolumePolicy.Change(bytes, files, compression, dedup, null, null, null, null),
        DAY,
        Duration.ZERO,
        null);
  }

  private static void assertChangesOnce(BooleanSupplier call) {
    assertThat(List.of(call.getAsBoolean(), call.getAsBoolean())).containsExactly(true, false);
  }

  private static void assertCode(Code code, ThrowingCallable call) {
    assertThatThrownBy(call)
        .isInstanceOfSatisfying(UserError.class, e -> assertThat(e.code()).isEqualTo(code));
  }
}
