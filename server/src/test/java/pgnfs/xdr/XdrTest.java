package pgnfs.xdr;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static pgnfs.wire.RpcClient.words;

import java.util.Arrays;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgnfs.base.Bytes;

class XdrTest {
  private static final Bytes LARGE = Bytes.utf8("x".repeat(100_001));

  @Test
  void valuesAreBigEndianAndPaddedWithZeros() {
    var out = new XdrWriter().writeInt(-2).writeLong(0x0102030485060708L).writeBoolean(true);
    Bytes encoded = out.writeString("abcde").toBytes();
    assertThat(encoded.toHex())
        .isEqualTo("fffffffe" + "0102030485060708" + "00000001" + "000000056162636465000000");

    var in = new XdrReader(encoded);
    assertThat(in.readInt()).isEqualTo(-2);
    assertThat(in.readLong()).isEqualTo(0x0102030485060708L);
    assertThat(in.readBoolean()).isTrue();
    assertThat(in.readOpaque(5)).isEqualTo(Bytes.utf8("abcde"));
    assertThat(in.remaining()).isZero();
  }

  @Test
  void paddingAfterARewindShowsNoOldBytes() {
    var out = new XdrWriter().writeLong(-1);
    out.rewind(0);
    assertThat(out.writeString("a").toBytes().toHex()).isEqualTo("0000000161000000");
  }

  @Test
  void patchAndRewindCountSharedBytes() {
    var out = new XdrWriter().writeOpaque(List.of(Bytes.utf8("ab"), LARGE, LARGE));
    int later = out.reserveInt();
    int mark = out.position();
    out.writeFixed(LARGE).writeInt(9);
    out.rewind(mark);
    out.patch(later, 7);

    var in = new XdrReader(out.writeInt(8).toBytes());
    assertThat(in.readOpaque()).isEqualTo(Bytes.concat(List.of(Bytes.utf8("ab"), LARGE, LARGE)));
    assertThat(in.rest()).isEqualTo(words(7, 8));
  }

  @Test
  void largeDataIsNotCopied() {
    byte[] array = new byte[1 << 20];
    var out = new XdrWriter().writeFixed(Bytes.wrap(array));
    array[0] = 1;
    assertThat(out.toBuffers().get(0).get(0)).isEqualTo((byte) 1);
  }

  @ParameterizedTest
  @ValueSource(ints = {5, Integer.MAX_VALUE, Integer.MIN_VALUE, -1})
  void lengthBeyondTheMessageIsRefused(int length) {
    assertThatThrownBy(() -> new XdrReader(words(length, 0)).readOpaque())
        .isInstanceOf(XdrException.class);
    assertThatThrownBy(
            () -> new XdrReader(words(length, 0)).readList(Integer.MAX_VALUE, XdrReader::readInt))
        .isInstanceOf(XdrException.class);
  }

  @Test
  void valueBeyondItsLimitIsRefused() {
    assertThatThrownBy(() -> new XdrReader(words(4, 0)).readOpaque(3))
        .isInstanceOf(XdrException.class);
    assertThatThrownBy(() -> new XdrReader(words(2)).readBoolean())
        .isInstanceOf(XdrException.class);
  }

  @Test
  void smallPayloadDoesNotKeepItsMessageAlive() {
    byte[] message = words(4, 0x61626364, 0, 0).toArray();
    Bytes payload = new XdrReader(Bytes.wrap(message)).readPayload();
    Arrays.fill(message, (byte) 0);
    assertThat(payload).isEqualTo(Bytes.utf8("abcd"));
  }
}
