package pgnfs.fs;

import java.util.List;
import pgnfs.base.Bytes;

/**
 * What a server remembers across restarts about its clients. A change is durable when it returns.
 * Like a file system's, these calls wait for the database, and throw {@link Unavailable} once this
 * process has been replaced.
 */
public interface ClientRecords {
  List<ClientRecord> list();

  /** Adds a record, or replaces the one of the same kind and key. */
  void put(ClientRecord record);

  void remove(ClientRecord.Kind kind, Bytes key);

  /** Returns a number that is higher for each process that takes the server's name. */
  int incarnation();
}
