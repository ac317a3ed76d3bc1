package pgnfs.store;

import com.google.common.collect.ListMultimap;
import com.google.common.collect.MultimapBuilder;
import pgnfs.db.Database;
import pgnfs.fs.VolumeId;
import pgnfs.model.Ids;

/**
 * Hands out a volume's ids from the database's sequences, which it draws on in batches. A batch is
 * committed synchronously, so that no crash makes a sequence repeat it.
 */
public final class Sequences implements Ids {
  /** Small enough that restarts use up few inode numbers, which some programs keep in 32 bits. */
  private static final int BATCH = 512;

  private static final String DRAW =
      "SELECT nextval(?::regclass) FROM catch_up_sequences(?), generate_series(1, ?)";

  private final Database database;
  private final VolumeId volume;

  /** The ids that have been drawn and not yet handed out. */
  private final ListMultimap<Kind, Long> drawn =
      MultimapBuilder.enumKeys(Kind.class).linkedListValues().build();

  public Sequences(Database database, VolumeId volume) {
    this.database = database;
    this.volume = volume;
  }

  @Override
  public synchronized long next(Kind kind) {
    if (!drawn.containsKey(kind)) {
      String sequence =
          switch (kind) {
            case INODE -> "inode_ids";
            case COOKIE -> "cookies";
            case BLOB -> "blob_ids";
          };
      drawn.putAll(
          kind,
          database.run(
              sql -> sql.list(DRAW, row -> row.getLong(1), sequence, volume.value(), BATCH)));
    }
    return drawn.get(kind).remove(0);
  }
}
