package pgnfs.fs;

import java.nio.ByteBuffer;
import pgnfs.base.Bytes;

/** Names a client's request, and is the same when the client sends that again. */
public record RequestId(long high, long low) {
  /** Hashes all that tells the request from any other. */
  public static RequestId of(Bytes identity) {
    ByteBuffer hash = ByteBuffer.wrap(identity.sha256().toArray());
    return new RequestId(hash.getLong(), hash.getLong());
  }
}
