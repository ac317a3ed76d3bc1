package pgnfs.fs;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import pgnfs.base.Bytes;

class SetIdBitsTest extends OnFreshVolume {
  private Attributes create(Caller caller, InodeId directory, Name name, NewFile kind, int mode) {
    return fs.create(caller, directory, name, kind, SET.withMode(mode)).file();
  }

  @Test
  void setgidDirectoryHandsDownItsGroupAndToDirectoriesItsBit() {
    InodeId shared = directory(top, A, 02777);
    assertThat(create(STRANGER, shared, A, NewFile.REGULAR, 0644))
        .returns(STAFF, Attributes::gid)
        .returns(0644, Attributes::mode);
    assertThat(create(STRANGER, shared, B, NewFile.DIRECTORY, 0755))
        .returns(STAFF, Attributes::gid)
        .returns(02755, Attributes::mode);
  }

  @Test
  void nobodyCreatesASetgidProgramForAGroupThatTheyAreNotIn() {
    InodeId shared = directory(top, A, 02777);
    assertThat(create(STRANGER, shared, A, NewFile.REGULAR, 02755).mode()).isEqualTo(0755);
    assertThat(create(STRANGER, shared, B, NewFile.REGULAR, 02644).mode()).isEqualTo(02644);
    assertThat(create(COLLEAGUE, shared, C, NewFile.REGULAR, 02755).mode()).isEqualTo(02755);
  }

  @ParameterizedTest
  @EnumSource(Stability.class)
  void writingClearsSetuidAndSetgid(Stability stability) {
    InodeId program = file(top, A, 06777);
    Written written = fs.write(OWNER, program, 0, Bytes.utf8("x"), stability);
    assertThat(written.file().after().mode()).isEqualTo(0777);
    restart();
    assertThat(mode(program)).isEqualTo(0777);
  }

  @Test
  void truncatingClearsSetuidAndSetgid() {
    InodeId program = file(top, A, 06777);
    fs.setAttributes(STRANGER, program, SET.withSize(0));
    assertThat(mode(program)).isEqualTo(0777);
  }

  @Test
  void setgidWithoutGroupExecuteSurvivesWritesByTheGroupAlone() {
    InodeId file = file(top, A, 02666);
    write(COLLEAGUE, file, 0, "x");
    assertThat(mode(file)).isEqualTo(02666);
    write(STRANGER, file, 0, "x");
    assertThat(mode(file)).isEqualTo(0666);
  }

  @Test
  void rootWritesAndTruncatesWithoutClearingTheBits() {
    InodeId program = file(top, A, 06777);
    write(ROOT, program, 0, "x");
    fs.setAttributes(ROOT, program, SET.withSize(0));
    assertThat(mode(program)).isEqualTo(06777);
  }

  @Test
  void chownClearsTheBitsEvenForRootAndTheSameOwner() {
    InodeId program = file(top, A, 06755);
    fs.setAttributes(ROOT, program, SET.withUid(OWNER.uid()));
    assertThat(mode(program)).isEqualTo(0755);
  }

  @Test
  void chownKeepsSetgidWithoutGroupExecute() {
    InodeId file = file(top, A, 06644);
    fs.setAttributes(ROOT, file, SET.withGid(GUESTS));
    assertThat(mode(file)).isEqualTo(02644);
  }

  @Test
  void chownKeepsTheBitsOfADirectory() {
    InodeId directory = directory(top, A, 06755);
    fs.setAttributes(ROOT, directory, SET.withUid(1).withGid(1));
    assertThat(mode(directory)).isEqualTo(06755);
  }

  @Test
  void modeThatComesWithAChownIsKept() {
    InodeId program = file(top, A, 0755);
    fs.setAttributes(ROOT, program, SET.withUid(1).withMode(06755));
    assertThat(mode(program)).isEqualTo(06755);
  }

  @Test
  void chmodDropsSetgidUnlessTheOwnerIsInTheNewGroup() {
    InodeId file = file(top, A, 0755);
    fs.setAttributes(ROOT, file, SET.withGid(GUESTS));
    fs.setAttributes(OWNER, file, SET.withMode(06755));
    assertThat(mode(file)).isEqualTo(04755);
    fs.setAttributes(OWNER, file, SET.withMode(06755).withGid(STAFF));
    assertThat(mode(file)).isEqualTo(06755);
  }
}
