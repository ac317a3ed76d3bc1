package pgnfs.transfer;

import com.google.common.collect.Streams;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.OptionalLong;
import java.util.Set;
import java.util.function.BiConsumer;
import java.util.function.LongPredicate;
import pgnfs.base.Bytes;
import pgnfs.base.UserError;
import pgnfs.db.Database;
import pgnfs.model.Extent;
import pgnfs.model.Ids;
import pgnfs.model.Room;
import pgnfs.posix.Draft;
import pgnfs.posix.DraftContext;
import pgnfs.posix.Restoration;
import pgnfs.store.BlobTable;
import pgnfs.store.OutsideWriter;
import pgnfs.store.Sequences;
import pgnfs.store.StoredBlob;
import pgnfs.store.TreeTables;

/**
 * Runs the transactions of an import. Each builds a {@link Draft} over rows that it reads from the
 * database, and commits the result through an {@link OutsideWriter}.
 */
final class Importer {
  /** Data for a file, which crosses no multiple of a chunk's size. */
  record Piece(long start, StoredBlob blob) {}

  private final OutsideWriter writer;
  private final LongPredicate makeRoom;
  private final InstantSource clock;
  private final TreeTables tables;
  private final BlobTable blobs;
  private final Ids ids;

  Importer(Database database, OutsideWriter writer, LongPredicate makeRoom) {
    this.writer = writer;
    this.makeRoom = makeRoom;
    clock = database.clock();
    tables = new TreeTables(database, writer.volume(), OptionalLong.empty());
    blobs = new BlobTable(database, writer.volume());
    ids = new Sequences(database, writer.volume());
  }

  StoredTree below(TreePath top) {
    return new StoredTree(tables, top);
  }

  /** Compresses data as the volume asks. It uses no connection. */
  Piece encode(long start, Bytes data) {
    return new Piece(start, StoredBlob.encode(data, writer.policy().compression()));
  }

  /** Reads what is along some paths now. It holds up no writer, and so may soon be outdated. */
  LoadedTree read(List<TreePath> paths) {
    return new LoadedTree(tables, paths);
  }

  /** Returns those of some files, by inode number, that lack any of their pieces. */
  Set<Long> lacking(Map<Long, List<Piece>> files) {
    List<BlobTable.Expected> all = new ArrayList<>();
    files.forEach(
        (inode, pieces) ->
            pieces.forEach(each -> all.add(new BlobTable.Expected(inode, each.start, each.blob))));
    return Set.copyOf(blobs.filesThatLack(all));
  }

  /** Ends the import unless the database's disk can take the pieces. */
  void requireRoom(List<Piece> pieces) {
    if (!makeRoom.test(pieces.stream().mapToLong(Batch::weight).sum())) {
      throw new UserError("The database's disk is full: make room, and import again.");
    }
  }

  /**
   * Stores pieces, and commits what a step does along some paths.
   *
   * @param step is given each piece's extent by its place in the list, and may run several times
   */
  void write(List<TreePath> paths, List<Piece> pieces, BiConsumer<Draft, List<Extent>> step) {
    writer.write(
        pieces.stream().map(Piece::blob).toList(),
        (feed, blobIds) -> {
          // Only the server knows which files are open, so each that loses its last name is kept.
          List<Long> orphans = new ArrayList<>();
          // The writer checks the quotas.
          var context = new DraftContext(ids, 0, clock, orphans::add, feed, Room.AMPLE);
          var draft = new Draft(read(paths), context);
          draft.actAs(writer.author());
          step.accept(
              draft, Streams.zip(pieces.stream(), blobIds.stream(), Importer::extent).toList());
          orphans.forEach(number -> Restoration.markRemovedOutside(draft, number));
          return draft.changes();
        });
  }

  static long lengthOf(List<Piece> pieces) {
    return pieces.stream().mapToLong(piece -> piece.blob().length()).sum();
  }

  private static Extent extent(Piece piece, long blob) {
    return new Extent(piece.start(), piece.blob().length(), blob, 0);
  }
}
