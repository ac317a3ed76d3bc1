package pgnfs.fs;

import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.fs.FsError.ACCESS_DENIED;
import static pgnfs.fs.FsError.EXISTS;
import static pgnfs.fs.FsError.NOT_FOUND;
import static pgnfs.fs.FsError.NOT_PERMITTED;

import java.util.List;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;

class PermissionsTest extends OnFreshVolume {
  private String access(Caller caller, InodeId file) {
    Access access = fs.access(caller, file);
    return (access.read() ? "r" : "-")
        + (access.modify() ? "w" : "-")
        + (access.execute() ? "x" : "-");
  }

  @Test
  void onlyTheFirstClassThatFitsTheCallerCounts() {
    InodeId file = file(top, A, 0124);
    assertThat(access(OWNER, file)).isEqualTo("--x");
    assertThat(access(COLLEAGUE, file)).isEqualTo("-w-");
    assertThat(access(STRANGER, file)).isEqualTo("r--");
  }

  @Test
  void rootMayDoAnythingButRunAFileWithNoExecuteBit() {
    assertThat(access(ROOT, file(top, A, 0))).isEqualTo("rw-");
    assertThat(access(ROOT, file(top, B, 0010))).isEqualTo("rwx");
    assertThat(access(ROOT, directory(top, C, 0))).isEqualTo("rwx");
  }

  @Test
  void rootsGroupGivesNoPrivilege() {
    assertThat(access(Caller.of(3000, 0), file(top, A, 0770))).isEqualTo("---");
  }

  @Test
  void ownerReadsWritesAndTruncatesWhateverTheModeSays() {
    InodeId file = file(top, A, 0);
    write(OWNER, file, 0, "hello");
    fs.setAttributes(OWNER, file, SET.withSize(4));
    assertThat(fs.read(OWNER, file, 0, 10).bytes()).isEqualTo(Bytes.utf8("hell"));
  }

  @Test
  void othersNeedPermissionToReadWriteAndTruncate() {
    InodeId file = file(top, A, 0660);
    write(COLLEAGUE, file, 0, "hello");
    assertRefused(ACCESS_DENIED, () -> fs.read(STRANGER, file, 0, 1));
    assertRefused(ACCESS_DENIED, () -> write(STRANGER, file, 0, "x"));
    assertRefused(ACCESS_DENIED, () -> fs.setAttributes(STRANGER, file, SET.withSize(0)));
    assertThat(text(file)).isEqualTo("hello");
  }

  @Test
  void executePermissionAllowsReading() {
    InodeId file = file(top, A, 0711);
    write(OWNER, file, 0, "#!");
    assertThat(fs.read(STRANGER, file, 0, 2).bytes()).isEqualTo(Bytes.utf8("#!"));
  }

  @Test
  void directoryThatMayNotBeSearchedDoesNotTellWhichNamesExist() {
    InodeId closed = directory(top, A, 0776);
    file(closed, A, 0666);
    for (Name name : List.of(A, B)) {
      assertRefused(ACCESS_DENIED, () -> fs.lookup(STRANGER, closed, name));
      assertRefused(ACCESS_DENIED, () -> fs.remove(STRANGER, closed, name, Removal.ANY));
      assertRefused(ACCESS_DENIED, () -> fs.create(STRANGER, closed, name, NewFile.REGULAR, SET));
    }
    assertRefused(ACCESS_DENIED, () -> fs.parent(STRANGER, closed));
  }

  @Test
  void nameIsCheckedBeforeWritePermissionOnTheDirectory() {
    InodeId readOnly = directory(top, A, 0555);
    InodeId file = file(readOnly, A, 0666);
    assertRefused(EXISTS, () -> fs.create(OWNER, readOnly, A, NewFile.DIRECTORY, SET));
    assertRefused(EXISTS, () -> fs.link(OWNER, file, readOnly, A));
    assertRefused(NOT_FOUND, () -> fs.remove(OWNER, readOnly, B, Removal.ANY));
    assertRefused(ACCESS_DENIED, () -> fs.create(OWNER, readOnly, B, NewFile.DIRECTORY, SET));
    assertRefused(ACCESS_DENIED, () -> fs.link(OWNER, file, readOnly, B));
    assertRefused(ACCESS_DENIED, () -> fs.remove(OWNER, readOnly, A, Removal.DIRECTORY));
  }

  @Test
  void removalNeedsNoPermissionOnTheFile() {
    InodeId open = directory(top, A, 0777);
    file(open, A, 0);
    fs.remove(STRANGER, open, A, Removal.FILE);
    assertThat(names(open)).isEmpty();
  }

  @Test
  void stickyDirectoryKeepsOthersFromTakingANameAway() {
    InodeId sticky = directory(top, A, 01777);
    file(sticky, A, 0666);
    fs.create(STRANGER, sticky, B, NewFile.REGULAR, SET);
    assertRefused(NOT_PERMITTED, () -> fs.remove(STRANGER, sticky, A, Removal.FILE));
    assertRefused(NOT_PERMITTED, () -> fs.rename(STRANGER, sticky, A, sticky, C));
    assertRefused(NOT_PERMITTED, () -> fs.rename(STRANGER, sticky, B, sticky, A));
  }

  @Test
  void stickyDirectoryYieldsToItsOwnerTheFilesOwnerAndRoot() {
    InodeId sticky = directory(top, A, 01777);
    for (Caller caller : List.of(OWNER, STRANGER, ROOT)) {
      fs.create(STRANGER, sticky, A, NewFile.REGULAR, SET);
      fs.remove(caller, sticky, A, Removal.FILE);
      assertThat(names(sticky)).isEmpty();
    }
  }
}
