package pgnfs.testing;

import com.google.common.base.Splitter;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import pgnfs.fs.Ace;
import pgnfs.fs.Ace.Who;
import pgnfs.fs.Acl;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Rights;

/** ACLs in the text of nfs4_setfacl, with spaces between the entries, and random ones. */
public final class Acls {
  /** Each letter is at the place of its bit. */
  private static final String FLAGS = "fdni";

  private static final String RIGHTS = "rwanNxDtT_______dcCoy";

  private Acls() {}

  public static Acl parse(String text) {
    return new Acl(
        Splitter.on(' ').omitEmptyStrings().splitToStream(text).map(Acls::entry).toList());
  }

  /** Leaves out the rights that everybody has anyway. */
  public static String show(Acl acl) {
    return acl.entries().stream()
        .map(
            entry ->
                String.join(
                    ":",
                    entry.allows() ? "A" : "D",
                    letters(FLAGS, entry.flags()) + (entry.who() == Who.NAMED_GROUP ? "g" : ""),
                    entry.who().isNamed()
                        ? Integer.toUnsignedString(entry.id())
                        : entry.who() + "@",
                    letters(RIGHTS, entry.rights()).replaceAll("[tcy]", "")))
        .collect(Collectors.joining(" "));
  }

  /** Draws a directory's ACL, which names the ids 1 to 3. */
  public static Acl random(Random random) {
    List<Ace> entries = new ArrayList<>();
    for (int left = random.nextInt(9); left > 0; left--) {
      boolean allows = random.nextInt(3) > 0;
      Who who = Who.values()[random.nextInt(Who.values().length)];
      int flags = random.nextInt(16);
      int rights = (random.nextInt() | (allows ? random.nextInt() : 0)) & Rights.ALL;
      entries.add(
          new Ace(
              allows,
              who,
              who.isNamed() ? 1 + random.nextInt(3) : 0,
              (flags & 3) == 0 ? 0 : flags,
              allows ? rights : rights & ~bits(RIGHTS, "tc")));
    }
    return new Acl(entries);
  }

  private static Ace entry(String text) {
    List<String> fields = Splitter.on(':').splitToList(text);
    String name = fields.get(2);
    Who named = fields.get(1).contains("g") ? Who.NAMED_GROUP : Who.NAMED_USER;
    Who who = name.endsWith("@") ? Who.valueOf(name.replace("@", "")) : named;
    return new Ace(
        fields.get(0).equals("A"),
        who,
        who.isNamed() ? Integer.parseUnsignedInt(name) : 0,
        bits(FLAGS, fields.get(1).replace("g", "")),
        bits(RIGHTS, fields.get(3)));
  }

  private static int bits(String alphabet, String letters) {
    return letters.chars().map(letter -> 1 << alphabet.indexOf(letter)).sum();
  }

  private static String letters(String alphabet, int bits) {
    return IntStream.range(0, alphabet.length())
        .filter(bit -> ((bits >> bit) & 1) != 0)
        .mapToObj(bit -> alphabet.substring(bit, bit + 1))
        .collect(Collectors.joining());
  }

  /** Returns an update that sets nothing but says what the caller's umask is. */
  public static AttributeUpdate umask(int bits) {
    return new AttributeUpdate(null, null, null, null, null, null, null, null, bits, null);
  }
}
