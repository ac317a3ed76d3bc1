package pgnfs.transfer;

import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.fs.AttributeUpdate.NONE;

import java.io.IOException;
import java.time.Instant;
import java.util.List;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.fs.Acl;
import pgnfs.fs.AclXdr;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Attributes;
import pgnfs.fs.Caller;
import pgnfs.fs.Device;
import pgnfs.fs.FileSystem;
import pgnfs.fs.FileType;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.model.Xattrs;
import pgnfs.testing.Acls;

/** ACLs on their way out of a volume and into one. */
class AclTransferIT extends TransferFixture {
  private static final Acl TEAM = Acls.parse("A:fd:OWNER@:rwax D:f:4294967294:w A:fdg:7:rwax");
  private static final Acl SHARED = Acls.parse("A::OWNER@:rwa A::8:rwa");

  private Attributes at(String path) {
    FileSystem fs = storage.data();
    Attributes file = fs.attributes(fs.root());
    for (Name name : TreePath.parse(Bytes.utf8(path)).names()) {
      file = fs.lookup(Caller.ROOT, file.id(), name).file();
    }
    return file;
  }

  private void set(String path, AttributeUpdate update) {
    storage.data().setAttributes(Caller.ROOT, at(path).id(), update);
  }

  /** A file of more than 8 MiB takes a way of its own. */
  private void fill(String largest) throws IOException {
    sh(
        "mkdir -p in/team/old; cd in; touch plain team/{older,cut}; ln -s x team/link; head -c %s /dev/zero >large"
            .formatted(largest));
    transfer("a").importFrom(place("in"), ImportOptions.DEFAULT, this::makeRoom);
    set("a/team", NONE.withAcl(TEAM));
    set("a/large", NONE.withAcl(SHARED));
    set("a/team/cut", NONE.withAcl(SHARED));
    set("a/team/cut", NONE.withMode(0640));
  }

  @Test
  void archiveKeepsListsAndTheirAbsence() throws IOException {
    fill("9M");
    transfer("a").exportTo(place("out.tar"), null, true);
    transfer("b").importFrom(place("out.tar"), ImportOptions.DEFAULT, this::makeRoom);

    assertThat(problems).isEmpty();
    for (String path :
        List.of("plain", "large", "team", "team/old", "team/older", "team/cut", "team/link")) {
      assertThat(at("b/" + path))
          .as(path)
          .returns(at("a/" + path).mode(), Attributes::mode)
          .returns(at("a/" + path).acl(), Attributes::acl);
    }
    assertThat(at("b/large").acl()).isEqualTo(SHARED);
    assertThat(sh("tar --xattrs --xattrs-include='*' -tvvf out.tar ./large"))
        .contains("system.nfs4_acl");
  }

  @Test
  void secondImportKeepsWhatIsEqualAndPutsBackAListThatChanged() throws IOException {
    fill("9M");
    transfer("a").exportTo(place("out.tar"), null, true);
    transfer("b").importFrom(place("out.tar"), ImportOptions.DEFAULT, this::makeRoom);
    InodeId large = at("b/large").id();
    set("b/team", NONE.withAcl(Acl.EMPTY));
    set("b/team/older", NONE.withAcl(Acls.parse("A::OWNER@:rwa A::EVERYONE@:r A::8:w")));

    transfer("b").importFrom(place("out.tar"), ImportOptions.DEFAULT, this::makeRoom);
    assertThat(at("b/large").id()).isEqualTo(large);
    assertThat(at("b/team").acl()).isEqualTo(TEAM);
    assertThat(at("b/team/older").acl()).isNull();
  }

  @Test
  void filesThatSayNothingOfAListInheritUnderTheirModes() throws IOException {
    sh(
        "mkdir -p in/d; cd in; touch d/f; head -c 9M /dev/zero >d/large; chmod 700 .; chmod 770 d; chmod 640 d/*");
    set("/", NONE.withAcl(TEAM));
    importFrom("in");

    assertThat(at("/").acl()).isEqualTo(TEAM);
    assertThat(at("d").acl()).isEqualTo(TEAM.inheritedBy(FileType.DIRECTORY).withMode(0770, 7));
    Attributes file = at("d/f");
    assertThat(file.acl()).isEqualTo(TEAM.inheritedBy(FileType.REGULAR).withMode(0640, 4));
    assertThat(at("d/large").acl()).isEqualTo(file.acl());
    importFrom("in");
    assertThat(at("d/f")).isEqualTo(file);

    set("d", NONE.withAcl(Acl.ofMode(0770)));
    importFrom("in");
    assertThat(at("d").acl()).isNull();
  }

  @Test
  void listThatDisagreesWithItsModeWidensNothingAndAnEmptyOneSaysNothing() throws IOException {
    var limits = new Limits(new Report(problems::add), false);
    Function<String, Member> importing =
        acl -> {
          Limits.XattrFilter filter = limits.new XattrFilter(TreePath.TOP, FileType.REGULAR);
          filter.add(Limits.ACL, AclXdr.encode(Acls.parse(acl)));
          Instant time = Instant.EPOCH;
          return filter.protect(
              new Member(
                  TreePath.TOP,
                  FileType.REGULAR,
                  0640,
                  0,
                  0,
                  0,
                  Device.NONE,
                  Bytes.EMPTY,
                  time,
                  time,
                  Xattrs.NONE,
                  null));
        };

    assertThat(importing.apply("")).returns(0640, Member::mode).returns(null, Member::acl);
    assertThat(importing.apply("A::OWNER@:rwa A::8:rwa"))
        .returns(0600, Member::mode)
        .returns(SHARED, Member::acl);
    assertThat(importing.apply("A::8:rwa A::EVERYONE@:rwa"))
        .returns(0640, Member::mode)
        .returns(Acls.parse("A::8:r").withMode(0640, 4), Member::acl);
  }

  @Test
  void localDirectoryCannotHoldAListAndEachIsNamed() throws IOException {
    fill("1");
    transfer("a").exportTo(place("out"), null, true);
    assertThat(problems)
        .map(line -> line.replaceAll(": its ACL cannot be set .*", ""))
        .containsExactlyInAnyOrder("./large", "./team", "./team/cut");
  }

  @Test
  void listThatCannotBeReadIsNamedAndNothingIsInheritedInItsPlace() throws IOException {
    fill("1");
    transfer("a").exportTo(place("out.tar"), null, true);
    sh(
        """
        sed -i s/4294967294/alice@site/ out.tar
        tar --format=pax -rf out.tar -C in plain --pax-option=SCHILY.xattr.system.nfs4_acl:=x
        """);
    set("/", NONE.withAcl(TEAM));
    transfer("b").importFrom(place("out.tar"), ImportOptions.DEFAULT, this::makeRoom);

    assertThat(problems)
        .satisfiesExactly(
            line -> assertThat(line).contains("/team", "alice@site"),
            line -> assertThat(line).contains("/plain", "damaged"),
            line -> assertThat(line).contains("/plain", "600 instead of 644"));
    assertThat(at("b/team")).returns(0700, Attributes::mode).returns(null, Attributes::acl);
    problems.clear();
    transfer("c").importFrom(place("out.tar"), USER_XATTRS_ONLY, this::makeRoom);
    assertThat(problems).isEmpty();
    assertThat(at("c/large")).returns(0600, Attributes::mode).returns(null, Attributes::acl);
    assertThat(at("c/").acl()).isNotNull();
  }
}
