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

  private void assertClosed() {
    assertRefused(FsError.ACCESS_DENIED, () -> fs.read(STRANGER, pastFile, 0, 5));
    assertThat(fs.access(STRANGER, pastFile).read()).isFalse();
    assertReadable(OWNER);
  }

  private void assertReadable(Caller caller) {
    assertThat(fs.read(caller, pastFile, 0, 5).bytes()).isEqualTo(Bytes.utf8("token"));
  }
}
