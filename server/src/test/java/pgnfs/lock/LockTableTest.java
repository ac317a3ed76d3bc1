package pgnfs.lock;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Random;
import java.util.Set;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgnfs.base.Bytes;
import pgnfs.fs.InodeId;
import pgnfs.fs.VolumeId;
import pgnfs.handle.FileHandle;

/** Judges the table by a model that keeps each owner's hold on each byte. */
class LockTableTest {
  private static final int CELLS = 24;
  private static final int OWNERS = 3;
  private static final List<FileHandle> FILES = List.of(file(1), file(2));

  private enum Held {
    NOT,
    SHARED,
    EXCLUSIVE
  }

  private record Locker(int processId) implements LockOwner {
    @Override
    public long clientId() {
      return 0;
    }

    @Override
    public Bytes name() {
      return Bytes.EMPTY;
    }

    @Override
    public boolean yieldIfLapsed() {
      return false;
    }
  }

  /** A lock on cells. The first cell is byte zero, and the last is the highest byte of all. */
  private record Wish(int file, int owner, int first, int last, boolean exclusive) {
    RangeLock lock() {
      return new RangeLock(
          new Locker(owner), new ByteRange(start(first), start(last + 1) - 1), exclusive);
    }

    Held held() {
      return exclusive ? Held.EXCLUSIVE : Held.SHARED;
    }
  }

  private final Held[][][] model = new Held[FILES.size()][OWNERS][CELLS];
  private final List<Runnable> notices = new ArrayList<>();
  private final List<Wish> wakeUps = new ArrayList<>();

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3, 4})
  void randomStepsAgreeWithTheModel(long seed) {
    Stream.of(model).flatMap(Stream::of).forEach(cells -> Arrays.fill(cells, Held.NOT));
    var random = new Random(seed);
    var table = new LockTable(10_000, notices::add);
    Set<Wish> waiting = new LinkedHashSet<>();
    for (int step = 0; step < 5_000; step++) {
      int first = random.nextInt(CELLS);
      int last = Math.min(CELLS - 1, first + random.nextInt(random.nextBoolean() ? 3 : CELLS));
      var wish =
          new Wish(
              random.nextInt(FILES.size()),
              random.nextInt(OWNERS),
              first,
              last,
              random.nextBoolean());
      String where = "seed " + seed + ", step " + step + ", " + wish;
      FileHandle file = FILES.get(wish.file());
      Held[] cells = model[wish.file()][wish.owner()];
      List<Wish> woken = new ArrayList<>();
      List<Wish> obstacles = obstacles(wish);
      if (random.nextInt(3) == 0) {
        table.unlock(file, wish.lock().owner(), wish.lock().range());
        Arrays.fill(cells, first, last + 1, Held.NOT);
      } else if (obstacles.isEmpty()) {
        assertThat(table.lock(file, wish.lock())).as(where).isNull();
        Arrays.fill(cells, first, last + 1, wish.held());
      } else {
        assertThat(table.lock(file, wish.lock()))
            .as(where)
            .isIn(obstacles.stream().map(Wish::lock).toList());
        assertThat(table.await(file, wish.lock(), () -> wakeUps.add(wish))).as(where).isTrue();
        waiting.add(wish);
      }
      waiting.stream().filter(each -> obstacles(each).isEmpty()).forEach(woken::add);
      woken.forEach(waiting::remove);
      assertThat(deliver()).as(where).isEqualTo(woken);
      assertThat(table.holdsAny(file, wish.lock().owner()))
          .as(where)
          .isEqualTo(Stream.of(cells).anyMatch(held -> held != Held.NOT));
    }
  }

  @Test
  void fullTableChangesNothingUntilALockIsFreed() {
    var table = new LockTable(2, notices::add);
    FileHandle file = FILES.get(0);
    RangeLock first = new Wish(0, 0, 0, 2, true).lock();
    RangeLock late = new Wish(0, 1, 9, 9, true).lock();
    table.lock(file, first);
    table.lock(file, new Wish(0, 0, 5, 5, true).lock());
    assertThatThrownBy(() -> table.lock(file, late)).isInstanceOf(TooManyLocks.class);
    assertThatThrownBy(() -> table.unlock(file, first.owner(), new ByteRange(1, 1)))
        .isInstanceOf(TooManyLocks.class);
    assertThat(table.conflict(file, new Wish(0, 1, 1, 1, false).lock())).isEqualTo(first);
    table.unlock(file, first.owner(), first.range());
    assertThat(table.lock(file, late)).isNull();
  }

  @Test
  void waitersAreLimitedAndOneThatGivesUpIsNotWoken() {
    var table = new LockTable(1, notices::add);
    FileHandle file = FILES.get(0);
    RangeLock held = new Wish(0, 0, 0, 0, true).lock();
    var first = new Wish(0, 1, 0, 0, true);
    var second = new Wish(0, 2, 0, 0, true);
    table.lock(file, held);
    assertThat(table.await(file, first.lock(), () -> wakeUps.add(first))).isTrue();
    assertThat(table.await(file, second.lock(), () -> wakeUps.add(second))).isFalse();
    table.stopWaiting(file, first.lock());
    assertThat(table.await(file, second.lock(), () -> wakeUps.add(second))).isTrue();
    table.unlock(file, held.owner(), ByteRange.ALL);
    assertThat(deliver()).containsExactly(second);
  }

  /** Returns the other owners' longest runs of like cells that conflict with a wish. */
  private List<Wish> obstacles(Wish wish) {
    List<Wish> found = new ArrayList<>();
    for (int owner = 0; owner < OWNERS; owner++) {
      Held[] cells = model[wish.file()][owner];
      int first = 0;
      for (int last = 0; last < CELLS; last++) {
        if (last == CELLS - 1 || cells[last + 1] != cells[last]) {
          boolean exclusive = cells[last] == Held.EXCLUSIVE;
          boolean overlaps = first <= wish.last() && wish.first() <= last;
          if (owner != wish.owner()
              && cells[last] != Held.NOT
              && overlaps
              && (exclusive || wish.exclusive())) {
            found.add(new Wish(wish.file(), owner, first, last, exclusive));
          }
          first = last + 1;
        }
      }
    }
    return found;
  }

  /** Runs the notices, and returns who was woken, in order. */
  private List<Wish> deliver() {
    wakeUps.clear();
    notices.forEach(Runnable::run);
    notices.clear();
    return wakeUps;
  }

  /** Cells are single bytes at zero, around the sign bit and at the top, but for two wide ones. */
  private static long start(int cell) {
    if (cell < CELLS / 3) {
      return cell;
    }
    return cell < 2 * CELLS / 3 ? Long.MIN_VALUE + cell - CELLS / 2 : (long) cell - CELLS;
  }

  private static FileHandle file(long number) {
    return new FileHandle(new VolumeId(1), new InodeId(number, 0));
  }
}
