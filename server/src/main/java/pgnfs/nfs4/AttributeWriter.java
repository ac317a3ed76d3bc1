package pgnfs.nfs4;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.fs.AclXdr;
import pgnfs.fs.Attributes;
import pgnfs.fs.FileSystem;
import pgnfs.fs.Name;
import pgnfs.fs.Usage;
import pgnfs.handle.Handles;
import pgnfs.nfs4.state.Session;
import pgnfs.nfs4.state.Status;
import pgnfs.state.Refusal;
import pgnfs.xdr.FileTypes;
import pgnfs.xdr.XdrWriter;

/** Encodes the attributes of files in one volume, or those of the pseudo-root. */
final class AttributeWriter {
  /** The size of a fattr4 with every attribute but the ACL, and some to spare. */
  private static final int MAX_BYTES = 704;

  /** ACL4_SUPPORT_ALLOW_ACL and ACL4_SUPPORT_DENY_ACL. */
  private static final int ALLOW_AND_DENY = 0x3;

  private static final Usage NO_USAGE = new Usage(0, 0, 0, 0);

  private final Context context;
  private final @Nullable FileSystem volume;
  private final Bitmap answered;
  private final List<Attribute> attributes = new ArrayList<>();
  private @Nullable Usage usage;

  /**
   * Prepares to write those of the wanted attributes that this server has.
   *
   * @param volume null for the pseudo-root
   */
  AttributeWriter(Context context, @Nullable FileSystem volume, Bitmap wanted) {
    this.context = context;
    this.volume = volume;
    answered = wanted.and(Attribute.supported(context.minorVersion()));
    Refusal.check(answered.and(Attribute.WRITE_ONLY).isEmpty(), Status.INVAL);
    for (Attribute attribute : Attribute.ALL) {
      if (answered.has(attribute)) {
        attributes.add(attribute);
      }
    }
  }

  static int maxBytes(Bitmap wanted) {
    return MAX_BYTES + (wanted.has(Attribute.ACL) ? AclXdr.MAX_BYTES : 0);
  }

  /** Writes a fattr4. */
  void write(Attributes file, Status rdattrError, XdrWriter out) {
    answered.write(out);
    int lengthAt = out.reserveInt();
    writeValues(file, rdattrError, out);
    out.patch(lengthAt, out.position() - lengthAt - Integer.BYTES);
  }

  void writeValues(Attributes file, Status rdattrError, XdrWriter out) {
    for (Attribute attribute : attributes) {
      writeValue(attribute, file, rdattrError, out);
    }
  }

  @CanIgnoreReturnValue // It is there so that the switch must cover every attribute.
  private XdrWriter writeValue(
      Attribute attribute, Attributes file, Status rdattrError, XdrWriter out) {
    return switch (attribute) {
      case TYPE -> out.writeInt(FileTypes.numberOf(file.type()));
      case CHANGE -> out.writeLong(changeOf(file));
      case SIZE -> out.writeLong(file.size());
      case FILEID -> out.writeLong(file.id().fileId());
      case MODE -> out.writeInt(file.mode());
      case ACL -> out.writeFixed(AclXdr.encode(file.effectiveAcl()));
      case NUMLINKS -> out.writeInt(file.links());
      // Numeric, as RFC 8881 5.9 allows under AUTH_SYS.
      case OWNER -> out.writeString(Integer.toUnsignedString(file.uid()));
      case OWNER_GROUP -> out.writeString(Integer.toUnsignedString(file.gid()));
      case RAWDEV -> out.writeInt(file.device().major()).writeInt(file.device().minor());
      case SPACE_USED -> out.writeLong(file.used());
      case TIME_ACCESS -> writeTime(file.atime(), out);
      case TIME_CREATE -> writeTime(file.birthTime(), out);
      case TIME_METADATA -> writeTime(file.ctime(), out);
      case TIME_MODIFY -> writeTime(file.mtime(), out);
      case FILEHANDLE -> out.writeOpaque(handleOf(file));
      case MOUNTED_ON_FILEID -> out.writeLong(mountedOn(file));
      case RDATTR_ERROR -> out.writeInt(rdattrError.code());
      case FSID -> out.writeLong(volume == null ? 0 : volume.id().value()).writeLong(0);
      case FILES_AVAIL, FILES_FREE -> out.writeLong(usage().totalFiles() - usage().usedFiles());
      case FILES_TOTAL -> out.writeLong(usage().totalFiles());
      case SPACE_AVAIL, SPACE_FREE -> out.writeLong(usage().totalBytes() - usage().usedBytes());
      case SPACE_TOTAL -> out.writeLong(usage().totalBytes());
      case SUPPORTED_ATTRS -> supported().write(out);
      case SUPPATTR_EXCLCREAT -> supported().and(Attribute.WRITABLE).write(out);
      case LEASE_TIME -> out.writeInt((int) context.state.clients().lease.toSeconds());
      case MAXFILESIZE -> out.writeLong(FileSystem.MAX_SIZE);
      case MAXLINK -> out.writeInt(FileSystem.MAX_LINKS);
      case MAXNAME -> out.writeInt(Name.MAX_BYTES);
      case MAXREAD, MAXWRITE -> out.writeLong(FileSystem.MAX_TRANSFER);
      case TIME_DELTA -> writeTime(Instant.ofEpochSecond(0, 1), out);
      case OPEN_ARGUMENTS -> OpenArguments.writeSupported(out);
      case CLONE_BLKSIZE -> out.writeInt(1);
      case XATTR_SUPPORT -> out.writeBoolean(volume != null);
      case LINK_SUPPORT, SYMLINK_SUPPORT, UNIQUE_HANDLES, CANSETTIME -> out.writeBoolean(true);
      case CASE_PRESERVING, CHOWN_RESTRICTED, HOMOGENEOUS, NO_TRUNC -> out.writeBoolean(true);
      case NAMED_ATTR, CASE_INSENSITIVE -> out.writeBoolean(false);
      case ACLSUPPORT -> out.writeInt(ALLOW_AND_DENY);
      case FH_EXPIRE_TYPE -> out.writeInt(0); // Handles never expire.
      // "Undefined", though it only grows. Told so, Linux lets a GETATTR that raced its own direct
      // write shrink the size that it shows.
      case CHANGE_ATTR_TYPE -> out.writeInt(4);
      case TIME_ACCESS_SET, TIME_MODIFY_SET, MODE_UMASK -> throw new Refusal(Status.INVAL);
    };
  }

  private Bitmap supported() {
    return Attribute.supported(context.minorVersion());
  }

  private long changeOf(Attributes file) {
    Session.Turn turn = context.turn;
    return turn == null || volume == null
        ? file.change()
        : context.state.delegatedAttributes().changeFor(turn.session().client(), volume.id(), file);
  }

  private Bytes handleOf(Attributes file) {
    return volume == null ? Handles.PSEUDO_ROOT : context.resolver().encode(volume, file.id());
  }

  private long mountedOn(Attributes file) {
    return volume != null && file.id().equals(volume.root())
        ? PseudoRoot.numberOf(volume.id())
        : file.id().fileId();
  }

  private Usage usage() {
    if (usage == null) {
      usage = volume == null ? NO_USAGE : volume.usage();
    }
    return usage;
  }

  private static XdrWriter writeTime(Instant time, XdrWriter out) {
    return out.writeLong(time.getEpochSecond()).writeInt(time.getNano());
  }
}
