package pgnfs.nfs4;

import com.google.common.primitives.Longs;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.concurrent.TimeUnit;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.fs.Acl;
import pgnfs.fs.AclXdr;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.NewTime;
import pgnfs.fs.OwnerNames;
import pgnfs.nfs4.state.Status;
import pgnfs.state.Refusal;
import pgnfs.xdr.XdrException;
import pgnfs.xdr.XdrReader;

/**
 * A fattr4 from a client. Its values are read only when its operation runs, which may refuse them.
 */
public record SentAttributes(Bitmap mask, Bytes values) {
  static final SentAttributes NONE = new SentAttributes(Bitmap.NONE, Bytes.EMPTY);

  private static final int MAX_OWNER_BYTES = 1024;
  private static final int ALL_MODE_BITS = 07777;
  private static final int ALL_UMASK_BITS = 0777;

  static SentAttributes read(XdrReader in) {
    return new SentAttributes(Bitmap.read(in), in.readOpaque());
  }

  /** Returns OK if the nfs4j engine, which has no ACLs, can set a fattr4, or else the error. */
  public static Refusal.Code checkSettable(Bytes encoded, int minorVersion) {
    try {
      SentAttributes sent = read(new XdrReader(encoded));
      Refusal.check(!sent.mask().has(Attribute.ACL), Status.ATTRNOTSUPP);
      sent.toUpdate(minorVersion, OwnerNames.NONE);
      return Status.OK;
    } catch (Refusal | XdrException e) {
      return Status.refusalOf(e).status();
    }
  }

  void requireSupported(int minorVersion) {
    Refusal.check(mask.without(Attribute.supported(minorVersion)).isEmpty(), Status.ATTRNOTSUPP);
  }

  /** Returns the attributes as a change to a file. */
  AttributeUpdate toUpdate(int minorVersion, OwnerNames names) {
    requireSupported(minorVersion);
    Refusal.check(mask.without(Attribute.WRITABLE).isEmpty(), Status.INVAL);
    Refusal.check(!(mask.has(Attribute.MODE) && mask.has(Attribute.MODE_UMASK)), Status.INVAL);
    var in = new XdrReader(values);
    Long size = value(Attribute.SIZE, in, XdrReader::readLong);
    Acl acl = value(Attribute.ACL, in, reader -> readAcl(reader, names));
    Integer mode = value(Attribute.MODE, in, reader -> readBits(reader, ALL_MODE_BITS));
    Integer uid = value(Attribute.OWNER, in, reader -> readId(reader, names, false));
    Integer gid = value(Attribute.OWNER_GROUP, in, reader -> readId(reader, names, true));
    NewTime atime = value(Attribute.TIME_ACCESS_SET, in, SentAttributes::readTime);
    Instant birthTime = value(Attribute.TIME_CREATE, in, SentAttributes::readInstant);
    NewTime mtime = value(Attribute.TIME_MODIFY_SET, in, SentAttributes::readTime);
    Integer unmasked = value(Attribute.MODE_UMASK, in, reader -> readBits(reader, ALL_MODE_BITS));
    Integer umask = value(Attribute.MODE_UMASK, in, reader -> readBits(reader, ALL_UMASK_BITS));
    Refusal.check(in.remaining() == 0, Status.BADXDR);
    return new AttributeUpdate(
        mode != null ? mode : unmasked, uid, gid, size, atime, mtime, null, acl, umask, birthTime);
  }

  private <T> @Nullable T value(Attribute attribute, XdrReader in, Function<XdrReader, T> reader) {
    return mask.has(attribute) ? reader.apply(in) : null;
  }

  private static int readBits(XdrReader in, int allowed) {
    int bits = in.readInt();
    Refusal.check((bits & ~allowed) == 0, Status.INVAL);
    return bits;
  }

  private static Acl readAcl(XdrReader in, OwnerNames names) {
    ByteBuffer rest = in.rest().asBuffer();
    try {
      Acl acl = AclXdr.decode(rest, names);
      in.readFixed(rest.position());
      return acl;
    } catch (BufferUnderflowException e) {
      throw new Refusal(Status.BADXDR);
    } catch (AclXdr.UnknownName e) {
      throw new Refusal(Status.BADOWNER);
    }
  }

  private static int readId(XdrReader in, OwnerNames names, boolean isGroup) {
    Bytes text = in.readOpaque(MAX_OWNER_BYTES);
    Refusal.check(!text.isEmpty(), Status.INVAL);
    return names.idOf(text, isGroup).orElseThrow(() -> new Refusal(Status.BADOWNER));
  }

  private static NewTime readTime(XdrReader in) {
    return in.readBoolean() ? new NewTime.At(readInstant(in)) : NewTime.NOW;
  }

  private static Instant readInstant(XdrReader in) {
    long seconds =
        Longs.constrainToRange(
            in.readLong(), Instant.MIN.getEpochSecond(), Instant.MAX.getEpochSecond());
    int nanos = in.readInt();
    Refusal.check(nanos >= 0 && nanos < TimeUnit.SECONDS.toNanos(1), Status.INVAL);
    return Instant.ofEpochSecond(seconds, nanos);
  }
}
