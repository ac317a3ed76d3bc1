package pgnfs.engine;

import org.jspecify.annotations.Nullable;
import pgnfs.fs.Attributes;
import pgnfs.fs.Caller;
import pgnfs.fs.Delegation;
import pgnfs.fs.Delegator;
import pgnfs.fs.FsException;
import pgnfs.fs.Hold;
import pgnfs.fs.InodeId;
import pgnfs.fs.WouldBlock;
import pgnfs.read.Views;
import pgnfs.read.VolumeState;
import pgnfs.write.Delegations;
import pgnfs.write.Orphans;

/**
 * The calls of a file system on delegations. Only live files have any: those of the past share
 * their numbers, and can vanish without a change.
 *
 * @param cached answers from memory alone
 */
record VolumeDelegator(
    VolumeState state, Delegations table, Orphans orphans, Views cached, boolean mayWait)
    implements Delegator {
  @Override
  public @Nullable Hold delegate(Attributes file, Delegation delegation) {
    long inode = file.id().number();
    // The holder of a write delegation closes its file without telling the server.
    boolean hidesClose = delegation.kind() == Delegation.Kind.WRITE && state.tip().feed();
    Hold granted =
        file.id().view().isLive() && file.links() > 0 && !hidesClose
            ? table.grant(inode, delegation, () -> isUnchanged(file))
            : null;
    return granted == null ? null : orphans.holdAgain(inode).and(granted);
  }

  @Override
  public Hold redelegate(InodeId file, Delegation delegation) {
    return orphans.holdAgain(file.number()).and(table.reclaim(file.number(), delegation));
  }

  @Override
  public void recall(Caller caller, InodeId file, Delegation.Kind use) {
    if (file.view().isLive()) {
      table.recall(caller, file.number(), use, mayWait);
    }
  }

  @Override
  public Hold bar(InodeId file, Delegation.Kind use) {
    return file.view().isLive() ? table.bar(file.number(), use) : () -> {};
  }

  private boolean isUnchanged(Attributes file) {
    try {
      return cached.attributes(file.id()).change() == file.change();
    } catch (WouldBlock | FsException e) {
      return false;
    }
  }
}
