package pgnfs.fs;

import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.fs.FsError.ACCESS_DENIED;
import static pgnfs.fs.FsError.INVALID;
import static pgnfs.fs.FsError.IS_DIRECTORY;
import static pgnfs.fs.FsError.NOT_DIRECTORY;
import static pgnfs.fs.FsError.NOT_EMPTY;
import static pgnfs.fs.FsError.NOT_FOUND;
import static pgnfs.fs.FsError.STALE;

import java.time.Instant;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;

class RenameTest extends OnFreshVolume {
  private InodeId left;
  private InodeId right;

  @BeforeEach
  void createTwoOpenDirectories() {
    left = directory(top, A, 0777);
    right = directory(top, B, 0777);
  }

  @Test
  void renameMovesTheDirectoriesMtimesButOnlyTheFilesCtime() {
    Attributes file = fs.attributes(file(left, A, 0644));
    Instant now = CLOCK.tick();
    Renamed renamed = fs.rename(STRANGER, left, A, right, B);
    assertThat(renamed.from().after())
        .returns(left, Attributes::id)
        .returns(now, Attributes::mtime);
    assertThat(renamed.to().after()).returns(right, Attributes::id).returns(now, Attributes::mtime);
    assertThat(fs.lookup(ROOT, right, B).file())
        .returns(file.id(), Attributes::id)
        .returns(file.mtime(), Attributes::mtime)
        .returns(now, Attributes::ctime);
    assertThat(names(left)).isEmpty();
  }

  @Test
  void missingSourceIsNotFoundEvenOntoItself() {
    assertRefused(NOT_FOUND, () -> fs.rename(OWNER, left, A, left, A));
  }

  @Test
  void replacedFileLosesOneName() {
    InodeId replaced = file(right, A, 0644);
    fs.link(OWNER, replaced, right, B);
    file(left, A, 0644);
    Instant now = CLOCK.tick();
    fs.rename(OWNER, left, A, right, A);
    assertThat(fs.attributes(replaced))
        .returns(1, Attributes::links)
        .returns(now, Attributes::ctime);
    fs.rename(OWNER, right, A, right, B);
    assertRefused(STALE, () -> fs.attributes(replaced));
  }

  @Test
  void renameOntoAnotherNameOfTheSameFileDoesNothing() {
    fs.link(OWNER, file(left, A, 0644), left, B);
    Attributes before = fs.setAttributes(OWNER, left, SET.withMode(0555)).after();
    CLOCK.tick();
    assertThat(fs.rename(STRANGER, left, A, left, B).to().after()).isEqualTo(before);
    assertThat(names(left)).containsExactlyInAnyOrder(A, B);
  }

  @Test
  void movedDirectoryTakesItsLinkToTheNewParent() {
    InodeId moved = directory(left, A, 0755);
    Renamed renamed = fs.rename(OWNER, left, A, right, A);
    assertThat(renamed.from().after().links()).isEqualTo(2);
    assertThat(renamed.to().after().links()).isEqualTo(3);
    assertThat(fs.parent(OWNER, moved).file().id()).isEqualTo(right);
    assertThat(fs.list(OWNER, moved, 0, 1).parent()).isEqualTo(right.number());
  }

  @Test
  void directoryReplacesOnlyAnEmptyDirectory() {
    InodeId moved = directory(left, A, 0755);
    InodeId replaced = directory(right, A, 0755);
    file(replaced, A, 0644);
    assertRefused(NOT_EMPTY, () -> fs.rename(OWNER, left, A, right, A));
    fs.remove(OWNER, replaced, A, Removal.FILE);
    assertThat(fs.rename(OWNER, left, A, right, A).to().after().links()).isEqualTo(3);
    assertThat(find(right, A)).isEqualTo(moved);
    assertRefused(STALE, () -> fs.attributes(replaced));
  }

  @Test
  void fileAndDirectoryDoNotReplaceEachOther() {
    file(left, A, 0644);
    directory(left, B, 0755);
    assertRefused(IS_DIRECTORY, () -> fs.rename(OWNER, left, A, left, B));
    assertRefused(NOT_DIRECTORY, () -> fs.rename(OWNER, left, B, left, A));
  }

  @Test
  void renameIntoOwnSubtreeIsRefused() {
    InodeId deep = directory(directory(left, A, 0755), A, 0755);
    restart();
    assertRefused(INVALID, () -> fs.rename(OWNER, top, A, left, C));
    assertRefused(INVALID, () -> fs.rename(OWNER, top, A, deep, C));
  }

  @Test
  void renameOntoOwnAncestorIsRefusedWhateverTheType() {
    InodeId inner = directory(left, A, 0755);
    file(inner, A, 0644);
    assertRefused(NOT_EMPTY, () -> fs.rename(OWNER, inner, A, left, A));
    assertRefused(NOT_EMPTY, () -> fs.rename(OWNER, inner, A, top, A));
  }

  @Test
  void bothDirectoriesMustBeWritable() {
    file(left, A, 0666);
    file(right, B, 0666);
    fs.setAttributes(OWNER, right, SET.withMode(0755));
    assertRefused(ACCESS_DENIED, () -> fs.rename(STRANGER, left, A, right, C));
    assertRefused(ACCESS_DENIED, () -> fs.rename(STRANGER, right, B, left, C));
  }

  @Test
  void directoryMustBeWritableToChangeItsParentButNotItsName() {
    directory(left, A, 0555);
    assertRefused(ACCESS_DENIED, () -> fs.rename(OWNER, left, A, right, A));
    fs.rename(OWNER, left, A, left, B);
    assertThat(names(left)).containsExactly(B);
  }
}
