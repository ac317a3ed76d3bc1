package pgnfs.nfs4;

import com.google.errorprone.annotations.CanIgnoreReturnValue;
import java.util.stream.Stream;
import pgnfs.xdr.XdrReader;
import pgnfs.xdr.XdrWriter;

/**
 * A set of attribute numbers (RFC 8881 3.3.7). None is defined above 127, so that bit stands for
 * all the higher ones that a client may set.
 */
record Bitmap(long low, long high) {
  static final Bitmap NONE = new Bitmap(0, 0);

  private static final int MAX_WORDS = 64;

  static Bitmap of(Stream<Attribute> attributes) {
    return attributes.reduce(NONE, Bitmap::with, Bitmap::or);
  }

  static Bitmap of(Attribute... attributes) {
    return of(Stream.of(attributes));
  }

  static Bitmap read(XdrReader in) {
    int words = in.readAtMost(MAX_WORDS);
    long low = 0;
    long high = 0;
    for (int i = 0; i < words; i++) {
      long word = Integer.toUnsignedLong(in.readInt());
      if (i < 2) {
        low |= word << (Integer.SIZE * i);
      } else if (i < 4) {
        high |= word << (Integer.SIZE * (i - 2));
      } else if (word != 0) {
        high |= Long.MIN_VALUE;
      }
    }
    return new Bitmap(low, high);
  }

  @CanIgnoreReturnValue
  XdrWriter write(XdrWriter out) {
    int bits =
        high != 0
            ? 2 * Long.SIZE - Long.numberOfLeadingZeros(high)
            : Long.SIZE - Long.numberOfLeadingZeros(low);
    int words = (bits + Integer.SIZE - 1) / Integer.SIZE;
    out.writeInt(words);
    for (int i = 0; i < words; i++) {
      out.writeInt((int) ((i < 2 ? low : high) >>> (Integer.SIZE * (i % 2))));
    }
    return out;
  }

  boolean has(Attribute attribute) {
    int number = attribute.number();
    return (((number < Long.SIZE ? low : high) >>> (number % Long.SIZE)) & 1) != 0;
  }

  boolean isEmpty() {
    return equals(NONE);
  }

  Bitmap with(Attribute attribute) {
    int number = attribute.number();
    long bit = 1L << (number % Long.SIZE);
    return number < Long.SIZE ? new Bitmap(low | bit, high) : new Bitmap(low, high | bit);
  }

  Bitmap or(Bitmap other) {
    return new Bitmap(low | other.low, high | other.high);
  }

  Bitmap and(Bitmap other) {
    return new Bitmap(low & other.low, high & other.high);
  }

  Bitmap without(Bitmap other) {
    return new Bitmap(low & ~other.low, high & ~other.high);
  }
}
