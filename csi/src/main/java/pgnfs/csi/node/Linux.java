package pgnfs.csi.node;

import com.sun.jna.LastErrorException;
import com.sun.jna.Native;
import com.sun.jna.Platform;

/**
 * Linux's own calls, on a machine of 64 bits. The program mount would show the ticket among its
 * arguments and in its messages, and Java has no way to a file system's count of files or to its
 * ACLs.
 */
final class Linux {
  static final int EPERM = 1;
  static final int ENOENT = 2;
  static final int EACCES = 13;
  static final int ENODEV = 19;
  static final int EINVAL = 22;
  static final int EROFS = 30;
  static final int ESTALE = 116;

  static final long MS_RDONLY = 1;
  static final long MS_NOSUID = 2;
  static final long MS_NODEV = 4;
  static final long MS_NOEXEC = 8;
  static final long MS_NOATIME = 1 << 10;
  static final long MS_NODIRATIME = 1 << 11;
  static final long MS_RELATIME = 1 << 21;

  static final int MNT_DETACH = 2;
  static final int UMOUNT_NOFOLLOW = 8;
  static final int CLONE_NEWUTS = 0x0400_0000;

  static {
    Native.register(Linux.class, Platform.C_LIBRARY_NAME);
  }

  private Linux() {}

  static native int mount(String source, String target, String type, long flags, String options)
      throws LastErrorException;

  static native int umount2(String target, int flags) throws LastErrorException;

  static native int unshare(int flags) throws LastErrorException;

  static native int sethostname(String name, long length) throws LastErrorException;

  static native int chown(String path, int uid, int gid) throws LastErrorException;

  static native int chmod(String path, int mode) throws LastErrorException;

  static native int statvfs(String path, long[] out) throws LastErrorException;

  static native long getxattr(String path, String name, byte[] out, long size)
      throws LastErrorException;

  static native int setxattr(String path, String name, byte[] value, long size, int flags)
      throws LastErrorException;

  static native String strerror(int number);
}
