package pgnfs.model;

/** A source of numbers that the volume has never used. */
public interface Ids {
  long nextInode();

  long nextCookie();

  long nextBlob();
}
