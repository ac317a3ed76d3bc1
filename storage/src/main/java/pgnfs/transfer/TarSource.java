package pgnfs.transfer;

import java.io.IOException;
import java.io.InputStream;
import java.net.URLDecoder;
import java.nio.charset.StandardCharsets;
import java.time.Instant;
import java.util.Base64;
import java.util.regex.Pattern;
import org.apache.commons.compress.archivers.tar.TarArchiveEntry;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.fs.Device;
import pgnfs.fs.FileType;
import pgnfs.fs.FsException;
import pgnfs.model.Xattrs;

/** Turns the members of a tar archive into files. Owners are taken by number. */
record TarSource(
    TarInput tar,
    Mirror sink,
    Report report,
    Limits limits,
    ArchivedLinks links,
    PathTable listed) {
  private static final String LIBARCHIVE_XATTR_PREFIX = "LIBARCHIVE.xattr.";

  /** Records of ACLs as text, security labels and file flags. */
  private static final Pattern FOREIGN = Pattern.compile("SCHILY\\.(acl\\..*|fflags)|RHT\\..*");

  /** All of a link's target up to its last "..", which GNU tar takes off. */
  private static final Pattern CLIMB = Pattern.compile("(?s)\\A(.*/)?\\.\\.(/|\\z)");

  static void copy(InputStream archive, Mirror sink, Report report, Limits limits)
      throws IOException {
    var tar = new TarInput(archive, report);
    try (var links = new ArchivedLinks();
        var listed = new PathTable()) {
      var source = new TarSource(tar, sink, report, limits, links, listed);
      boolean isIncremental = false;
      for (TarInput.Header next = tar.next(); next != null; next = tar.next()) {
        TarInput.Header header = next;
        isIncremental |=
            header.entry().getLinkFlag() == 'D' || header.pax().get("GNU.dumpdir").isPresent();
        if (header.entry().getLinkFlag() != 'V') { // The archive's label is no file.
          report.attempt(Pax.bytes(header.name()), () -> source.copy(header));
        }
      }
      if (sink.options().deletes()) {
        source.prune(isIncremental);
      }
    }
  }

  /** Only an archive that was read whole shows what has gone. */
  private void prune(boolean isIncremental) throws IOException {
    String doubt =
        !tar.isWhole()
            ? "has no end marker, or zeros where a header may have been"
            : isIncremental
                ? "is incremental and need not have the unchanged files"
                : !listed.contains(TreePath.TOP) ? "has no member, as when tar has failed" : null;
    if (doubt != null) {
      throw new IOException("the archive " + doubt + ", so nothing else is deleted");
    }
    if (report.hasLeftOut()) {
      report.lost(TreePath.TOP, "nothing else is deleted, since a member was left out");
    } else {
      sink.pruneTree(TreePath.TOP, listed);
    }
  }

  private void copy(TarInput.Header header) throws IOException {
    TreePath path = place(header.name(), "its path");
    FileType type = typeOf(header);
    if (sink.options().hides(path, type == FileType.DIRECTORY)) {
      return;
    }
    Member member = describeOrEnd(header, path, type);
    limits.check(member);
    if (header.entry().isLink()) {
      link(member, header.linkName());
    } else if (member.type() == FileType.REGULAR) {
      sink.add(member, SparseMap.contentsOf(header, tar, member.size()));
    } else {
      sink.add(member, Contents.NONE);
    }
    links.note(path, type == FileType.SYMLINK ? downwardPath(header.linkName()) : null);
    if (sink.options().deletes()) {
      listed.addWithAncestors(path);
    }
  }

  private void link(Member member, String target) throws IOException {
    TreePath existing = place(CLIMB.matcher(target).replaceFirst("/"), "the file that it links to");
    if (sink.options().hides(existing, false)) {
      throw new Refusal("the archive has its contents under a name that is excluded");
    }
    sink.link(member, existing);
  }

  private Member describeOrEnd(TarInput.Header header, TreePath path, FileType type)
      throws IOException {
    try {
      return describe(header, path, type);
    } catch (Refusal refusal) {
      if (type == FileType.DIRECTORY) {
        // Its files would go into a directory that was made for them, and is open to all.
        throw new IOException(
            "the directory %s is damaged, since %s".formatted(path, refusal.getMessage()), refusal);
      }
      throw refusal;
    }
  }

  private Member describe(TarInput.Header header, TreePath path, FileType type) throws IOException {
    TarArchiveEntry entry = header.entry();
    Pax pax = header.pax();
    Instant mtime = pax.time("mtime", entry.getLastModifiedTime().toInstant());
    boolean isDevice = type == FileType.BLOCK_DEVICE || type == FileType.CHARACTER_DEVICE;
    Limits.XattrFilter filter = limits.new XattrFilter(path, type);
    Member member =
        new Member(
            path,
            type,
            type == FileType.SYMLINK ? 0777 : entry.getMode() & 07777,
            unsigned(pax, "uid", header.number(TarInput.Field.UID)),
            unsigned(pax, "gid", header.number(TarInput.Field.GID)),
            type == FileType.REGULAR ? SparseMap.sizeOf(header, tar) : 0,
            isDevice
                ? new Device(
                    unsigned(pax, "SCHILY.devmajor", header.number(TarInput.Field.DEVICE_MAJOR)),
                    unsigned(pax, "SCHILY.devminor", header.number(TarInput.Field.DEVICE_MINOR)))
                : Device.NONE,
            type == FileType.SYMLINK ? Pax.bytes(header.linkName()) : Bytes.EMPTY,
            pax.time("atime", mtime),
            mtime,
            xattrs(pax, filter),
            null);
    limits.accounts().learn(pax.get("uname").orElseGet(entry::getUserName), false, member.uid());
    limits.accounts().learn(pax.get("gname").orElseGet(entry::getGroupName), true, member.gid());
    return filter.protect(member);
  }

  /**
   * Returns where a path of the archive leads. Like GNU tar, it takes an absolute one as relative.
   */
  private TreePath place(String text, String what) throws IOException {
    TreePath path = path(text, what);
    if (text.startsWith("/")) {
      report.remark(Report.Remark.LEADING_SLASH, Pax.bytes(text));
    }
    return links.resolve(path);
  }

  /** Returns null for a link that might lead up or out, or that leads nowhere. */
  private static @Nullable TreePath downwardPath(String target) {
    try {
      return target.startsWith("/") ? null : path(target, "its target");
    } catch (Refusal e) {
      return null;
    }
  }

  private static TreePath path(String text, String what) throws Refusal {
    if (("/" + text + "/").contains("/../")) {
      throw new Refusal(what + " has \"..\" in it, and so could leave the target");
    }
    try {
      return TreePath.parse(Pax.bytes(text));
    } catch (FsException e) {
      throw new Refusal(what + " has a name of more than 255 bytes");
    }
  }

  private FileType typeOf(TarInput.Header header) throws Refusal {
    byte flag = header.entry().getLinkFlag();
    return switch (flag) {
      // The oldest archives mark a directory only by its slash.
      case 0, '0', '7' -> header.name().endsWith("/") ? FileType.DIRECTORY : FileType.REGULAR;
      case '1', 'S' -> FileType.REGULAR;
      case '2' -> FileType.SYMLINK;
      case '3' -> FileType.CHARACTER_DEVICE;
      case '4' -> FileType.BLOCK_DEVICE;
      case '5', 'D' -> FileType.DIRECTORY;
      case '6' -> FileType.FIFO;
      case 'M' -> throw new Refusal("it goes on from another volume of the archive");
      default -> {
        report.remark(Report.Remark.UNKNOWN_TYPE, Pax.bytes(header.name()));
        yield FileType.REGULAR;
      }
    };
  }

  private static int unsigned(Pax pax, String key, long inHeader) throws IOException {
    long value = pax.number(key, inHeader);
    if (value >>> Integer.SIZE != 0) {
      throw new Refusal("its " + key + " does not fit in 32 bits");
    }
    return (int) value;
  }

  /** libarchive writes each attribute in both forms, and GNU tar in star's alone. */
  private static Xattrs xattrs(Pax pax, Limits.XattrFilter filter) throws Refusal {
    boolean hasLibarchives =
        pax.keys().stream().anyMatch(key -> key.startsWith(LIBARCHIVE_XATTR_PREFIX));
    String prefix = hasLibarchives ? LIBARCHIVE_XATTR_PREFIX : Pax.XATTR_PREFIX;
    for (String key : pax.keys()) {
      if (key.startsWith(prefix)) {
        String escaped = key.substring(prefix.length());
        String value = pax.last(key);
        try {
          Bytes name =
              Pax.bytes(
                  hasLibarchives
                      ? urlDecode(escaped)
                      : escaped.replace("%3D", "=").replace("%25", "%"));
          if (filter.admits(name)) {
            filter.add(
                name,
                hasLibarchives ? Bytes.wrap(Base64.getDecoder().decode(value)) : Pax.bytes(value));
          }
        } catch (IllegalArgumentException e) {
          throw new Refusal("one of its attributes is damaged");
        }
      } else if (FOREIGN.matcher(key).matches() && filter.admits(Pax.bytes(key))) {
        filter.add(Pax.bytes(key), Pax.bytes(pax.last(key)));
      }
    }
    return filter.kept();
  }

  private static String urlDecode(String text) {
    return URLDecoder.decode(text.replace("+", "%2B"), StandardCharsets.ISO_8859_1);
  }
}
