package pgnfs.embedded;

import java.security.SecureRandom;
import java.util.HexFormat;
import org.postgresql.util.PasswordUtil;

/** A password of 192 random bits, and the form in which PostgreSQL should store it. */
record RandomPassword(String text, String verifier) {
  private static final SecureRandom RANDOM = new SecureRandom();

  /**
   * More rounds of hashing protect only a password that can be guessed. The usual 4,096 cost the
   * client tens of milliseconds at each login, until the JVM has compiled them.
   */
  private static final int ROUNDS = 1;

  static RandomPassword create() {
    String text = HexFormat.of().formatHex(random(24));
    return new RandomPassword(
        text, PasswordUtil.encodeScramSha256(text.toCharArray(), ROUNDS, random(16)));
  }

  @Override
  public String toString() {
    return "a password";
  }

  private static byte[] random(int length) {
    byte[] bytes = new byte[length];
    RANDOM.nextBytes(bytes);
    return bytes;
  }
}
