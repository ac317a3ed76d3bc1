package pgnfs.fs;

import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.fs.FsError.ACCESS_DENIED;
import static pgnfs.fs.FsError.EXISTS;
import static pgnfs.fs.FsError.FILE_TOO_BIG;
import static pgnfs.fs.FsError.INVALID;
import static pgnfs.fs.FsError.NAME_TOO_LONG;
import static pgnfs.fs.FsError.NOT_DIRECTORY;
import static pgnfs.fs.FsError.NOT_PERMITTED;

import java.time.Instant;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import pgnfs.base.Bytes;

class CreateTest extends OnFreshVolume {
  private Created create(Caller caller, NewFile kind, AttributeUpdate initial) {
    return fs.create(caller, top, A, kind, initial);
  }

  @Test
  void newVolumeIsAnEmptyOpenDirectoryThatIsItsOwnParent() {
    assertThat(fs.attributes(top))
        .returns(FileType.DIRECTORY, Attributes::type)
        .returns(0777, Attributes::mode)
        .returns(2, Attributes::links);
    assertThat(names(top)).isEmpty();
    assertThat(fs.parent(STRANGER, top).file().id()).isEqualTo(top);
  }

  @Test
  void newFileBelongsToTheCallerAndHasThePresentTime() {
    Instant now = CLOCK.tick();
    Created created = create(COLLEAGUE, NewFile.REGULAR, SET);
    Attributes file = created.file();
    assertThat(file)
        .returns(0644, Attributes::mode)
        .returns(1, Attributes::links)
        .returns(COLLEAGUE.uid(), Attributes::uid)
        .returns(COLLEAGUE.gid(), Attributes::gid)
        .returns(0L, Attributes::size);
    assertThat(List.of(file.atime(), file.mtime(), file.ctime(), file.birthTime()))
        .containsOnly(now);
    assertThat(created.isNew()).isTrue();
    assertThat(created.directory().before().mtime()).isBefore(now);
    assertThat(created.directory().after())
        .returns(now, Attributes::mtime)
        .returns(now, Attributes::ctime);
  }

  @Test
  void newDirectoryCountsAsALinkOfItsParent() {
    Created created = create(OWNER, NewFile.DIRECTORY, SET.withSize(7));
    assertThat(created.file())
        .returns(0755, Attributes::mode)
        .returns(2, Attributes::links)
        .returns(4096L, Attributes::size);
    assertThat(created.directory().after().links()).isEqualTo(3);
  }

  @Test
  void initialSizeMakesAHole() {
    assertThat(create(OWNER, NewFile.REGULAR, SET.withSize(5000)).file())
        .returns(5000L, Attributes::size)
        .returns(0L, Attributes::used);
  }

  @Test
  void initialSizeBeyondTheLargestIsRefused() {
    assertRefused(FILE_TOO_BIG, () -> create(OWNER, NewFile.REGULAR, SET.withSize(-1)));
    assertThat(names(top)).isEmpty();
  }

  @Test
  void onlyRootCreatesForAnotherUserOrAForeignGroup() {
    assertRefused(NOT_PERMITTED, () -> create(OWNER, NewFile.REGULAR, SET.withUid(0)));
    assertRefused(NOT_PERMITTED, () -> create(OWNER, NewFile.REGULAR, SET.withGid(GUESTS)));
    assertThat(create(COLLEAGUE, NewFile.REGULAR, SET.withGid(STAFF)).file().gid())
        .isEqualTo(STAFF);
  }

  @ParameterizedTest
  @EnumSource(names = {"BLOCK_DEVICE", "CHARACTER_DEVICE"})
  void onlyRootCreatesADevice(FileType type) {
    var device = new NewFile.Plain(type, new Device(-1, Integer.MIN_VALUE));
    assertRefused(NOT_PERMITTED, () -> create(OWNER, device, SET));
    InodeId id = create(ROOT, device, SET).file().id();
    restart();
    assertThat(fs.attributes(id))
        .returns(type, Attributes::type)
        .returns(device.device(), Attributes::device);
  }

  @ParameterizedTest
  @EnumSource(names = {"FIFO", "SOCKET"})
  void anybodyCreatesAFifoOrSocket(FileType type) {
    assertThat(create(OWNER, new NewFile.Plain(type, Device.NONE), SET).file().type())
        .isEqualTo(type);
  }

