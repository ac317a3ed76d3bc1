package pgnfs.admin;

/** What a database role may do to a volume through SQL. Each includes those before it. */
public enum Right {
  READ,
  WRITE,
  /** To restore it, and to delete it and its snapshots. */
  MANAGE
}
