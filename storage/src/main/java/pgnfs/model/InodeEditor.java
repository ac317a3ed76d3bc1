package pgnfs.model;

import java.time.Instant;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.base.Nanos;
import pgnfs.fs.Acl;
import pgnfs.fs.Attributes;
import pgnfs.fs.InodeId;

/** Builds the next version of an inode. */
public final class InodeEditor {
  private final Inode original;
  private InodeId id;
  private Bytes name;
  private int mode;
  private int links;
  private int uid;
  private int gid;
  private long size;
  private long used;
  private Instant atime;
  private Instant mtime;
  private Instant ctime;
  private Instant birthTime;
  private long change;
  private long parent;
  private long entries;
  private long layout;
  private int xattrBytes;
  private @Nullable Long verifier;
  private @Nullable StoredAcl acl;

  InodeEditor(Inode original) {
    this.original = original;
    Attributes was = original.attributes();
    id = was.id();
    name = original.name();
    mode = was.mode();
    links = was.links();
    uid = was.uid();
    gid = was.gid();
    size = was.size();
    used = was.used();
    atime = was.atime();
    mtime = was.mtime();
    ctime = was.ctime();
    birthTime = was.birthTime();
    change = was.change();
    parent = original.parent();
    entries = original.entries();
    layout = original.layout();
    xattrBytes = original.xattrBytes();
    verifier = original.verifier();
    acl = original.acl();
  }

  /**
   * Records that the inode changed. The change attribute follows the clock, because a plain counter
   * would repeat its values after a restore of the database.
   */
  public InodeEditor changed(Instant now) {
    ctime = now;
    change = Math.max(change + 1, Nanos.of(now));
    return this;
  }

  /** Records that the contents changed. */
  public InodeEditor modified(Instant now) {
    return changed(now).mtime(now);
  }

  public InodeEditor mode(int value) {
    mode = value & Mode.ALL;
    return this;
  }

  public InodeEditor acl(@Nullable StoredAcl value) {
    acl = value;
    return this;
  }

  public InodeEditor addLinks(int delta) {
    links += delta;
    return this;
  }

  public InodeEditor addEntries(int delta) {
    entries += delta;
    return this;
  }

  public InodeEditor uid(int value) {
    uid = value;
    return this;
  }

  public InodeEditor gid(int value) {
    gid = value;
    return this;
  }

  public InodeEditor size(long value) {
    size = value;
    return this;
  }

  public InodeEditor used(long value) {
    used = value;
    return this;
  }

  public InodeEditor atime(Instant value) {
    atime = value;
    return this;
  }

  public InodeEditor mtime(Instant value) {
    mtime = value;
    return this;
  }

  public InodeEditor birthTime(Instant value) {
    birthTime = value;
    return this;
  }

  /** Records the file's newest name. */
  public InodeEditor place(long directory, Bytes value) {
    parent = directory;
    name = value;
    return this;
  }

  public InodeEditor id(InodeId value) {
    id = value;
    return this;
  }

  /** Makes the next change attribute greater than this one too. */
  public InodeEditor after(long otherChange) {
    change = Math.max(change, otherChange);
    return this;
  }

  public InodeEditor layout(long value) {
    layout = value;
    return this;
  }

  public InodeEditor xattrBytes(int value) {
    xattrBytes = value;
    return this;
  }

  public InodeEditor verifier(@Nullable Long value) {
    verifier = value;
    return this;
  }

  public Inode done() {
    Attributes was = original.attributes();
    var attributes =
        new Attributes(
            id,
            was.type(),
            mode,
            links,
            uid,
            gid,
            size,
            used,
            was.device(),
            atime,
            mtime,
            ctime,
            birthTime,
            change,
            visibleAcl());
    return new Inode(
        attributes, parent, name, entries, layout, xattrBytes, verifier, original.target(), acl);
  }

  private @Nullable Acl visibleAcl() {
    if (acl == null) {
      return null;
    }
    Attributes was = original.attributes();
    return mode == was.mode() && acl.equals(original.acl()) ? was.acl() : acl.under(mode);
  }
}