  @Test
  void symlinkKeepsTheBytesOfItsTarget() {
    Bytes target = Bytes.wrap(new byte[] {'/', (byte) 0xff, '/', '/', '.'});
    Attributes link = create(OWNER, new NewFile.Symlink(target), SET.withMode(0600)).file();
    assertThat(link).returns(0777, Attributes::mode).returns(5L, Attributes::size);
    assertThat(fs.readLink(link.id())).isEqualTo(target);
    assertRefused(INVALID, () -> fs.readLink(top));
  }

  @Test
  void symlinkTargetMustBeAPath() {
    Function<String, Created> link = to -> create(OWNER, new NewFile.Symlink(Bytes.utf8(to)), SET);
    assertRefused(INVALID, () -> link.apply(""));
    assertRefused(INVALID, () -> link.apply("a\0b"));
    assertRefused(NAME_TOO_LONG, () -> link.apply("x".repeat(4096)));
    assertThat(link.apply("x".repeat(4095)).file().size()).isEqualTo(4095);
  }

  @Test
  void takenNameIsRefused() {
    file(top, A, 0644);
    assertRefused(EXISTS, () -> create(OWNER, NewFile.REGULAR, SET));
    assertRefused(EXISTS, () -> create(OWNER, NewFile.DIRECTORY, SET));
    assertRefused(EXISTS, () -> create(OWNER, new NewFile.Exclusive(0), SET));
  }

  @Test
  void fileHoldsNoNames() {
    InodeId file = file(top, A, 0);
    assertRefused(NOT_DIRECTORY, () -> fs.create(STRANGER, file, A, NewFile.REGULAR, SET));
    assertRefused(NOT_DIRECTORY, () -> fs.lookup(STRANGER, file, A));
    assertRefused(NOT_DIRECTORY, () -> fs.list(STRANGER, file, 0, 1));
  }

  @Test
  void openingAnExistingFileIgnoresTheInitialAttributes() {
    InodeId file = file(top, A, 0644);
    Attributes before = write(OWNER, file, 0, "kept").file().after();
    CLOCK.tick();
    Created opened = create(OWNER, NewFile.REGULAR_OR_EXISTING, SET.withMode(0600).withSize(1));
    assertThat(opened.isNew()).isFalse();
    assertThat(opened.file()).isEqualTo(before);
    assertThat(opened.directory().after()).isEqualTo(opened.directory().before());
  }

  @Test
  void openingWithSizeZeroTruncatesIfTheCallerMayWrite() {
    InodeId file = file(top, A, 0664);
    write(OWNER, file, 0, "gone");
    assertRefused(
        ACCESS_DENIED, () -> create(STRANGER, NewFile.REGULAR_OR_EXISTING, SET.withSize(0)));
    assertThat(text(file)).isEqualTo("gone");
    create(COLLEAGUE, NewFile.REGULAR_OR_EXISTING, SET.withSize(0));
    assertThat(text(file)).isEmpty();
  }

  @Test
  void openingFindsOnlyRegularFiles() {
    symlink(top, A);
    assertRefused(EXISTS, () -> create(OWNER, NewFile.REGULAR_OR_EXISTING, SET));
  }

  @Test
  void exclusiveCreationCanBeRepeatedAfterARestart() {
    InodeId file = create(OWNER, new NewFile.Exclusive(-7), SET).file().id();
    restart();
    Created again = create(OWNER, new NewFile.Exclusive(-7), SET);
    assertThat(again.file().id()).isEqualTo(file);
    assertThat(again.isNew()).isFalse();
  }

  @Test
  void exclusiveCreationIsNotRepeatedByAnotherVerifierOrUser() {
    create(OWNER, new NewFile.Exclusive(7), SET);
    assertRefused(EXISTS, () -> create(OWNER, new NewFile.Exclusive(8), SET));
    assertRefused(EXISTS, () -> create(STRANGER, new NewFile.Exclusive(7), SET));
  }

  @Test
  void exclusiveCreationIsRepeatedWhateverOthersDoUntilItsTimesAreSet() {
    InodeId file = create(OWNER, new NewFile.Exclusive(7), SET).file().id();
    fs.setAttributes(ROOT, file, SET.withMode(0600));
    fs.link(ROOT, file, top, B);
    assertThat(create(OWNER, new NewFile.Exclusive(7), SET).file().id()).isEqualTo(file);

    fs.setAttributes(OWNER, file, SET.withMtime(NewTime.NOW));
    assertRefused(EXISTS, () -> create(OWNER, new NewFile.Exclusive(7), SET));
  }
}
