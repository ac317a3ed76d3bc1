package pgnfs.transfer;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;
import static pgnfs.fs.AttributeUpdate.NONE;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.fs.Acl;
import pgnfs.fs.Attributes;
import pgnfs.fs.Caller;
import pgnfs.fs.FileType;
import pgnfs.store.Pin;
import pgnfs.testing.Acls;

/** What a copy cannot carry over lets nobody do more than before. */
class NarrowingIT extends TransferFixture {
  private static final Acl ALL_BUT_ONE = Acls.parse("D::5:r A::OWNER@:rwax A::EVERYONE@:rx");

  @BeforeEach
  void requireSetfacl() {
    assumeTrue(
        System.getenv("PGNFS_TEST_SKIP_NOTHING") != null
            || Files.exists(Path.of("/usr/bin/setfacl")),
        "needs the package acl");
  }

  private String modesIn(String directory) {
    return tables.text(
        """
        SELECT string_agg(convert_from(name, 'UTF8') || '=' || (mode >> 6) || (mode >> 3 & 7) || (mode & 7), ' ' ORDER BY name)
          FROM inode WHERE parent = %d"""
            .formatted(served(directory).number()));
  }

  private static int limitOfPosix(String text) {
    return requireNonNull(PosixAcl.ofText(text, new Accounts())).limit();
  }

  private Attributes attributesOf(String name) {
    return storage.data().attributes(served(name));
  }

  @Test
  void droppedPosixListsNarrowTheModeFromADirectoryAndFromEachFormOfArchive() throws IOException {
    sh(
        """
        mkdir in; cd in; mkdir directory; head -c 9M /dev/zero >large
        with() { touch $1; chmod $2 $1; setfacl -m $3 $1; }
        with added 644 u:5:rw; with directory 700 u:5:rwx; with large 600 u:5:rw
        with mask 600 u:5:rw; with masked 666 u:5:rw,m::r; with nogroup 644 g:5:-; with nouser 644 u:5:-
        tar --acls -cf ../text.tar .; tar --xattrs --xattrs-include='*' -cf ../attribute.tar .
        """);
    for (String source : List.of("in", "text.tar", "attribute.tar")) {
      importFrom(source, source, USER_XATTRS_ONLY);

      assertThat(modesIn(source))
          .as(source)
          .isEqualTo(
              "added=644 directory=700 large=600 mask=600 masked=644 nogroup=640 nouser=600");
    }
    assertThat(problems).isEmpty();
  }

  @Test
  void fileWhosePosixListIsLostInheritsNoOther() throws IOException {
    sh("mkdir in; cd in; touch plain listed; chmod 640 *; setfacl -m g:7:- listed");
    Acl team = Acls.parse("A:fd:OWNER@:rwax A:fdg:7:rwax");
    storage.data().setAttributes(Caller.ROOT, storage.data().root(), NONE.withAcl(team));
    importFrom("in", "/", USER_XATTRS_ONLY);

    assertThat(attributesOf("plain").acl()).isNotNull();
    assertThat(attributesOf("listed").acl()).isNull();
  }

  @Test
  void textsOfStarAndBsdtarAreReadAndOneThatIsNotLeavesOnlyTheOwner() {
    assertThat(limitOfPosix("user::rw-,group::r--,other::r--,user:ann:rwx:5,mask::rwx"))
        .isEqualTo(07744);
    assertThat(limitOfPosix("user::rw-,user:ann:--x:5,group::r-x,mask:r-x,other:r-x"))
        .isEqualTo(07711);
    assertThat(PosixAcl.ofText("nonsense", new Accounts())).isNull();
    assertThat(PosixAcl.ofAttribute(Bytes.utf8("nonsense"))).isNull();

    String rest = ",owner@:rwxp--aARWcCos:-------:allow,group@:rwxp::allow,everyone@:rx::allow";
    FileType type = FileType.DIRECTORY;
    assertThat(SafeMode.limitOfText("user:ann:rwxp::allow:5" + rest, type)).isEqualTo(07775);
    assertThat(SafeMode.limitOfText("user:ann:r::deny:5" + rest, type)).isEqualTo(07731);
    assertThat(SafeMode.limitOfText("group:staff:D::deny:5" + rest, type)).isEqualTo(07755);
    assertThat(SafeMode.limitOfText("user:ann:r:fdi:deny:5" + rest, type)).isEqualTo(07775);
    assertThat(SafeMode.limitOfText("user:ann:read_data::deny" + rest, type)).isEqualTo(07700);
  }

