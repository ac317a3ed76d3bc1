package pgnfs.nfs3;

import com.google.common.primitives.UnsignedInts;
import org.jspecify.annotations.Nullable;
import pgnfs.access.Target;
import pgnfs.base.Bytes;
import pgnfs.fs.Attributes;
import pgnfs.fs.Name;
import pgnfs.fs.Page;
import pgnfs.handle.Handles;
import pgnfs.state.Refusal;
import pgnfs.xdr.XdrReader;
import pgnfs.xdr.XdrWriter;

/**
 * One reply to READDIR or READDIRPLUS. The cookie verifier is always zero and is never checked,
 * because a cookie stays valid whatever happens to its directory.
 */
final class Listing {
  /** Large enough to hide a round trip, and small enough not to hold up an I/O thread. */
  static final int MAX_BYTES = 128 << 10;

  private static final long DOT_COOKIE = 1;
  private static final long DOT_DOT_COOKIE = 2;

  /** The list's terminator and the eof flag. */
  private static final int TRAILER_BYTES = 2 * Integer.BYTES;

  /** The length of name that is assumed when storage is asked for entries. */
  private static final int TYPICAL_NAME_BYTES = 8;

  /** What READDIRPLUS adds to an entry. */
  private static final int PLUS_BYTES =
      Results.POST_OP_BYTES + Integer.BYTES + XdrWriter.opaqueSize(Handles.LIVE_BYTES);

  private final Request request;
  private final Target directory;
  private final XdrWriter out;
  private final boolean plus;

  /** The position that no entry may pass. */
  private final int end;

  /** What is left of dircount, which counts only file ids, names and cookies. */
  private int nameRoom;

  private boolean isEmpty = true;

  private Listing(
      Request request, Target directory, XdrWriter out, boolean plus, int dirCount, int maxCount) {
    this.request = request;
    this.directory = directory;
    this.out = out;
    this.plus = plus;
    this.end = out.position() + maxCount - TRAILER_BYTES;
    this.nameRoom = dirCount == 0 ? maxCount : dirCount;
  }

  static Action decode(XdrReader in, boolean plus) {

    long cookie = in.readLong();
    in.readLong(); // The cookie verifier.
    int dirCount = UnsignedInts.min(in.readInt(), MAX_BYTES);
    int maxCount = plus ? UnsignedInts.min(in.readInt(), MAX_BYTES) : dirCount;
    return Action.returning(
        maxCount,
        (request, directory, out) ->
            new Listing(request, directory, out, plus, dirCount, maxCount).write(cookie));
  }

  private void write(long cookie) {
    Refusal.check(cookie >= 0, Status.BAD_COOKIE);
    long after = cookie < Page.FIRST_COOKIE ? 0 : cookie;
    Page page = directory.list(after, estimate());
    Results.writePostOp(out, directory, page.directory());
    out.writeLong(0);
    boolean allFit = addAll(page, cookie);
    Refusal.check(out.position() <= end && (allFit || !isEmpty), Status.TOOSMALL);
    out.writeBoolean(false).writeBoolean(allFit && page.last());
  }

  /** Returns about how many entries fit. */
  private int estimate() {
    int nameBytes = nameBytes(TYPICAL_NAME_BYTES);
    int entryBytes = Integer.BYTES + nameBytes + (plus ? PLUS_BYTES : 0);
    return Math.max(1, Math.min((end - out.position()) / entryBytes, nameRoom / nameBytes));
  }

  private boolean addAll(Page page, long cookie) {
    Attributes self = page.directory();
    if (cookie < DOT_COOKIE
        && !add(self.id().fileId(), Name.DOT, DOT_COOKIE, page.searchable() ? self : null)) {
      return false;
    }
    if (cookie < DOT_DOT_COOKIE && !add(page.parent(), Name.DOT_DOT, DOT_DOT_COOKIE, null)) {
      return false;
    }
    for (Page.Item item : page.items()) {
      // A handle would let a caller who may not search the directory reach its files.
      Attributes shown = page.searchable() ? item.file() : null;
      if (!add(item.file().id().fileId(), item.name().bytes(), item.cookie(), shown)) {
        return false;
      }
    }
    return true;
  }

  /** Writes an entry if it fits. dircount never keeps out the first, so that a client gets on. */
  private boolean add(long fileId, Bytes name, long cookie, @Nullable Attributes file) {
    int mark = out.position();
    out.writeBoolean(true).writeLong(fileId).writeOpaque(name).writeLong(cookie);
    if (plus && file != null) {
      Results.writePostOp(out, directory, file);
      out.writeBoolean(true).writeOpaque(request.handle(directory, file));
    } else if (plus) {
      out.writeBoolean(false).writeBoolean(false);
    }
    nameRoom -= nameBytes(name.length());
    if (out.position() > end || (nameRoom < 0 && !isEmpty)) {
      out.rewind(mark);
      return false;
    }
    isEmpty = false;
    return true;
  }

  private static int nameBytes(int nameLength) {
    return 2 * Long.BYTES + XdrWriter.opaqueSize(nameLength);
  }
}
