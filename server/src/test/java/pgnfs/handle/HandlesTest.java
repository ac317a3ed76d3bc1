package pgnfs.handle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.FieldSource;
import pgnfs.base.Bytes;
import pgnfs.fs.FsException;
import pgnfs.fs.InodeId;
import pgnfs.fs.View;
import pgnfs.fs.VolumeId;

class HandlesTest {
  private static final FileHandle LIVE = in(View.LIVE);
  private static final FileHandle PAST = in(View.past((1L << 48) - 1, 0x1_8000_0005L));
  static final List<FileHandle> FILES = List.of(LIVE, in(View.SNAPSHOTS), PAST);

  private final Handles handles = new Handles(Bytes.utf8("key"));

  /** The MACs were computed with openssl. Mounted clients break if these values ever change. */
  @Test
  void layoutIsFixed() {
    assertThat(handles.encode(LIVE).toHex())
        .isEqualTo(
            "01000000fffffffffffffffefffffffffffffffc0000000000000003"
                + "9f8cdb7e7677bf43d9b177850e554279");
    assertThat(handles.encode(PAST).toHex())
        .isEqualTo(
            "01030000fffffffffffffffefffffffffffffffc000000000003ffffffffffff000180000005"
                + "04b68e43bb215862b32a");
  }

  @ParameterizedTest
  @FieldSource("FILES")
  void handleNamesItsFileUntilAnyBitChanges(FileHandle file) {
    Bytes handle = handles.encode(file);
    assertThat(handles.decode(handle)).isEqualTo(file);

    for (int bit = 0; bit < handle.length() * Byte.SIZE; bit++) {
      byte[] altered = handle.toArray().clone();
      altered[bit / Byte.SIZE] ^= (byte) (1 << (bit % Byte.SIZE));
      var refusal = assertThatThrownBy(() -> handles.decode(Bytes.wrap(altered)));
      if (bit < Integer.SIZE) {
        refusal.isInstanceOfAny(BadHandle.class, FsException.class); // It may name another kind.
      } else {
        refusal.isInstanceOf(FsException.class);
      }
    }
  }

  @Test
  void counterThatDoesNotFitIsNotCutShort() {
    assertThatThrownBy(() -> handles.encode(in(View.past(1L << 48, 1))))
        .isInstanceOf(IllegalArgumentException.class);
  }

  private static FileHandle in(View view) {
    return new FileHandle(new VolumeId(-2), new InodeId(3, -4, view));
  }
}
