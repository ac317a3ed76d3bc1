package pgnfs.write;

/** When a change is answered. Commits and stable writes wait for the disk in both modes. */
public enum Durability {
  /** Once the database has flushed it. */
  STRICT,
  /** Once it is committed. A crash of the database may lose the last moments, each change whole. */
  RELAXED
}
