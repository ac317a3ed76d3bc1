package pgnfs.border;

/** How a call names its files. */
enum Place {
  /** By their handles in /data, the volume that the rules guard. */
  DATA,
  /** By their handles in a snapshot of /data. */
  SNAPSHOT,
  /** By the handles of their namesakes in /other. */
  OTHER,
  /** By their handles in /data, altered to name the volume /other. */
  RELABELLED,
  /** By their handles in /data, with the MACs of their namesakes' handles in /other. */
  FORGED,
  /** By the handles of their namesakes in /data/way/inside, the export of a confined client. */
  INSIDE,

  /** The same, in that directory's snapshot. */
  INSIDE_SNAPSHOT,

  /** The same, in /data/way/beside, which that client may only read. */
  BESIDE,

  /** The same, in /data/way/outside, for which it has no rule. */
  OUTSIDE,

  /** In NFSv4, by LOOKUPP from a snapshot of /other up to the pseudo-root, and down into /data. */
  CLIMBED;

  boolean isPast() {
    return this == SNAPSHOT || this == INSIDE_SNAPSHOT;
  }
}
