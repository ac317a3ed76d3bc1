package pgnfs.transfer;

import com.sun.jna.Native;
import com.sun.jna.Platform;
import com.sun.jna.Pointer;
import org.jspecify.annotations.Nullable;

/**
 * Linux's own calls. Java 17 decodes names by the locale, and cannot make a device or a FIFO, find
 * holes, or work relative to an open directory in the ways that a copy needs.
 */
final class Libc {
  static final int AT_FDCWD = -100;
  static final int AT_SYMLINK_NOFOLLOW = 0x100;
  static final int AT_EMPTY_PATH = 0x1000;

  static final int O_RDONLY = 0;
  static final int O_WRONLY = 1;
  static final int O_CREAT = 0x40;
  static final int O_EXCL = 0x80;
  static final int O_NOFOLLOW = Platform.isARM() ? 0x8000 : 0x20000;
  static final int O_NOATIME = 0x40000;
  static final int O_CLOEXEC = 0x80000;
  static final int O_PATH = 0x200000;

  static final int SEEK_DATA = 3;
  static final int SEEK_HOLE = 4;

  static final int ENOENT = 2;
  static final int ENXIO = 6;
  static final int EEXIST = 17;
  static final int ENOSPC = 28;
  static final int EROFS = 30;
  static final int EOPNOTSUPP = 95;
  static final int EDQUOT = 122;

  // By number, because musl and older glibc have no functions for these two.
  static final long GETDENTS64 = Platform.isARM() ? 61 : 217;
  static final long STATX = Platform.isARM() ? 291 : 332;

  static {
    Native.register(Libc.class, Platform.C_LIBRARY_NAME);
  }

  private Libc() {}

  static native long syscall(long number, long fd, byte[] buffer, long length);

  static native long syscall(long number, long fd, byte[] path, long flags, long mask, byte[] out);

  static native int openat(int directory, byte[] name, int flags, int mode);

  static native int close(int fd);

  static native long lseek(int fd, long offset, int whence);

  static native long pread(int fd, byte[] buffer, long count, long offset);

  static native long pwrite(int fd, byte[] buffer, long count, long offset);

  static native int ftruncate(int fd, long size);

  static native int syncfs(int fd);

  static native long readlinkat(int directory, byte[] name, byte[] buffer, long size);

  static native int mkdirat(int directory, byte[] name, int mode);

  static native int symlinkat(byte[] target, int directory, byte[] name);

  static native int linkat(int from, byte[] name, int to, byte[] newName, int flags);

  static native int renameat(int from, byte[] name, int to, byte[] newName);

  static native int unlinkat(int directory, byte[] name, int flags);

  static native int chown(byte[] path, int uid, int gid);

  static native int chmod(byte[] path, int mode);

  static native int utimensat(int directory, byte[] path, long[] times, int flags);

  static native long listxattr(byte[] path, byte[] names, long size);

  static native long llistxattr(byte[] path, byte[] names, long size);

  static native long getxattr(byte[] path, byte[] name, byte[] value, long size);

  static native int setxattr(byte[] path, byte[] name, byte[] value, long size, int flags);

  static native String strerror(int errno);

  /** Both results start with two pointers and then the id, and last until the next call. */
  static native @Nullable Pointer getpwnam(byte[] name);

  static native @Nullable Pointer getgrnam(byte[] name);

  /** Has no function in glibc before 2.33. */
  static long mknodat(int directory, byte[] name, int mode, long device) {
    return syscall(Platform.isARM() ? 33 : 259, directory, name, mode, device, new byte[1]);
  }
}
