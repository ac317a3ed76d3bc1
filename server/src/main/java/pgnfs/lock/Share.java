package pgnfs.lock;

import pgnfs.fs.Delegation;

/**
 * A share reservation: what an open may do, and what it forbids to others (RFC 8881 9.7). NLM has
 * the same bits.
 */
public record Share(int access, int deny) {
  public static final int READ = 1;
  public static final int WRITE = 2;
  public static final Share NONE = new Share(0, 0);

  public boolean isValid() {
    return access != 0 && ((access | deny) & ~(READ | WRITE)) == 0;
  }

  public boolean allows(int wanted) {
    return (access & wanted) != 0;
  }

  /**
   * Returns how this meets delegations. To deny reading is as much in a reader's way as to write.
   */
  public Delegation.Kind use() {
    return allows(WRITE) || (deny & READ) != 0 ? Delegation.Kind.WRITE : Delegation.Kind.READ;
  }

  boolean conflictsWith(Share other) {
    return (access & other.deny) != 0 || (deny & other.access) != 0;
  }

  public boolean covers(Share other) {
    return union(other).equals(this);
  }

  public Share union(Share other) {
    return new Share(access | other.access, deny | other.deny);
  }
}
