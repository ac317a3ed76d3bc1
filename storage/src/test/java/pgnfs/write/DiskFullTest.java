package pgnfs.write;

import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.testing.AsRoot.assertRefused;

import com.google.common.base.Ticker;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.function.Supplier;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import pgnfs.db.DatabaseException;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.testing.Eventually;

/** How often a full disk is rescued, and who waits for that. */
@Timeout(120)
class DiskFullTest {
  private final DiskFull diskFull = new DiskFull(Ticker.systemTicker());
  private final List<String> events = new CopyOnWriteArrayList<>();

  @BeforeEach
  void noteRescues() {
    diskFull.setRescue(() -> events.add("rescue"));
  }

  @Test
  void changeIsTriedOnceMoreAfterOneRescueAndThenRefused() {
    assertRefused(FsError.NO_SPACE, () -> diskFull.withRoom(this::findDiskFull));
    assertThat(events).containsExactly("full", "rescue", "full");
  }

  @Test
  void exceededQuotaStartsNoRescue() {
    assertRefused(
        FsError.NO_SPACE,
        () ->
            diskFull.withRoom(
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
            Eventually.inThread(() -> diskFull.withRoom(fitsAfterRescue(() -> true))).join();
            findDiskFull();
          }
          return true;
        };
    assertThat(diskFull.withRoom(overtaken)).isTrue();
    assertThat(events).containsExactly("full", "rescue", "full");
  }

  @Test
  void removalThatFitsInTheReserveWaitsForNoRescue() {
    assertThat(diskFull.withReserve(() -> !events.isEmpty() || findDiskFull())).isTrue();
    assertThat(events).containsExactly("full");
  }

  @Test
  void removalThatDoesNotFitInTheReserveIsRescued() {
    assertThat(diskFull.withReserve(fitsAfterRescue(() -> true))).isTrue();
    assertThat(events).containsExactly("full", "full", "rescue");
  }

  private Supplier<Boolean> fitsAfterRescue(Supplier<Boolean> change) {
    return () -> events.contains("rescue") ? change.get() : findDiskFull();
  }

  private boolean findDiskFull() {
    events.add("full");
    throw diskFull.refusal(new DatabaseException(DatabaseException.Kind.DISK_FULL, "no room"));
  }
}
