package pgnfs.model;

/** What a volume's quotas leave. It is negative once a quota is lowered below the usage. */
public record Room(long bytes, long files) {
  /** Stands for no quota. Halved, so that freeing space cannot make it overflow. */
  public static final Room AMPLE = new Room(Long.MAX_VALUE / 2, Long.MAX_VALUE / 2);
}
