package pgnfs.fs;

import static com.google.common.base.Preconditions.checkArgument;

import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.Optional;
import java.util.regex.Pattern;

/** The secret that a claim is mounted by: 128 random bits, in hexadecimal. */
public record MountKey(String secret) {
  private static final Pattern VALID = Pattern.compile("[0-9a-f]{32}");
  private static final int BYTES = 16;
  private static final SecureRandom RANDOM = new SecureRandom();

  /** No volume's name starts with this. */
  private static final String MARK = "@";

  public MountKey {
    checkArgument(isValid(secret), "A key has 32 hexadecimal digits.");
  }

  public static boolean isValid(String text) {
    return VALID.matcher(text).matches();
  }

  public static MountKey random() {
    byte[] bits = new byte[BYTES];
    RANDOM.nextBytes(bits);
    return new MountKey(HexFormat.of().formatHex(bits));
  }

  /** Reads the first name of a path that is mounted, if that is a key. */
  public static Optional<MountKey> in(String name) {
    return Optional.of(name)
        .filter(text -> text.startsWith(MARK))
        .map(text -> text.substring(MARK.length()))
        .filter(MountKey::isValid)
        .map(MountKey::new);
  }

  /** Returns the path that a client mounts. */
  public String path() {
    return "/" + MARK + secret;
  }

  /** Hides the secret, so that no log or message can show it by mistake. */
  @Override
  public String toString() {
    return "(a key)";
  }
}
