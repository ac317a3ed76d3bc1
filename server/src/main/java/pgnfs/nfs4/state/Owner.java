package pgnfs.nfs4.state;

import java.util.HashMap;
import java.util.Map;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.handle.FileHandle;
import pgnfs.lock.LockOwner;

/** An open owner or a lock owner. Each is one object, so owners are compared by identity. */
public final class Owner implements LockOwner {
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
  public boolean yieldIfLapsed() {
    return retireIfLapsed.test(client);
  }
}
