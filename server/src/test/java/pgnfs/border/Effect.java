package pgnfs.border;

/** What a call does when it is admitted. */
enum Effect {
  /** It names no file, and frees no lock. */
  NONE,
  /** It names no file, yet frees a client's opens or locks. */
  EVICTS,
  READS,
  /** It makes stable what was written before, even if the export has since become read-only. */
  FLUSHES,
  /** It gives up an open or a lock, or changes it for another. */
  RELEASES,
  /** It changes no file, but takes what only a writer may have. */
  RESERVES,
  CHANGES;

  boolean namesFile() {
    return this != NONE && this != EVICTS;
  }

  boolean needsWriting() {
    return this == RESERVES || this == CHANGES;
  }

  boolean frees() {
    return this == EVICTS || this == RELEASES;
  }
}
