package pgnfs.nlm;

import com.google.common.net.InetAddresses;
import java.net.InetAddress;
import java.nio.charset.StandardCharsets;
import java.time.Duration;
import pgnfs.fs.ClientRecord;
import pgnfs.xdr.XdrReader;
import pgnfs.xdr.XdrWriter;

/**
 * What must be known of a host after a restart.
 *
 * @param local the address that it called, and so knows this server by
 * @param state its NSM state, or zero if that is unknown
 */
record HostRecord(HostId id, InetAddress local, int state, boolean usesDenyModes) {
  static HostRecord of(ClientRecord stored) {
    var in = new XdrReader(stored.details());
    var id = new HostId(readAddress(in), in.readOpaque());
    return new HostRecord(id, readAddress(in), in.readInt(), stored.usesDenyModes());
  }

  ClientRecord toStored(Duration lease) {
    var out = new XdrWriter();
    out.writeString(InetAddresses.toAddrString(id.address())).writeOpaque(id.name());
    out.writeString(InetAddresses.toAddrString(local)).writeInt(state);
    return new ClientRecord(
        ClientRecord.Kind.NLM, id.key().name(), usesDenyModes, lease, out.toBytes());
  }

  private static InetAddress readAddress(XdrReader in) {
    String text = new String(in.readOpaque().toArray(), StandardCharsets.US_ASCII);
    // The zone of a link-local address may name an interface that this machine lacks.
    return InetAddresses.forString(text.replaceFirst("%.*", ""));
  }
}
