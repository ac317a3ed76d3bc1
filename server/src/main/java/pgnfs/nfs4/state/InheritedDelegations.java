package pgnfs.nfs4.state;

import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import pgnfs.base.Bytes;
import pgnfs.fs.ClientRecord;
import pgnfs.fs.Delegation;
import pgnfs.fs.DelegationRecord;
import pgnfs.fs.Hold;
import pgnfs.fs.Volumes;
import pgnfs.lock.ClientKey;
import pgnfs.lock.Grace;

/**
 * Honours the delegations that an earlier process recorded. Their clients go on using them until
 * they notice the restart, and cannot be called before. So whatever conflicts with one waits until
 * its client has finished reclaiming, or the grace period has ended without it.
 */
final class InheritedDelegations {
  private final Grace grace;

  /** What is kept for each client, by its name. */
  private final Map<Bytes, List<Hold>> kept = new ConcurrentHashMap<>();

  /** Waits for the database. */
  InheritedDelegations(DelegationRecorder recorder, Volumes volumes, Grace grace) {
    this.grace = grace;
    for (DelegationRecord record : recorder.inherit()) {
      DelegationRecord.Key key = record.key();
      List<Hold> holds = kept.computeIfAbsent(key.client(), client -> new ArrayList<>());
      holds.add(() -> recorder.releaseInherited(key));
      if (key.kind() != DelegationRecord.Kind.REVOKED) {
        var delegation =
            new Delegation(
                Delegation.Kind.valueOf(key.kind().name()), key.client(), hasChanged -> {});
        long first = key.block() * DelegationRecord.BLOCK;
        DelegationRecorder.bitsOf(record).stream()
            .forEach(bit -> holds.add(volumes.inherit(key.volume(), first + bit, delegation)));
      }
    }
    releaseFinished();
  }

  /** Lets go of what belongs to the clients that will reclaim nothing more. */
  void releaseFinished() {
    for (Bytes client : kept.keySet()) {
      if (!grace.awaits(new ClientKey(ClientRecord.Kind.NFS41, client))) {
        List<Hold> holds = kept.remove(client);
        if (holds != null) {
          holds.forEach(Hold::close);
        }
      }
    }
  }
}
