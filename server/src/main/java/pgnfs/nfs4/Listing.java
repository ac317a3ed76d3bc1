package pgnfs.nfs4;

import com.google.common.primitives.UnsignedInts;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import pgnfs.access.Target;
import pgnfs.export.DenialReason;
import pgnfs.export.ExportPath;
import pgnfs.export.Gatekeeper;
import pgnfs.export.Verdict;
import pgnfs.fs.FileSystem;
import pgnfs.fs.Name;
import pgnfs.fs.Page;
import pgnfs.nfs4.state.Status;
import pgnfs.state.Refusal;
import pgnfs.xdr.XdrReader;
import pgnfs.xdr.XdrWriter;

/**
 * One reply to READDIR (RFC 8881 18.23). The cookie verifier is always zero and is never checked,
 * because a cookie stays valid whatever happens to its directory. The count of bytes for names
 * alone is a hint, and is not used.
 */
final class Listing {
  /** Large enough to hide a round trip, and small enough not to hold up an I/O thread. */
  private static final int MAX_BYTES = 128 << 10;

  /** The list's terminator and the eof flag. */
  private static final int TRAILER_BYTES = 2 * Integer.BYTES;

  /** What a listing tells anyway, as readdir(3) does, of a directory that may not be searched. */
  private static final Bitmap UNPROTECTED =
      Bitmap.of(
          Attribute.TYPE, Attribute.RDATTR_ERROR, Attribute.FILEID, Attribute.MOUNTED_ON_FILEID);

  private final Context context;
  private final Bitmap wanted;
  private final XdrWriter out;

  /** The position that no entry may pass. */
  private final int end;

  private boolean isEmpty = true;

  private Listing(Context context, Bitmap wanted, int maxCount, XdrWriter out) {
    this.context = context;
    this.wanted = wanted;
    this.out = out;
    end = out.position() + maxCount - TRAILER_BYTES;
  }

  static Action decode(XdrReader in) {
    long cookie = in.readLong();
    in.readLong(); // The cookie verifier.
    in.readInt(); // The count for names.
    int maxCount = UnsignedInts.min(in.readInt(), MAX_BYTES);
    Bitmap wanted = Bitmap.read(in);
    return Action.returning(
        maxCount, (context, out) -> new Listing(context, wanted, maxCount, out).write(cookie));
  }

  private void write(long cookie) {
    Node directory = context.current().requireDirectory();
    Refusal.check(cookie == 0 || cookie >= Page.FIRST_COOKIE, Status.BAD_COOKIE);
    out.writeLong(0);
    boolean reachedEnd =
        directory.isPseudoRoot() ? addVolumes(cookie) : addFiles(context.target(directory), cookie);
    Refusal.check(out.position() <= end && (reachedEnd || !isEmpty), Status.TOOSMALL);
    out.writeBoolean(false).writeBoolean(reachedEnd);
  }

  private boolean addVolumes(long afterCookie) {
    List<FileSystem> volumes =
        context.resolver().visibleTo(context.call.client()).stream()
            .sorted(Comparator.comparingLong(volume -> PseudoRoot.numberOf(volume.id())))
            .toList();
    for (FileSystem volume : volumes) {
      long cookie = PseudoRoot.numberOf(volume.id());
      if (cookie > afterCookie) {
        var item =
            new Page.Item(cookie, Name.of(volume.name().value()), volume.attributes(volume.root()));
        Status error = errorFor(volume);
        Bitmap shown = error == Status.OK ? wanted : wanted.and(UNPROTECTED);
        if (!add(item, new AttributeWriter(context, volume, shown), error)) {
          return false;
        }
      }
    }
    return true;
  }

  /** A volume that this call may not use is still named, so that its client can try another way. */
  private Status errorFor(FileSystem volume) {

    Gatekeeper gatekeeper = context.resolver().gatekeeper();
    Optional<Verdict> verdict =
        gatekeeper.judgeDirectory(
            context.call.origin(), context.call.credential(), ExportPath.of(volume.name()));
    DenialReason denial = verdict.isEmpty() ? DenialReason.RULE : verdict.get().denial();
    if (denial == null) {
      return Status.OK;
    }
    return denial == DenialReason.FLAVOR ? Status.WRONGSEC : Status.ACCESS;
  }

  private boolean addFiles(Target directory, long afterCookie) {
    var writer = new AttributeWriter(context, directory.volume(), wanted);
    Page page = directory.list(afterCookie, estimate());
    Status error = Status.OK;
    if (!page.searchable() && !wanted.without(UNPROTECTED).isEmpty()) {
      Refusal.check(wanted.has(Attribute.RDATTR_ERROR) || page.items().isEmpty(), Status.ACCESS);
      writer = new AttributeWriter(context, directory.volume(), wanted.and(UNPROTECTED));
      error = Status.ACCESS;
    }
    for (Page.Item item : page.items()) {
      if (!add(item, writer, error)) {
        return false;
      }
    }
    return page.last();
  }

  /** Returns about how many entries fit, taking a name and each attribute to be eight bytes. */
  private int estimate() {
    int attributes = Long.bitCount(wanted.low()) + Long.bitCount(wanted.high());
    return Math.max(1, (end - out.position()) / (Long.BYTES * (attributes + 5)));
  }

  private boolean add(Page.Item item, AttributeWriter writer, Status error) {
    int mark = out.position();
    out.writeBoolean(true).writeLong(item.cookie()).writeOpaque(item.name().bytes());
    writer.write(item.file(), error, out);
    if (out.position() > end) {
      out.rewind(mark);
      return false;
    }
    isEmpty = false;
    return true;
  }
}
