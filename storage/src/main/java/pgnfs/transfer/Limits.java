package pgnfs.transfer;

import com.google.common.collect.ImmutableSortedMap;
import java.nio.BufferUnderflowException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.SortedMap;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.base.Nanos;
import pgnfs.fs.Ace;
import pgnfs.fs.Acl;
import pgnfs.fs.AclXdr;
import pgnfs.fs.FileSystem;
import pgnfs.fs.FileType;
import pgnfs.fs.FsException;
import pgnfs.fs.XattrName;
import pgnfs.model.Xattrs;

/** Decides what a volume can hold of the files of one source, and reports the rest. */
final class Limits {
  /** Each level of a walk keeps a descriptor or a page of names. */
  static final int MAX_DEPTH = 512;

  static final Bytes USER_PREFIX = Bytes.utf8("user.");

  /** The attribute as which Linux shows the ACL of a file on an NFSv4 mount. */
  static final Bytes ACL = Bytes.utf8("system.nfs4_acl");

  /** The records in which tar programs keep POSIX ACLs and an NFSv4 ACL as text. */
  private static final Bytes POSIX_ACL_TEXT = Bytes.utf8("SCHILY.acl.access");

  private static final Bytes DEFAULT_ACL_TEXT = Bytes.utf8("SCHILY.acl.default");
  private static final Bytes ACL_TEXT = Bytes.utf8("SCHILY.acl.ace");

  private static final Set<Bytes> POSIX_ACLS =
      Set.of(PosixAcl.ATTRIBUTE, PosixAcl.DEFAULT_ATTRIBUTE, POSIX_ACL_TEXT, DEFAULT_ACL_TEXT);

  /** Past this many directories with a default ACL, the whole tree is treated as one. */
  private static final int MAX_DEFAULTS = 10_000;

  private final Report report;
  private final boolean userXattrsOnly;
  private final Accounts accounts = new Accounts();

  /**
   * The highest directories that have a default ACL. A file below one that has no ACL of its own
   * did not inherit in the source, and so must not here.
   */
  private final Set<TreePath> defaults = new HashSet<>();

  /**
   * With {@code userXattrsOnly}, ACLs and attributes of other namespaces are dropped without a
   * word.
   */
  Limits(Report report, boolean userXattrsOnly) {
    this.report = report;
    this.userXattrsOnly = userXattrsOnly;
  }

  Accounts accounts() {
    return accounts;
  }

  private boolean isUnderDefault(TreePath path) {
    return !defaults.isEmpty() && path.ancestors().anyMatch(defaults::contains);
  }

  static void checkDepth(TreePath path) throws Refusal {
    if (path.depth() > MAX_DEPTH) {
      throw new Refusal("it lies more than " + MAX_DEPTH + " directories deep");
    }
  }

  /** Tells whether an NFSv4 ACL says more than a mode, as a mount shows one for every file. */
  static boolean addsToMode(Bytes acl) {
    try {
      return AclXdr.decode(acl.asBuffer()).addsToMode();
    } catch (BufferUnderflowException | AclXdr.UnknownName | FsException e) {
      return true;
    }
  }

  /** Refuses a file that cannot be stored, and reports times that will be clamped. */
  void check(Member member) throws Refusal {
    checkDepth(member.path());
    if (member.path().isTop() && !member.isDirectory()) {
      throw new Refusal("the top of a tree must be a directory");
    }
    Bytes target = member.target();
    if (member.type() == FileType.SYMLINK
        && (target.isEmpty()
            || target.length() > FileSystem.MAX_TARGET
            || target.contains((byte) 0))) {
      throw new Refusal("the target of a link must have 1 to 4095 bytes, and none may be zero");
    }
    if (Stream.of(member.atime(), member.mtime())
        .anyMatch(time -> !Nanos.toInstant(Nanos.of(time)).equals(time))) {
      report.remark(Report.Remark.MOVED_TIME, member.path());
    }
  }

