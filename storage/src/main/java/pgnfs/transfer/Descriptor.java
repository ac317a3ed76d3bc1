package pgnfs.transfer;

import com.sun.jna.Native;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;
import pgnfs.base.Bytes;
import pgnfs.fs.Device;
import pgnfs.fs.FileSystem;
import pgnfs.fs.FileType;
import pgnfs.fs.Name;

/**
 * An open local file. Every step goes from an open directory by one name and follows no symbolic
 * link, so nothing can lead outside the tree, not even a change made meanwhile.
 *
 * <p>Most are opened with O_PATH, which works for every type and does not open a device. Calls that
 * need more reach the same file through /proc/self/fd.
 */
final class Descriptor implements AutoCloseable {
  private static final int BUFFER_BYTES = 32 << 10;
  private static final byte[] EMPTY_PATH = {0};

  /** A call that failed for one file. */
  static final class Failure extends Refusal {
    private final int errno;

    Failure(String action, int errno) {
      super("it cannot be " + action + " (" + Libc.strerror(errno) + ")");
      this.errno = errno;
    }

    String reason() {
      return Libc.strerror(errno);
    }
  }

  /** Is shown each name in a directory. */
  interface NameVisitor {
    void visit(Bytes name) throws IOException;
  }

  private final int fd;

  private Descriptor(int fd) {
    this.fd = fd;
  }

  /** Opens the directory that the user named, which may be a symbolic link to one. */
  static Descriptor top(Bytes path, boolean makes) throws IOException {
    if (!System.getProperty("os.name").equals("Linux")
        || !System.getProperty("os.arch").matches("amd64|aarch64")) {
      throw new IOException("directories need Linux on x86-64 or ARM64: use a tar stream");
    }
    try {
      if (makes) {
        tolerate(Libc.EEXIST, Libc.mkdirat(Libc.AT_FDCWD, text(path), 0700), "made");
      }
      Bytes directory = Bytes.concat(List.of(path, Bytes.utf8("/.")));
      return open(Libc.AT_FDCWD, text(directory), Libc.O_PATH);
    } catch (UnsatisfiedLinkError e) {
      throw new IOException(
          "a native library cannot be loaded: give java -Djna.tmpdir=DIR, where programs may run",
          e);
    }
  }

  private static Descriptor open(int directory, byte[] name, int flags) throws IOException {
    return new Descriptor(
        (int) check(Libc.openat(directory, name, flags | Libc.O_CLOEXEC, 0600), "opened"));
  }

  Descriptor child(Name name) throws IOException {
    return open(fd, text(name), Libc.O_PATH | Libc.O_NOFOLLOW);
  }

  Descriptor reopenForReading() throws IOException {
    // Only its owner may read a file without moving its access time.
    int quiet = Libc.openat(fd, self(), Libc.O_RDONLY | Libc.O_NOATIME | Libc.O_CLOEXEC, 0);
    return quiet >= 0 ? new Descriptor(quiet) : open(fd, self(), Libc.O_RDONLY);
  }

  Status status() throws IOException {
    return status(EMPTY_PATH, Libc.AT_EMPTY_PATH);
  }

  Status statusOf(Name child) throws IOException {
    return status(text(child), Libc.AT_SYMLINK_NOFOLLOW);
  }

  private Status status(byte[] name, int flags) throws IOException {
    byte[] out = new byte[Status.BYTES];
    check(Libc.syscall(Libc.STATX, fd, name, flags, Status.BASIC_FIELDS, out), "examined");
    return Status.decode(out);
  }

  boolean has(Name child) throws IOException {
    byte[] out = new byte[Status.BYTES];
    return tolerate(
            Libc.ENOENT,
            Libc.syscall(Libc.STATX, fd, text(child), Libc.AT_SYMLINK_NOFOLLOW, 0, out),
            "examined")
        >= 0;
  }

  boolean mayHaveXattrs(Name child) throws IOException {
    byte[] path =
        text(Bytes.concat(List.of(Bytes.utf8("/proc/self/fd/" + fd + "/"), child.bytes())));
    return tolerate(Libc.EOPNOTSUPP, Libc.llistxattr(path, EMPTY_PATH, 0), "examined") > 0;
  }

  void list(NameVisitor visitor) throws IOException {
    byte[] buffer = new byte[BUFFER_BYTES];
    ByteBuffer records = ByteBuffer.wrap(buffer).order(ByteOrder.nativeOrder());
    long filled;
    while ((filled = check(Libc.syscall(Libc.GETDENTS64, fd, buffer, buffer.length), "listed"))
        > 0) {
      // A linux_dirent64 has its length at 16, and its name at 19.
      for (int at = 0; at < filled; at += records.getChar(at + 16)) {
        Bytes name = terminated(buffer, at + 19);
        if (!name.equals(Name.DOT) && !name.equals(Name.DOT_DOT)) {
          visitor.visit(name);
        }
      }
    }
  }

  boolean isEmpty() throws IOException {
    var empty = new AtomicBoolean(true);
    try (Descriptor open = reopenForReading()) {
      open.list(name -> empty.set(false));
    }
    return empty.get();
  }

  Bytes readLink() throws IOException {
    byte[] buffer = new byte[FileSystem.MAX_TARGET + 1];
    long length = check(Libc.readlinkat(fd, EMPTY_PATH, buffer, buffer.length), "read");
    return Bytes.wrap(Arrays.copyOf(buffer, (int) length));
  }

