package pgnfs.model;

import static com.google.common.base.Preconditions.checkArgument;

import com.google.common.collect.Interner;
import com.google.common.collect.Interners;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgnfs.fs.Ace;
import pgnfs.fs.Acl;

/**
 * A file's ACL as it is kept: the entries that were set or inherited, which chmod leaves alone.
 *
 * <p>Many programs make a file private and widen its mode afterwards, and an exclusive create sends
 * its mode in a second call. If a mode rewrote the entries, such files would lose what they
 * inherit. So a mode only changes how the entries are seen.
 *
 * @param limit the three bits of a mode that bound what the entries allow
 */
public record StoredAcl(Acl source, Form form, int limit) {
  /** A tree has few different lists, and a listing loads thousands of rows at once. */
  private static final Interner<Acl> SHARED = Interners.newWeakInterner();

  /** How the entries are seen. */
  public enum Form {
    /** As they are. The file's mode follows from them. */
    AS_SET,
    /**
     * In their order, each cut to the limit. If none is for the owner, those of the mode follow.
     */
    CUT,
    /** As chmod leaves them, with the limit on named users and groups. */
    THROUGH_MODE
  }

  public StoredAcl {
    checkArgument((limit & ~7) == 0, "a limit has three bits: %s", limit);
    source = SHARED.intern(source);
  }

  /** Returns what to keep of an ACL that is set, which is nothing if a mode says as much. */
  public static @Nullable StoredAcl of(Acl acl) {
    return acl.isMode() ? null : new StoredAcl(acl, Form.AS_SET, 7);
  }

  /** Returns entries whose named users and groups get no more than a mode's group bits. */
  public static StoredAcl seenThrough(Acl source, int mode) {
    return new StoredAcl(source, Form.THROUGH_MODE, (mode >> 3) & 7);
  }

  /** Returns the ACL that is shown and enforced on a file with this mode. */
  public Acl under(int mode) {
    return switch (form) {
      case AS_SET -> source;
      case CUT -> SHARED.intern(cut(mode));
      case THROUGH_MODE -> SHARED.intern(source.withMode(mode, limit));
    };
  }

  /** Narrows the limit to three bits, for a file whose mode is narrowed alike. */
  public StoredAcl within(int bits) {
    return new StoredAcl(source, form == Form.AS_SET ? Form.CUT : form, limit & bits);
  }

  private Acl cut(int mode) {
    List<Ace> entries = new ArrayList<>(source.cutTo(limit).entries());
    List<Ace> ofMode = Acl.ofMode(mode).entries();
    // A list that was set may leave no room. Then its own entries give the mode already.
    if (!source.namesOwner() && entries.size() + ofMode.size() <= Acl.MAX_ENTRIES) {
      entries.addAll(ofMode);
    }
    return new Acl(entries);
  }
}
