package pgnfs.transfer;

import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import pgnfs.base.Bytes;
import pgnfs.fs.Ace;
import pgnfs.fs.Acl;
import pgnfs.fs.AclXdr;
import pgnfs.fs.FileType;
import pgnfs.fs.FsException;
import pgnfs.fs.Name;
import pgnfs.fs.XattrName;

/**
 * Writes a tree, which must come depth first, into a local directory. A file gets its name only
 * when it is complete, and a directory its owner, mode and times only when it is left.
 *
 * <p>Where an ACL or a group cannot be kept, the mode is narrowed so that nobody gains by that.
 */
final class DirectorySink implements Sink {
  private static final int SET_ID_BITS = 06000;
  private static final int SEARCH_BITS = 0011;

  private record Level(Descriptor directory, Report.Step leave) {}

  /** Makes a file under a name in a directory. */
  private interface Maker {
    void make(Descriptor directory, Name name) throws IOException;
  }

  private final Descriptor top;

  /** The same directory, opened while its mode still allows that. */
  private final Descriptor flushable;

  private final Report report;
  private final boolean setsOwners;

  /** The directories from the top down to the one that is being filled. */
  private final Deque<Level> levels = new ArrayDeque<>();

  /** Whether the target keeps a mode that admits some whom the source's top keeps out. */
  private boolean isTopWider;

  DirectorySink(Bytes directory, Report report, boolean setsOwners) throws IOException {
    this.report = report;
    this.setsOwners = setsOwners;
    top = Descriptor.top(directory, true);
    try {
      flushable = top.reopenForReading();
    } catch (IOException e) {
      top.close();
      throw e;
    }
  }

  @Override
  public void add(Member member, Contents contents) throws IOException {
    if (member.isDirectory()) {
      enter(member);
    } else {
      place(member.path(), (directory, name) -> make(directory, name, member, contents));
    }
    report.copiedFile();
  }

  @Override
  public void link(Member member, TreePath existing) throws IOException {
    place(member.path(), (directory, name) -> link(directory, name, top, existing.names()));
    report.copiedFile();
  }

  private static void link(Descriptor directory, Name name, Descriptor from, List<Name> rest)
      throws IOException {
    if (rest.size() == 1) {
      directory.link(name, from, rest.get(0));
      return;
    }
    try (Descriptor next = from.child(rest.get(0))) {
      link(directory, name, next, rest.subList(1, rest.size()));
    }
  }

  @Override
  public void finish() throws IOException {
    leaveTo(0);
    flushable.syncFileSystem();
  }

  @Override
  public void close() throws IOException {
    try (top;
        flushable) {
      while (!levels.isEmpty()) {
        levels.pop().directory().close();
      }
    }
  }

  private void enter(Member member) throws IOException {
    TreePath path = member.path();
    Descriptor directory;
    if (path.isTop()) {
      directory = top.reopenForReading();
    } else {
      Descriptor parent = parentOf(path);
      parent.ensureDirectory(path.name());
      directory = parent.child(path.name());
    }
    Status status = directory.status();
    if (status.type() != FileType.DIRECTORY) {
      directory.close();
      throw new Refusal("a symbolic link or another file has the name of this directory");
    }

    int safe = safeMode(member, status);
    int whileFilled;
    if (path.isTop() && !top.isEmpty()) {
      // It may be somebody's home, which must not get the owner and mode of the volume's root.
      isTopWider = (status.mode() & ~safe & SEARCH_BITS) != 0;
      whileFilled = status.mode() | 0700;
      levels.push(
          new Level(
              directory,
              () -> {
                if (whileFilled != status.mode()) {
                  set(member, "mode", () -> directory.setMode(status.mode()));
                }
              }));
    } else {
      // An earlier run may have left it closed to its owner, or more open than it now is to be.
      whileFilled = (status.mode() & (safe | SafeMode.PRIVATE)) | 0700;
      levels.push(new Level(directory, () -> describe(directory, member)));
    }
    if (whileFilled != status.mode()) {
      set(member, "mode", () -> directory.setMode(whileFilled));
    }
  }

  /** Returns the mode that a file can have with its present group, and without its ACL. */
  private int safeMode(Member member, Status file) {
    int mode = SafeMode.of(member) & (isExposed(member) ? SafeMode.PRIVATE : 07777);
    return file.gid() == member.gid() ? mode : SafeMode.inOtherGroup(mode);
  }

  private boolean isExposed(Member member) {
    return isTopWider && member.path().depth() == 1;
  }

  private Descriptor parentOf(TreePath path) throws IOException {
    leaveTo(path.depth());
    return levels.element().directory();
  }

  private void leaveTo(int depth) throws IOException {
    while (levels.size() > depth) {
      Level left = levels.pop();
      try (Descriptor directory = left.directory()) {
        left.leave().run();
      }
    }
  }

  private void place(TreePath path, Maker maker) throws IOException {
    Descriptor directory = parentOf(path);
    Name partial = path.partialName();
    directory.removeIfPresent(partial);
    try {
      maker.make(directory, partial);
      directory.rename(partial, path.name());
    } finally {
      // A rename between two names of one file also leaves both.
      directory.removeIfPresent(partial);
    }
  }

