package pgnfs.fs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static pgnfs.fs.FsError.BAD_NAME;
import static pgnfs.fs.FsError.NAME_TOO_LONG;
import static pgnfs.fs.OnFreshVolume.assertRefused;

import java.nio.ByteBuffer;
import java.time.Instant;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgnfs.base.Bytes;

class ValuesTest {
  private static final Bytes WORD = Bytes.utf8("[word]").slice(1, 4);

  @Test
  void sliceEqualsOtherBytesOfTheSameContent() {
    Bytes word = Bytes.utf8("word");
    assertThat(WORD).isEqualTo(word).hasSameHashCodeAs(word).isNotEqualTo(Bytes.utf8("wor"));
    assertThat(WORD.compact()).isEqualTo(word);
    assertThat(WORD.slice(1, 2).toHex()).isEqualTo("6f72");
  }

  @Test
  void sliceReachesNothingOutsideItself() {
    assertThatThrownBy(() -> WORD.get(4)).isInstanceOf(IndexOutOfBoundsException.class);
    assertThatThrownBy(() -> WORD.slice(1, 4)).isInstanceOf(IndexOutOfBoundsException.class);
    assertThat(WORD.asBuffer().clear()).isEqualTo(ByteBuffer.wrap(WORD.toArray()));
  }

  @Test
  void bytesCannotBeChangedThroughWhatTheyHandOut() {
    Bytes bytes = Bytes.utf8("x");
    bytes.toArray()[0] = 'y';
    assertThat(bytes.get(0)).isEqualTo((byte) 'x');
    assertThat(bytes.asBuffer().isReadOnly()).isTrue();
  }

  @Test
  void bytesSortAsUnsignedWithPrefixesFirst() {
    assertThat(List.of(Bytes.EMPTY, WORD.slice(0, 3), WORD, Bytes.wrap(new byte[] {-1})))
        .isSorted();
  }

  @Test
  void concatenationKeepsTheOrder() {
    assertThat(Bytes.concat(List.of(WORD, Bytes.EMPTY, Bytes.utf8("s"))))
        .isEqualTo(Bytes.utf8("words"));
  }

  @Test
  void checksumIsCrc32c() {
    // The test vector of RFC 3720 B.4 for 32 zero bytes.
    assertThat(Bytes.wrap(new byte[32]).crc32c()).isEqualTo(0x8a9136aa);
  }

  @Test
  void printedNameCannotForgeALogLine() {
    assertThat(Name.of("a\n\\\u00e9")).hasToString("a\\x0a\\x5c\\xc3\\xa9");
  }

  @ParameterizedTest
  @ValueSource(strings = {"", ".", "..", "/", "a/b", "a\0"})
  void nameThatCannotBeInAPathIsRefused(String text) {
    assertRefused(BAD_NAME, () -> Name.of(text));
  }

  @Test
  void nameIsLimitedInBytesRatherThanCharacters() {
    assertThat(Name.of("\u20ac".repeat(85)).bytes().length()).isEqualTo(255);
    assertRefused(NAME_TOO_LONG, () -> Name.of("\u00e9".repeat(128)));
  }

  @ParameterizedTest
  @ValueSource(strings = {"", ".hidden", "-flag", "a b", "a/b", "a@b", "a\n", "\u00e9"})
  void volumeNameThatWouldNeedQuotesIsRefused(String text) {
    assertThatThrownBy(() -> new VolumeName(text)).isInstanceOf(IllegalArgumentException.class);
  }

  @Test
  void volumeNameHasUpTo128Characters() {
    assertThat(VolumeName.isValid("0a._-".repeat(25) + "XYZ")).isTrue();
    assertThat(VolumeName.isValid("a".repeat(129))).isFalse();
  }

  @Test
  void callerIsInItsOwnAndItsSupplementaryGroups() {
    var caller = new Caller(1, 2, List.of(3, -2));
    assertThat(IntStream.rangeClosed(-2, 4).filter(caller::isInGroup)).containsExactly(-2, 2, 3);
  }

  @Test
  void updateIsEmptyUntilItSetsSomethingOtherThanAGuard() {
    AttributeUpdate none = AttributeUpdate.NONE.withGuard(Instant.EPOCH);
    assertThat(none.isEmpty()).isTrue();
    assertThat(
            List.of(
                none.withMode(0),
                none.withUid(0),
                none.withGid(0),
                none.withSize(0),
                none.withAtime(NewTime.NOW),
                none.withMtime(NewTime.NOW)))
        .noneMatch(AttributeUpdate::isEmpty)
        .allMatch(update -> Instant.EPOCH.equals(update.guard()));
  }

  @Test
  void symlinkCannotBeMadeWithoutATarget() {
    assertThatThrownBy(() -> new NewFile.Plain(FileType.SYMLINK, Device.NONE))
        .isInstanceOf(IllegalArgumentException.class);
  }
}