  /** Collects one file's extended attributes, and its ACL, which comes as one of them. */
  final class XattrFilter {
    private final TreePath path;
    private final FileType type;
    private final SortedMap<XattrName, Bytes> kept = new TreeMap<>();
    private int bytes;
    private int listedBytes;
    private @Nullable Acl acl;
    private final Map<Bytes, Bytes> posixAcls = new HashMap<>();
    private boolean lostAcl;

    /** The bits of the mode that are safe without the ACLs that were lost. */
    private int limit = 07777;

    XattrFilter(TreePath path, FileType type) {
      this.path = path;
      this.type = type;
    }

    /** Tells whether an attribute's value is needed: to be kept, or to narrow the mode. */
    boolean admits(Bytes name) {
      if (name.equals(ACL) || name.equals(ACL_TEXT) || POSIX_ACLS.contains(name)) {
        return type != FileType.SYMLINK; // A link's governs nothing.
      }
      int prefix = USER_PREFIX.length();
      boolean isUsers = name.length() > prefix && name.slice(0, prefix).equals(USER_PREFIX);
      if (!isUsers) {
        dropForeign(name);
      }
      return isUsers;
    }

    /** Adds an attribute that was admitted. */
    void add(Bytes name, Bytes value) {
      if (POSIX_ACLS.contains(name)) {
        posixAcls.put(name, value);
        return;
      }
      if (name.equals(ACL) || name.equals(ACL_TEXT)) {
        addAcl(name, value);
        return;
      }
      Bytes rest = name.slice(USER_PREFIX.length(), name.length() - USER_PREFIX.length());
      if (type != FileType.REGULAR && type != FileType.DIRECTORY) {
        dropForeign(name); // Linux has none on other types either.
      } else if (rest.length() > XattrName.MAX_BYTES || rest.contains((byte) 0)) {
        drop(name, "its name is not valid");
      } else if (!keep(new XattrName(rest), value)) {
        drop(name, "it exceeds what a volume keeps for a file");
      }
    }

    private boolean keep(XattrName name, Bytes value) {
      int size = name.bytes().length() + value.length();
      if (value.length() > FileSystem.MAX_XATTR_VALUE
          || kept.size() == FileSystem.MAX_XATTRS
          || bytes + size > FileSystem.MAX_XATTR_TOTAL
          || listedBytes + name.listedBytes() > FileSystem.MAX_XATTR_LIST) {
        return false;
      }
      kept.put(name, value);
      bytes += size;
      listedBytes += name.listedBytes();
      return true;
    }

    Xattrs kept() {
      return new Xattrs(ImmutableSortedMap.copyOfSorted(kept));
    }

    /** Gives the member its ACL, or else a mode that lets in nobody whom that kept out. */
    Member protect(Member member) {
      if (acl == null && !posixAcls.isEmpty()) {
        Acl translated = translatePosixAcls(member.mode());
        if (translated != null && !lostAcl) {
          return member.withAcl(translated);
        }
      }
      // Some servers show an empty list for every file.
      if (acl != null && (!acl.entries().isEmpty() || (member.mode() & 0777) == 0)) {
        return withAcl(member, acl);
      }
      int mode = member.mode() & limit;
      if (mode != member.mode() && !userXattrsOnly) {
        report.lost(
            path,
            "its mode is %o instead of %o, so that nobody gains by the loss of its ACL"
                .formatted(mode, member.mode()));
      }
      // To inherit in place of a list that was lost might let in others than either names.
      return lostAcl || mode != member.mode() || isUnderDefault(path)
          ? member.withMode(mode)
          : member;
    }

