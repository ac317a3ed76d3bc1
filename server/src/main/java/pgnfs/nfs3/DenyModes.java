package pgnfs.nfs3;

import java.net.InetAddress;
import pgnfs.fs.WouldBlock;
import pgnfs.handle.FileHandle;
import pgnfs.state.Grace;
import pgnfs.state.LockOwner;
import pgnfs.state.Share;
import pgnfs.state.ShareTable;

/**
 * Applies the deny modes of NFSv4 and NLM to reads and writes. NFSv3 has no open that could have
 * been refused, and an error now would lose what a program has already written. So the client is
 * told to try again later.
 */
record DenyModes(ShareTable shares, Grace grace) {
  boolean mayApply() {
    return shares.deniesAnything() || grace.holdsBackOpens();
  }

  void check(FileHandle file, int access, InetAddress client, boolean mayBlock) {
    if (grace.holdsBackOpens()) {
      throw new Refusal(Status.JUKEBOX);
    }
    while (true) {
      LockOwner other =
          shares.conflict(file, new Share(access, 0), owner -> owner.mayCallFrom(client));
      if (other == null) {
        return;
      }
      if (!mayBlock) {
        throw new WouldBlock();
      }
      if (!other.yieldIfLapsed()) {
        throw new Refusal(Status.JUKEBOX);
      }
    }
  }
}
