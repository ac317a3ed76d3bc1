package pgnfs.tree;

import static com.google.common.base.Preconditions.checkArgument;

import org.jspecify.annotations.Nullable;
import pgnfs.fs.Acl;

/**
 * A file's ACL as it is kept: the entries that were set or inherited, which chmod leaves alone.
 *
 * <p>Many programs make a file private and widen its mode afterwards, and an exclusive create sends
 * its mode in a second call. If a mode rewrote the entries, such files would lose what they
 * inherit. So a mode only changes how the entries are seen.
 *
 * @param limit the three bits that bound named users and groups, or {@link #AS_SET}
 */
public record StoredAcl(Acl source, int limit) {
  /** No mode has been applied, and the file's follows from the entries. */
  public static final int AS_SET = 255;

  public StoredAcl {
    checkArgument(limit == AS_SET || (limit & ~7) == 0, "a limit has three bits: %s", limit);
  }

  /** Returns what to keep of an ACL that is set, which is nothing if a mode says as much. */
  public static @Nullable StoredAcl of(Acl acl) {
    return acl.equals(Acl.ofMode(acl.mode())) ? null : new StoredAcl(acl, AS_SET);
  }

  /** Returns the ACL that is shown and enforced on a file with this mode. */
  public Acl under(int mode) {
    return limit == AS_SET ? source : source.withMode(mode, limit);
  }

  StoredAcl afterChmod(int mode) {
    return new StoredAcl(source, (mode >> 3) & 7);
  }

  /** Narrows the limit to three bits. */
  StoredAcl within(int bits) {
    return new StoredAcl(source, limit & bits);
  }
}
