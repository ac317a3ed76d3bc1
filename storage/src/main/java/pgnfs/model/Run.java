package pgnfs.model;

import pgnfs.base.Bytes;

/** Bytes at an offset of a file. */
public record Run(long start, Bytes data) {
  public long end() {
    return start + data.length();
  }

  /** Copies what it has of the file's range that {@code target} holds from {@code offset}. */
  public void copyTo(byte[] target, long offset) {
    long from = Math.max(start, offset);
    long to = Math.min(end(), offset + target.length);
    if (from < to) {
      data.slice((int) (from - start), (int) (to - from)).copyTo(target, (int) (from - offset));
    }
  }
}
