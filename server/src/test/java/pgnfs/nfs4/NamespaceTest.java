package pgnfs.nfs4;

import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.wire.ClientOps.exchangeId;
import static pgnfs.wire.ClientOps.setClientId;
import static pgnfs.wire.Fattr.CHANGE;
import static pgnfs.wire.Fattr.FILEHANDLE;
import static pgnfs.wire.Fattr.FSID;
import static pgnfs.wire.Fattr.MODE;
import static pgnfs.wire.Fattr.NO_ATTRIBUTES;
import static pgnfs.wire.Fattr.OWNER;
import static pgnfs.wire.Fattr.OWNER_GROUP;
import static pgnfs.wire.Fattr.RDATTR_ERROR;
import static pgnfs.wire.Fattr.TYPE;
import static pgnfs.wire.Fattr.attribute;
import static pgnfs.wire.FileOps.GETFH;
import static pgnfs.wire.FileOps.LOOKUPP;
import static pgnfs.wire.FileOps.PUTROOTFH;
import static pgnfs.wire.FileOps.READLINK;
import static pgnfs.wire.FileOps.access;
import static pgnfs.wire.FileOps.allocate;
import static pgnfs.wire.FileOps.cloneRange;
import static pgnfs.wire.FileOps.copy;
import static pgnfs.wire.FileOps.create;
import static pgnfs.wire.FileOps.deallocate;
import static pgnfs.wire.FileOps.getattr;
import static pgnfs.wire.FileOps.link;
import static pgnfs.wire.FileOps.lookup;
import static pgnfs.wire.FileOps.mkdir;
import static pgnfs.wire.FileOps.putfh;
import static pgnfs.wire.FileOps.readdir;
import static pgnfs.wire.FileOps.remove;
import static pgnfs.wire.FileOps.removexattr;
import static pgnfs.wire.FileOps.rename;
import static pgnfs.wire.FileOps.secinfo;
import static pgnfs.wire.FileOps.secinfoNoName;
import static pgnfs.wire.FileOps.setattr;
import static pgnfs.wire.FileOps.setxattr;
import static pgnfs.wire.FileOps.symlink;
import static pgnfs.wire.FileOps.write;
import static pgnfs.wire.Nfs4Status.ACCESS;
import static pgnfs.wire.Nfs4Status.BADNAME;
import static pgnfs.wire.Nfs4Status.BADTYPE;
import static pgnfs.wire.Nfs4Status.BAD_COOKIE;
import static pgnfs.wire.Nfs4Status.EXIST;
import static pgnfs.wire.Nfs4Status.INVAL;
import static pgnfs.wire.Nfs4Status.NAMETOOLONG;
import static pgnfs.wire.Nfs4Status.NOENT;
import static pgnfs.wire.Nfs4Status.NOFILEHANDLE;
import static pgnfs.wire.Nfs4Status.NOTDIR;
import static pgnfs.wire.Nfs4Status.NOTEMPTY;
import static pgnfs.wire.Nfs4Status.OK;
import static pgnfs.wire.Nfs4Status.ROFS;
import static pgnfs.wire.Nfs4Status.STALE;
import static pgnfs.wire.Nfs4Status.SYMLINK;
import static pgnfs.wire.Nfs4Status.TOOSMALL;
import static pgnfs.wire.Nfs4Status.XDEV;
import static pgnfs.wire.Op.xdr;
import static pgnfs.wire.StateOps.BOTH;
import static pgnfs.wire.StateOps.NONE;
import static pgnfs.wire.StateOps.READ;
import static pgnfs.wire.StateOps.guarded;
import static pgnfs.wire.StateOps.unchecked;
import static pgnfs.wire.Stateid.ANONYMOUS;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.wire.Fattr;
import pgnfs.wire.FileOps.Entries;
import pgnfs.wire.FileOps.Listed;
import pgnfs.wire.Nfs4Client;
import pgnfs.wire.Op;
import pgnfs.wire.OpenFile;
import pgnfs.wire.Stateid;

/** The pseudo-root, the export rules, and the operations on names. */
class NamespaceTest extends Nfs4Fixture {
  private Nfs4Client client;
  private Bytes pseudoRoot;

  @BeforeEach
  void findThePseudoRoot() {
    client = client(2);
    pseudoRoot = client.send(PUTROOTFH, GETFH).get(GETFH);
  }

