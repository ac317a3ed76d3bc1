package pgnfs.fs;

import java.util.BitSet;
import pgnfs.base.Bytes;

/**
 * The files, among a block of inode numbers, for which a client may have delegations.
 *
 * @param files a bit for each number of the block, lowest first; empty if there is none
 */
public record DelegationRecord(Key key, Bytes files) {
  /** How many inode numbers a block has. It is part of what is stored. */
  public static final int BLOCK = 256;

  /** What the client has. The names are stored. */
  public enum Kind {
    READ,
    WRITE,
    /** A delegation that was taken away, which the client may not know yet. */
    REVOKED
  }

  /**
   * Names a record.
   *
   * @param block the inode numbers divided by {@link #BLOCK}
   */
  public record Key(Bytes client, VolumeId volume, long block, Kind kind) {}

  public BitSet bits() {
    return BitSet.valueOf(files.toArray());
  }
}
