package pgnfs.store;

import java.util.ArrayDeque;
import java.util.Queue;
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

  private final Database database;
  private final VolumeId volume;
  private final Reserve inodes = new Reserve("inode_ids");
  private final Reserve cookies = new Reserve("cookies");
  private final Reserve blobs = new Reserve("blob_ids");

  public Sequences(Database database, VolumeId volume) {
    this.database = database;
    this.volume = volume;
  }

  @Override
  public long nextInode() {
    return inodes.next();
  }

  @Override
  public long nextCookie() {
    return cookies.next();
  }

  @Override
  public long nextBlob() {
    return blobs.next();
  }

  private final class Reserve {
    private final String sequence;
    private final Queue<Long> ids = new ArrayDeque<>();

    Reserve(String sequence) {
      this.sequence = sequence;
    }

    synchronized long next() {
      if (ids.isEmpty()) {
        ids.addAll(
            database.run(
                sql ->
                    sql.list(
                        "SELECT nextval(?::regclass) FROM catch_up_sequences(?), generate_series(1, ?)",
                        row -> row.getLong(1),
                        sequence,
                        volume.value(),
                        BATCH)));
      }
      return ids.remove();
    }
  }
}
