package pgnfs.fs;

import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.fs.FsError.ACCESS_DENIED;
import static pgnfs.fs.FsError.GUARD_FAILED;
import static pgnfs.fs.FsError.NOT_PERMITTED;

import java.time.Duration;
import java.time.Instant;
import java.time.ZoneOffset;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;

class AttributesTest extends OnFreshVolume {
  private static final NewTime.At LONG_AGO =
      new NewTime.At(Instant.parse("1969-07-20T20:17:40.123456789Z"));

  private InodeId file;

  @BeforeEach
  void createFile() {
    file = file(top, A, 0664);
  }

  private Attributes set(Caller caller, AttributeUpdate update) {
    return fs.setAttributes(caller, file, update).after();
  }

  @Test
  void onlyTheOwnerAndRootChangeTheMode() {
    assertRefused(NOT_PERMITTED, () -> set(COLLEAGUE, SET.withMode(0664)));
    assertThat(set(OWNER, SET.withMode(0600)).mode()).isEqualTo(0600);
    assertThat(set(ROOT, SET.withMode(0)).mode()).isZero();
  }

  @Test
  void modeHasTwelveBits() {
    assertThat(set(OWNER, SET.withMode(-1)).mode()).isEqualTo(07777);
  }

  @Test
  void symlinkKeepsItsMode() {
    assertThat(fs.setAttributes(OWNER, symlink(top, B), SET.withMode(0)).after().mode())
        .isEqualTo(0777);
  }

  @Test
  void onlyRootGivesAFileAway() {
    assertRefused(NOT_PERMITTED, () -> set(OWNER, SET.withUid(STRANGER.uid())));
    assertRefused(NOT_PERMITTED, () -> set(STRANGER, SET.withUid(STRANGER.uid())));
    assertRefused(NOT_PERMITTED, () -> set(STRANGER, SET.withUid(OWNER.uid())));
    assertThat(set(OWNER, SET.withUid(OWNER.uid())).uid()).isEqualTo(OWNER.uid());
    assertThat(set(ROOT, SET.withUid(STRANGER.uid())).uid()).isEqualTo(STRANGER.uid());
  }

  @Test
  void ownerSetsOneOfItsGroupsOrThePresentOne() {
    assertRefused(NOT_PERMITTED, () -> set(OWNER, SET.withGid(GUESTS)));
    assertRefused(NOT_PERMITTED, () -> set(COLLEAGUE, SET.withGid(STAFF)));
    var ownerAmongGuests = new Caller(OWNER.uid(), STAFF, List.of(GUESTS));
    assertThat(set(ownerAmongGuests, SET.withGid(GUESTS)).gid()).isEqualTo(GUESTS);
    assertThat(set(OWNER, SET.withGid(GUESTS)).gid()).isEqualTo(GUESTS);
  }

  @Test
  void idsAndTimesKeepAllTheirBits() {
    set(ROOT, SET.withUid(-2).withGid(Integer.MIN_VALUE).withAtime(LONG_AGO).withMtime(LONG_AGO));
    restart();
    assertThat(fs.attributes(file))
        .returns(-2, Attributes::uid)
        .returns(Integer.MIN_VALUE, Attributes::gid)
        .returns(LONG_AGO.instant(), Attributes::atime)
        .returns(LONG_AGO.instant(), Attributes::mtime);
  }

  @Test
  void timesOutOfRangeAreClamped() {
    Attributes after =
        set(
            OWNER,
            SET.withAtime(new NewTime.At(Instant.MIN)).withMtime(new NewTime.At(Instant.MAX)));
    assertThat(after.atime().atOffset(ZoneOffset.UTC).getYear()).isEqualTo(1677);
    assertThat(after.mtime().atOffset(ZoneOffset.UTC).getYear()).isEqualTo(2262);
    restart();
    assertThat(fs.attributes(file)).isEqualTo(after);
  }

