package pgnfs.nfs4.state;

import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.handle.FileHandle;
import pgnfs.lock.Holder;
import pgnfs.lock.LockOwner;

/** An open owner or a lock owner. Each is one object, so owners are compared by identity. */
public final class Owner implements LockOwner {
  /** Linux starts an open owner's name with this, and then the device number of the mount. */
  private static final Bytes LINUX_PREFIX = Bytes.utf8("open id:");

  final Client client;
  final Map<FileHandle, State> states = new HashMap<>();
  private final Predicate<Client> retireIfLapsed;
  private final Bytes name;
  private final OwnerSequence sequence = new OwnerSequence();

  // Guarded by the monitor of Clients.
  boolean confirmed;
  long lastUsed;

  /** The Kerberos principal that an open owner's opens, and the locks under them, are bound to. */
  @Nullable String principal;

  /** The open that it closed last, kept so that version 4.0 can answer a repeated CLOSE. */
  @Nullable Open lastClosed;

  Owner(Client client, Bytes name, Predicate<Client> retireIfLapsed) {
    this.retireIfLapsed = retireIfLapsed;
    this.client = client;
    this.name = name;
    confirmed = client.hasSessions();
  }

  /**
   * Returns what tells an open owner's mount from the client's others, or null if the client is not
   * Linux. Mounts with different options have separate caches, which know nothing of each other.
   */
  @Nullable Bytes linuxMount() {
    int prefix = LINUX_PREFIX.length();
    return name.length() > prefix + Integer.BYTES && name.slice(0, prefix).equals(LINUX_PREFIX)
        ? name.slice(prefix, Integer.BYTES)
        : null;
  }

  public OwnerSequence sequence() {
    return sequence;
  }

  @Override
  public long clientId() {
    return client.id;
  }

  @Override
  public Bytes name() {
    return name;
  }

  @Override
  public Holder holder() {
    return client.holder();
  }

  @Override
  public boolean yieldIfLapsed() {
    return retireIfLapsed.test(client);
  }
}
