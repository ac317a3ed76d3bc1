package pgnfs.nlm;

import com.google.common.net.InetAddresses;
import java.net.InetAddress;
import java.util.List;
import pgnfs.base.Bytes;
import pgnfs.fs.ClientRecord;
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
    return new ClientKey(
        ClientRecord.Kind.NLM,
        Bytes.concat(List.of(Bytes.utf8(InetAddresses.toAddrString(address) + " "), name)));
  }

  Holder holder() {
    return new Holder("nlm", address, ClientKey.withoutSecret(name), null);
  }
}
