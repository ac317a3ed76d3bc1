package pgnfs.transfer;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import pgnfs.model.Extent;
import pgnfs.store.TreeTables;
import pgnfs.transfer.ImportTables.Obstacle;
import pgnfs.transfer.ImportTables.Outcome;
import pgnfs.transfer.ImportTables.Piece;
import pgnfs.transfer.ImportTables.Whole;

/**
 * A file that takes several transactions. It grows under a partial name, open to nobody, and is
 * renamed when whole.
 *
 * <p>An earlier run may have stored all or some of it. So nothing is written for as long as the
 * data agrees with that of a twin: a file with the same attributes under either name.
 */
final class LargeFile {
  private static final int EXTENTS_AT_ONCE = 1000;

  private final ImportTables tables;
  private final TreeTables tree;
  private final Member member;
  private final Member partial;

  /** Inode numbers, or zero. */
  private long twin;

  private long growing;
  private boolean started;

  /** All before this offset is in the twin, or in the growing file. */
  private long done;

  /** How much of that is data. */
  private long bytes;

  private @Nullable Obstacle obstacle;

  LargeFile(ImportTables tables, TreeTables tree, Member member) {
    this.tables = tables;
    this.tree = tree;
    this.member = member;
    TreePath path = member.path();
    partial = member.at(path.parent().child(PartialName.of(path.name()))).withMode(0);
  }

  /** Stores the next pieces, which are all that start before an offset. */
  void append(List<Piece> pieces, long end) {
    if (!started) {
      started = true;
      growing = tables.twin(partial);
      twin = growing != 0 ? growing : tables.twin(member);
    }
    if (obstacle == null && (twin == 0 || !tables.holds(twin, done, end, pieces))) {
      if (growing == 0) {
        begin();
      }
      twin = 0;
      if (obstacle == null && !tables.append(partial, growing, done, pieces)) {
        obstacle = Obstacle.DISTURBED;
      }
    }
    done = end;
    bytes += pieces.stream().mapToLong(piece -> piece.blob().length()).sum();
  }

  Optional<Obstacle> finish(List<Piece> lastPieces) {
    append(lastPieces, Long.MAX_VALUE);
    if (obstacle == null && growing != 0) {
      obstacle = tables.publish(partial, growing, member, bytes).orElse(null);
    } else if (obstacle == null) {
      requireTwinUnchanged();
    }
    discard();
    return Optional.ofNullable(obstacle);
  }

  void discard() {
    tables.discard(partial.path());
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

  private void begin() {
    discard();
    Outcome made = tables.store(List.of(new Whole(partial, List.of()))).get(0);
    growing = made.inode();
    obstacle = made.obstacle();
    if (obstacle == null && twin != 0) {
      shareWhatAgreed();
      requireTwinUnchanged();
    }
  }

  /** A stream cannot be read again, so the start of the file comes from the twin. */
  private void shareWhatAgreed() {
    for (long from = 0; from < done && obstacle == null; ) {
      List<Extent> extents = tree.extents(twin, from, done, EXTENTS_AT_ONCE).value();
      if (extents.isEmpty()) {
        return;
      }
      obstacle = tables.share(partial, growing, extents) ? null : Obstacle.DISTURBED;
      from = extents.get(extents.size() - 1).end();
    }
  }

  private void requireTwinUnchanged() {
    if (tables.twin(member) != twin) {
      obstacle = Obstacle.DISTURBED;
    }
  }
}
