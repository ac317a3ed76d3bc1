package pgnfs.read;

import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.fs.Access;
import pgnfs.fs.Attributes;
import pgnfs.fs.Caller;
import pgnfs.fs.Found;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.Page;
import pgnfs.fs.Rights;
import pgnfs.fs.View;
import pgnfs.model.Inode;
import pgnfs.model.Point;
import pgnfs.posix.PresentRights;
import pgnfs.posix.PublishedRows;
import pgnfs.posix.Queries;
import pgnfs.posix.ViewedRows;
import pgnfs.store.HistoryTables;

/** Runs each query on the rows of its file's view, and leads from one view into the next. */
public record Views(VolumeReader reader, History history, boolean mayWait) {
  private static final Logger LOG = LoggerFactory.getLogger(Views.class);

  /** Either right lets a caller read a file, since a client has to fetch a program to run it. */
  public static final int CONTENTS = Rights.READ | Rights.EXECUTE;

  public <T> T query(InodeId file, Function<PublishedRows, T> query) {
    return switch (file.view().kind()) {
      case LIVE -> live(query);
      case SNAPSHOTS -> {
        Instant changed = snapshots().changed();
        yield live(rows -> query.apply(ViewedRows.snapshots(rows, changed)));
      }
      case PAST -> {
        try {
          yield query.apply(past(file.view()));
        } catch (IllegalStateException e) {
          LOG.error("A volume's history is damaged.", e);
          throw new FsException(FsError.IO, e);
        }
      }
    };
  }

  /** Like {@link #query(InodeId, Function)}, once {@link #requireStill} has passed. */
  public <T> T query(Caller caller, InodeId file, int anyOf, Function<PublishedRows, T> query) {
    requireStill(caller, file, anyOf);
    return query(file, query);
  }

  /** Refuses a file in the past unless the caller has one of some rights to it now as well. */
  public void requireStill(Caller caller, InodeId file, int anyOf) {
    if ((presentRights(caller, file) & anyOf) == 0) {
      throw new FsException(FsError.ACCESS_DENIED);
    }
  }

  public Access access(Caller caller, InodeId file) {
    Access then = query(file, rows -> Queries.access(rows, caller, file));
    return new Access(then.file(), then.rights() & presentRights(caller, file));
  }

  private int presentRights(Caller caller, InodeId file) {
    if (file.view().kind() != View.Kind.PAST || caller.isRoot()) {
      return Rights.ALL;
    }
    return query(
        file, past -> live(present -> PresentRights.of(past, present, caller, past.file(file))));
  }

  public <T> T live(Function<PublishedRows, T> query) {
    return mayWait ? reader.read(query) : reader.readNow(query);
  }

  /** Returns the rows of a file's view if that is in the past, and otherwise null. */
  public @Nullable PublishedRows rowsIfPast(View view) {
    return view.isLive() ? null : history.rows(view, mayWait);
  }

  private PublishedRows past(View view) {
    checkServing();
    return history.rows(view, mayWait);
  }

  public Found lookup(Caller caller, InodeId directory, Name name) {
    if (directory.view().kind() == View.Kind.SNAPSHOTS) {
      Attributes list = searchable(caller, directory);
      Optional<Attributes> top =
          history.find(name, mayWait).flatMap(point -> topAt(point, directory));
      return new Found(top.orElseThrow(() -> new FsException(FsError.NOT_FOUND)), list);
    }
    try {
      return query(
          caller, directory, Rights.EXECUTE, rows -> Queries.lookup(rows, caller, directory, name));
    } catch (FsException e) {
      if (e.error() != FsError.NOT_FOUND || !directory.view().isLive() || !history.isNamed(name)) {
        throw e;
      }
      Attributes holder = searchable(caller, directory);
      if (!hasPast(holder)) {
        throw e;
      }
      return new Found(attributes(inView(directory, View.SNAPSHOTS)), holder);
    }
  }

  /** Tells whether a live directory's snapshots have anything to show. */
  private boolean hasPast(Attributes directory) {
    return history.isInWindow(directory)
        || snapshots().all().stream()
            .map(HistoryTables.Snapshot::point)
            .max(Comparator.comparingLong(Point::position))
            .filter(
                newest ->
                    topAt(newest, directory.id()).isPresent()
                        || history.wasInSnapshot(directory.id(), mayWait))
            .isPresent();
  }

  public Found parent(Caller caller, InodeId directory) {
    View view = directory.view();
    if (view.kind() == View.Kind.SNAPSHOTS) {
      return new Found(attributes(inView(directory, View.LIVE)), searchable(caller, directory));
    }
    if (view.kind() == View.Kind.PAST && directory.number() == view.top()) {
      Attributes top = searchable(caller, directory);
      long generation =
          directory.generation() ^ history.pointAt(view.position(), mayWait).changeSet();
      return new Found(
          attributes(new InodeId(directory.number(), generation, View.SNAPSHOTS)), top);
    }
    return query(
        caller, directory, Rights.EXECUTE, rows -> Queries.parent(rows, caller, directory));
  }

  public Page list(Caller caller, InodeId directory, long afterCookie, int limit) {
    if (directory.view().kind() != View.Kind.SNAPSHOTS) {
      Page page =
          query(
              caller,
              directory,
              Rights.READ,
              rows -> Queries.list(rows, caller, directory, afterCookie, limit));
      return (presentRights(caller, directory) & Rights.EXECUTE) != 0
          ? page
          : new Page(page.directory(), page.parent(), false, page.items(), page.last());
    }
    Access access = query(directory, rows -> Queries.access(rows, caller, directory));
    if (!access.read()) {
      throw new FsException(FsError.ACCESS_DENIED);
    }
    // One more than is wanted, to learn whether the page is the last.
    List<Page.Item> items =
        snapshots().all().stream()
            .filter(snapshot -> Long.compareUnsigned(snapshot.cookie(), afterCookie) > 0)
            .flatMap(
                each ->
                    topAt(each.point(), directory)
                        .map(top -> new Page.Item(each.cookie(), each.name(), top))
                        .stream())
            .limit(limit + 1L)
            .toList();
    List<Page.Item> shown = items.subList(0, Math.min(items.size(), limit));
    return new Page(
        access.file(), directory.number(), access.execute(), shown, items.size() <= limit);
  }

  public Attributes attributes(InodeId file) {
    return query(file, rows -> rows.file(file).attributes());
  }

  private Attributes searchable(Caller caller, InodeId directory) {
    return query(directory, rows -> rows.searchable(caller, directory).attributes());
  }

  /** Returns a directory as it was at a point, if it existed then. */
  private Optional<Attributes> topAt(Point point, InodeId directory) {
    Inode then = history.rows(point, directory.number(), mayWait).storedInode(directory.number());
    return Optional.ofNullable(then)
        .map(Inode::attributes)
        .filter(top -> (top.id().generation() ^ point.changeSet()) == directory.generation());
  }

  private History.Snapshots snapshots() {
    checkServing();
    return history.snapshots(mayWait);
  }

  /** The past too is shown only under the lease, and while the volume is this server's. */
  private void checkServing() {
    live(rows -> true);
  }

  private static InodeId inView(InodeId file, View view) {
    return new InodeId(file.number(), file.generation(), view);
  }
}
