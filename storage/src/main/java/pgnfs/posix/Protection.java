package pgnfs.posix;

import java.util.Objects;
import org.jspecify.annotations.Nullable;
import pgnfs.fs.Acl;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.FileType;
import pgnfs.model.Inode;
import pgnfs.model.Mode;
import pgnfs.model.StoredAcl;

/** A mode and an ACL that agree, and the rules of RFC 8881 6.4 by which a file gets them. */
record Protection(int mode, @Nullable StoredAcl acl) {
  /** Returns what a file has once a mode, an ACL, or both in that order are set (6.4.1). */
  static Protection changed(Inode file, AttributeUpdate update) {
    int mode = Objects.requireNonNullElse(update.mode(), file.attributes().mode());
    if (update.acl() != null) {
      return given(file.attributes().type(), mode, update.acl());
    }
    return new Protection(
        mode, file.acl() == null ? null : StoredAcl.seenThrough(file.acl().source(), mode));
  }

  /** Returns what a new file that is no symbolic link gets in a directory (6.4.3). */
  static Protection initial(Inode directory, FileType type, AttributeUpdate initial) {
    int mode =
        Objects.requireNonNullElse(initial.mode(), type == FileType.DIRECTORY ? 0755 : 0644)
            & ~Objects.requireNonNullElse(initial.umask(), 0);
    if (initial.acl() != null) {
      return given(type, mode, initial.acl());
    }
    Acl inherited =
        directory.acl() == null ? Acl.EMPTY : directory.acl().source().inheritedBy(type);
    if (inherited.entries().isEmpty()) {
      return new Protection(mode, null);
    }
    if (initial.mode() != null && initial.umask() == null) {
      return new Protection(mode, StoredAcl.seenThrough(inherited, mode));
    }
    return inPlaceOfUmask(
        inherited, Objects.requireNonNullElse(initial.mode(), Mode.PERMISSIONS), mode);
  }

  private static Protection given(FileType type, int mode, Acl acl) {
    acl.requireFits(type);
    return new Protection((mode & ~Mode.PERMISSIONS) | acl.mode(), StoredAcl.of(acl));
  }

  /**
   * RFC 8275 5 drops the umask where entries are inherited. To then apply the wanted mode as chmod
   * does would let everybody write, so it only bounds what the entries allow. Entries that leave
   * out the owner are taken as an addition to the usual mode, and not as the whole story.
   */
  private static Protection inPlaceOfUmask(Acl inherited, int wanted, int usual) {
    boolean namesOwner = inherited.namesOwner();
    int mode = wanted & (~Mode.PERMISSIONS | inherited.mode(namesOwner ? 0 : usual));
    int bits = wanted & 7;
    if ((wanted & Mode.PERMISSIONS) == bits * Mode.ANY_EXECUTE) {
      // The same bits bound every class, as in 0666, so no entry need move.
      return new Protection(mode, new StoredAcl(inherited, StoredAcl.Form.CUT, bits));
    }
    // Here the mode alone decides for the owner, who must not be shut out as one of everyone.
    return new Protection(
        namesOwner ? mode : mode | (usual & Mode.OWNERS), StoredAcl.seenThrough(inherited, wanted));
  }
}
