package pgnfs.store;

import pgnfs.model.Blob;
import pgnfs.model.ChangeSet;
import pgnfs.model.Edit;
import pgnfs.model.Entry;

/**
 * A volume has used no inode number, cookie or blob id above these. They travel with the rows, and
 * so show when the sequences were left behind.
 */
public record LastIds(long inode, long cookie, long blob) {
  LastIds after(ChangeSet changes) {
    long lastInode = inode;
    long lastCookie = cookie;
    long lastBlob = blob;
    for (long number : changes.inodes().keySet()) {
      lastInode = Math.max(lastInode, number);
    }
    for (Edit<Entry> edit : changes.entries().values()) {
      lastCookie = edit.after() == null ? lastCookie : Math.max(lastCookie, edit.after().cookie());
    }
    for (Blob added : changes.blobs()) {
      lastBlob = Math.max(lastBlob, added.id());
    }
    for (long uploaded : changes.endedUploads()) {
      lastBlob = Math.max(lastBlob, uploaded);
    }
    return new LastIds(lastInode, lastCookie, lastBlob);
  }
}
