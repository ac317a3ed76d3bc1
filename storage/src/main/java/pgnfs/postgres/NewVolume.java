package pgnfs.postgres;

/** The server that owns a new volume, and the owner and mode of its root. */
public record NewVolume(String server, int uid, int gid, int mode) {
  /** Returns a volume that any user can write to, like /tmp. */
  public static NewVolume openToAll(String server) {
    return new NewVolume(server, 0, 0, 01777);
  }
}
