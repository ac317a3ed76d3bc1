package pgnfs.nlm;

import com.google.common.collect.HashBasedTable;
import com.google.common.collect.Table;
import java.net.InetAddress;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import pgnfs.handle.FileHandle;
import pgnfs.lock.Claim;
import pgnfs.lock.Grace;
import pgnfs.lock.LockOwner;
import pgnfs.lock.Share;
import pgnfs.lock.ShareTable;
import pgnfs.state.Refusal;

/**
 * The shares of NLM hosts, kept in step with the share table. Windows sends one for each open of a
 * file, all with one owner, so an owner's shares add up and are given back one by one.
 */
final class Shares {
  private record Key(FileHandle file, SentShare.Sharer owner) {}

  private final ShareTable table;
  private final Grace grace;
  private final Hosts hosts;
  private final int limit;

  // Guarded by this.
  private final Table<HostId, Key, Set<Share>> held = HashBasedTable.create();
  private int count;

  Shares(ShareTable table, Grace grace, Hosts hosts, int limit) {
    this.table = table;
    this.grace = grace;
    this.hosts = hosts;
    this.limit = limit;
  }

  /**
   * Grants a share unless another owner's stands in the way. May wait for the database.
   *
   * @param local the address that the host called
   */
  Status share(FileHandle file, SentShare sent, InetAddress local) {
    var key = new Key(file, sent.owner());
    HostId host = sent.owner().host();
    grace.noteReturn(host.key());
    if (has(key, sent.share())) {
      return Status.GRANTED; // A late restart notice causes such repeats.
    }
    hosts.retain(host);
    try {
      admit(file, sent, local);
      LockOwner conflict;
      do {
        conflict = reserve(key, sent.share());
      } while (conflict != null && conflict.yieldIfLapsed());
      if (conflict == null && sent.reclaims() && sent.share().deny() != 0) {
        grace.noteReclaimed(host.key(), Claim.ofDenyMode(file));
      }
      return conflict == null ? Status.GRANTED : Status.DENIED;
    } finally {
      hosts.release(host);
    }
  }

  /**
   * Gives up one share. If the owner has none with those modes, all of its shares on the file end,
   * so that none stays for ever.
   */
  synchronized void unshare(FileHandle file, SentShare sent) {
    var key = new Key(file, sent.owner());
    Set<Share> shares = held.get(sent.owner().host(), key);
    if (shares == null) {
      return;
    }
    if (shares.remove(sent.share()) && !shares.isEmpty()) {
      table.reduce(file, key.owner(), shares.stream().reduce(Share.NONE, Share::union));
    } else {
      free(key);
    }
  }

  synchronized void freeAll(HostId host) {
    List.copyOf(held.row(host).keySet()).forEach(this::free);
  }

  /** Applies the rules of the grace period as to an NFSv4 open, and has the host recorded. */
  private void admit(FileHandle file, SentShare sent, InetAddress local) {
    HostId host = sent.owner().host();
    boolean denies = sent.share().deny() != 0;
    if (sent.reclaims()) {
      Claim claim = denies ? Claim.ofDenyMode(file) : null;
      Refusal.check(grace.admitReclaim(host.key(), claim), Status.DENIED);
    } else {
      Refusal.check(!grace.holdsBack(sent.share()), Status.DENIED_GRACE_PERIOD);
    }
    if (denies) {
      hosts.noteDenyMode(host);
    }
    hosts.record(host, local);
    if (denies && !sent.reclaims()) {
      grace.lift(host.key());
    }
  }

  private synchronized boolean has(Key key, Share share) {
    Set<Share> shares = held.get(key.owner().host(), key);
    return shares != null && shares.contains(share);
  }

  private synchronized @Nullable LockOwner reserve(Key key, Share wanted) {
    HostId host = key.owner().host();
    Set<Share> shares = held.get(host, key);
    Refusal.check(shares != null || count < limit, Status.DENIED_NOLOCKS);
    LockOwner conflict = table.reserve(key.file(), key.owner(), wanted, key.owner()::equals);
    if (conflict == null) {
      if (shares == null) {
        hosts.retain(host);
        count++;
        shares = new HashSet<>(2);
        held.put(host, key, shares);
      }
      shares.add(wanted);
    }
    return conflict;
  }

  private void free(Key key) {
    held.remove(key.owner().host(), key);
    count--;
    table.reduce(key.file(), key.owner(), Share.NONE);
    hosts.release(key.owner().host());
  }
}
