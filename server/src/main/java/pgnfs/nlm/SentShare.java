package pgnfs.nlm;

import java.net.InetAddress;
import pgnfs.base.Bytes;
import pgnfs.lock.Holder;
import pgnfs.lock.LockOwner;
import pgnfs.lock.Share;
import pgnfs.rpc.RpcCall;
import pgnfs.xdr.XdrReader;

/**
 * The arguments of SHARE and UNSHARE after their cookie: an nlm4_share, and whether it reclaims.
 */
record SentShare(Sharer owner, Bytes handle, Share share, boolean reclaims) {
  /** A share has no process id, so its owner handle tells who has it. */
  record Sharer(HostId host, Bytes name) implements LockOwner {

    @Override
    public Holder holder() {
      return host.holder();
    }

    @Override
    public boolean mayCallFrom(InetAddress address) {
      return host.address().equals(address);
    }
  }

  static SentShare read(RpcCall call, XdrReader in) {
    HostId host = HostId.read(call, in);
    Bytes handle = SentLock.readObject(in);
    var owner = new Sharer(host, SentLock.readObject(in));
    int deny = in.readAtMost(Share.READ | Share.WRITE);
    int access = in.readAtMost(Share.READ | Share.WRITE);
    return new SentShare(owner, handle, new Share(access, deny), in.readBoolean());
  }
}
