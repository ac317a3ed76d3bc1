package pgnfs.nfs4.state;

import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import pgnfs.fs.Hold;
import pgnfs.handle.FileHandle;
import pgnfs.lock.Share;

/** All that one owner has open of one file. */
final class Open extends State {
  final Hold hold;
  final List<LockState> locks = new ArrayList<>(0);

  /** The reservations that were asked for. A downgrade must leave a union of some of them. */
  final Set<Share> requests = new HashSet<>(2);

  Open(Owner owner, FileHandle file, Hold hold) {
    super(owner, file);
    this.hold = hold;
  }

  @Override
  Open open() {
    return this;
  }

  Share share() {
    Share all = Share.NONE;
    for (Share request : requests) {
      all = all.union(request);
    }
    return all;
  }
}
