package pgnfs.wire;

import java.util.List;
import java.util.Set;
import pgnfs.base.Bytes;
import pgnfs.xdr.XdrReader;

/** The NFSv4 operations on opens and locks. */
public final class StateOps {
  // What an open may do, and what it denies.
  public static final int NONE = 0;
  public static final int READ = 1;
  public static final int WRITE = 2;
  public static final int BOTH = 3;

  /** The wish for no delegation, which is added to what an open may do. */
  public static final int UNDELEGATED = 0x400;

  // The types of lock.
  public static final int SHARED = 1;
  public static final int EXCLUSIVE = 2;
  public static final int EXCLUSIVE_WAIT = 4;

  /** The length of a lock that runs to the end of the file. */
  public static final long TO_END = -1;

  /** OPEN's claim to the current file, which was open before a restart. */
  public static final Bytes PREVIOUS = Op.xdr(false, 1, 0);

  /** OPEN's claim to the current file. */
  public static final Bytes BY_HANDLE = Op.xdr(false, 4);

  /**
   * What OPEN returns.
   *
   * @param delegation the encoded open_delegation4
   */
  public record Granted(Stateid id, int flags, List<Integer> attributesSet, Bytes delegation) {
    public boolean needsConfirmation() {
      return (flags & 2) != 0;
    }

    /** Returns READ or WRITE, or NONE if it got no delegation. */
    public int delegated() {
      return new XdrReader(delegation).readInt() % 3;
    }

    public Stateid delegationId() {
      return Stateid.read(new XdrReader(delegation.slice(4, 16)));
    }
  }

  private StateOps() {}

  public static Bytes existing(String name) {
    return Op.xdr(false, 0, name);
  }

  public static Bytes unchecked(String name, Fattr attributes) {
    return Op.xdr(true, 0, attributes, 0, name);
  }

  public static Bytes guarded(String name) {
    return Op.xdr(true, 1, Fattr.NO_ATTRIBUTES, 0, name);
  }

  public static Bytes exclusive(String name, long verifier) {
    return Op.xdr(true, 2, verifier, 0, name);
  }

  public static Bytes exclusive(String name, long verifier, Fattr attributes) {
    return Op.xdr(true, 3, verifier, attributes, 0, name);
  }

  public static Op<Granted> open(int seqid, int access, int deny, Bytes owner, Bytes how) {
    return Op.of(18, StateOps::readGranted, seqid, access, deny, owner, how);
  }

  public static Op<Stateid> openConfirm(int seqid, Stateid id) {
    return Op.of(20, Stateid::read, id, seqid);
  }

  public static Op<Stateid> openDowngrade(int seqid, Stateid id, int access, int deny) {
    return Op.of(21, Stateid::read, id, seqid, access, deny);
  }

  public static Op<Stateid> close(int seqid, Stateid id) {
    return Op.of(4, Stateid::read, seqid, id);
  }

  /** The locker of an owner's first LOCK on a file, which has sequence number zero. */
  public static Bytes newLocker(int openSeqid, Stateid open, Bytes owner) {
    return Op.xdr(true, openSeqid, open, 0, owner);
  }

  public static Bytes knownLocker(int seqid, Stateid id) {
    return Op.xdr(false, id, seqid);
  }

  public static Op<Stateid> lock(
      int type, boolean reclaims, long offset, long length, Bytes locker) {
    return Op.of(12, Stateid::read, type, reclaims, offset, length, locker);
  }

  public static Op<Bytes> lockt(int type, long offset, long length, Bytes owner) {
    return Op.of(13, 0, type, offset, length, owner);
  }

  public static Op<Stateid> locku(int seqid, Stateid id, long offset, long length) {
    return Op.of(14, Stateid::read, EXCLUSIVE, seqid, id, offset, length);
  }

  public static Op<Bytes> releaseLockOwner(Bytes owner) {
    return Op.of(39, 0, owner);
  }

  public static Op<Bytes> delegreturn(Stateid id) {
    return Op.of(8, 0, id);
  }

  public static Op<Bytes> freeStateid(Stateid id) {
    return Op.of(45, 0, id);
  }

  public static Op<List<Nfs4Status>> testStateids(Stateid... ids) {
    return Op.of(
        55, in -> in.readList(ids.length, Nfs4Status::read), ids.length, Op.xdr((Object[]) ids));
  }

  private static Granted readGranted(XdrReader in) {
    Stateid id = Stateid.read(in);
    in.readFixed(FileOps.CHANGE_INFO_BYTES);
    int flags = in.readInt();
    List<Integer> set = Fattr.readBitmap(in);
    Bytes rest = in.rest();
    int type = in.readInt();
    if (type == READ || type == WRITE) {
      in.readFixed(type == READ ? 32 : 44); // Up to the name in the ACE.
      in.readOpaque();
    } else if (type == 3 && Set.of(1, 2).contains(in.readInt())) {
      in.readBoolean();
    }
    return new Granted(id, flags, set, rest.slice(0, rest.length() - in.remaining()));
  }
}
