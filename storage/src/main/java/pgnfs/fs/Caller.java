package pgnfs.fs;

import java.util.List;

/** Who makes a call, after any squashing. Ids are unsigned 32-bit numbers. */
public record Caller(int uid, int gid, List<Integer> groups) {
  public static final Caller ROOT = of(0, 0);

  public Caller {
    groups = List.copyOf(groups);
  }

  public static Caller of(int uid, int gid) {
    return new Caller(uid, gid, List.of());
  }

  public boolean isRoot() {
    return uid == 0;
  }

  public boolean isInGroup(int group) {
    return gid == group || groups.contains(group);
  }
}
