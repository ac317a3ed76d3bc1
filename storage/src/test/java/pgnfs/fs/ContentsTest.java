package pgnfs.fs;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static pgnfs.fs.FsError.FILE_TOO_BIG;
import static pgnfs.fs.FsError.INVALID;
import static pgnfs.fs.FsError.IS_DIRECTORY;

import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import pgnfs.base.Bytes;

class ContentsTest extends OnFreshVolume {
  private static final int MIB = 1 << 20;

  private InodeId file;

  @BeforeEach
  void createFile() {
    file = file(top, A, 0644);
  }

  private Written write(long offset, String text, Stability stability) {
    return fs.write(OWNER, file, offset, Bytes.utf8(text), stability);
  }

  @ParameterizedTest
  @EnumSource(Stability.class)
  void writeReplacesOnlyTheBytesThatItCovers(Stability stability) {
    write(OWNER, file, 0, "0123456789");
    write(3, "abc", stability);
    write(8, "xyz", stability);
    assertThat(text(file)).isEqualTo("012abc67xyz");
    assertThat(fs.commit(file).file().after().used()).isEqualTo(11);
  }

  @Test
  void stableWriteWinsOverAnEarlierUnstableOne() {
    write(0, "older", Stability.UNSTABLE);
    write(1, "NEW", Stability.STABLE);
    restart();
    assertThat(text(file)).isEqualTo("oNEWr");
  }

  @ParameterizedTest
  @EnumSource(Stability.class)
  void largestWriteCrossesAMebibyteBorder(Stability stability) {
    byte[] bytes = new byte[FileSystem.MAX_TRANSFER];
    new Random(1).nextBytes(bytes);
    fs.write(OWNER, file, MIB / 2 + 1, Bytes.wrap(bytes.clone()), stability);
    restart();
    assertThat(fs.read(OWNER, file, MIB / 2 + 1, MIB).bytes().toArray()).isEqualTo(bytes);
  }

  @Test
  void holeReadsAsZerosAndUsesNoSpace() {
    write(OWNER, file, 1L << 40, "x");
    assertThat(fs.read(OWNER, file, (1L << 40) - 2, 9).bytes()).isEqualTo(Bytes.utf8("\0\0x"));
    assertThat(fs.attributes(file).used()).isEqualTo(1);
    assertThat(fs.usage()).returns(1L, Usage::usedBytes).returns(2L, Usage::usedFiles);
  }

  @ParameterizedTest
  @EnumSource(Stability.class)
  void truncatedBytesDoNotComeBackWhenTheFileGrows(Stability stability) {
    write(0, "secret", stability);
    fs.setAttributes(OWNER, file, SET.withSize(2));
    fs.setAttributes(OWNER, file, SET.withSize(5));
    assertThat(text(file)).isEqualTo("se\0\0\0");
    restart();
    assertThat(text(file)).isEqualTo("se\0\0\0");
  }

  @Test
  void readTellsWhetherItReachedTheEnd() {
    write(OWNER, file, 0, "abc");
    assertThat(fs.read(OWNER, file, 0, 2).endOfFile()).isFalse();
    assertThat(fs.read(OWNER, file, 0, 3).endOfFile()).isTrue();
    for (long offset : List.of(3L, 4L, Long.MAX_VALUE, -1L)) {
      assertThat(fs.read(OWNER, file, offset, 9))
          .returns(0, Data::length)
          .returns(true, Data::endOfFile);
    }
  }

  @Test
  void transferBeyondTheLargestIsTheCallersMistake() {
    int tooMany = FileSystem.MAX_TRANSFER + 1;
    assertThatThrownBy(() -> fs.read(OWNER, file, 0, tooMany))
        .isInstanceOf(IllegalArgumentException.class);
    assertThatThrownBy(() -> write(OWNER, file, 0, "x".repeat(tooMany)))
        .isInstanceOf(IllegalArgumentException.class);
  }

  @ParameterizedTest
  @EnumSource(Stability.class)
  void fileGrowsToTheLargestSizeAndNoFurther(Stability stability) {
    long last = FileSystem.MAX_SIZE - 1;
    assertRefused(FILE_TOO_BIG, () -> write(last, "xy", stability));
    assertRefused(FILE_TOO_BIG, () -> write(-1, "xy", stability));
    assertRefused(FILE_TOO_BIG, () -> fs.setAttributes(OWNER, file, SET.withSize(Long.MIN_VALUE)));
    write(last, "x", stability);
    restart();
    assertThat(fs.read(OWNER, file, last, MIB).bytes()).isEqualTo(Bytes.utf8("x"));
  }

  @ParameterizedTest
  @EnumSource(Stability.class)
  void emptyWriteChangesNothing(Stability stability) {
    Attributes before = fs.attributes(file);
    CLOCK.tick();
    assertThat(write(100, "", stability).file()).isEqualTo(new Changed(before, before));
  }

  @Test
  void emptyWriteBeyondTheLargestSizeIsRefused() {
    assertRefused(FILE_TOO_BIG, () -> write(OWNER, file, FileSystem.MAX_SIZE + 1, ""));
  }

  @Test
  void onlyRegularFilesHaveContents() {
    Map.of(top, IS_DIRECTORY, symlink(top, B), INVALID)
        .forEach(
            (other, error) -> {
              assertRefused(error, () -> fs.read(ROOT, other, 0, 1));
              assertRefused(error, () -> write(ROOT, other, 0, "x"));
              assertRefused(error, () -> fs.commit(other));
              assertRefused(error, () -> fs.setAttributes(ROOT, other, SET.withSize(0)));
            });
  }

  @Test
  void stableAndCommittedWritesSurviveACrashWhichChangesTheVerifier() {
    InodeId other = file(top, B, 0644);
    long verifier = write(0, "committed", Stability.UNSTABLE).verifier();
    assertThat(fs.commit(file).verifier()).isEqualTo(verifier);
    assertThat(write(OWNER, other, 0, "stable").stability()).isEqualTo(Stability.STABLE);

    VolumeId id = fs.id();
    storage.crashAndRestart();
    fs = storage.volumes().find(id).orElseThrow();

    assertThat(text(file)).isEqualTo("committed");
    assertThat(text(other)).isEqualTo("stable");
    assertThat(fs.commit(file).verifier()).isNotEqualTo(verifier);
  }
}
