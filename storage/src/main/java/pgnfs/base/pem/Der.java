package pgnfs.base.pem;

import static com.google.common.base.Preconditions.checkArgument;

import java.math.BigInteger;
import java.util.ArrayList;
import java.util.List;
import pgnfs.base.Bytes;

/**
 * A value of ASN.1, for which Java has no public reader. Input that is malformed causes an {@link
 * IllegalArgumentException} or an {@link IndexOutOfBoundsException}.
 */
record Der(int tag, Bytes body) {
  static final int INTEGER = 0x02;
  static final int OCTET_STRING = 0x04;
  static final int SEQUENCE = 0x30;

  static Der parse(Bytes encoded) {
    return new Der(SEQUENCE, encoded).get(0);
  }

  static Der sequence(Der... elements) {
    return new Der(SEQUENCE, Bytes.concat(List.of(elements).stream().map(Der::encode).toList()));
  }

  Der get(int index) {
    return elements().get(index);
  }

  List<Der> elements() {
    checkArgument(tag == SEQUENCE);
    List<Der> elements = new ArrayList<>();
    int at = 0;
    while (at < body.length()) {
      int kind = body.get(at++);
      int length = body.get(at++);
      if (length < 0) {
        int digits = length & Byte.MAX_VALUE;
        length = new Der(INTEGER, body.slice(at, digits)).intValue();
        at += digits;
      }
      elements.add(new Der(kind, body.slice(at, length)));
      at += length;
    }
    return elements;
  }

  int intValue() {
    var value = new BigInteger(1, body.toArray());
    checkArgument(value.bitLength() < Integer.SIZE);
    return value.intValue();
  }

  Bytes encode() {
    int length = body.length();
    byte[] head;
    if (length < 0x80) {
      head = new byte[] {(byte) tag, (byte) length};
    } else if (length < 0x100) {
      head = new byte[] {(byte) tag, (byte) 0x81, (byte) length};
    } else {
      head = new byte[] {(byte) tag, (byte) 0x82, (byte) (length >> Byte.SIZE), (byte) length};
    }
    return Bytes.concat(List.of(Bytes.wrap(head), body));
  }
}
