package pgnfs.nfs3;

import java.time.Instant;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.NewTime;
import pgnfs.xdr.XdrReader;

/** Decodes the types that several procedures take (RFC 1813 2.6). */
final class Arguments {
  private static final int MAX_HANDLE_BYTES = 64; // NFS3_FHSIZE
  private static final int PERMISSION_BITS = 07777;
  private static final int SET_TO_SERVER_TIME = 1;
  private static final int SET_TO_CLIENT_TIME = 2;

  private Arguments() {}

  static Bytes readHandle(XdrReader in) {
    return in.readOpaque(MAX_HANDLE_BYTES);
  }

  /** Reads a sattr3. */
  static AttributeUpdate readUpdate(XdrReader in) {
    return new AttributeUpdate(
        in.readOptional(mode -> mode.readInt() & PERMISSION_BITS),
        readOwner(in),
        readOwner(in),
        in.readOptional(XdrReader::readLong),
        readNewTime(in),
        readNewTime(in),
        null);
  }

  static Instant readTime(XdrReader in) {
    return Instant.ofEpochSecond(
        Integer.toUnsignedLong(in.readInt()), Integer.toUnsignedLong(in.readInt()));
  }

  /** As in chown(2), an id of all ones leaves the owner as it is. */
  private static @Nullable Integer readOwner(XdrReader in) {
    Integer id = in.readOptional(XdrReader::readInt);
    return id == null || id == -1 ? null : id;
  }

  private static @Nullable NewTime readNewTime(XdrReader in) {
    return switch (in.readAtMost(SET_TO_CLIENT_TIME)) {
      case SET_TO_SERVER_TIME -> NewTime.NOW;
      case SET_TO_CLIENT_TIME -> new NewTime.At(readTime(in));
      default -> null;
    };
  }
}
