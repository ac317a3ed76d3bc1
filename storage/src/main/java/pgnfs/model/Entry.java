package pgnfs.model;

import pgnfs.fs.Name;

/** A name in a directory. Its cookie is its place in a listing, and never changes. */
public record Entry(long directory, Name name, long cookie, long inode) {
  /** What identifies an entry, whether it exists or not. */
  public record Key(long directory, Name name) {}

  public Key key() {
    return new Key(directory, name);
  }
}
