package pgnfs.store;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.fs.AttributeUpdate.NONE;

import com.google.common.collect.Maps;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.fs.Acl;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Attributes;
import pgnfs.fs.Caller;
import pgnfs.fs.FileSystem;
import pgnfs.fs.FsError;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.NewFile;
import pgnfs.testing.Acls;
import pgnfs.testing.AsRoot;

/** ACLs in snapshots, and under SQL writers. */
class StoredAclTest extends SqlFixture {
  private static final Caller GUEST = Caller.of(7, 7);

  private void setAcl(String path, Acl acl) {
    storage.data().setAttributes(Caller.ROOT, at(path).id(), NONE.withAcl(acl));
  }

  private Attributes create(String directory, String name, NewFile what, AttributeUpdate initial) {
    return storage
        .data()
        .create(Caller.ROOT, at(directory).id(), Name.of(name), what, initial)
        .file();
  }

  @Test
  void snapshotShowsAndEnforcesTheListOfItsTimeAndARestoreBringsItBack() {
    Acl then = Acls.parse("A::OWNER@:rwax A::7:rwax");
    call("write_file", "'d/file', 'text'");
    setAcl("d", Acls.parse("A:g:7:rwax"));
    storage.data().setAttributes(Caller.ROOT, at("d").id(), NONE.withUid(7));
    setAcl("d/file", then);
    admin.create("before");
    setAcl("d/file", Acl.EMPTY);
    storage.restart();

    FileSystem fs = storage.data();
    Attributes past = at("d/.snapshots/before/file");
    assertThat(past.acl()).isEqualTo(then);
    AsRoot.assertRefused(FsError.ACCESS_DENIED, () -> fs.read(GUEST, past.id(), 0, 4));
    assertThat(fs.list(GUEST, at("d/.snapshots").id(), 0, 9).items()).hasSize(1);
    AsRoot.assertRefused(
        FsError.ACCESS_DENIED, () -> fs.list(Caller.of(8, 8), at("d/.snapshots").id(), 0, 9));
    AsRoot.assertRefused(FsError.ACCESS_DENIED, () -> fs.read(GUEST, at("d/file").id(), 0, 4));

    admin.restore("before", Bytes.EMPTY, () -> {});
    sql.run("SELECT pgnfs.sync('data')");
    assertThat(at("d/file").acl()).isEqualTo(then);
    assertThat(fs.read(GUEST, past.id(), 0, 4).bytes()).isEqualTo(Bytes.utf8("text"));
    assertThat(fs.access(GUEST, past.id()).extend()).isFalse();
  }

  @Test
  void sqlKeepsAListAndAppliesAModeToItAsChmodDoes() {
    Acl acl = Acls.parse("A::OWNER@:rwa A::7:rwa");
    call("write_file", "'file', 'one'");
    setAcl("file", acl);
    call("write_file", "'file', 'two'");
    call("rename", "'file', 'moved'");
    assertThat(at("moved").acl()).isEqualTo(acl);

    call("write_file", "'moved', 'three', mode => '0640'");
    assertThat(at("moved").acl()).isEqualTo(acl.withMode(0640, 4));
  }

  /** The rules are written twice, in Java and in SQL. */
  @Test
  void sqlInheritsAsAProgramUnderTheUsualUmaskDoes() {
    var random = new Random(1);
    for (int round = 0; round < 25; round++) {
      String name = "d" + round;
      Acl acl = Acls.random(random);
      storage
          .data()
          .create(
              Caller.ROOT, root.fs().root(), Name.of(name), NewFile.DIRECTORY, NONE.withAcl(acl));
      sql.run(
          """
          SELECT pgnfs.write_file('data', '@/parent/deep', ''), pgnfs.write_file('data', '@/file', ''),
                 pgnfs.write_file('data', '@/given', '', mode => '0751')"""
              .replace("@", name));
      sql.run("SELECT pgnfs.sync('data')");
      AttributeUpdate program = Acls.umask(022);
      Map.of(
              "/parent", create(name, "a", NewFile.DIRECTORY, program.withMode(0777)),
              "/parent/deep",
                  create(name + "/parent", "b", NewFile.REGULAR, program.withMode(0666)),
              "/file", create(name, "c", NewFile.REGULAR, program.withMode(0666)),
              "/given", create(name, "d", NewFile.REGULAR, NONE.withMode(0751)))
          .forEach(
              (path, expected) ->
                  assertThat(at(name + path))
                      .as("%s under %s", path, Acls.show(acl))
                      .returns(expected.effectiveAcl().mode(), Attributes::mode)
                      .returns(expected.mode(), Attributes::mode)
                      .returns(expected.acl(), Attributes::acl));
    }
    assertThat(storage.problems("data")).isEmpty();
  }

  @Test
  void damagedListIsFoundByTheCheckerAndLetsNobodyIn() {
    // An entry is its type, whom it is for, its flags, its rights and its id.
    Map<String, String> damage =
        Map.of(
            "short", "ff 41",
            "who", "07 41 3f 00 00000001 00000000",
            "flags", "07 41 6f 01 00000001 00000000",
            "denial", "07 44 6f 00 00020000 00000000",
            "id", "07 41 6f 00 00000001 00000001",
            "mode", "ff 41 6f 00 00000001 00000000");
    Map<String, InodeId> files = Maps.toMap(damage.keySet(), name -> put(name, "text"));
    damage.forEach(
        (name, hex) ->
            sql.applied()
                .run(
                    "UPDATE pgnfs_store.inode SET acl = decode('%s', 'hex') WHERE name = '%s'"
                        .formatted(hex, name)));
    storage.restart();

    assertThat(storage.problems("data"))
        .containsExactlyInAnyOrder(
            "/short: its ACL is cut short",
            "/who: its ACL is damaged",
            "/flags: its ACL is damaged",
            "/denial: its ACL is damaged",
            "/id: its ACL is damaged",
            "/mode: its mode disagrees with its ACL");
    InodeId cutShort = requireNonNull(files.get("short"));
    AsRoot.assertRefused(FsError.IO, () -> storage.data().read(GUEST, cutShort, 0, 4));
  }
}
