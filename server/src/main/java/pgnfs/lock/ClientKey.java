package pgnfs.lock;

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

  @Override
  public String toString() {
    return withoutSecret(name);
  }

  static ClientKey of(ClientRecord record) {
    return new ClientKey(record.kind(), record.key());
  }
}
