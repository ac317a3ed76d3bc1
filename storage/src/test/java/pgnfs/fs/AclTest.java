package pgnfs.fs;

import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.testing.AsRoot.assertRefused;

import java.time.Instant;
import java.util.List;
import java.util.Random;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import pgnfs.testing.Acls;

/** The value type, and what a mode does to it. */
class AclTest {
  private static final int IN_MODE = Rights.READ | Rights.WRITE | Rights.APPEND | Rights.EXECUTE;
  private static final Attributes FILE = fileOf(1, 1);

  @Test
  void modeCountsOnlyTheSpecialEntriesThatApply() {
    assertThat(Acls.parse("A::OWNER@:rwa A::7:rwax A:fi:GROUP@:x A::EVERYONE@:r").mode())
        .isEqualTo(0644);
    assertThat(Acls.parse("D::GROUP@:r A::EVERYONE@:rw D::EVERYONE@:r").mode()).isEqualTo(0404);
    assertThat(Acl.EMPTY.mode()).isZero();
  }

  @Test
  void listOfAModeGrantsEachClassItsBitsAndNoMore() {
    assertThat(Acls.show(Acl.ofMode(0640)))
        .isEqualTo("A::OWNER@:rwanNTC A::GROUP@:rn A::EVERYONE@:");
    for (int mode = 0; mode <= 0777; mode++) {
      Acl acl = Acl.ofMode(mode);
      assertThat(acl.isMode()).isTrue();
      assertThat(bitsFor(acl, Caller.of(1, 1))).isEqualTo(mode >> 6);
      assertThat(bitsFor(acl, Caller.of(1, 2))).isEqualTo(mode >> 6);
      assertThat(bitsFor(acl, Caller.of(2, 1))).isEqualTo((mode >> 3) & 7);
      assertThat(bitsFor(acl, Caller.of(2, 2))).isEqualTo(mode & 7);
    }
  }

  @Test
  void anyListUnderAnyModeMeetsTheRulesOfChmod() {
    var random = new Random(1);
    for (int round = 0; round < 20_000; round++) {
      Acl before = Acls.random(random);
      int mode = random.nextInt(01000);
      Acl after = before.withMode(mode, (mode >> 3) & 7);
      String story = "%s under %o is %s".formatted(Acls.show(before), mode, Acls.show(after));

      assertThat(after.mode()).as(story).isEqualTo(mode);
      var owner = new Caller(1, random.nextInt(4), List.of(random.nextInt(4)));
      assertThat(bitsFor(after, owner)).as(story).isEqualTo(mode >> 6);
      var other = new Caller(2, random.nextInt(4), List.of(random.nextInt(4)));
      int most = Rights.atMost(other.isInGroup(1) ? mode >> 3 : (mode >> 3) | mode);
      assertThat(after.judge(other, FILE).allowed() & ~most).as(story).isZero();
      // A mode gives its own rights and no others.
      int gained = after.judge(other, FILE).allowed() & ~before.judge(other, FILE).allowed();
      assertThat(gained & ~Rights.ofMode(7) & ~Rights.PUBLIC).as(story).isZero();
      for (FileType type : List.of(FileType.REGULAR, FileType.DIRECTORY)) {
        assertThat(after.inheritedBy(type)).as(story).isEqualTo(before.inheritedBy(type));
      }
    }
  }

  @Test
  void denialOfANameOutlivesAModeThatLetsEverybodyIn() {
    Acl acl = Acls.parse("A::OWNER@:rwa D::2:r D:g:3:wa").withMode(0666, 6);
    assertThat(bitsFor(acl, Caller.of(2, 1))).isEqualTo(2);
    assertThat(bitsFor(acl, Caller.of(4, 3))).isEqualTo(4);
  }

  @Test
  void longestListStillFitsOnceAModeHasSplitIt() {
    String longest = "A:fd:7:rwax ".repeat(Acl.MAX_OF_A_KIND);
    Acl split = Acls.parse(longest).withMode(0457, 5);
    assertThat(split.entries()).hasSizeGreaterThan(2 * Acl.MAX_OF_A_KIND);
    assertThat(AclXdr.decode(AclXdr.encode(split).asBuffer()).withMode(0457, 5)).isEqualTo(split);

    for (String more : List.of("A::8:r", "A:fi:OWNER@:r", "A::OWNER@:r ".repeat(193))) {
      assertRefused(FsError.FILE_TOO_BIG, () -> Acls.parse(longest + more));
    }
  }

  @Test
  void listsThatServersShowForAModeAddNothingToIt() {
    assertThat(IntStream.range(0, 01000).mapToObj(Acl::ofMode)).noneMatch(Acl::addsToMode);
    assertThat(Acls.parse("A::OWNER@:rwaDxtTcCy A::GROUP@:rxtcy A::EVERYONE@:tcy").addsToMode())
        .isFalse();
    assertThat(Stream.of("A::7:r", "A:f:OWNER@:r", "A::GROUP@:a", "A::EVERYONE@:C", "D::GROUP@:d"))
        .map(Acls::parse)
        .allMatch(Acl::addsToMode);
  }

  @Test
  void entryThatWouldNotDoWhatItSaysIsRefused() {
    for (String entry : List.of("D::7:t", "D::EVERYONE@:c", "A:i:7:r")) {
      assertRefused(FsError.NOT_SUPPORTED, () -> Acls.parse(entry));
    }
  }

  private static int bitsFor(Acl acl, Caller caller) {
    return Rights.toMode(acl.judge(caller, FILE).allowed() & IN_MODE);
  }

  private static Attributes fileOf(int uid, int gid) {
    Instant time = Instant.EPOCH;
    return new Attributes(
        new InodeId(2, 0),
        FileType.REGULAR,
        0,
        1,
        uid,
        gid,
        0,
        0,
        Device.NONE,
        time,
        time,
        time,
        time,
        0,
        null);
  }
}
