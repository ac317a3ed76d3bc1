package pgnfs.admin;

/** The server that owns a new volume, and the owner and mode of its root. */
public record NewVolume(String server, int uid, int gid, int mode) {
  /** Returns a volume that any user can write to, like /tmp. */
  public static NewVolume openToAll(String server) {
    // Not sticky: with fs.protected_regular, Linux then refuses squashed users the files they
    // create.
    return new NewVolume(server, 0, 0, 0777);
  }
}
