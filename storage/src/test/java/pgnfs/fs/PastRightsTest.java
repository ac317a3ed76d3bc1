package pgnfs.fs;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;

/** Reading the past takes the right both then and now. */
class PastRightsTest extends OnFreshVolume {
  private static final XattrName TAG = XattrName.of("tag");

  private InodeId directory;
  private InodeId file;
  private InodeId pastDirectory;
  private InodeId pastFile;

  @BeforeEach
  void takeASnapshotThatAnybodyMayRead() {
    directory = directory(top, A, 0755);
    file = file(directory, B, 0644);
    write(OWNER, file, 0, "token");
    fs.setXattr(OWNER, file, TAG, Bytes.EMPTY, XattrMode.EITHER);
    storage.admin(fs.name().value()).create("open");
    pastDirectory = find(find(directory, View.SNAPSHOTS_NAME), Name.of("open"));
    pastFile = find(pastDirectory, B);
    assertReadable(STRANGER);
  }

  @Test
  void closingAFileClosesEveryWayToItsPast() {
    InodeId own = file(top, C, 0666);
    fs.setAttributes(OWNER, file, SET.withMode(0600));
    assertClosed();
    assertRefused(FsError.ACCESS_DENIED, () -> fs.xattr(STRANGER, pastFile, TAG));
    assertRefused(FsError.ACCESS_DENIED, () -> fs.xattrNames(STRANGER, pastFile));
    assertRefused(
        FsError.ACCESS_DENIED, () -> fs.seek(STRANGER, new FileOffset(pastFile, 0), Region.DATA));
    assertRefused(
        FsError.ACCESS_DENIED,
        () -> fs.copy(STRANGER, new FileOffset(pastFile, 0), new FileOffset(own, 0), 5));
  }

  @Test
  void closingADirectoryClosesItsPast() {
    fs.setAttributes(OWNER, directory, SET.withMode(0744));
    assertThat(fs.list(STRANGER, pastDirectory, 0, 10).searchable()).isFalse();
    assertRefused(FsError.ACCESS_DENIED, () -> fs.lookup(STRANGER, pastDirectory, B));
    fs.setAttributes(OWNER, directory, SET.withMode(0711));
    assertRefused(FsError.ACCESS_DENIED, () -> fs.list(STRANGER, pastDirectory, 0, 10));
  }

  @Test
  void fileThatWasSavedByReplacingItCountsAsTheSame() {
    fs.remove(OWNER, directory, B, Removal.FILE);
    assertReadable(STRANGER);
    fs.remove(OWNER, top, A, Removal.DIRECTORY);
    file(directory(top, A, 0755), B, 0600);
    assertClosed();
  }

  @Test
  void movingAFileOutOfReachClosesItsPast() {
    fs.rename(OWNER, directory, B, directory(directory(top, C, 0700), A, 0755), B);
    assertClosed();
  }

  @Test
  void directoryThatWasOutOfReachStaysSoInThePast() {
    InodeId secret = directory(top, C, 0700);
    InodeId project = directory(secret, A, 0755);
    file(project, B, 0644);
    storage.admin(fs.name().value()).create("private");
    InodeId then = find(find(project, View.SNAPSHOTS_NAME), Name.of("private"));
    // One who is let in below the barrier, as by a mount of a subdirectory, was so then too.
    assertThat(fs.list(STRANGER, then, 0, 10).items()).hasSize(1);

    fs.rename(OWNER, secret, A, top, B);
    assertRefused(FsError.ACCESS_DENIED, () -> fs.list(STRANGER, then, 0, 10));
    assertRefused(FsError.ACCESS_DENIED, () -> fs.lookup(STRANGER, then, B));
  }

  @Test
  void anotherNameOutOfReachClosesNothingUntilTheOldOneGoes() {
    fs.link(OWNER, file, directory(top, C, 0700), B);
    assertReadable(STRANGER);
    fs.link(OWNER, file, find(top, C), A);
    fs.remove(OWNER, directory, B, Removal.FILE);
    assertClosed();
  }

  private void assertClosed() {
    assertRefused(FsError.ACCESS_DENIED, () -> fs.read(STRANGER, pastFile, 0, 5));
    assertThat(fs.access(STRANGER, pastFile).read()).isFalse();
    assertReadable(OWNER);
  }

  private void assertReadable(Caller caller) {
    assertThat(fs.read(caller, pastFile, 0, 5).bytes()).isEqualTo(Bytes.utf8("token"));
  }
}
