package pgnfs.handle;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import pgnfs.fs.Bytes;
import pgnfs.fs.FsException;
import pgnfs.fs.InodeId;
import pgnfs.fs.VolumeId;

class HandlesTest {
  private static final FileHandle FILE = new FileHandle(new VolumeId(-2), new InodeId(3, -4));

  private final Handles handles = new Handles(Bytes.utf8("key"));

  /** The MAC was computed with openssl. Mounted clients break if this value ever changes. */
  @Test
  void layoutIsFixed() {
    Bytes handle = handles.encode(FILE);
    assertThat(handle.toHex())
        .isEqualTo(
            "01000000fffffffffffffffe0000000000000003fffffffffffffffc"
                + "68c0f1ace4f91b50d5f3b9dc951653da");
    assertThat(handles.decode(handle)).isEqualTo(FILE);
  }

  @Test
  void changeToAnyBitIsRefused() {
    for (int bit = 0; bit < Handles.LIVE_BYTES * Byte.SIZE; bit++) {
      byte[] altered = handles.encode(FILE).toArray();
      altered[bit / Byte.SIZE] ^= (byte) (1 << (bit % Byte.SIZE));
      assertThatThrownBy(() -> handles.decode(Bytes.wrap(altered)))
          .isInstanceOf(bit < Integer.SIZE ? BadHandle.class : FsException.class);
    }
  }
}