  private void make(Descriptor directory, Name name, Member member, Contents contents)
      throws IOException {
    if (member.type() == FileType.REGULAR) {
      try (Descriptor file = directory.createFile(name)) {
        file.truncate(member.size());
        contents.read(
            (start, data) -> {
              file.write(start, data);
              report.copiedBytes(data.length());
            });
        describe(file, member);
      }
      return;
    }
    if (member.type() == FileType.SYMLINK) {
      directory.makeSymlink(name, member.target());
    } else {
      directory.makeNode(name, member.type(), member.device());
    }
    try (Descriptor file = directory.child(name)) {
      if (file.status().type() != member.type()) {
        throw new Refusal("something else replaced it meanwhile");
      }
      describe(file, member);
    }
  }

  /** The order matters: attributes need the right to write, and a new owner clears set-id bits. */
  private void describe(Descriptor file, Member member) throws IOException {
    for (Map.Entry<XattrName, Bytes> xattr : member.xattrs().values().entrySet()) {
      Bytes name = Bytes.concat(List.of(Limits.USER_PREFIX, xattr.getKey().bytes()));
      set(member, "attribute " + name, () -> file.setXattr(name, xattr.getValue()));
    }
    boolean ownerSet =
        setsOwners
            && set(
                member,
                "owner (see --no-same-owner)",
                () -> file.setOwner(member.uid(), member.gid()));
    Status owned = file.status();
    boolean sameOwner = owned.uid() == member.uid() && owned.gid() == member.gid();
    // A program must not come to run as whoever exported it.
    int mode = safeMode(member, owned) & (sameOwner || member.isDirectory() ? 07777 : ~SET_ID_BITS);
    boolean modeSet = member.type() != FileType.SYMLINK && protect(file, member, mode, owned);
    boolean timesSet = set(member, "times", () -> file.setTimes(member.atime(), member.mtime()));

    // A file system may round or ignore these without an error.
    Status result = file.status();
    if (ownerSet && !sameOwner) {
      report.lost(member.path(), "its owner was not kept");
    }
    if (modeSet && !isAsAsked(result, member)) {
      report.lost(
          member.path(), "its mode is %o instead of %o".formatted(result.mode(), member.mode()));
    }
    if (timesSet && !result.mtime().equals(member.mtime())) {
      report.lost(member.path(), "its time is " + result.mtime() + " instead of " + member.mtime());
    }
  }

  /** To give up the owner is to give up what only the group had. */
  private boolean isAsAsked(Status file, Member member) {
    boolean gaveUpGroup = !setsOwners && file.gid() != member.gid();
    return file.mode() == member.mode()
        || (gaveUpGroup && file.mode() == SafeMode.inOtherGroup(member.mode()));
  }

  /** Sets a mode that is safe by itself, and then the ACL. Only an NFSv4 mount takes one. */
  private boolean protect(Descriptor file, Member member, int mode, Status owned)
      throws IOException {
    boolean isBare = set(member, "ACL", () -> removeAcl(file, mode));
    boolean modeSet =
        set(member, "mode", () -> file.setMode(isBare ? mode : mode & SafeMode.PRIVATE));
    Acl acl = member.acl();
    if (acl == null || !acl.addsToMode()) {
      return modeSet;
    }
    if (isExposed(member)) {
      report.lost(member.path(), "its ACL is left out, since the target is more open than the top");
    } else {
      try {
        Acl kept = owned.gid() == member.gid() ? acl : namingGroup(acl, member.gid());
        set(member, "ACL", () -> file.setXattr(Limits.ACL, AclXdr.encode(kept)));
      } catch (FsException e) {
        report.lost(member.path(), "its ACL is left out, since it has no room to name its group");
      }
    }
    return modeSet;
  }

  /** Replaces a list that the file got from its directory, whose entries the mode would open. */
  private static void removeAcl(Descriptor file, int mode) throws IOException {
    List<Bytes> names = file.xattrNames();
    if (names.contains(PosixAcl.ATTRIBUTE)) {
      file.setXattr(PosixAcl.ATTRIBUTE, PosixAcl.ofMode(mode));
    }
    if (names.contains(Limits.ACL) && Limits.addsToMode(file.xattr(Limits.ACL))) {
      file.setXattr(Limits.ACL, AclXdr.encode(Acl.ofMode(mode & 0777)));
    }
  }

  /** Keeps the entries for the file's group from passing to the group that it now has. */
  private static Acl namingGroup(Acl acl, int gid) {
    return new Acl(
        acl.entries().stream()
            .map(
                each ->
                    each.who() == Ace.Who.GROUP
                        ? new Ace(
                            each.allows(), Ace.Who.NAMED_GROUP, gid, each.flags(), each.rights())
                        : each)
            .toList());
  }

  private boolean set(Member member, String what, Report.Step step) throws IOException {
    String reason;
    try {
      step.run();
      return true;
    } catch (Descriptor.Failure e) {
      reason = e.reason();
    } catch (Descriptor.NoRoom e) {
      reason = e.getMessage(); // That is how ext4 refuses a large attribute.
    }
    report.lost(member.path(), "its " + what + " cannot be set (" + reason + ")");
    return false;
  }
}
