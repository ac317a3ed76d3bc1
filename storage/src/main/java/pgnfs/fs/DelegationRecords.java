package pgnfs.fs;

import java.util.List;

/** What a server remembers across restarts about delegations. A change is durable on return. */
public interface DelegationRecords {
  /** Waits for the database. */
  List<DelegationRecord> list();

  /**
   * Makes one attempt to replace the record of that key, or with no files to delete it. If it
   * returns false, that may or may not have worked.
   */
  boolean put(DelegationRecord record);
}