  @Test
  void pseudoRootShowsOnlyTheVolumesThatTheClientMayUse() {
    String hidden = newVolume();
    Bytes hiddenRoot = rootOf(hidden);
    assertThat(client.on(pseudoRoot, readdir(0, 8192)).names()).contains(volume, hidden);
    export("/" + volume + " *(rw)");
    assertThat(client.on(pseudoRoot, readdir(0, 8192)).names()).containsExactly(volume);
    assertFails(NOENT, () -> client.on(pseudoRoot, lookup(hidden)));
    assertFails(NOENT, () -> client.on(pseudoRoot, secinfo(hidden)));
    assertStatus(ACCESS, client.send(putfh(hiddenRoot)));
  }

  @Test
  void machineThatNoRuleAdmitsSeesNothingAndMakesNoState() {
    export("/ 192.0.2.1(rw)");
    assertStatus(ACCESS, client.send(PUTROOTFH));
    assertStatus(ACCESS, client.send(putfh(pseudoRoot)));
    assertStatus(ACCESS, connect(0).send(setClientId("a", 1)));
    assertStatus(ACCESS, connect(1).send(exchangeId("a", 1, 0)));
  }

  @Test
  void pseudoRootIsReadOnlyAndChangesWithItsVolumes() {
    assertFails(ROFS, () -> client.on(pseudoRoot, mkdir("a")));
    assertFails(ROFS, () -> client.on(pseudoRoot, remove(volume)));
    assertFails(ROFS, () -> client.open(pseudoRoot, guarded("a"), BOTH, NONE));
    Fattr before = client.on(pseudoRoot, getattr(CHANGE));
    assertHas(client, pseudoRoot, before);
    newVolume();
    assertThat(client.on(pseudoRoot, getattr(CHANGE))).isNotEqualTo(before);
  }

  @Test
  void pseudoRootChangesWithTheExportRules() {
    Fattr before = client.on(pseudoRoot, getattr(CHANGE));
    export("/" + volume + " *(rw)");
    Fattr after = client.on(pseudoRoot, getattr(CHANGE));
    assertThat(after).isNotEqualTo(before);
    assertHas(client, pseudoRoot, after);
  }

  @Test
  void eachVolumeIsAFileSystemOfItsOwn() {
    Bytes other = rootOf(newVolume());
    assertThat(Stream.of(pseudoRoot, root, other).map(each -> client.on(each, getattr(FSID))))
        .doesNotHaveDuplicates();
    OpenFile file = openFile(client);
    assertHas(client, file.handle(), client.on(root, getattr(FSID)));
    assertFails(XDEV, () -> client.on(root, other, rename(FILE, "b")));
    assertFails(XDEV, () -> client.on(file.handle(), other, link("b")));
    Bytes target = client.open(other, guarded("b"), BOTH, NONE).handle();
    assertFails(
        XDEV, () -> client.on(file.handle(), target, cloneRange(ANONYMOUS, ANONYMOUS, 0, 0, 0)));
  }

  @Test
  void parentsLeadToThePseudoRootAndNoFurther() {
    assertThat(client.follow(client.follow(root, mkdir("d")), LOOKUPP)).isEqualTo(root);
    assertThat(client.follow(root, LOOKUPP)).isEqualTo(pseudoRoot);
    assertFails(NOENT, () -> client.on(pseudoRoot, LOOKUPP));
  }

  @Test
  void readOnlyRuleStopsEveryChangeEvenThroughAnEarlierOpen() {
    OpenFile file = openFile(client).write(0, "a");
    Stateid id = file.id();
    export("/ *(ro,no_root_squash)");
    for (Op<?> op : List.of(mkdir("d"), remove(FILE), rename(FILE, "b"), link("b"))) {
      assertFails(ROFS, () -> client.on(root, root, op));
    }
    for (Op<?> op :
        List.of(
            write(id, 0, "b"),
            setattr(id, attribute(MODE, 0)),
            allocate(id, 0, 9),
            deallocate(id, 0, 1),
            copy(id, id, 0, 1, 1),
            cloneRange(id, id, 0, 1, 1),
            setxattr(0, "a", "b"),
            removexattr("a"))) {
      assertFails(ROFS, () -> client.on(file.handle(), file.handle(), op));
    }
    assertFails(ROFS, () -> openFile(client));
    assertFails(ROFS, () -> client.open(root, unchecked("b", NO_ATTRIBUTES), READ, NONE));
    assertThat(client.on(file.handle(), access(0xd))).isEqualTo(xdr(0xd, 1));
    assertThat(openFile(client, READ, NONE).read()).isEqualTo("a");
  }

