package pgnfs.fs;

import static com.google.common.base.Preconditions.checkArgument;
import static java.nio.charset.StandardCharsets.US_ASCII;

import com.google.common.hash.HashCode;
import com.google.common.hash.Hashing;
import java.security.SecureRandom;
import java.time.Instant;
import java.util.HexFormat;
import java.util.regex.Pattern;

/** The secret that a claim is mounted by: 128 random bits, in hexadecimal. */
public record MountKey(String secret) implements MountProof {
  private static final Pattern VALID = Pattern.compile("[0-9a-f]{32}");
  private static final int BYTES = 16;
  private static final SecureRandom RANDOM = new SecureRandom();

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

  @Override
  public long keyId() {
    return sign("id").asLong();
  }

  @Override
  public boolean proves(MountKey key, Instant now) {
    return sign("key").equals(key.sign("key"));
  }

  @Override
  public String path() {
    return "/" + MARK + secret;
  }

  /** Two of these are compared in constant time. */
  HashCode sign(String message) {
    return Hashing.hmacSha256(secret.getBytes(US_ASCII)).hashString(message, US_ASCII);
  }

  /** Hides the secret, so that no log or message can show it by mistake. */
  @Override
  public String toString() {
    return "(a key)";
  }
}
