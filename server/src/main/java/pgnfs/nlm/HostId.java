package pgnfs.nlm;

import java.net.InetAddress;
import pgnfs.base.Bytes;
import pgnfs.lock.ClientKey;
import pgnfs.lock.Holder;
import pgnfs.rpc.RpcCall;
import pgnfs.xdr.XdrReader;

/**
 * A client machine. Anybody can claim any name, so the address is part of who it is. The name tells
 * apart machines that share an address.
 */
record HostId(InetAddress address, Bytes name) {
  /** The longest name in the DNS. */
  private static final int MAX_NAME_BYTES = 255;

  static HostId read(RpcCall call, XdrReader in) {
    return new HostId(call.client(), in.readOpaque(MAX_NAME_BYTES).compact());
  }

  /** Returns the key of the host's record. */
  ClientKey key() {
    return ClientKey.ofHost(address, name);
  }

  Holder holder() {
    return new Holder("nlm", address, ClientKey.withoutSecret(name), null);
  }
}
