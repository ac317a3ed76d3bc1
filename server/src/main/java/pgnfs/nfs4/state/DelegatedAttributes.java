package pgnfs.nfs4.state;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.List;
import java.util.concurrent.Semaphore;
import org.jspecify.annotations.Nullable;
import pgnfs.access.Target;
import pgnfs.base.Bytes;
import pgnfs.fs.Attributes;
import pgnfs.fs.Delegation;
import pgnfs.fs.VolumeId;
import pgnfs.fs.WouldBlock;
import pgnfs.handle.FileHandle;
import pgnfs.handle.Handles;
import pgnfs.xdr.XdrException;
import pgnfs.xdr.XdrReader;
import pgnfs.xdr.XdrWriter;

/** What the attributes of a delegated file look like, to its holder and to others. */
public final class DelegatedAttributes {
  private static final int CB_GETATTR = 3;

  /** The first word of a bitmap that has the attributes change and size. */
  private static final int CHANGE_AND_SIZE = 0x18;

  private static final int MAX_BITMAP_WORDS = 8;

  /** A holder that takes longer to answer is asked to give the file back. */
  private static final Duration PATIENCE = Duration.ofSeconds(1);

  /** A file that others ask about this often is shared, and its delegation is recalled. */
  private static final int MAX_QUERIES = 3;

  /** What a holder says of its file. */
  private record Held(long change, long size) {}

  private final Clients clients;
  private final Recalls recalls;
  private final Handles handles;
  private final InstantSource clock;

  /** Bounds the workers that wait for holders. */
  private final Semaphore waiters = new Semaphore(16);

  DelegatedAttributes(Clients clients, Recalls recalls, Handles handles, InstantSource clock) {
    this.clients = clients;
    this.recalls = recalls;
    this.handles = handles;
    this.clock = clock;
  }

  /**
   * Returns the change attribute to show to a client.
   *
   * <p>Linux takes any change that it sees of a delegated file for its own, and keeps its cache. So
   * once SQL has changed the file, the holder must not see the true value until it has given the
   * delegation up, or it would read the old contents for good.
   */
  public long changeFor(Client client, VolumeId volume, Attributes file) {
    DelegationState held = clients.delegations.find(client, new FileHandle(volume, file.id()));
    return held != null && held.isOvertaken ? file.change() - 1 : file.change();
  }

  /**
   * Returns a file's attributes, with the writes that another client may be keeping under a write
   * delegation (RFC 8881 10.4.3).
   */
  public Attributes of(Target file, boolean mayBlock) {
    DelegationState writer = clients.delegations.writer(file.handle());
    if (writer == null || writer.client.name().equals(file.client())) {
      return file.attributes();
    }
    if (!mayBlock) {
      throw new WouldBlock();
    }
    Held held = ask(writer);
    if (held == null) {
      file.volume().delegator().recall(file.caller(), file.inode(), Delegation.Kind.READ);
      return file.attributes();
    }
    Attributes stored = file.attributes();
    synchronized (clients) {
      // Linux gives the value that it had at the grant, plus one while it has writes to send.
      boolean isClean = held.change() == writer.change || held.change() == stored.change();
      if (!writer.isLive() || (isClean && held.size() == stored.size())) {
        return stored;
      }
      writer.shownChange = Math.max(writer.shownChange, stored.change()) + 1;
      return modified(stored, held.size(), writer.shownChange, clock.instant());
    }
  }

  private @Nullable Held ask(DelegationState writer) {
    if (!waiters.tryAcquire()) {
      return null;
    }
    var out = new XdrWriter().writeInt(CB_GETATTR).writeOpaque(handles.encode(writer.file));
    Bytes operation = out.writeInt(1).writeInt(CHANGE_AND_SIZE).toBytes();
    Callback call = Callback.after(writer.grantedBy, operation);
    try {
      Bytes results = send(writer, call) ? call.await(PATIENCE) : null;
      return results == null ? null : decode(new XdrReader(results));
    } catch (XdrException e) {
      return null;
    } finally {
      call.settle(null);
      waiters.release();
    }
  }

  private boolean send(DelegationState writer, Callback call) {
    synchronized (clients) {
      if (++writer.queries > MAX_QUERIES) {
        recalls.recall(writer, /* hasChanged= */ false);
      }
      BackChannel channel = writer.client.workingChannel();
      return writer.phase == DelegationState.Phase.GRANTED && channel != null && channel.send(call);
    }
  }

  private static @Nullable Held decode(XdrReader in) {
    List<Integer> bitmap = in.readList(MAX_BITMAP_WORDS, XdrReader::readInt);
    if (bitmap.isEmpty() || bitmap.get(0) != CHANGE_AND_SIZE) {
      return null;
    }
    var values = new XdrReader(in.readOpaque());
    var held = new Held(values.readLong(), values.readLong());
    return held.size() < 0 ? null : held;
  }

  private static Attributes modified(Attributes file, long size, long change, Instant now) {
    return new Attributes(
        file.id(),
        file.type(),
        file.mode(),
        file.links(),
        file.uid(),
        file.gid(),
        size,
        file.used(),
        file.device(),
        file.atime(),
        now,
        now,
        file.birthTime(),
        change,
        file.acl());
  }
}
