package pgnfs.lock;

import pgnfs.base.Bytes;
import pgnfs.fs.ClientRecord;

/** What stays the same when a client restarts. Clients of different kinds never share a key. */
public record ClientKey(ClientRecord.Kind kind, Bytes name) {
  static ClientKey of(ClientRecord record) {
    return new ClientKey(record.kind(), record.key());
  }
}
