package pgnfs.export;

import pgnfs.fs.Caller;
import pgnfs.fs.InodeId;

/** What the export rules make of one call: who it acts as, and whether it may change anything. */
public record Grant(Caller caller, boolean readOnly) {
  /** A file in a snapshot is read-only under every rule. */
  public boolean isReadOnly(InodeId file) {
    return readOnly || !file.view().isLive();
  }
}
