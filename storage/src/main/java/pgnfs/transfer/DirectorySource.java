package pgnfs.transfer;

import java.io.IOException;
import pgnfs.base.Bytes;
import pgnfs.fs.FileType;
import pgnfs.fs.Name;

/** Walks a local directory, depth first. */
record DirectorySource(Sink sink, Report report, Limits limits, HardLinks links) {
  static void copy(Bytes directory, Sink sink, Report report, Limits limits) throws IOException {
    try (Descriptor top = Descriptor.top(directory, false);
        var links = new HardLinks()) {
      new DirectorySource(sink, report, limits, links).copy(top, TreePath.TOP);
    }
  }

  private void copy(Descriptor file, TreePath path) throws IOException {
    Status status = file.status();
    Member member = describe(file, status, path);
    limits.check(member);
    if (member.isDirectory()) {
      try (Descriptor open = file.reopenForReading()) {
        sink.add(member, Contents.NONE);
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

  private void add(Descriptor file, Status status, Member member) throws IOException {
    if (member.type() != FileType.REGULAR) {
      sink.add(member, Contents.NONE);
      return;
    }
    try (Descriptor open = file.reopenForReading()) {
      sink.add(member, new LocalContents(open, status));
    }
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
    return xattrs.protect(
        new Member(
            path,
            status.type(),
            status.mode(),
            status.uid(),
            status.gid(),
            status.type() == FileType.REGULAR ? status.size() : 0,
            status.device(),
            status.type() == FileType.SYMLINK ? file.readLink() : Bytes.EMPTY,
            status.atime(),
            status.mtime(),
            xattrs.kept(),
            null));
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
