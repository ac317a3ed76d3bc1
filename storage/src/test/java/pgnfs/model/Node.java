package pgnfs.model;

import java.time.Instant;
import java.util.NavigableMap;
import java.util.OptionalLong;
import java.util.TreeMap;
import pgnfs.base.Bytes;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Caller;
import pgnfs.fs.Device;
import pgnfs.fs.FileType;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.NewTime;
import pgnfs.fs.XattrName;

/** A modelled file. Nodes refer to each other by id alone, so a tree is copied node by node. */
final class Node {
  static final int SETUID = 04000;
  static final int SETGID = 02000;
  static final int STICKY = 01000;
  static final int GROUP_EXECUTE = 0010;
  static final int READ = 4;
  static final int WRITE = 2;
  static final int EXECUTE = 1;

  /** A name's file, and its cookie once a listing has shown which one storage chose. */
  record Entry(InodeId file, OptionalLong cookie) {}

  final InodeId id;
  final FileType type;
  final Contents contents = new Contents();
  final NavigableMap<Name, Entry> entries = new TreeMap<>();
  final NavigableMap<XattrName, Bytes> xattrs = new TreeMap<>();
  int holds;
  int mode;
  int uid;
  int gid;
  long size;
  Device device = Device.NONE;
  Bytes target = Bytes.EMPTY;
  Instant atime;
  Instant mtime;
  Instant ctime;
  Instant birthTime;
  OptionalLong verifier = OptionalLong.empty();

  /** Whether unstable writes may still be in a buffer, which makes {@code used} an estimate. */
  boolean buffered;

  Node(InodeId id, FileType type, Instant now) {
    this.id = id;
    this.type = type;
    birthTime = now;
    atime = now;
    mtime = now;
    ctime = now;
    size = isDirectory() ? 4096 : 0;
  }

  Node copy() {
    return copyAs(id);
  }

  Node copyAs(InodeId newId) {
    var copy = new Node(newId, type, birthTime);
    copy.contents.takeAll(contents);
    copy.entries.putAll(entries);
    copy.xattrs.putAll(xattrs);
    copy.holds = holds;
    copy.mode = mode;
    copy.uid = uid;
    copy.gid = gid;
    copy.size = size;
    copy.device = device;
    copy.target = target;
    copy.atime = atime;
    copy.mtime = mtime;
    copy.ctime = ctime;
    copy.verifier = verifier;
    copy.buffered = buffered;
    return copy;
  }

  boolean isDirectory() {
    return type == FileType.DIRECTORY;
  }

  long chargedBytes() {
    return contents.used()
        + xattrs.entrySet().stream()
            .mapToLong(each -> each.getKey().bytes().length() + each.getValue().length())
            .sum();
  }

  boolean has(int bits) {
    return (mode & bits) != 0;
  }

  boolean isRuledBy(Caller caller) {
    return caller.isRoot() || caller.uid() == uid;
  }

  boolean grants(Caller caller, int permission) {
    if (caller.isRoot()) {
      return permission != EXECUTE || isDirectory() || has(0111);
    }
    if (caller.uid() == uid) {
      return has(permission << 6);
    }
    return has(caller.isInGroup(gid) ? permission << 3 : permission);
  }

  boolean isForeignTo(Caller caller) {
    return !caller.isRoot() && !caller.isInGroup(gid);
  }

  void dropPrivileges(Caller caller) {
    mode &= ~SETUID;
    if (has(GROUP_EXECUTE) || isForeignTo(caller)) {
      mode &= ~SETGID;
    }
  }

  void changed(Instant now) {
    ctime = now;
  }

  void modified(Instant now) {
    mtime = now;
    changed(now);
  }

  void contentsModified(Caller caller, Instant now) {
    if (!caller.isRoot()) {
      dropPrivileges(caller);
    }
    modified(now);
  }

  void setTimes(AttributeUpdate update, Instant now) {
    if (update.atime() != null || update.mtime() != null) {
      verifier = OptionalLong.empty();
    }
    if (update.atime() != null) {
      atime = update.atime() instanceof NewTime.At at ? at.instant() : now;
    }
    if (update.mtime() != null) {
      mtime = update.mtime() instanceof NewTime.At at ? at.instant() : now;
    }
    if (update.birthTime() != null) {
      birthTime = update.birthTime();
    }
  }
}
