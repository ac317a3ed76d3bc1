package pgnfs.fs;

import java.util.List;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;

/**
 * Who makes a call, after any squashing. Ids are unsigned 32-bit numbers.
 *
 * @param client the name of the machine that calls, if its protocol lets it have delegations
 * @param source its principal or else its address, for the record of who changed what
 */
public record Caller(
    int uid, int gid, List<Integer> groups, @Nullable Bytes client, @Nullable String source) {
  public static final Caller ROOT = of(0, 0);

  public Caller {
    groups = List.copyOf(groups);
  }

  public Caller(int uid, int gid, List<Integer> groups) {
    this(uid, gid, groups, null, null);
  }

  public static Caller of(int uid, int gid) {
    return new Caller(uid, gid, List.of());
  }

  public Caller on(@Nullable Bytes machine) {
    return new Caller(uid, gid, groups, machine, source);
  }

  public Caller from(String principalOrAddress) {
    return new Caller(uid, gid, groups, client, principalOrAddress);
  }

  public boolean isRoot() {
    return uid == 0;
  }

  public boolean isInGroup(int group) {
    return gid == group || groups.contains(group);
  }
}
