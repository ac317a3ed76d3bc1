package pgnfs.nfs4;

import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.wire.FileOps.GETFH;
import static pgnfs.wire.FileOps.LOOKUPP;
import static pgnfs.wire.FileOps.PUTROOTFH;
import static pgnfs.wire.FileOps.lookup;
import static pgnfs.wire.FileOps.mkdir;
import static pgnfs.wire.FileOps.putfh;
import static pgnfs.wire.Nfs4Status.NOENT;
import static pgnfs.wire.Nfs4Status.OK;
import static pgnfs.wire.Nfs4Status.ROFS;
import static pgnfs.wire.Nfs4Status.WRONGSEC;

import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.observe.StateCounts;
import pgnfs.testing.Tables;
import pgnfs.wire.Fattr;
import pgnfs.wire.FileOps;
import pgnfs.wire.Nfs4Client;
import pgnfs.wire.Nfs4Status;
import pgnfs.wire.Op;
import pgnfs.wire.OpenFile;
import pgnfs.wire.StateOps;

/** How NFSv4 comes to an export that is a directory. */
class ExportTreeTest extends Nfs4Fixture {
  private static final Op<FileOps.Entries> LIST = FileOps.readdir(0, 4096, Fattr.FILEHANDLE);

  private Nfs4Client client;
  private Bytes home;
  private Bytes ann;

  @BeforeEach
  void makeTree() {
    bySql("write_file", "'home/ann/work/file', 'old'");
    bySql("make_directory", "'home/bob'");
    bySql("make_directory", "'other'");
    bySql("chmod", "'home', '0700'");
    bySql("set_xattr", "'home', 'user.secret', 'x'");
    bySql("create_snapshot", "'then'");
    client = client(2);
    home = client.follow(root, lookup("home"));
    ann = client.follow(home, lookup("ann"));
  }

  @Test
  void directoriesAboveAnExportShowOnlyTheWayToIt() {
    export("/%s/home/ann *(rw,no_root_squash) \n /%1$s/home/missing *".formatted(volume));

    assertThat(client.send(PUTROOTFH, LIST).get(LIST).names()).containsExactly(volume);
    assertThat(client.on(root, LIST).names()).containsExactly("home");
    assertThat(client.on(home, LIST).names()).containsExactly("ann");
    assertThat(client.on(home, FileOps.listxattrs(0, 4096)).names()).isEmpty();
    assertStatus(Nfs4Status.NOXATTR, client.send(putfh(home), FileOps.getxattr("secret")));
    assertStatus(
        OK, client.send(PUTROOTFH, lookup(volume), lookup("home"), lookup("ann"), mkdir("new")));
    assertStatus(ROFS, client.send(putfh(ann), LOOKUPP, mkdir("new")));
    for (String name : new String[] {"bob", "missing", ".snapshots"}) {
      assertStatus(NOENT, client.send(putfh(ann), LOOKUPP, lookup(name)));
    }
    assertStatus(
        NOENT,
        client.send(
            putfh(ann),
            lookup(".snapshots"),
            lookup("then"),
            LOOKUPP,
            LOOKUPP,
            LOOKUPP,
            lookup("bob")));
  }

  @Test
  void lookupTakesOnTheRuleOfAnInnerExport() {
    export(
        "/%s *(rw,no_root_squash) \n /%1$s/home/ann *(ro) \n /%1$s/other *(sec=none)"
            .formatted(volume));

    assertStatus(ROFS, client.send(putfh(home), lookup("ann"), mkdir("new")));
    assertStatus(OK, client.send(putfh(ann), LOOKUPP, mkdir("new")));
    assertStatus(WRONGSEC, client.send(putfh(root), lookup("other")));
    assertThat(client.on(root, FileOps.secinfo("other"))).containsExactly(0);
  }

  @Test
  void exportWithFsidZeroIsTheRoot() {
    export(
        "/%s/home *(fsid=0,no_root_squash) \n /%1$s/home/ann *(rw,no_root_squash)"
            .formatted(volume));

    assertThat(client.send(PUTROOTFH, GETFH).get(GETFH)).isEqualTo(home);
    assertStatus(OK, client.send(PUTROOTFH, lookup("ann"), mkdir("new")));
    assertStatus(ROFS, client.send(PUTROOTFH, mkdir("new")));
    assertStatus(NOENT, client.send(PUTROOTFH, LOOKUPP));
    assertStatus(NOENT, client.send(PUTROOTFH, lookup(volume)));
  }

  @Test
  void openFileOutlivesItsNameAndItsDirectory() {
    export("/%s/home/ann *(rw,no_root_squash)".formatted(volume));
    Bytes work = client.follow(ann, lookup("work"));
    OpenFile file = client.open(work, StateOps.existing("file"), StateOps.BOTH, StateOps.NONE);

    bySql("remove", "'home/ann/work', true");

    assertStatus(OK, client.send(putfh(file.handle()), FileOps.write(file.id(), 0, "new")));
  }

  @Test
  void closingAFileThatHasLeftTheExportFreesItsLock() {
    export("/%s/home/ann *(rw,no_root_squash)".formatted(volume));
    Bytes work = client.follow(ann, lookup("work"));
    OpenFile file =
        client
            .open(work, StateOps.existing("file"), StateOps.BOTH, StateOps.NONE)
            .lock(StateOps.EXCLUSIVE, 0, 1);
    bySql("rename", "'home/ann/work/file', 'other/file'");

    assertStatus(Nfs4Status.STALE, client.send(putfh(file.handle()), StateOps.close(0, file.id())));

    assertThat(service.counts()).extracting(StateCounts::opens, StateCounts::locks).containsOnly(0);
  }

  private void bySql(String function, String arguments) {
    try (var sql = new Tables(storage.database())) {
      sql.run("SELECT pgnfs.%s('%s', %s)".formatted(function, volume, arguments));
      sql.run("SELECT pgnfs.sync('%s')".formatted(volume));
    }
  }
}
