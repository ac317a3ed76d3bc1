package pgnfs.volume;

import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.testing.AsRoot.assertRefused;

import com.google.common.base.Ticker;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Supplier;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.postgres.DatabaseException;
import pgnfs.testing.Eventually;

/** How often a full disk is rescued, and who waits for that. */
@Timeout(120)
class ShortageTest {
  private final Shortage shortage = new Shortage(Ticker.systemTicker());
  private final List<String> events = new CopyOnWriteArrayList<>();

  @BeforeEach
  void noteRescues() {
    shortage.setRescue(() -> events.add("rescue"));
  }

  @Test
  void changeIsTriedOnceMoreAfterOneRescueAndThenRefused() {
    assertRefused(FsError.NO_SPACE, () -> shortage.withRoom(this::findDiskFull));
    assertThat(events).containsExactly("full", "rescue", "full");
  }

  @Test
  void exceededQuotaStartsNoRescue() {
    assertRefused(
        FsError.NO_SPACE,
        () ->
            shortage.withRoom(
                () -> {
                  events.add("quota");
                  throw new FsException(FsError.NO_SPACE);
                }));
    assertThat(events).containsExactly("quota");
  }

  @Test
  void changesThatFailTogetherShareOneRescue() {
    Supplier<Boolean> overtaken =
        () -> {
          if (events.isEmpty()) {
            Eventually.inThread(() -> shortage.withRoom(fitsAfterRescue(() -> true))).join();
            findDiskFull();
          }
          return true;
        };
    assertThat(shortage.withRoom(overtaken)).isTrue();
    assertThat(events).containsExactly("full", "rescue", "full");
  }

  /** The second attempt may be parked behind an SQL transaction, for as long as that is open. */
  @Test
  void secondAttemptHoldsBackNoVacuum() {
    shortage.withRoom(
        fitsAfterRescue(
            () -> {
              var other = inThread(() -> shortage.withoutUploads(() -> events.add("vacuum")));
              Eventually.await("it has run", () -> !other.isAlive());
              return true;
            }));
    assertThat(events).containsExactly("full", "rescue", "vacuum");
  }

  @Test
  void uploadWaitsForARescueAndThenGoesAhead() throws InterruptedException {
    var upload = new AtomicReference<Thread>();
    shortage.setRescue(
        () -> {
          upload.set(inThread(() -> shortage.upload(() -> events.add("upload"))));
          Eventually.await(
              "it waits or has ended",
              () ->
                  !upload.get().isAlive() || upload.get().getState() == Thread.State.TIMED_WAITING);
          events.add("rescue");
        });
    shortage.withRoom(fitsAfterRescue(() -> true));
    upload.get().join();
    assertThat(events).containsExactly("full", "rescue", "upload");
  }

  private Supplier<Boolean> fitsAfterRescue(Supplier<Boolean> change) {
    return () -> events.contains("rescue") ? change.get() : findDiskFull();
  }

  private boolean findDiskFull() {
    events.add("full");
    throw shortage.refusal(new DatabaseException(DatabaseException.Kind.DISK_FULL, "no room"));
  }

  private static Thread inThread(Runnable work) {
    var thread = new Thread(work);
    thread.setDaemon(true);
    thread.start();
    return thread;
  }
}
