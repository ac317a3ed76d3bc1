package pgnfs.bench.layout;

import static com.google.common.base.Verify.verify;

import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.zip.CRC32C;
import pgnfs.base.Bytes;

/** The two older layouts, which cut every file into rows of 8 KiB. */
public final class Chunks implements Store {
  private static final int CHUNK_BYTES = 8 << 10;
  private static final String COLUMNS =
      " (file integer, number integer, data bytea NOT NULL, PRIMARY KEY (file, number))";

  private final Scratch scratch;
  private final boolean isTablePerFile;

  private Chunks(Scratch scratch, boolean isTablePerFile) {
    this.scratch = scratch;
    this.isTablePerFile = isTablePerFile;
  }

  public static Chunks inOneTable(Scratch scratch) throws SQLException {
    scratch.execute("CREATE TABLE chunk" + COLUMNS);
    return new Chunks(scratch, false);
  }

  public static Chunks inTablePerFile(Scratch scratch) {
    return new Chunks(scratch, true);
  }

  @Override
  public void write(int file, Bytes contents) throws SQLException {
    scratch.commit(
        () -> {
          if (isTablePerFile) {
            scratch.execute("CREATE TABLE " + table(file) + COLUMNS);
          }
          try (PreparedStatement insert =
              scratch.prepare(
                  "INSERT INTO " + table(file) + " (file, number, data) VALUES (?, ?, ?)")) {
            for (int at = 0; at < contents.length(); at += CHUNK_BYTES) {
              Bytes chunk = contents.slice(at, Math.min(CHUNK_BYTES, contents.length() - at));
              Scratch.bind(insert, file, at / CHUNK_BYTES, chunk.toArray());
              insert.addBatch();
            }
            insert.executeBatch();
          }
        });
  }

  @Override
  public int read(int file) throws SQLException {
    var checksum = new CRC32C();
    try (PreparedStatement query =
            scratch.prepare(
                "SELECT data FROM " + table(file) + " WHERE file = ? ORDER BY number", file);
        ResultSet rows = query.executeQuery()) {
      while (rows.next()) {
        checksum.update(rows.getBytes(1));
      }
    }
    return (int) checksum.getValue();
  }

  @Override
  public void delete(int file) throws SQLException {
    if (isTablePerFile) {
      scratch.execute("DROP TABLE " + table(file));
      return;
    }
    try (PreparedStatement delete = scratch.prepare("DELETE FROM chunk WHERE file = ?", file)) {
      verify(delete.executeUpdate() > 0, "there is no file %s", file);
    }
  }

  private String table(int file) {
    return isTablePerFile ? "file_" + file : "chunk";
  }
}
