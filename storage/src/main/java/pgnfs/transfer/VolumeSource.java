package pgnfs.transfer;

import com.google.common.collect.Lists;
import com.google.common.collect.Maps;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import pgnfs.base.UserError;
import pgnfs.fs.Acl;
import pgnfs.fs.Attributes;
import pgnfs.fs.FileType;
import pgnfs.fs.FsException;
import pgnfs.fs.Name;
import pgnfs.model.Blob;
import pgnfs.model.Extent;
import pgnfs.model.Inode;
import pgnfs.model.Xattrs;
import pgnfs.store.BlobTable;
import pgnfs.store.Pin;
import pgnfs.store.TreeTables;

/** Walks a volume as of one position, depth first. */
final class VolumeSource {
  /** Each level of the walk keeps a page of names. */
  private static final int NAMES_AT_ONCE = 100;

  private static final int EXTENTS_AT_ONCE = 1000;

  /** Each may have a chunk's size. */
  private static final int BLOBS_AT_ONCE = 8;

  private final Pin pin;
  private final TreeTables tree;
  private final BlobTable blobs;
  private final Report report;
  private final Inode top;

  VolumeSource(Pin pin, TreePath directory, Report report) {
    this.tree = pin.tree();
    this.blobs = pin.blobs();
    this.pin = pin;
    this.report = report;
    Optional<Inode> found = tree.inode(Inode.ROOT).value().stream().findFirst();
    for (Name name : directory.names()) {
      found =
          found
              .flatMap(parent -> tree.entry(parent.number(), name).value().stream().findFirst())
              .map(TreeTables.Named::inode);
    }
    top =
        found
            .filter(inode -> inode.attributes().type() == FileType.DIRECTORY)
            .orElseThrow(
                () -> new UserError("The volume has no directory " + directory.bytes() + "."));
  }

  void copy(Sink sink) throws IOException {
    try (var links = new HardLinks()) {
      copy(top, Acl.EMPTY, TreePath.TOP, sink, links);
    }
    pin.requireHeld();
  }

  private void copy(@Nullable Inode inode, Acl above, TreePath path, Sink sink, HardLinks links)
      throws IOException {
    if (inode == null) {
      throw damaged();
    }
    Limits.checkDepth(path);
    Member member = describe(inode, above, path);
    if (!member.isDirectory()) {
      var identity = new HardLinks.Identity(0, inode.number(), inode.attributes().links());
      links.add(sink, member, identity, () -> sink.add(member, new StoredContents(inode)));
      return;
    }
    sink.add(member, Contents.NONE);
    Acl own = Objects.requireNonNullElse(inode.attributes().acl(), Acl.EMPTY);
    long cookie = 0;
    long missing = inode.entries();
    List<TreeTables.Named> page;
    do {
      page = tree.entries(inode.number(), cookie, NAMES_AT_ONCE).value();
      for (TreeTables.Named child : page) {
        TreePath below = path.child(child.entry().name());
        report.attempt(below, () -> copy(child.inode(), own, below, sink, links));
        cookie = child.entry().cookie();
      }
      missing -= page.size();
    } while (page.size() == NAMES_AT_ONCE);
    if (missing > 0) {
      report.lost(path, "some of its names are missing: run pgnfs check");
    }
  }

  private Member describe(Inode inode, Acl above, TreePath path) {
    Attributes file = inode.attributes();
    // A file without an ACL has to say so where it would otherwise inherit one on its way back.
    boolean wouldInherit = !above.inheritedBy(file.type()).entries().isEmpty();
    return new Member(
        path,
        file.type(),
        file.mode(),
        file.uid(),
        file.gid(),
        file.type() == FileType.REGULAR ? file.size() : 0,
        file.device(),
        inode.target(),
        file.atime(),
        file.mtime(),
        inode.xattrBytes() == 0 ? Xattrs.NONE : tree.xattrs(inode.number()).value(),
        wouldInherit ? file.effectiveAcl() : file.acl());
  }

  private static Refusal damaged() {
    return new Refusal("it is damaged: run pgnfs check --data");
  }

  /** Is shown a file's extents, page by page. */
  private interface PageVisitor {
    void visit(List<Extent> page) throws IOException;
  }

  private final class StoredContents implements Contents {
    private final Inode file;

    /** Most files have no other, and a tar's layout asks several times. */
    private final List<Extent> firstPage;

    StoredContents(Inode file) {
      this.file = file;
      firstPage = file.attributes().used() == 0 ? List.of() : page(0);
    }

    @Override
    public void regions(RegionVisitor visitor) throws IOException {
      pages(
          page -> {
            for (Extent extent : page) {
              visitor.visit(extent.start(), extent.end());
            }
          });
    }

    @Override
    public void read(PieceVisitor visitor) throws IOException {
      long[] total = {0};
      pages(
          page -> {
            for (List<Extent> some : Lists.partition(page, BLOBS_AT_ONCE)) {
              total[0] += read(some, visitor);
            }
          });
      if (total[0] != file.attributes().used()) {
        throw damaged(); // What is missing would pass for a hole.
      }
    }

    private long read(List<Extent> extents, PieceVisitor visitor) throws IOException {
      Map<Long, Blob> found;
      try {
        found =
            Maps.uniqueIndex(
                blobs.read(extents.stream().mapToLong(Extent::blob).distinct().toArray()),
                Blob::id);
      } catch (FsException e) {
        throw damaged();
      }
      for (Extent extent : extents) {
        Blob blob = found.get(extent.blob());
        if (blob == null || blob.data().length() < extent.blobOffset() + extent.length()) {
          throw damaged();
        }
        visitor.visit(extent.start(), blob.data().slice(extent.blobOffset(), extent.length()));
      }
      return extents.stream().mapToLong(Extent::length).sum();
    }

    private void pages(PageVisitor visitor) throws IOException {
      List<Extent> page = firstPage;
      visitor.visit(page);
      while (page.size() == EXTENTS_AT_ONCE) {
        page = page(page.get(EXTENTS_AT_ONCE - 1).end());
        visitor.visit(page);
      }
    }

    private List<Extent> page(long from) {
      return tree.extents(file.number(), from, file.attributes().size(), EXTENTS_AT_ONCE).value();
    }
  }
}
