package pgnfs.fs;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import pgnfs.testing.Acls;

/** Setting a mode or an ACL, and what a new file gets (RFC 8881 6.4). */
class AclAndModeTest extends OnFreshVolume {
  private static final String TEAM = "A:fd:OWNER@:rwax A:fdg:200:rwax";

  private String acl(InodeId file) {
    return Acls.show(fs.attributes(file).effectiveAcl());
  }

  private InodeId directoryWith(String acl) {
    AttributeUpdate initial = SET.withAcl(Acls.parse(acl));
    return fs.create(OWNER, top, A, NewFile.DIRECTORY, initial).file().id();
  }

  private InodeId create(InodeId directory, Name name, NewFile what, AttributeUpdate initial) {
    return fs.create(ROOT, directory, name, what, initial).file().id();
  }

  @Test
  void listIsKeptAsGivenAndDecidesOverAModeThatComesWithIt() {
    InodeId file = file(top, A, 0);
    String given = "D::7:w A::EVERYONE@:r A::OWNER@:wax";
    fs.setAttributes(OWNER, file, SET.withMode(04777).withAcl(Acls.parse(given)));
    write(ROOT, file, 0, "text");
    restart();
    assertThat(acl(file)).isEqualTo(given);
    assertThat(mode(file)).isEqualTo(04744);
  }

  @Test
  void listOfAModeIsNotStored() {
    InodeId directory = directoryWith(TEAM);
    fs.setAttributes(OWNER, directory, SET.withAcl(Acl.ofMode(0751)));
    restart();
    assertThat(fs.attributes(directory).acl()).isNull();
    assertThat(mode(directory)).isEqualTo(0751);
  }

  @Test
  void chmodBoundsNamesByTheGroupBitsUntilItWidensThemAgain() {
    InodeId directory = directoryWith("A::OWNER@:rwax A:fd:2000:rwaxC D::7:r");
    fs.setAttributes(OWNER, directory, SET.withMode(0750));
    assertThat(acl(directory))
        .isEqualTo(
            "A::OWNER@:rwanNxTC A:fdi:2000:rwaxC A::2000:rx D::7:r A::GROUP@:rnx A::EVERYONE@:");

    fs.setAttributes(OWNER, directory, SET.withMode(0));
    restart();
    assertThat(fs.access(STRANGER, directory).rights()).isZero();
    assertRefused(
        FsError.NOT_PERMITTED, () -> fs.setAttributes(STRANGER, directory, SET.withMode(7)));

    fs.setAttributes(OWNER, directory, SET.withMode(0770));
    assertThat(acl(directory)).contains(" A:fd:2000:rwaxC ");
  }

  @Test
  void flagsSayHowFarAnEntryIsHandedDown() {
    InodeId parent =
        directoryWith("A:fd:OWNER@:rwax A::1:r A:f:2:r A:d:3:r A:fdi:4:r A:fn:5:r A:dn:6:r");
    InodeId child = create(parent, A, NewFile.DIRECTORY, SET);
    assertThat(acl(child)).isEqualTo("A:fd:OWNER@:rwax A:fi:2:r A:d:3:r A:fd:4:r A::6:r");
    assertThat(acl(create(parent, B, NewFile.REGULAR, SET)))
        .isEqualTo("A::OWNER@:rwax A::2:r A::4:r A::5:r");
    assertThat(acl(create(child, B, NewFile.REGULAR, SET)))
        .isEqualTo("A::OWNER@:rwax A::2:r A::4:r");
    assertThat(mode(child)).isEqualTo(0700);
    assertThat(fs.attributes(symlink(parent, C)).acl()).isNull();
  }

  @Test
  void modeOfANewFileIsAppliedToWhatItInherits() {
    InodeId file = create(directoryWith(TEAM), A, NewFile.REGULAR, SET.withMode(0644));
    assertThat(mode(file)).isEqualTo(0644);
    assertThat(acl(file)).isEqualTo("A::OWNER@:rwanNTC A:g:200:r A::GROUP@:rn A::EVERYONE@:rn");
  }

  @Test
  void fileThatStartsPrivateGetsItsInheritanceWithItsMode() {
    InodeId file = create(directoryWith(TEAM), A, new NewFile.Exclusive(1), SET.withMode(0600));
    assertThat(fs.access(STRANGER, file).rights()).isZero();
    fs.setAttributes(ROOT, file, SET.withMode(0660));
    assertThat(fs.access(STRANGER, file).modify()).isTrue();
  }

  @Test
  void listOfANewFileTakesThePlaceOfInheritance() {
    AttributeUpdate initial = SET.withMode(01777).withAcl(Acls.parse("A::OWNER@:r"));
    InodeId file = create(directoryWith(TEAM), A, NewFile.DIRECTORY, initial);
    assertThat(acl(file)).isEqualTo("A::OWNER@:r");
    assertThat(mode(file)).isEqualTo(01400);
  }

  @Test
  void newFileLosesOnlyTheRightToExecuteWhichChmodGivesBack() {
    InodeId parent = directoryWith("A:fd:OWNER@:rwax A:f:GROUP@:ra D:f:EVERYONE@:N A:f:2000:rx");
    InodeId file = create(parent, A, NewFile.REGULAR, Acls.umask(022).withMode(0666));
    restart();
    assertThat(acl(file)).isEqualTo("A::OWNER@:rwa A::GROUP@:ra D::EVERYONE@:N A::2000:r");
    fs.setAttributes(ROOT, file, SET.withMode(0750));
    assertThat(fs.access(STRANGER, file).execute()).isTrue();
  }

  @ParameterizedTest
  @ValueSource(ints = {0777, 0755})
  void creatorIsNotShutOutByADenialOfEveryone(int mode) {
    InodeId parent = directoryWith("A:fdg:200:rwax D:fd:EVERYONE@:rwax");
    AttributeUpdate initial = Acls.umask(022).withMode(mode);
    InodeId made = fs.create(STRANGER, parent, A, NewFile.DIRECTORY, initial).file().id();
    assertThat(fs.access(STRANGER, made).extend()).isTrue();
    assertThat(fs.access(COLLEAGUE, made).rights()).isZero();
  }

  @ParameterizedTest
  @CsvSource({
    "A::OWNER@:rwax,                        666, 640, false",
    "A:fd:OWNER@:rwax A:fdg:200:rwax,       666, 600, true",
    "A:fd:OWNER@:rwax A:fdg:200:rwax,       600, 600, false",
    "A:f:OWNER@:rwax A:f:EVERYONE@:rwax,    666, 666, true",
    "A:f:2000:rwa,                          666, 640, true",
    "A:f:GROUP@:rwa,                        666, 660, false",
    "D:f:GROUP@:r A:f:2000:rwa,             666, 600, true"
  })
  void inheritedEntriesTakeThePlaceOfTheUmask(
      String acl, String wanted, String mode, boolean strangerWrites) {
    AttributeUpdate initial = Acls.umask(027).withMode(Integer.parseInt(wanted, 8));
    InodeId file = create(directoryWith(acl), A, NewFile.REGULAR, initial);
    assertThat(Integer.toOctalString(mode(file))).isEqualTo(mode);
    assertThat(fs.attributes(file).effectiveAcl().mode()).isEqualTo(mode(file));
    assertThat(fs.access(STRANGER, file).modify()).isEqualTo(strangerWrites);
    assertThat(fs.access(STRANGER, file).execute()).isFalse();
  }
}
