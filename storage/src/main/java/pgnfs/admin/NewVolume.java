package pgnfs.admin;

import java.sql.SQLException;
import pgnfs.db.Sql;

/** The server that owns a new volume, and the owner and mode of its root. */
public record NewVolume(String server, int uid, int gid, int mode) {
  /** Returns a volume that any user can write to, like /tmp. */
  public static NewVolume openToAll(String server) {
    // Not sticky: with fs.protected_regular, Linux then refuses squashed users the files they
    // create.
    return new NewVolume(server, 0, 0, 0777);
  }

  boolean describesRootOf(Sql sql, long volume) throws SQLException {
    return sql.first(
            "SELECT uid, gid, mode FROM inode_at(?, latest(), 1)",
            row ->
                (int) row.getLong(1) == uid && (int) row.getLong(2) == gid && row.getInt(3) == mode,
            volume)
        .orElse(false);
  }
}
