package pgnfs.fs;

import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.fs.FsError.ACCESS_DENIED;
import static pgnfs.fs.FsError.NOT_PERMITTED;
import static pgnfs.fs.FsError.NOT_SUPPORTED;

import java.time.Instant;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgnfs.base.Bytes;
import pgnfs.testing.Acls;

/** What each right of an ACL lets a caller do. The stranger is 2000, and in the group 200. */
class AclEnforcementTest extends OnFreshVolume {
  private static final XattrName NOTE = XattrName.of("note");

  private InodeId with(InodeId file, String acl) {
    fs.setAttributes(OWNER, file, SET.withAcl(Acls.parse(acl)));
    return file;
  }

  private InodeId fileWith(Name name, String acl) {
    return with(file(top, name, 0), acl);
  }

  @Test
  void firstEntryThatMentionsARightDecides() {
    InodeId file = fileWith(A, "A::2000:r D:g:200:rw A::EVERYONE@:rw");
    restart();
    write(COLLEAGUE, file, 0, "text");
    assertThat(fs.read(STRANGER, file, 0, 4).bytes()).isEqualTo(Bytes.utf8("text"));
    assertRefused(ACCESS_DENIED, () -> fs.read(Caller.of(2001, GUESTS), file, 0, 4));
    assertRefused(ACCESS_DENIED, () -> write(STRANGER, file, 0, "x"));
    assertRefused(ACCESS_DENIED, () -> fs.setAttributes(STRANGER, file, SET.withSize(0)));
    assertThat(fs.access(STRANGER, file).rights()).isEqualTo(Rights.READ | Rights.READ_XATTRS);
  }

  @Test
  void emptyListShutsOutAllButRootAndLeavesTheOwnerAWayBack() {
    InodeId file = with(file(top, A, 0777), "");
    assertThat(mode(file)).isZero();
    assertThat(fs.access(OWNER, file).rights()).isZero();
    assertThat(fs.access(ROOT, file).modify()).isTrue();
    assertThat(fs.access(ROOT, file).execute()).isFalse();
    assertThat(fs.access(ROOT, with(file, "A::2000:x")).execute()).isTrue();
  }

  @Test
  void rightToAppendReachesOnlyTheEnd() {
    InodeId log = fileWith(A, "A::2000:a");
    write(STRANGER, log, 0, "one");
    fs.write(STRANGER, log, 3, Bytes.utf8("two"), Stability.UNSTABLE);
    write(STRANGER, log, 6, "!");
    assertRefused(ACCESS_DENIED, () -> write(STRANGER, log, 6, "xx"));
    assertRefused(ACCESS_DENIED, () -> write(STRANGER, log, 8, "x"));
    assertRefused(ACCESS_DENIED, () -> fs.setAttributes(STRANGER, log, SET.withSize(0)));
    var start = new FileOffset(log, 0);
    assertRefused(ACCESS_DENIED, () -> fs.deallocate(STRANGER, start, 3));
    InodeId source = file(top, B, 0644);
    write(OWNER, source, 0, "x");
    assertRefused(ACCESS_DENIED, () -> fs.copy(STRANGER, new FileOffset(source, 0), start, 1));
    assertThat(text(log)).isEqualTo("onetwo!");
    assertThat(fs.access(STRANGER, log).extend()).isTrue();
    assertThat(fs.access(STRANGER, log).modify()).isFalse();
  }

  @Test
  void listingSearchingAndAddingEachKindAreRightsOfTheirOwn() {
    InodeId shared = with(directory(top, A, 0), "A::2000:wx A::1001:rax");
    fs.create(STRANGER, shared, A, NewFile.REGULAR, SET);
    InodeId made = fs.create(COLLEAGUE, shared, B, NewFile.DIRECTORY, SET).file().id();
    assertThat(fs.list(COLLEAGUE, shared, 0, 9).items()).hasSize(2);
    assertRefused(ACCESS_DENIED, () -> fs.list(STRANGER, shared, 0, 9));
    assertRefused(ACCESS_DENIED, () -> fs.lookup(OWNER, shared, A));
    assertRefused(ACCESS_DENIED, () -> fs.create(STRANGER, shared, C, NewFile.DIRECTORY, SET));
    assertRefused(ACCESS_DENIED, () -> fs.create(COLLEAGUE, shared, C, NewFile.REGULAR, SET));
    assertRefused(ACCESS_DENIED, () -> fs.link(COLLEAGUE, find(shared, A), shared, C));
    assertRefused(ACCESS_DENIED, () -> fs.rename(STRANGER, shared, B, shared, C));
    assertThat(find(shared, B)).isEqualTo(made);
  }

  @ParameterizedTest
  @CsvSource({
    "A::2000:wx,           '',        true",
    "A::2000:xD,           '',        true",
    "A::2000:x,            A::2000:d, true",
    "D::2000:D A::2000:wx, A::2000:d, true",
    "A::2000:xD,           D::2000:d, true",
    "A::2000:wx,           D::2000:d, false",
    "D::2000:D A::2000:wx, '',        false",
    "A::2000:ax,           '',        false",
    "A::2000:wD,           A::2000:d, false"
  })
  void removalNeedsEitherRightToDeleteOrElseSilenceAndTheRightToAdd(
      String onDirectory, String onFile, boolean removes) {
    InodeId parent = with(directory(top, A, 0), onDirectory);
    with(file(parent, A, 0), onFile);
    if (removes) {
      fs.remove(STRANGER, parent, A, Removal.FILE);
    } else {
      assertRefused(ACCESS_DENIED, () -> fs.remove(STRANGER, parent, A, Removal.FILE));
    }
    assertThat(names(parent)).hasSize(removes ? 0 : 1);
  }

