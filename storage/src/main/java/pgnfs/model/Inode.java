package pgnfs.model;

import java.time.Instant;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.base.Nanos;
import pgnfs.fs.Attributes;
import pgnfs.fs.Device;
import pgnfs.fs.FileType;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.InodeId;
import pgnfs.fs.VolumeId;

/**
 * A file's row.
 *
 * @param parent the directory of the file's newest name; the root is its own parent. It is zero
 *     once SQL has removed the last name
 * @param name that name. It is empty for the root, and once it is removed from a file with others
 * @param entries for a directory, how many names it holds
 * @param layout changes when whole chunks are erased, which retires all that are cached at once
 * @param xattrBytes the length of its extended attributes' names and values
 * @param verifier that of the exclusive create which made the file, until its times are set
 * @param target for a symbolic link, where it leads
 * @param acl what the ACL in its attributes is derived from
 */
public record Inode(
    Attributes attributes,
    long parent,
    Bytes name,
    long entries,
    long layout,
    int xattrBytes,
    @Nullable Long verifier,
    Bytes target,
    @Nullable StoredAcl acl) {
  public static final long ROOT = 1;

  /** The size that a directory reports. Some programs take zero to mean that it is empty. */
  private static final long DIRECTORY_SIZE = 4096;

  /** Returns a file with one name and no contents, owned by root and open to nobody. */
  public static Inode blank(InodeId id, FileType type, Device device, Bytes target, Instant now) {
    boolean directory = type == FileType.DIRECTORY;
    long size = directory ? DIRECTORY_SIZE : target.length();
    int links = directory ? 2 : 1;
    var attributes =
        new Attributes(
            id, type, 0, links, 0, 0, size, 0, device, now, now, now, now, Nanos.of(now), null);
    return new Inode(attributes, 0, Bytes.EMPTY, 0, 0, 0, null, target, null);
  }

  public static InodeId rootOf(VolumeId volume) {
    return new InodeId(ROOT, volume.value());
  }

  public static Inode newRoot(VolumeId volume, int uid, int gid, int mode, Instant now) {
    return blank(rootOf(volume), FileType.DIRECTORY, Device.NONE, Bytes.EMPTY, now)
        .edit()
        .uid(uid)
        .gid(gid)
        .mode(mode)
        .place(ROOT, Bytes.EMPTY)
        .done();
  }

  public long number() {
    return attributes.id().number();
  }

  public boolean isDirectory() {
    return attributes.type() == FileType.DIRECTORY;
  }

  /** Returns what the file adds to its volume's usage. */
  public long chargedBytes() {
    return attributes.used() + xattrBytes;
  }

  public boolean isSparse() {
    return attributes.used() < attributes.size();
  }

  /** Returns this inode if it is a regular file, and otherwise refuses as read(2) would. */
  public Inode requireRegular() {
    if (attributes.type() != FileType.REGULAR) {
      throw new FsException(isDirectory() ? FsError.IS_DIRECTORY : FsError.INVALID);
    }
    return this;
  }

  public InodeEditor edit() {
    return new InodeEditor(this);
  }
}
