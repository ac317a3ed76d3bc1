package pgnfs.rpc;

import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import org.jspecify.annotations.Nullable;
import pgnfs.access.identity.Credential;
import pgnfs.access.identity.Flavor;
import pgnfs.access.identity.Origin;
import pgnfs.base.Bytes;
import pgnfs.fs.Caller;

/**
 * Tells a retransmission from another call. It has no port, since a client that retransmits has
 * usually reconnected. The checksum separates clients behind one address whose xids collide. A
 * reply never goes to another principal, or with less protection than it first had.
 */
record RequestKey(
    Origin origin,
    Flavor flavor,
    @Nullable String principal,
    int xid,
    int program,
    int version,
    int procedure,
    long checksum) {
  /** Covers all the arguments of every call but a large WRITE. */
  private static final int CHECKED_BYTES = 8 << 10;

  static RequestKey of(RpcCall call, Bytes arguments) {
    int checked = Math.min(arguments.length(), CHECKED_BYTES);
    Hasher hasher = Hashing.murmur3_128().newHasher();
    hasher.putInt(arguments.length()).putInt(arguments.slice(0, checked).crc32c());
    if (call.credential() instanceof Credential.Sys sys) {
      Caller user = sys.user();
      hasher.putInt(sys.machine().crc32c()).putInt(user.uid()).putInt(user.gid());
      user.groups().forEach(hasher::putInt);
    }
    long checksum = hasher.hash().asLong();
    return new RequestKey(
        call.origin(),
        call.credential().flavor(),
        call.credential().principal(),
        call.xid(),
        call.program(),
        call.version(),
        call.procedure(),
        checksum);
  }
}