  @Test
  void stickyBitYieldsToTheFilesListAndNotToTheDirectorys() {
    InodeId sticky = with(directory(top, A, 01000), "A::EVERYONE@:rwaxD");
    InodeId file = file(sticky, A, 0666);
    assertRefused(NOT_PERMITTED, () -> fs.remove(STRANGER, sticky, A, Removal.FILE));
    with(file, "A::2000:d");
    fs.remove(STRANGER, sticky, A, Removal.FILE);
    assertThat(names(sticky)).isEmpty();
  }

  @Test
  void rightToDeleteAFileIsNoRightToReplaceIt() {
    InodeId closed = directory(top, A, 0755);
    with(file(closed, A, 0), "A::2000:d");
    fs.create(STRANGER, top, B, NewFile.REGULAR, SET);
    assertRefused(ACCESS_DENIED, () -> fs.rename(STRANGER, top, B, closed, A));
    fs.rename(STRANGER, closed, A, top, C);
    assertThat(names(closed)).isEmpty();
  }

  @Test
  void rightToWriteTheListCoversTheModeButNotSetuid() {
    InodeId file = fileWith(A, "A::2000:C A::1001:rwax");
    assertRefused(NOT_PERMITTED, () -> fs.setAttributes(COLLEAGUE, file, SET.withAcl(Acl.EMPTY)));
    assertRefused(NOT_PERMITTED, () -> fs.setAttributes(COLLEAGUE, file, SET.withMode(0777)));
    fs.setAttributes(STRANGER, file, SET.withAcl(Acls.parse("A::2000:rC")));
    assertThat(fs.access(STRANGER, file).read()).isTrue();
    fs.setAttributes(STRANGER, file, SET.withMode(06775));
    assertThat(mode(file)).isEqualTo(0775);

    InodeId program = with(file(top, B, 04700), "A::2000:C");
    fs.setAttributes(STRANGER, program, SET.withAcl(Acls.parse("A::EVERYONE@:x")));
    assertThat(mode(program)).isEqualTo(0111);
  }

  @Test
  void listThatANonMemberSetsClearsSetgidOfAProgramOnly() {
    InodeId program = with(file(top, A, 02700), "A::2000:C");
    InodeId directory = with(directory(top, B, 02700), "A::2000:C");
    assertThat(mode(program)).isEqualTo(02000);
    AttributeUpdate open = SET.withAcl(Acls.parse("A::EVERYONE@:x"));
    assertThat(fs.setAttributes(STRANGER, program, open).after().mode()).isEqualTo(0111);
    assertThat(fs.setAttributes(STRANGER, directory, open).after().mode()).isEqualTo(02111);
  }

  @Test
  void rightToWriteTheOwnerTakesAFileAndCannotGiveItAway() {
    InodeId file = with(file(top, A, 04700), "A::2000:o");
    assertRefused(NOT_PERMITTED, () -> fs.setAttributes(COLLEAGUE, file, SET.withUid(1001)));
    assertRefused(NOT_PERMITTED, () -> fs.setAttributes(STRANGER, file, SET.withUid(0)));
    assertRefused(NOT_PERMITTED, () -> fs.setAttributes(STRANGER, file, SET.withGid(0)));
    Attributes taken = fs.setAttributes(STRANGER, file, SET.withUid(2000).withGid(GUESTS)).after();
    assertThat(List.of(taken.uid(), taken.gid(), taken.mode())).containsExactly(2000, GUESTS, 0);
  }

  @Test
  void rightToWriteAttributesSetsAnyTime() {
    InodeId file = fileWith(A, "A::2000:T A::1001:w");
    AttributeUpdate old = SET.withMtime(new NewTime.At(Instant.EPOCH));
    assertRefused(NOT_PERMITTED, () -> fs.setAttributes(COLLEAGUE, file, old));
    fs.setAttributes(COLLEAGUE, file, SET.withMtime(NewTime.NOW));
    fs.setAttributes(STRANGER, file, SET.withMtime(NewTime.NOW));
    assertThat(fs.setAttributes(STRANGER, file, old).after().mtime()).isEqualTo(Instant.EPOCH);
  }

  @Test
  void extendedAttributesGoWithTheContentsUnlessDenied() {
    InodeId file = fileWith(A, "A::1001:rw D::2000:nN A::2000:rw A::EVERYONE@:nN");
    fs.setXattr(COLLEAGUE, file, NOTE, Bytes.utf8("x"), XattrMode.EITHER);
    assertThat(fs.xattrNames(COLLEAGUE, file)).containsExactly(NOTE);
    for (Caller caller : List.of(STRANGER, Caller.of(3000, 3000))) {
      assertRefused(ACCESS_DENIED, () -> fs.xattr(caller, file, NOTE));
      assertRefused(ACCESS_DENIED, () -> fs.removeXattr(caller, file, NOTE));
    }
  }

  @Test
  void listThatDoesNotSuitTheFileIsRefusedWithAllElse() {
    InodeId file = file(top, A, 0644);
    InodeId link = symlink(top, B);
    AttributeUpdate inheritable = SET.withMode(0).withAcl(Acls.parse("A:f:7:r"));
    assertRefused(NOT_SUPPORTED, () -> fs.setAttributes(OWNER, file, inheritable));
    assertRefused(NOT_SUPPORTED, () -> fs.create(OWNER, top, C, NewFile.REGULAR, inheritable));
    assertRefused(NOT_SUPPORTED, () -> with(link, "A::7:r"));
    fs.setAttributes(OWNER, link, SET.withAcl(Acl.ofMode(0700)));
    assertThat(List.of(mode(file), mode(link))).containsExactly(0644, 0777);
    assertThat(names(top)).containsExactly(A, B);
  }
}
