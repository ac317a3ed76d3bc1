package pgnfs.read;

import com.github.benmanes.caffeine.cache.Cache;
import com.github.benmanes.caffeine.cache.Caffeine;
import com.google.common.collect.Comparators;
import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.time.OffsetDateTime;
import java.time.format.DateTimeParseException;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Supplier;
import pgnfs.base.Bytes;
import pgnfs.cache.Caches;
import pgnfs.db.Database;
import pgnfs.fs.Attributes;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.View;
import pgnfs.fs.VolumeId;
import pgnfs.fs.WouldBlock;
import pgnfs.leader.Lease;
import pgnfs.model.Inode;
import pgnfs.model.Point;
import pgnfs.posix.PublishedRows;
import pgnfs.posix.ViewedRows;
import pgnfs.store.HistoryTables;
import pgnfs.store.TreeTables;

/** The points of one volume's past that can be read, each with a share of the caches. */
public final class History {
  private static final int MAX_OPEN_POINTS = 256;

  /** How long a point that no snapshot names is trusted to be still in the window. */
  private static final Duration WINDOW_RECHECK = Duration.ofSeconds(1);

  /** A program that fills a new directory must not find the name of its snapshots taken. */
  private static final Duration NEW_FOR = Duration.ofMinutes(1);

  /**
   * The snapshots as of some commit from outside, which is the only kind that can change them.
   *
   * @param changed when they were first seen to be these
   */
  record Snapshots(long outside, long epoch, List<HistoryTables.Snapshot> all, Instant changed) {}

  private record Key(long epoch, Point point) {}

  private final Database database;
  private final Lease lease;
  private final Caches caches;
  private final InstantSource clock;
  private final VolumeId volume;
  private final VolumeState state;
  private final HistoryTables tables;
  private final Cache<Key, PastSource> sources =
      Caffeine.newBuilder().maximumSize(MAX_OPEN_POINTS).executor(Runnable::run).build();

  /**
   * Points in the window, by the last outside commit when they were checked, and their position.
   */
  private final Cache<List<Long>, Point> inWindow;

  private volatile Snapshots snapshots = new Snapshots(-1, 0, List.of(), Instant.EPOCH);

  public History(
      Database database,
      Lease lease,
      Caches caches,
      InstantSource clock,
      VolumeId volume,
      VolumeState state) {
    this.database = database;
    this.lease = lease;
    this.caches = caches;
    this.clock = clock;
    this.volume = volume;
    this.state = state;
    tables = new HistoryTables(database, volume, clock);
    inWindow =
        Caffeine.newBuilder()
            .maximumSize(MAX_OPEN_POINTS)
            .expireAfterWrite(WINDOW_RECHECK)
            .executor(Runnable::run)
            .build();
  }

  Snapshots snapshots(boolean mayWait) {
    Snapshots known = snapshots;
    if (isCurrent(known)) {
      return known;
    }
    if (!mayWait) {
      throw new WouldBlock();
    }
    return reload();
  }

  /** Tells whether a name is the one under which the volume shows its snapshots. */
  boolean isNamed(Name name) {
    return name.bytes().equals(Bytes.utf8(state.policy().snapshotDirectory()));
  }

  /** Tells whether the volume has a window of history, in which a live directory is not new. */
  boolean isInWindow(Attributes directory) {
    return state.tip().keep() == Long.MAX_VALUE
        && (directory.id().number() == Inode.ROOT
            || Duration.between(directory.birthTime(), clock.instant()).abs().compareTo(NEW_FOR)
                >= 0);
  }

  /** Tells whether a snapshot has an earlier version of a file, as of one that was restored. */
  boolean wasInSnapshot(InodeId file, boolean mayWait) {
    return ask(mayWait, () -> tables.wasInSnapshot(file));
  }

  /** Finds what a name in {@code .snapshots} stands for: a snapshot, or "@" and an instant. */
  Optional<Point> find(Name name, boolean mayWait) {
    if (name.bytes().get(0) != '@') {
      return snapshots(mayWait).all().stream()
          .filter(each -> each.name().equals(name))
          .findFirst()
          .map(HistoryTables.Snapshot::point);
    }
    try {
      Instant instant = OffsetDateTime.parse(name.toString().substring(1)).toInstant();
      return ask(mayWait, () -> tables.atInstant(instant));
    } catch (DateTimeParseException e) {
      return Optional.empty();
    }
  }

  /** Returns the rows of a view of the past, for one call. */
  public PublishedRows rows(View view, boolean mayWait) {
    return rows(pointAt(view.position(), mayWait), view.top(), mayWait);
  }

  public PublishedRows rows(Point point, long top, boolean mayWait) {
    PastSource source = sources.get(new Key(state.epoch().verifier(), point), key -> open(point));
    var attempt = new ReadAttempt(source, mayWait ? source.tables() : null);
    return ViewedRows.past(attempt, View.past(point.position(), top), point.changeSet());
  }

  Point pointAt(long position, boolean mayWait) {
    Snapshots known = snapshots(mayWait);
    for (HistoryTables.Snapshot snapshot : known.all()) {
      if (snapshot.point().position() == position) {
        return snapshot.point();
      }
    }
    List<Long> key = List.of(known.outside(), position);
    Point point = inWindow.getIfPresent(key);
    if (point == null) {
      point =
          ask(mayWait, () -> tables.inWindow(position))
              .orElseThrow(() -> new FsException(FsError.STALE));
      inWindow.put(key, point);
    }
    return point;
  }

  private boolean isCurrent(Snapshots known) {
    return known.outside() == state.tip().outside() && known.epoch() == state.epoch().verifier();
  }

  private synchronized Snapshots reload() {
    Snapshots known = snapshots;
    if (!isCurrent(known)) {
      long epoch = state.epoch().verifier();
      long outside = state.tip().outside();
      List<HistoryTables.Snapshot> all = ask(true, tables::snapshots);
      Instant now = Comparators.max(clock.instant(), known.changed().plusNanos(1));
      boolean isSame = known.outside() >= 0 && all.equals(known.all());
      snapshots = new Snapshots(outside, epoch, all, isSame ? known.changed() : now);
    }
    return snapshots;
  }

  private PastSource open(Point point) {
    var rows = new TreeTables(database, volume, OptionalLong.of(point.position()));
    return new PastSource(point, caches.newView(), rows, lease);
  }

  private <T> T ask(boolean mayWait, Supplier<T> query) {
    if (!mayWait) {
      throw new WouldBlock();
    }
    return lease.patiently(query);
  }
}
