package pgnfs.fs;

import java.util.List;

/** What a server remembers across restarts about delegations. A change is durable on return. */
public interface DelegationRecords {
  /** Waits for the database. */
  List<DelegationRecord> list();

  /** Replaces the record of that key, or with no files deletes it. Waits for the database. */
  void put(DelegationRecord record);

  /** Makes one attempt at {@link #put}. If that returns false, it may or may not have worked. */
  boolean tryPut(DelegationRecord record);
}
