package pgnfs.db.url;

/** The connection properties that pgnfs adds for itself, which are no part of a URL. */
final class OwnProperties {
  static final String PREFIX = "pgnfs";

  /** The directory that holds {@code .postgresql}. */
  static final String HOME = PREFIX + "Home";

  static final String PASSWORD_FILE = PREFIX + "PasswordFile";

  /** The path of a Unix socket, which takes the place of the host. */
  static final String SOCKET = PREFIX + "Socket";

  private OwnProperties() {}
}