  List<Bytes> xattrNames() throws IOException {
    List<Bytes> names = new ArrayList<>();
    if (tolerate(Libc.EOPNOTSUPP, Libc.listxattr(self(), new byte[1], 0), "examined") > 0) {
      byte[] buffer = new byte[FileSystem.MAX_XATTR_VALUE];
      long filled = check(Libc.listxattr(self(), buffer, buffer.length), "examined");
      for (int at = 0; at < filled; ) {
        Bytes name = terminated(buffer, at);
        names.add(name);
        at += name.length() + 1;
      }
    }
    return names;
  }

  Bytes xattr(Bytes name) throws IOException {
    byte[] buffer = new byte[FileSystem.MAX_XATTR_VALUE];
    long length = check(Libc.getxattr(self(), text(name), buffer, buffer.length), "read");
    return Bytes.wrap(Arrays.copyOf(buffer, (int) length));
  }

  /** Returns where data or a hole next starts, and at most the limit. */
  long seek(long from, int whence, long limit) throws IOException {
    long found = tolerate(Libc.ENXIO, Libc.lseek(fd, from, whence), "read");
    return found < 0 ? limit : Math.min(found, limit);
  }

  /** Returns fewer bytes only at the end of the file. */
  Bytes read(long start, int length) throws IOException {
    List<Bytes> parts = new ArrayList<>();
    for (int done = 0; done < length; ) {
      byte[] buffer = new byte[length - done];
      int count = (int) check(Libc.pread(fd, buffer, buffer.length, start + done), "read");
      if (count == 0) {
        break;
      }
      parts.add(Bytes.wrap(buffer).slice(0, count));
      done += count;
    }
    return parts.size() == 1 ? parts.get(0) : Bytes.concat(parts);
  }

  void write(long start, Bytes data) throws IOException {
    for (int done = 0; done < data.length(); ) {
      byte[] rest = data.slice(done, data.length() - done).toArray();
      done += (int) check(Libc.pwrite(fd, rest, rest.length, start + done), "written");
    }
  }

  void truncate(long size) throws IOException {
    check(Libc.ftruncate(fd, size), "written");
  }

  void syncFileSystem() throws IOException {
    check(Libc.syncfs(fd), "flushed");
  }

  Descriptor createFile(Name name) throws IOException {
    return open(fd, text(name), Libc.O_WRONLY | Libc.O_CREAT | Libc.O_EXCL);
  }

  void ensureDirectory(Name name) throws IOException {
    tolerate(Libc.EEXIST, Libc.mkdirat(fd, text(name), 0700), "made");
  }

  void makeSymlink(Name name, Bytes target) throws IOException {
    check(Libc.symlinkat(text(target), fd, text(name)), "made");
  }

  void makeNode(Name name, FileType type, Device device) throws IOException {
    int major = device.major();
    int minor = device.minor();
    if (major >>> 12 != 0 || minor >>> 20 != 0) {
      throw new Refusal("Linux has no device with such numbers");
    }
    long number = (minor & 0xffL) | ((long) major << 8) | ((minor & ~0xffL) << 12);
    check(Libc.mknodat(fd, text(name), Status.bitsOf(type) | 0600, number), "made");
  }

  void link(Name name, Descriptor fromDirectory, Name existing) throws IOException {
    check(Libc.linkat(fromDirectory.fd, text(existing), fd, text(name), 0), "linked");
  }

  void rename(Name from, Name to) throws IOException {
    check(Libc.renameat(fd, text(from), fd, text(to)), "put in place");
  }

  void removeIfPresent(Name name) throws IOException {
    tolerate(Libc.ENOENT, Libc.unlinkat(fd, text(name), 0), "made");
  }

  void setOwner(int uid, int gid) throws IOException {
    check(Libc.chown(self(), uid, gid), "changed");
  }

  void setMode(int mode) throws IOException {
    check(Libc.chmod(self(), mode), "changed");
  }

  void setTimes(Instant atime, Instant mtime) throws IOException {
    long[] times = {
      atime.getEpochSecond(), atime.getNano(), mtime.getEpochSecond(), mtime.getNano()
    };
    check(Libc.utimensat(Libc.AT_FDCWD, self(), times, 0), "changed");
  }

  void setXattr(Bytes name, Bytes value) throws IOException {
    check(Libc.setxattr(self(), text(name), text(value), value.length(), 0), "changed");
  }

  /** A network file system may report a failed write only now. */
  @Override
  public void close() throws IOException {
    check(Libc.close(fd), "closed");
  }

  private byte[] self() {
    return text(Bytes.utf8("/proc/self/fd/" + fd));
  }

  private static byte[] text(Name name) {
    return text(name.bytes());
  }

  private static byte[] text(Bytes bytes) {
    return Arrays.copyOf(bytes.toArray(), bytes.length() + 1);
  }

  private static Bytes terminated(byte[] buffer, int from) {
    int end = from;
    while (buffer[end] != 0) {
      end++;
    }
    return Bytes.wrap(Arrays.copyOfRange(buffer, from, end));
  }

  private static long tolerate(int errno, long result, String action) throws IOException {
    return result < 0 && Native.getLastError() == errno ? result : check(result, action);
  }

  private static long check(long result, String action) throws IOException {
    if (result >= 0) {
      return result;
    }
    int errno = Native.getLastError();
    if (errno == Libc.ENOSPC || errno == Libc.EDQUOT || errno == Libc.EROFS) {
      throw new NoRoom(Libc.strerror(errno));
    }
    throw new Failure(action, errno);
  }

  /** A call that failed as the next would. */
  static final class NoRoom extends IOException {
    NoRoom(String reason) {
      super(reason);
    }
  }
}
