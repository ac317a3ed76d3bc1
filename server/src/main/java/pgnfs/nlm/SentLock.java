package pgnfs.nlm;

import pgnfs.base.Bytes;
import pgnfs.lock.ByteRange;
import pgnfs.lock.RangeLock;
import pgnfs.rpc.RpcCall;
import pgnfs.state.Refusal;
import pgnfs.xdr.XdrReader;
import pgnfs.xdr.XdrWriter;

/** An nlm4_lock, as a client sent it. A length of zero runs to the end of the file. */
record SentLock(Owner owner, Bytes handle, long offset, long length) {
  /** The limit of a netobj, such as a cookie or an owner handle. */
  static final int MAX_OBJECT_BYTES = 1024;

  static SentLock read(RpcCall call, XdrReader in) {
    HostId host = HostId.read(call, in);
    Bytes handle = readObject(in);
    Bytes name = readObject(in);
    return new SentLock(new Owner(host, in.readInt(), name), handle, in.readLong(), in.readLong());
  }

  static Bytes readObject(XdrReader in) {
    return in.readOpaque(MAX_OBJECT_BYTES).compact();
  }

  void write(XdrWriter out) {
    out.writeOpaque(owner.host().name()).writeOpaque(handle).writeOpaque(owner.name());
    out.writeInt(owner.processId()).writeLong(offset).writeLong(length);
  }

  ByteRange range() {
    long last = length == 0 ? ByteRange.END : offset + length - 1;
    Refusal.check(Long.compareUnsigned(offset, last) <= 0, Status.FBIG);
    return new ByteRange(offset, last);
  }

  RangeLock wanted(boolean exclusive) {
    return new RangeLock(owner, range(), exclusive);
  }
}
