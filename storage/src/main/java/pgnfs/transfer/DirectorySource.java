package pgnfs.transfer;

import java.io.IOException;
import java.util.HashSet;
import java.util.Set;
import pgnfs.base.Bytes;
import pgnfs.fs.FileType;
import pgnfs.fs.Name;
import pgnfs.model.Xattrs;

/** Walks a local directory, depth first. */
record DirectorySource(Mirror sink, Report report, Limits limits, HardLinks links) {
  /** Bounds the memory for the names of each directory on the way down. */
  private static final int MAX_KNOWN_NAMES = 20_000;

  static void copy(Bytes directory, Mirror sink, Report report, Limits limits) throws IOException {
    try (Descriptor top = Descriptor.top(directory, false);
        var links = new HardLinks()) {
      new DirectorySource(sink, report, limits, links).copy(top, TreePath.TOP);
    }
  }

  private void copy(Descriptor file, TreePath path) throws IOException {
    Status status = file.status();
    if (sink.options().excludes(path, status.type() == FileType.DIRECTORY)) {
      sink.passOver(path);
      return;
    }
    Member member = describe(file, status, path);
    limits.check(member);
    if (member.isDirectory()) {
      try (Descriptor open = file.reopenForReading()) {
        sink.add(member, Contents.NONE);
        if (sink.options().deletes()) {
          prune(file, path); // First, so that what has gone makes room for what has come.
        }
        open.list(name -> copyChild(open, path, name));
      }
      return;
    }
    links.add(
        sink,
        member,
        new HardLinks.Identity(status.fileSystem(), status.inode(), status.links()),
        () -> add(file, status, member));
  }

  private void prune(Descriptor directory, TreePath path) throws IOException {
    Set<Bytes> names = new HashSet<>();
    try (Descriptor open = directory.reopenForReading()) {
      open.list(
          name -> {
            if (names.size() < MAX_KNOWN_NAMES) {
              names.add(name);
            }
          });
    }
    sink.prune(
        path,
        name ->
            names.contains(name.bytes())
                || (names.size() == MAX_KNOWN_NAMES && directory.has(name)));
  }

  private void add(Descriptor file, Status status, Member member) throws IOException {
    if (member.type() != FileType.REGULAR) {
      sink.add(member, Contents.NONE);
    } else if (!sink.mayKeep(member.path()) || !sink.tryKeep(member)) {
      try (Descriptor open = file.reopenForReading()) {
        sink.add(member, new LocalContents(open, status));
      }
    }
  }

  /** Settles the commonest case of a second pass by two calls, and without opening the file. */
  private boolean tryKeepPlain(Descriptor directory, TreePath path) throws IOException {
    if (!sink.mayKeep(path) || sink.options().excludes(path, false)) {
      return false;
    }
    Status status = directory.statusOf(path.name());
    return status.type() == FileType.REGULAR
        && status.links() == 1
        && !directory.mayHaveXattrs(path.name())
        && sink.tryKeep(
            limits.new XattrFilter(path, FileType.REGULAR)
                .protect(member(status, path, Bytes.EMPTY, Xattrs.NONE)));
  }

  private void copyChild(Descriptor directory, TreePath parent, Bytes name) throws IOException {
    if (name.length() > Name.MAX_BYTES) {
      report.leftOut(parent + "/" + name, "its name has more than 255 bytes");
      return;
    }
    TreePath path = parent.child(new Name(name));
    report.attempt(
        path,
        () -> {
          if (tryKeepPlain(directory, path)) {
            return;
          }
          try (Descriptor child = directory.child(path.name())) {
            copy(child, path);
          }
        });
  }

  private Member describe(Descriptor file, Status status, TreePath path) throws IOException {
    Limits.XattrFilter xattrs = limits.new XattrFilter(path, status.type());
    for (Bytes name : file.xattrNames()) {
      if (xattrs.admits(name)) {
        xattrs.add(name, file.xattr(name));
      }
    }
    Bytes target = status.type() == FileType.SYMLINK ? file.readLink() : Bytes.EMPTY;
    return xattrs.protect(member(status, path, target, xattrs.kept()));
  }

  private static Member member(Status status, TreePath path, Bytes target, Xattrs xattrs) {
    return new Member(
        path,
        status.type(),
        status.mode(),
        status.uid(),
        status.gid(),
        status.type() == FileType.REGULAR ? status.size() : 0,
        status.device(),
        target,
        status.atime(),
        status.mtime(),
        xattrs,
        null);
  }

  /** Refuses a file that changes meanwhile, since its copy would be one that never existed. */
  private record LocalContents(Descriptor file, Status before) implements Contents {
    @Override
    public void regions(RegionVisitor visitor) throws IOException {
      long size = before.size();
      for (long at = 0; at < size; ) {
        long start = file.seek(at, Libc.SEEK_DATA, size);
        at = start == size ? size : file.seek(start, Libc.SEEK_HOLE, size);
        if (at == start && at < size) {
          throw changed();
        }
        visitor.visit(start, at);
      }
    }

    @Override
    public void read(PieceVisitor visitor) throws IOException {
      readRegions(this::readExactly, visitor);
      Status after = file.status();
      if (after.size() != before.size() || !after.mtime().equals(before.mtime())) {
        throw changed();
      }
    }

    private Bytes readExactly(long start, int length) throws IOException {
      Bytes data = file.read(start, length);
      if (data.length() < length) {
        throw changed();
      }
      return data;
    }

    private static Refusal changed() {
      return new Refusal("it changed while it was read");
    }
  }
}
