package pgnfs.border;

import static pgnfs.wire.FileOps.LOOKUPP;
import static pgnfs.wire.FileOps.lookup;
import static pgnfs.wire.FileOps.putfh;

import com.google.common.collect.Lists;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.wire.ClientOps;
import pgnfs.wire.FileOps;
import pgnfs.wire.Nfs4Client;
import pgnfs.wire.Nfs4Connection;
import pgnfs.wire.Nfs4Reply;
import pgnfs.wire.Nfs4Status;
import pgnfs.wire.Op;
import pgnfs.wire.OpenFile;
import pgnfs.wire.StateOps;

/**
 * One try of an NFSv4 row: the guest's calls, which carry the client id, session and stateids of
 * the holder. That is the guest itself, or a client at home. What a row has the holder do is done
 * with nothing in its way.
 */
final class Attempt {
  /** The holder's own calls use slot 0. */
  static final int SLOT = 1;

  /** Gives each lock a range of its own, since those of earlier attempts stay. */
  private static final AtomicLong RANGES = new AtomicLong();

  private final Site site;
  private final Nfs4Client holder;
  private final Nfs4Connection guest;
  private final Rights rights;
  private final Place from;
  private final Place to;
  private final Set<Integer> sent = new HashSet<>();
  private final Set<Item> reached = new HashSet<>();
  private final long lockedByte = freeByte();
  private Place heldAt;
  private Nfs4Status usual = Nfs4Status.OK;
  private int sequence;
  private @Nullable OpenFile held;

  /** Gives the holder a new session, whatever an earlier attempt has done to its slots. */
  Attempt(Site site, Nfs4Client holder, Nfs4Connection guest, Rights rights, Place from, Place to) {
    this.site = site;
    this.holder = holder.establish(1);
    this.guest = guest;
    this.rights = rights;
    this.from = from;
    this.to = to;
    heldAt =
        Set.of(Place.RELABELLED, Place.FORGED, Place.CLIMBED).contains(from) ? Place.DATA : from;
  }

  static long freeByte() {
    return 2 * RANGES.incrementAndGet();
  }

  /** Has the holder open and lock the file in /data now, whichever file the calls will name. */
  Attempt holdingData() {
    heldAt = Place.DATA;
    held();
    return this;
  }

  /** Runs a row, and returns its first failure or OK. */
  Nfs4Status run(Consumer<Attempt> calls) {
    try {
      calls.accept(this);
      return Nfs4Status.OK;
    } catch (Failure e) {
      return e.status == usual ? Nfs4Status.OK : e.status;
    }
  }

  Set<Integer> sentOperations() {
    return sent;
  }

  Set<Item> reachedItems() {
    return reached;
  }

  Nfs4Client holder() {
    return holder;
  }

  /** Returns the holder's open of the file, which has a lock. */
  OpenFile held() {
    if (held == null) {
      boolean writes = !heldAt.isPast();
      held =
          holder
              .open(
                  heldRoot(),
                  StateOps.existing(Item.FILE.fileName()),
                  writes ? StateOps.BOTH : StateOps.READ,
                  StateOps.NONE)
              .lock(writes ? StateOps.EXCLUSIVE : StateOps.SHARED, lockedByte, 1);
    }
    return held;
  }

  Bytes heldRoot() {
    return site.handle(heldAt, Item.ROOT);
  }

  long lockedByte() {
    return lockedByte;
  }

  /** Takes a failure for the row's success, because the holder itself would get it. */
  Attempt usually(Nfs4Status status) {
    usual = status;
    return this;
  }

  /** Returns the operations that make an item the current file. */
  List<Op<?>> reach(Item item) {
    return reach(from, item);
  }

  List<Op<?>> reach(Place place, Item item) {
    reached.add(item);
    if (place != Place.CLIMBED) {
      return List.of(putfh(site.handle(place, item)));
    }
    List<Op<?>> path =
        Lists.newArrayList(
            putfh(site.rootOfOthersSnapshot()), LOOKUPP, LOOKUPP, LOOKUPP, lookup("data"));
    if (item != Item.ROOT) {
      path.add(lookup(item.fileName()));
    }
    return path;
  }

  void on(Item item, Op<?>... ops) {
    send(join(reach(item), ops));
  }

  /** Runs an operation on a saved and a current file. */
  void on(Item saved, Item current, Op<?> op) {
    List<Op<?>> ops = join(reach(saved), FileOps.SAVE);
    ops.addAll(reach(to, current));
    send(join(ops, op));
  }

  void send(Op<?>... ops) {
    send(List.of(ops));
  }

  /** Sends the operations, after a SEQUENCE if the version has that. */
  void send(List<Op<?>> ops) {
    List<Op<?>> all = new ArrayList<>(ops);
    if (holder.minorVersion() > 0) {
      all.add(0, ClientOps.sequence(holder.session(), SLOT, ++sequence, false));
    }
    exchange(all);
  }

  <T> T alone(Op<T> op) {
    return exchange(List.of(op)).get(op);
  }

  static List<Op<?>> join(List<Op<?>> first, Op<?>... more) {
    List<Op<?>> all = new ArrayList<>(first);
    all.addAll(List.of(more));
    return all;
  }

  private Nfs4Reply exchange(List<Op<?>> ops) {
    ops.forEach(op -> sent.add(op.code()));
    Nfs4Reply reply = site.under(rights, () -> guest.send(ops.toArray(Op<?>[]::new)));
    if (reply.status() != Nfs4Status.OK) {
      throw new Failure(reply.status());
    }
    return reply;
  }

  /** The guest's own failure. One of the holder's is another exception, and fails the test. */
  private static final class Failure extends RuntimeException {
    private final Nfs4Status status;

    Failure(Nfs4Status status) {
      this.status = status;
    }
  }
}
