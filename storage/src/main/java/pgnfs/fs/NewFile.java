package pgnfs.fs;

import static com.google.common.base.Preconditions.checkArgument;

import pgnfs.base.Bytes;

/** What to create. Unless a kind says otherwise, a name that is taken is {@code EXISTS}. */
public sealed interface NewFile {
  NewFile REGULAR = new Plain(FileType.REGULAR, Device.NONE);
  NewFile DIRECTORY = new Plain(FileType.DIRECTORY, Device.NONE);
  NewFile REGULAR_OR_EXISTING = new RegularOrExisting();

  FileType type();

  /** Any type but a symbolic link. Only root may create a device. */
  record Plain(FileType type, Device device) implements NewFile {
    public Plain {
      checkArgument(type != FileType.SYMLINK, "a symbolic link needs a target");
    }
  }

  /** A symbolic link. Its mode is always 0777. */
  record Symlink(Bytes target) implements NewFile {
    @Override
    public FileType type() {
      return FileType.SYMLINK;
    }
  }

  /**
   * A regular file, as by O_CREAT without O_EXCL. If one has the name already it is the result, and
   * of the initial attributes only a size of zero applies to it.
   */
  record RegularOrExisting() implements NewFile {
    @Override
    public FileType type() {
      return FileType.REGULAR;
    }
  }

  /**
   * A regular file, created exactly once. The same call made again finds the verifier, which is
   * kept until the file's times are set, and succeeds with that file.
   */
  record Exclusive(long verifier) implements NewFile {
    @Override
    public FileType type() {
      return FileType.REGULAR;
    }
  }
}
