package pgnfs.wire;

import com.google.common.collect.ObjectArrays;
import pgnfs.base.Bytes;

/** A client of any minor version, with its id and, from version 4.1 on, a session. */
public final class Nfs4Client {
  private final int minorVersion;
  private final String name;
  private Nfs4Connection connection;
  private long id;
  private Bytes session = Bytes.EMPTY;
  private int sequence;
  private int owners;

  public Nfs4Client(Nfs4Connection connection, int minorVersion, String name) {
    this.connection = connection;
    this.minorVersion = minorVersion;
    this.name = name;
  }

  public int minorVersion() {
    return minorVersion;
  }

  public String name() {
    return name;
  }

  public long id() {
    return id;
  }

  public Bytes session() {
    return session;
  }

  public Nfs4Connection connection() {
    return connection;
  }

  public Nfs4Client moveTo(Nfs4Connection next) {
    connection.close();
    connection = next;
    return this;
  }

  /** Gets a confirmed id. The verifier changes when a client restarts. */
  public Nfs4Client establish(long verifier) {
    if (minorVersion == 0) {
      ClientOps.Offered offer = connection.call(ClientOps.setClientId(name, verifier));
      connection.call(ClientOps.confirmClientId(offer));
      id = offer.clientId();
    } else {
      ClientOps.Exchanged offer = connection.call(ClientOps.exchangeId(name, verifier, 0));
      id = offer.clientId();
      session =
          connection
              .call(ClientOps.createSession(id, offer.sequence(), ClientOps.Limits.AMPLE))
              .id();
      sequence = 0;
    }
    return this;
  }

  /** Says that it has nothing more to reclaim, if its version can. */
  public Nfs4Client finishReclaims() {
    if (minorVersion > 0) {
      call(ClientOps.RECLAIM_COMPLETE);
    }
    return this;
  }

  /** Returns the next SEQUENCE for slot 0. */
  public Op<Integer> nextSequence() {
    return ClientOps.sequence(session, 0, ++sequence, false);
  }

  /** Sends the operations, after a SEQUENCE if the version has that. */
  public Nfs4Reply send(Op<?>... ops) {
    return connection.send(
        minorVersion == 0 ? ops : ObjectArrays.<Op<?>>concat(nextSequence(), ops));
  }

  public <T> T call(Op<T> op) {
    return send(op).get(op);
  }

  /** Runs an operation on a file. */
  public <T> T on(Bytes file, Op<T> op) {
    return send(FileOps.putfh(file), op).get(op);
  }

  /** Runs an operation on a saved and a current file. */
  public <T> T on(Bytes saved, Bytes current, Op<T> op) {
    return send(FileOps.putfh(saved), FileOps.SAVE, FileOps.putfh(current), op).get(op);
  }

  /** Runs an operation on a file, and returns the file that is current afterwards. */
  public Bytes follow(Bytes file, Op<?> op) {
    return send(FileOps.putfh(file), op, FileOps.GETFH).get(FileOps.GETFH);
  }

  public Nfs4Status renew() {
    return (minorVersion == 0 ? send(ClientOps.renew(id)) : send()).status();
  }

  /** Returns an encoded owner that the server has not seen. */
  public Bytes newOwner() {
    return Op.xdr(id, "owner " + ++owners);
  }

  /** Adds to an open's access the wish for no delegation, for tests that answer no recall. */
  public int undelegated(int access) {
    return minorVersion == 0 ? access : access | StateOps.UNDELEGATED;
  }

  /** Opens a file as a new owner, and confirms that if the server asks. */
  public OpenFile open(Bytes current, Bytes how, int access, int deny) {
    return new OpenFile(this, current, how, access, deny);
  }
}