    /** Returns null if they add nothing to the mode, or are lost. */
    private @Nullable Acl translatePosixAcls(int mode) {
      PosixAcl access = posixAcl(PosixAcl.ATTRIBUTE, POSIX_ACL_TEXT, PosixAcl.equalTo(mode));
      PosixAcl inherited =
          posixAcl(PosixAcl.DEFAULT_ATTRIBUTE, DEFAULT_ACL_TEXT, new PosixAcl(List.of()));
      limit &= access == null ? SafeMode.PRIVATE : access.limit();
      if (access == null || inherited == null) {
        return losePosixAcl("it is damaged");
      }
      boolean handsDown = type == FileType.DIRECTORY && !inherited.rules().isEmpty();
      if (access.isMinimal() && !handsDown) {
        return null;
      }
      Optional<String> unknown = access.unknownName().or(inherited::unknownName);
      if (userXattrsOnly || unknown.isPresent()) {
        return losePosixAcl(
            "it names " + Pax.bytes(unknown.orElse("")) + ", who is not known on this machine");
      }
      List<Ace> entries = new ArrayList<>(access.entries(mode, 0));
      if (handsDown) {
        entries.addAll(
            inherited.entries(mode, Ace.FILE_INHERIT | Ace.DIRECTORY_INHERIT | Ace.INHERIT_ONLY));
        if (!isUnderDefault(path)) {
          defaults.add(defaults.size() < MAX_DEFAULTS ? path : TreePath.TOP);
        }
      }
      try {
        return new Acl(entries);
      } catch (FsException e) {
        return losePosixAcl("it is too long");
      }
    }

    /** The attribute has numbers where the text may have only names. */
    private @Nullable PosixAcl posixAcl(Bytes attribute, Bytes text, PosixAcl otherwise) {
      Bytes value = posixAcls.get(attribute);
      if (value != null) {
        return PosixAcl.ofAttribute(value);
      }
      value = posixAcls.get(text);
      return value == null ? otherwise : PosixAcl.ofText(Pax.text(value), accounts);
    }

    private @Nullable Acl losePosixAcl(String reason) {
      lostAcl = true;
      if (!userXattrsOnly) {
        report.lost(path, "its POSIX ACL is left out, since " + reason);
      }
      return null;
    }

    /** An archive of ours has the mode that is safe without the list, and the list has the rest. */
    private Member withAcl(Member member, Acl given) {
      int shared = given.mode() & ~SafeMode.PRIVATE;
      boolean wasNarrowed =
          (member.mode() & ~SafeMode.PRIVATE) == (shared & SafeMode.limitOf(given, type));
      return (wasNarrowed ? member.withMode(member.mode() | shared) : member).withAcl(given);
    }

    private void addAcl(Bytes name, Bytes value) {
      if (name.equals(ACL)) {
        acl = userXattrsOnly ? null : decode(value.asBuffer());
        lostAcl |= userXattrsOnly ? addsToMode(value) : acl == null;
        limit &= SafeMode.limitOfXdr(value, type);
        return;
      }
      if (!userXattrsOnly) {
        drop(name, "an NFSv4 ACL is read only from system.nfs4_acl (see --user-xattrs-only)");
      }
      lostAcl = true;
      limit &= SafeMode.limitOfText(Pax.text(value), type);
    }

    private @Nullable Acl decode(ByteBuffer value) {
      try {
        Acl read = AclXdr.decode(value);
        read.requireFits(type);
        if (!value.hasRemaining()) {
          return read;
        }
        drop(ACL, "it is damaged");
      } catch (BufferUnderflowException e) {
        drop(ACL, "it is damaged");
      } catch (AclXdr.UnknownName e) {
        drop(ACL, "it names " + e.getMessage() + ", and a volume knows only numbers");
      } catch (FsException e) {
        drop(ACL, "it is too long, or has an entry that a volume does not support");
      }
      return null;
    }

    private void dropForeign(Bytes name) {
      if (!userXattrsOnly) {
        report.remark(Report.Remark.FOREIGN_ATTRIBUTE, name);
      }
    }

    private void drop(Bytes name, String reason) {
      report.lost(path, "the attribute " + name + " is left out, since " + reason);
    }
  }
}
