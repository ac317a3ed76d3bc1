package pgnfs.store;

import pgnfs.model.Blob;
import pgnfs.model.Edit;
import pgnfs.model.Entry;
import pgnfs.posix.Draft;

/**
 * A volume has used no inode number, cookie or blob id above these. They travel with the rows, and
 * so show when the sequences were left behind.
 */
public record LastIds(long inode, long cookie, long blob) {
  LastIds after(Draft draft) {
    long lastInode = inode;
    long lastCookie = cookie;
    long lastBlob = blob;
    for (long number : draft.inodes().keySet()) {
      lastInode = Math.max(lastInode, number);
    }
    for (Edit<Entry> edit : draft.entries().values()) {
      lastCookie = edit.after() == null ? lastCookie : Math.max(lastCookie, edit.after().cookie());
    }
    for (Blob added : draft.extents().newBlobs()) {
      lastBlob = Math.max(lastBlob, added.id());
    }
    for (long uploaded : draft.extents().endedUploads()) {
      lastBlob = Math.max(lastBlob, uploaded);
    }
    return new LastIds(lastInode, lastCookie, lastBlob);
  }
}
