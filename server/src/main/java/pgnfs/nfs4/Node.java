package pgnfs.nfs4;

import java.util.List;
import org.jspecify.annotations.Nullable;
import pgnfs.access.Target;
import pgnfs.export.Grant;
import pgnfs.export.Verdict;
import pgnfs.fs.Attributes;
import pgnfs.fs.Caller;
import pgnfs.fs.FileType;
import pgnfs.handle.FileHandle;
import pgnfs.nfs4.state.Status;
import pgnfs.state.Refusal;

/**
 * A current or saved file, which the export rules have admitted this call to, if perhaps only to
 * ask which flavor it should have used.
 *
 * @param file null for the pseudo-root
 */
record Node(@Nullable FileHandle file, FileType type, Verdict verdict) {
  static final Node PSEUDO_ROOT =
      new Node(
          null,
          FileType.DIRECTORY,
          new Verdict(null, new Grant(Caller.of(-1, -1), true), List.of()));

  static Node of(Target target) {
    return new Node(target.handle(), target.attributes().type(), target.verdict());
  }

  boolean isPseudoRoot() {
    return file == null;
  }

  boolean hasRightFlavor() {
    return verdict.denial() == null;
  }

  Node requireRightFlavor() {
    Refusal.check(hasRightFlavor(), Status.WRONGSEC);
    return this;
  }

  /** Returns another file that the same rule is for. */
  Node neighbor(Attributes other) {
    return new Node(new FileHandle(requireFile().volume(), other.id()), other.type(), verdict);
  }

  FileHandle requireFile() {
    return Refusal.present(file, Status.NOTSUPP);
  }

  void requireWritable() {
    Refusal.check(file != null && !verdict.grant().isReadOnly(file.inode()), Status.ROFS);
  }

  void requireSameExport(Node other) {
    Refusal.check(
        file != null
            && other.file != null
            && file.volume().equals(other.file.volume())
            && verdict.scope().export().equals(other.verdict.scope().export()),
        Status.XDEV);
  }

  Node requireDirectory() {
    Refusal.check(type == FileType.DIRECTORY, Status.NOTDIR);
    return this;
  }

  /**
   * For a look-up, a symbolic link has an error of its own, which tells the client to follow it.
   */
  Node requireSearchable() {
    Refusal.check(type != FileType.SYMLINK, Status.SYMLINK);
    return requireDirectory();
  }

  Node requireRegular(int minorVersion) {
    if (type != FileType.REGULAR) {
      Refusal.check(type != FileType.DIRECTORY, Status.ISDIR);
      Refusal.check(minorVersion > 0, Status.INVAL);
      throw new Refusal(type == FileType.SYMLINK ? Status.SYMLINK : Status.WRONG_TYPE);
    }
    return this;
  }
}
