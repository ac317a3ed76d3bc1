package pgnfs.tree;

/** A source of numbers that the volume has never used. */
public interface Ids {
  long nextInode();

  long nextCookie();

  long nextBlob();
}
