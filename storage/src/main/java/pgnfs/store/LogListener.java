package pgnfs.store;

import com.google.common.primitives.Longs;
import java.sql.Connection;
import java.sql.SQLException;
import java.time.Duration;
import java.util.HashSet;
import java.util.Set;
import org.postgresql.PGConnection;
import org.postgresql.PGNotification;
import pgnfs.db.Database;
import pgnfs.db.DatabaseException;
import pgnfs.db.Sql;
import pgnfs.fs.VolumeId;

/**
 * Hears of commits that did not come from a server's writer, and of commands' inquiries, on a
 * connection of its own.
 */
public final class LogListener implements AutoCloseable {
  public static final String INQUIRY_CHANNEL = "pgnfs_inquiry";

  private final Connection connection;
  private final Runnable onInquiry;

  public LogListener(Database database, Runnable onInquiry) {
    this.onInquiry = onInquiry;
    try {
      connection = database.connect();
      try {
        new Sql(connection).script("LISTEN pgnfs_log; LISTEN " + INQUIRY_CHANNEL);
      } catch (SQLException e) {
        connection.close();
        throw e;
      }
    } catch (SQLException e) {
      throw new DatabaseException(e);
    }
  }

  /** Waits for a while, and returns the volumes that have had such commits. */
  public Set<VolumeId> await(Duration limit) {
    try {
      Set<VolumeId> volumes = new HashSet<>();
      for (PGNotification notice :
          connection.unwrap(PGConnection.class).getNotifications((int) limit.toMillis())) {
        Long id = Longs.tryParse(notice.getParameter()); // Any role can send on any channel.
        if (notice.getName().equals(INQUIRY_CHANNEL)) {
          onInquiry.run();
        } else if (id != null) {
          volumes.add(new VolumeId(id));
        }
      }
      return volumes;
    } catch (SQLException e) {
      throw new DatabaseException(e);
    }
  }

  @Override
  public void close() {
    try {
      connection.close();
    } catch (SQLException e) {
      throw new DatabaseException(e);
    }
  }
}
