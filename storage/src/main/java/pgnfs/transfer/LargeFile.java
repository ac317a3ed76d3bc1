package pgnfs.transfer;

import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import pgnfs.model.Extent;
import pgnfs.model.Inode;
import pgnfs.posix.Draft;
import pgnfs.posix.Restoration;
import pgnfs.posix.Rows;
import pgnfs.transfer.Importer.Piece;

/**
 * A file that takes several transactions. It grows under a partial name, open to nobody, and is
 * renamed when whole.
 *
 * <p>An earlier run may have stored all or some of it. So nothing is written for as long as the
 * data agrees with that of a twin: a file with the same attributes under either name.
 */
final class LargeFile {
  private static final int EXTENTS_AT_ONCE = 1000;

  private final Importer importer;
  private final Member member;
  private final Member partial;
  private final List<TreePath> paths;

  /** Inode numbers, or zero. */
  private long twin;

  private long growing;

  /** All before this offset is in the twin, or in the growing file. */
  private long done;

  /** How much of that is data. */
  private long bytes;

  /** Once there is one, the rest of the data is dropped. */
  private @Nullable Obstacle obstacle;

  LargeFile(Importer importer, Member member) {
    this.importer = importer;
    this.member = member;
    TreePath path = member.path();
    partial = member.at(path.parent().child(path.partialName())).withMode(0);
    paths = List.of(partial.path(), path);
  }

  /** Stores the next pieces, which are all that start before an offset. */
  void append(List<Piece> pieces, long end) {
    importer.requireRoom(pieces);
    if (done == 0) {
      Rows rows = importer.read(paths);
      growing = Placement.twin(rows, partial);
      twin = growing != 0 ? growing : Placement.twin(rows, member);
    }
    unlessObstructed(
        () -> {
          if (twin == 0 || !twinHolds(pieces, end)) {
            if (growing == 0) {
              begin();
            }
            twin = 0;
            importer.write(paths, pieces, (draft, extents) -> replace(draft, done, extents));
          }
        });
    done = end;
    bytes += Importer.lengthOf(pieces);
  }

  void finish(List<Piece> lastPieces, Report report) {
    append(lastPieces, Long.MAX_VALUE);
    unlessObstructed(growing == 0 ? this::requireTwinUnchanged : this::publish);
    if (growing == 0 && obstacle == null) {
      report.foundUnchanged();
    }
    discard();
    report.count(member.path(), obstacle);
  }

  /** Removes the partial file, if there is one. */
  void discard() {
    if (Placement.find(importer.read(paths), partial.path()) != null) {
      importer.write(paths, List.of(), (draft, none) -> Placement.discard(draft, partial.path()));
    }
    growing = 0;
  }

  /** Names what an import that has failed leaves behind. */
  void reportIfUnfinished(Report report) {
    if (growing != 0) {
      report.lost(
          partial.path(),
          "it holds the start of " + member.path() + ", so import again or delete it");
    }
  }

  private boolean twinHolds(List<Piece> pieces, long end) {
    return importer.read(List.of()).bytesIn(twin, done, end) == Importer.lengthOf(pieces)
        && importer.lacking(Map.of(twin, pieces)).isEmpty();
  }

  /** A stream cannot be read again, so what agreed with the twin is taken from there. */
  private void begin() {
    discard();
    importer.write(paths, List.of(), (draft, none) -> Placement.put(draft, partial, none));
    LoadedTree rows = importer.read(paths);
    growing = Placement.twin(rows, partial);
    if (twin == 0) {
      return;
    }
    for (long from = 0; from < done; ) {
      List<Extent> shared = rows.extents(twin, from, done, EXTENTS_AT_ONCE);
      if (shared.isEmpty()) {
        break;
      }
      importer.write(
          paths, List.of(), (draft, none) -> replace(draft, shared.get(0).start(), shared));
      from = shared.get(shared.size() - 1).end();
    }
    requireTwinUnchanged();
  }

  private void replace(Draft draft, long from, List<Extent> extents) {
    Restoration.replaceFrom(draft, growingIn(draft).number(), from, extents);
  }

  private void publish() {
    importer.write(
        paths,
        List.of(),
        (draft, none) -> {
          Inode file = growingIn(draft);
          requireUndisturbed(file.attributes().used() == bytes);
          Placement.publish(draft, file, member);
        });
  }

  private Inode growingIn(Draft draft) {
    requireUndisturbed(growing != 0 && Placement.twin(draft, partial) == growing);
    return draft.referenced(growing);
  }

  private void requireTwinUnchanged() {
    requireUndisturbed(Placement.twin(importer.read(paths), member) == twin);
  }

  private static void requireUndisturbed(boolean isAsExpected) {
    if (!isAsExpected) {
      throw new Obstacle("somebody changed it in the volume meanwhile");
    }
  }

  private void unlessObstructed(Runnable step) {
    try {
      if (obstacle == null) {
        step.run();
      }
    } catch (Obstacle e) {
      obstacle = e;
    }
  }
}