  @Test
  void rootIsSquashedAsTheRuleSays() {
    export("/ *(rw,anonuid=7,anongid=8)");
    assertHas(client, openFile(client).handle(), attribute(OWNER, "7").and(OWNER_GROUP, "8"));
  }

  @Test
  void askingForFlavorsUsesUpTheCurrentFileOnlyInASession() {
    assertThat(client.on(root, secinfoNoName())).containsExactly(1, 0);
    assertStatus(NOFILEHANDLE, client.send(putfh(root), secinfoNoName(), GETFH));
    assertStatus(NOFILEHANDLE, client.send(PUTROOTFH, secinfo(volume), GETFH));
    assertStatus(OK, connect(0).send(PUTROOTFH, secinfo(volume), GETFH));
  }

  @Test
  void namesAreMadeMovedAndRemoved() {
    Bytes directory = client.follow(root, mkdir("d"));
    Bytes link = client.follow(root, symlink("s", "target"));
    assertThat(client.on(link, READLINK)).isEqualTo("target");
    client.on(link, directory, link("t"));
    client.on(root, directory, rename("s", "u"));
    assertThat(client.follow(directory, lookup("u"))).isEqualTo(link);
    assertFails(NOTEMPTY, () -> client.on(root, remove("d")));
    client.on(root, mkdir("e"));
    assertFails(EXIST, () -> client.on(directory, root, rename("u", "e")));
    assertStatus(
        OK, client.send(putfh(directory), remove("t"), remove("u"), putfh(root), remove("d")));
    assertStatus(STALE, client.send(putfh(directory)));
  }

  @Test
  void badNamesAndTypesHaveTheirErrors() {
    assertFails(INVAL, () -> client.on(root, lookup("")));
    assertFails(BADNAME, () -> client.on(root, lookup("..")));
    assertFails(BADNAME, () -> client.on(root, mkdir("a/b")));
    assertFails(NAMETOOLONG, () -> client.on(root, mkdir("a".repeat(256))));
    assertFails(BADTYPE, () -> client.on(root, create(xdr(1), "a", NO_ATTRIBUTES)));
    assertFails(SYMLINK, () -> client.on(client.follow(root, symlink("s", "a")), lookup("a")));
    assertFails(NOTDIR, () -> client.on(openFile(client).handle(), lookup("a")));
  }

  @Test
  void listingGoesOnFromACookieWhoseEntryIsGone() {
    List<String> names = IntStream.range(0, 20).mapToObj(number -> "d" + number).toList();
    names.forEach(name -> client.on(root, mkdir(name)));
    List<String> seen = new ArrayList<>();
    Entries page = client.on(root, readdir(0, 200, TYPE));
    assertThat(page.eof()).isFalse();
    while (!page.eof()) {
      seen.addAll(page.names());
      Listed last = page.entries().get(page.entries().size() - 1);
      assertThat(last.attributes()).isEqualTo(attribute(TYPE, 2));
      client.on(root, remove(last.name()));
      page = client.on(root, readdir(last.cookie(), 200, TYPE));
    }
    seen.addAll(page.names());
    assertThat(seen).containsExactlyInAnyOrderElementsOf(names);
  }

  @Test
  void listingNeedsRoomForOneEntryAndACookieThatIsNotReserved() {
    client.on(root, mkdir("d"));
    // The verifier, one entry without attributes, the terminator and the eof flag.
    int exact = 8 + 28 + 8;
    assertThat(client.on(root, readdir(0, exact)).names()).containsExactly("d");
    assertFails(TOOSMALL, () -> client.on(root, readdir(0, exact - 1)));
    assertFails(BAD_COOKIE, () -> client.on(root, readdir(2, 4096)));
  }

  @Test
  void listingOfAnUnsearchableDirectoryGivesNoHandles() {
    Bytes directory = client.follow(root, create(xdr(2), "d", attribute(MODE, 0744)));
    client.on(directory, mkdir("e"));
    client.connection().as(USER);
    assertFails(ACCESS, () -> client.on(directory, readdir(0, 4096, FILEHANDLE)));
    assertThat(client.on(directory, readdir(0, 4096, RDATTR_ERROR, FILEHANDLE)).entries())
        .extracting(Listed::attributes)
        .containsExactly(attribute(RDATTR_ERROR, 13));
  }
}
