package pgnfs.lock;

import com.google.common.net.InetAddresses;
import java.net.InetAddress;
import java.util.List;
import pgnfs.base.Bytes;
import pgnfs.fs.ClientRecord;

/** What stays the same when a client restarts. Clients of different kinds never share a key. */
public record ClientKey(ClientRecord.Kind kind, Bytes name) {
  /**
   * Returns a machine's name as it may be shown. What follows a "#" is the secret with which the
   * CSI driver keeps its node's name its own.
   */
  public static String withoutSecret(Bytes name) {
    return name.toString().replaceFirst("(?s)#.*", "");
  }

  /** Returns the key of a machine that uses NLM. */
  public static ClientKey ofHost(InetAddress address, Bytes name) {
    Bytes prefix = Bytes.utf8(InetAddresses.toAddrString(address) + " ");
    return new ClientKey(ClientRecord.Kind.NLM, Bytes.concat(List.of(prefix, name)));
  }

  /** Returns a name that {@code pgnfs evict} takes. */
  @Override
  public String toString() {
    String shown = withoutSecret(name);
    return kind == ClientRecord.Kind.NLM ? shown.replaceFirst("(?s)(\\S+) (.*)", "$2@$1") : shown;
  }

  static ClientKey of(ClientRecord record) {
    return new ClientKey(record.kind(), record.key());
  }
}