  @Test
  void denialSurvivesADirectoryPlainTarAndAnImportThatCannotKeepIt() throws IOException {
    sh("mkdir in; touch in/f in/named");
    importFrom("in");
    Acl named = Acls.parse("D::4294967294:x A::OWNER@:rwax A::EVERYONE@:rx");
    storage.data().setAttributes(Caller.ROOT, served("f"), NONE.withAcl(ALL_BUT_ONE));
    storage.data().setAttributes(Caller.ROOT, served("named"), NONE.withAcl(named));
    exportTo("out");
    exportTo("out.tar");
    assertThat(sh("mkdir untarred; tar -xpf out.tar -C untarred; stat -c %a {out,untarred}/f"))
        .isEqualTo("711\n711\n");

    sh("sed -i s/4294967294/alice@site/ out.tar");
    transfer("whole").importFrom(place("out.tar"), ImportOptions.DEFAULT, this::makeRoom);
    transfer("bare").importFrom(place("out.tar"), USER_XATTRS_ONLY, this::makeRoom);
    assertThat(modesIn("whole")).isEqualTo("f=755 named=744");
    assertThat(modesIn("bare")).isEqualTo("f=711 named=744");
    transfer("/").importFrom(place("out.tar"), ImportOptions.DEFAULT, this::makeRoom);
    assertThat(attributesOf("f").acl()).isEqualTo(ALL_BUT_ONE);
  }

  @Test
  void groupThatIsNotKeptPassesNoRightsToAnother() throws IOException {
    sh(
        """
        mkdir -p in/d; cd in; touch open private setid shut
        chmod 770 d; chmod 664 open; chmod 640 private; chmod 6755 setid; chmod 604 shut
        tar --owner=4001 --group=4002 -cf ../in.tar .
        """);
    importFrom("in.tar");
    transfer("/").exportTo(place("out"), null, false);
    assertThat(sh("cd out; stat -c %n=%a * | xargs"))
        .isEqualTo("d=700 open=644 private=600 setid=755 shut=600\n");
    assertThat(problems).containsExactly("./setid: its mode is 755 instead of 6755.");
  }

  @Test
  void defaultListOfTheTargetOpensNothing() throws IOException {
    sh(
        "mkdir -p in/d out; touch in/d/f; chmod 750 in/d; chmod 640 in/d/f; setfacl -dm u:5:rwx out");
    importFrom("in");
    exportTo("out");
    assertThat(problems).isEmpty();
    assertThat(sh("getfacl -acn out/d out/d/f | xargs"))
        .isEqualTo("user::rwx group::r-x other::--- user::rw- group::r-- other::---\n");
  }

  @Test
  void targetThatStaysMoreOpenThanTheTopShowsNothingOfIt() throws IOException {
    sh(
        "mkdir -m 700 in; mkdir -m 755 in/d out; touch in/f in/d/g out/other; chmod 644 in/f in/d/g");
    importFrom("in");
    exportTo("out");
    assertThat(sh("cd out; stat -c %a . d d/g f | xargs")).isEqualTo("755 700 644 600\n");
    assertThat(problems).hasSize(2);
  }

  @Test
  void directoryOfAnEarlierExportIsClosedBeforeItIsFilled() throws IOException {
    sh("mkdir -p in/d out/d; chmod 700 in/d; chmod 755 out/d");
    var report = new Report(problems::add);
    importFrom("in");
    try (var sink = new DirectorySink(place("out").bytes(), report, true);
        Pin pin = Pin.take(database, DATA, null, database.clock())) {
      new VolumeSource(pin, TreePath.TOP, report).copy(sink);
      assertThat(sh("stat -c %a out/d")).isEqualTo("700\n");
    }
  }

  @Test
  void directoryThatCannotBeDescribedIsNotMadeOpenForItsFiles() throws IOException {
    sh(
        """
        mkdir -m 700 d; touch d/f
        tar --format=pax --no-recursion --pax-option=uid:=4294967296 -cf in.tar d 2>/dev/null || test -s in.tar
        tar --format=pax -cf rest.tar d/f; cat rest.tar >>in.tar
        """);
    assertThatThrownBy(() -> importFrom("in.tar")).hasMessageContaining("is damaged");
    assertThat(served()).isEmpty();
  }
}
