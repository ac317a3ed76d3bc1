package pgnfs.fs;

import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.fs.FsError.IS_DIRECTORY;
import static pgnfs.fs.FsError.NOT_DIRECTORY;
import static pgnfs.fs.FsError.NOT_EMPTY;
import static pgnfs.fs.FsError.STALE;
import static pgnfs.fs.FsError.TOO_MANY_LINKS;

import java.time.Instant;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;

class LinkAndRemoveTest extends OnFreshVolume {
  @Test
  void linkCountsANameAndMovesOnlyTheFilesCtime() {
    Attributes before = fs.attributes(file(top, A, 0644));
    Instant now = CLOCK.tick();
    Linked linked = fs.link(OWNER, before.id(), top, B);
    assertThat(linked.file())
        .returns(2, Attributes::links)
        .returns(now, Attributes::ctime)
        .returns(before.mtime(), Attributes::mtime);
    assertThat(linked.directory().after().mtime()).isEqualTo(now);
    assertThat(find(top, B)).isEqualTo(before.id());
  }

  @Test
  void directoryCannotBeLinkedEvenByRoot() {
    InodeId directory = directory(top, A, 0755);
    assertRefused(IS_DIRECTORY, () -> fs.link(ROOT, directory, top, B));
  }

  @Test
  void fileTakesNamesUpToTheLimit() throws Exception {
    InodeId file = file(top, A, 0644);
    var links = new AtomicInteger(1);
    // Many threads share each commit, which makes this quick.
    Threads.run(
        128,
        thread -> {
          for (int i = links.getAndIncrement();
              i < FileSystem.MAX_LINKS;
              i = links.getAndIncrement()) {
            fs.link(OWNER, file, top, Name.of("l" + i));
          }
        });
    assertRefused(TOO_MANY_LINKS, () -> fs.link(OWNER, file, top, B));
    fs.remove(OWNER, top, A, Removal.FILE);
    assertThat(fs.link(OWNER, file, top, B).file().links()).isEqualTo(FileSystem.MAX_LINKS);
  }

  @Test
  void fileLivesUntilItsLastNameIsRemoved() {
    InodeId file = file(top, A, 0644);
    write(OWNER, file, 0, "shared");
    fs.link(OWNER, file, top, B);
    Instant now = CLOCK.tick();
    fs.remove(OWNER, top, A, Removal.FILE);
    assertThat(fs.attributes(file)).returns(1, Attributes::links).returns(now, Attributes::ctime);
    assertThat(text(file)).isEqualTo("shared");

    fs.remove(OWNER, top, B, Removal.FILE);
    assertRefused(STALE, () -> fs.attributes(file));
    assertRefused(STALE, () -> fs.link(OWNER, file, top, C));
  }

  @Test
  void removalAcceptsOnlyTheTypeThatWasAskedFor() {
    file(directory(top, A, 0755), A, 0644);
    symlink(top, B);
    assertRefused(IS_DIRECTORY, () -> fs.remove(OWNER, top, A, Removal.FILE));
    assertRefused(NOT_DIRECTORY, () -> fs.remove(OWNER, top, B, Removal.DIRECTORY));
  }

  @Test
  void directoryIsRemovedOnlyOnceItIsEmpty() {
    InodeId directory = directory(top, A, 0755);
    file(directory, A, 0644);
    assertRefused(NOT_EMPTY, () -> fs.remove(OWNER, top, A, Removal.DIRECTORY));
    assertRefused(NOT_EMPTY, () -> fs.remove(OWNER, top, A, Removal.ANY));
    fs.remove(OWNER, directory, A, Removal.ANY);
    assertThat(fs.remove(OWNER, top, A, Removal.DIRECTORY).after().links()).isEqualTo(2);
    assertRefused(STALE, () -> fs.create(OWNER, directory, A, NewFile.REGULAR, SET));
  }

  @Test
  void removedFileStaysGoneThoughItHadUnstableWrites() {
    InodeId file = file(top, A, 0644);
    fs.write(OWNER, file, 0, Bytes.utf8("lost"), Stability.UNSTABLE);
    fs.remove(OWNER, top, A, Removal.FILE);
    assertRefused(STALE, () -> fs.commit(file));
    restart();
    assertRefused(STALE, () -> fs.attributes(file));
    assertThat(fs.usage()).returns(0L, Usage::usedBytes).returns(1L, Usage::usedFiles);
  }

  @Test
  void idOfARemovedFileNeverNamesItsSuccessor() {
    InodeId old = file(top, A, 0644);
    fs.remove(OWNER, top, A, Removal.FILE);
    restart();
    assertThat(file(top, A, 0644)).isNotEqualTo(old);
    assertRefused(STALE, () -> fs.attributes(old));
  }

  @Test
  void idWithAnotherGenerationIsStale() {
    InodeId file = file(top, A, 0644);
    assertRefused(STALE, () -> fs.attributes(new InodeId(file.number(), file.generation() + 1)));
  }
}