  @Test
  void writersMayTouchButOnlyTheOwnerChoosesATime() {
    Instant now = CLOCK.tick();
    assertRefused(ACCESS_DENIED, () -> set(STRANGER, SET.withMtime(NewTime.NOW)));
    assertRefused(NOT_PERMITTED, () -> set(COLLEAGUE, SET.withMtime(LONG_AGO)));
    assertThat(set(COLLEAGUE, SET.withAtime(NewTime.NOW).withMtime(NewTime.NOW)))
        .returns(now, Attributes::atime)
        .returns(now, Attributes::mtime);
  }

  @Test
  void updateMovesCtimeAloneEvenIfItSetsWhatWasThere() {
    Attributes before = fs.attributes(file);
    Instant now = CLOCK.tick();
    assertThat(set(OWNER, SET.withMode(before.mode())))
        .returns(now, Attributes::ctime)
        .usingRecursiveComparison()
        .ignoringFields("ctime", "change")
        .isEqualTo(before);
  }

  @Test
  void sizeUpdateMovesMtimeUnlessItComesWithOne() {
    Instant now = CLOCK.tick();
    assertThat(set(OWNER, SET.withSize(0)).mtime()).isEqualTo(now);
    assertThat(set(OWNER, SET.withSize(9).withMtime(LONG_AGO)).mtime())
        .isEqualTo(LONG_AGO.instant());
  }

  @Test
  void emptyUpdateChangesNothingAndReadingOnlyTheAccessTime() {
    Attributes before = write(OWNER, file, 0, "x").file().after();
    CLOCK.tick();
    fs.read(OWNER, file, 0, 1);
    assertThat(set(STRANGER, SET)).isEqualTo(before.withAtime(CLOCK.instant()));
  }

  @Test
  void updateThatIsRefusedInPartChangesNothing() {
    Attributes before = write(OWNER, file, 0, "kept").file().after();
    assertRefused(NOT_PERMITTED, () -> set(COLLEAGUE, SET.withSize(0).withMode(0666)));
    assertThat(fs.attributes(file)).isEqualTo(before);
    assertThat(text(file)).isEqualTo("kept");
  }

  @Test
  void guardHoldsOnlyUntilTheFileChanges() {
    AttributeUpdate guarded = SET.withMode(0600).withGuard(fs.attributes(file).ctime());
    CLOCK.tick();
    assertThat(set(OWNER, guarded).mode()).isEqualTo(0600);
    assertRefused(GUARD_FAILED, () -> set(OWNER, guarded));
    assertRefused(GUARD_FAILED, () -> set(STRANGER, guarded));
  }

  @Test
  void flushingAnUnstableWriteMovesNoTime() {
    Instant written = CLOCK.tick();
    Attributes after = fs.write(OWNER, file, 0, Bytes.utf8("x"), Stability.UNSTABLE).file().after();
    CLOCK.tick();
    assertThat(fs.commit(file).file().after())
        .returns(written, Attributes::mtime)
        .returns(written, Attributes::ctime)
        .returns(after.change(), Attributes::change);
  }

  @Test
  void timeThatIsSetAfterAnUnstableWriteOutlastsItsFlush() {
    fs.write(OWNER, file, 0, Bytes.utf8("x"), Stability.UNSTABLE);
    set(OWNER, SET.withMtime(LONG_AGO));
    assertThat(fs.commit(file).file().after().mtime()).isEqualTo(LONG_AGO.instant());
  }

  @Test
  void changeAttributeGrowsThoughTheClockStandsOrGoesBack() {
    var changes = new ArrayList<>(List.of(fs.attributes(file).change()));
    changes.add(set(OWNER, SET.withMode(0600)).change());
    changes.add(
        fs.write(OWNER, file, 0, Bytes.utf8("x"), Stability.UNSTABLE).file().after().change());
    CLOCK.advance(Duration.ofDays(-1));
    restart();
    changes.add(set(OWNER, SET.withMode(0644)).change());
    assertThat(changes).isSorted().doesNotHaveDuplicates();
  }
}
