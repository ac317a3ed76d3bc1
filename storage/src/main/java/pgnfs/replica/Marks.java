package pgnfs.replica;

import java.security.SecureRandom;
import java.util.HexFormat;
import java.util.regex.Pattern;

/** Names the snapshots by which one copy and its source know what they have in common. */
record Marks(long copy) {
  private static final Pattern ANY = Pattern.compile("replica-[0-9a-f]{16}-[0-9a-f]{16}");
  private static final SecureRandom RANDOM = new SecureRandom();

  /** Tells whether a snapshot is a mark of any copy. Those are not replicated. */
  static boolean isMark(String name) {
    return ANY.matcher(name).matches();
  }

  /** The mark of a copy that is still empty, which the source does not have. */
  String empty() {
    return name(0);
  }

  /** A source that has gone back in time could reach a position twice, but not a random number. */
  String fresh() {
    return name(RANDOM.nextLong() | 1);
  }

  boolean isOwn(String name) {
    return isMark(name) && name.startsWith(prefix());
  }

  private String name(long number) {
    return prefix() + HexFormat.of().toHexDigits(number);
  }

  private String prefix() {
    return "replica-" + HexFormat.of().toHexDigits(copy) + "-";
  }
}
