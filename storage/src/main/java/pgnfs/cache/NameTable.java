package pgnfs.cache;

import com.google.common.hash.HashFunction;
import com.google.common.hash.Hashing;
import com.google.common.math.IntMath;
import java.security.SecureRandom;
import java.util.Arrays;
import pgnfs.base.Bytes;
import pgnfs.fs.Name;

/**
 * Numbered rows of a name, a cookie and an inode, of which each name's newest can be found. A row
 * takes about 35 bytes and its name, where a map of objects takes 240. For one thread at a time.
 */
final class NameTable {
  /** The row of a name that has none. */
  static final int NONE = -1;

  /** The inode of a row that says that its name is absent, or that a newer row has replaced. */
  static final long NO_INODE = 0;

  /** It has a secret key, so that clients cannot choose names that collide. */
  private static final HashFunction HASH = keyedHash(new SecureRandom());

  private byte[] names = new byte[16];

  /** Where each row's name starts, and the last one's ends. */
  private int[] starts;

  private long[] cookies;
  private long[] inodes;

  /**
   * Each has a row plus one, or zero. A name is in the first from its hash on that is not
   * another's.
   */
  private int[] buckets;

  private int rows;
  private int distinctNames;

  NameTable(int expectedRows) {
    starts = new int[expectedRows + 1];
    cookies = new long[expectedRows];
    inodes = new long[expectedRows];
    buckets = new int[IntMath.ceilingPowerOfTwo(expectedRows + expectedRows / 2 + 1)];
  }

  int rows() {
    return rows;
  }

  int distinctNames() {
    return distinctNames;
  }

  int find(Name name) {
    byte[] bytes = name.bytes().toArray();
    return buckets[bucketOf(bytes, 0, bytes.length)] - 1;
  }

  /** Adds a row, which replaces any of the same name, and returns its number. */
  int add(Name name, long cookie, long inode) {
    int from = starts[rows];
    int to = from + name.bytes().length();
    makeRoom(to);
    name.bytes().copyTo(names, from);
    int bucket = bucketOf(names, from, to);
    if (buckets[bucket] == 0) {
      distinctNames++;
    } else {
      clearInode(buckets[bucket] - 1);
    }
    cookies[rows] = cookie;
    inodes[rows] = inode;
    starts[++rows] = to;
    buckets[bucket] = rows;
    return rows - 1;
  }

  void clearInode(int row) {
    inodes[row] = NO_INODE;
  }

  Name name(int row) {
    return new Name(Bytes.wrap(Arrays.copyOfRange(names, starts[row], starts[row + 1])));
  }

  long cookie(int row) {
    return cookies[row];
  }

  long inode(int row) {
    return inodes[row];
  }

  long bytes() {
    return names.length
        + (long) Integer.BYTES * (starts.length + buckets.length)
        + (long) Long.BYTES * (cookies.length + inodes.length);
  }

  static int grown(int length) {
    return length + length / 4 + 2;
  }

  private int bucketOf(byte[] name, int from, int to) {
    int mask = buckets.length - 1;
    for (int at = HASH.hashBytes(name, from, to - from).asInt() & mask; ; at = (at + 1) & mask) {
      int row = buckets[at] - 1;
      if (row == NONE || Arrays.equals(names, starts[row], starts[row + 1], name, from, to)) {
        return at;
      }
    }
  }

  private void makeRoom(int endOfName) {
    if (endOfName > names.length) {
      names = Arrays.copyOf(names, grown(endOfName));
    }
    if (rows == cookies.length) {
      cookies = Arrays.copyOf(cookies, grown(rows));
      inodes = Arrays.copyOf(inodes, cookies.length);
      starts = Arrays.copyOf(starts, cookies.length + 1);
    }
    // A third stay free, so that a search soon meets one.
    if (3L * (distinctNames + 1) > 2L * buckets.length) {
      int[] old = buckets;
      buckets = new int[2 * old.length];
      for (int next : old) {
        if (next != 0) {
          buckets[bucketOf(names, starts[next - 1], starts[next])] = next;
        }
      }
    }
  }

  private static HashFunction keyedHash(SecureRandom random) {
    return Hashing.sipHash24(random.nextLong(), random.nextLong());
  }
}
