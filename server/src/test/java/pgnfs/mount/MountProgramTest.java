package pgnfs.mount;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.cli.service.ServiceFixture;
import pgnfs.wire.Nfs3Client;
import pgnfs.xdr.XdrReader;
import pgnfs.xdr.XdrWriter;

class MountProgramTest extends ServiceFixture {
  private XdrReader call(int procedure, Consumer<XdrWriter> arguments) throws IOException {
    return client.rpc().call(Nfs3Client.MOUNT, 3, procedure, arguments);
  }

  private List<String> dump() throws IOException {
    XdrReader in = call(2, out -> {});
    var entries = new ArrayList<String>();
    while (in.readBoolean()) {
      entries.add(in.readOpaque() + ":" + in.readOpaque());
    }
    return entries;
  }

  private List<String> exported() throws IOException {
    XdrReader in = call(5, out -> {});
    var entries = new ArrayList<String>();
    while (in.readBoolean()) {
      Bytes path = in.readOpaque();
      while (in.readBoolean()) {
        entries.add(path + " " + in.readOpaque());
      }
    }
    return entries;
  }

  private String path(String rest) {
    return "/" + volume.name() + rest;
  }

  @Test
  void anyDirectoryOfAVolumeCanBeMounted() throws IOException {
    Bytes inner = client.mkdir(client.mkdir(root, "a", 0755), "b", 0755);
    assertThat(client.mount(path("//a/./b/"))).isEqualTo(inner);
    assertThat(client.mount(path("/a/../.."))).isEqualTo(root);
  }

  @Test
  void pathThatIsNoDirectoryIsRefused() throws IOException {
    client.create(root, "file");
    client.symlink(root, "link", "file");
    client.symlink(root, "loop", "loop");
    assertFails(NOTDIR, () -> client.mount(path("/link")));
    assertFails(INVAL, () -> client.mount(path("/loop")));
    assertFails(NOENT, () -> client.mount(path("/missing")));
    assertFails(NAMETOOLONG, () -> client.mount(path("/" + "x".repeat(256))));
    assertFails(NOENT, () -> client.mount("/missing"));
    assertFails(NOENT, () -> client.mount("/"));
  }

  @Test
  void mountPassesPrivateDirectoriesAndLinksAsMountdDoes() throws IOException {
    Bytes closed = client.mkdir(root, "private", 0700);
    Bytes open = client.mkdir(closed, "open", 0777);
    client.symlink(closed, "relative", "../private//open/");
    client.symlink(root, "absolute", path("/private/relative"));
    client.symlink(open, "away", "/data");

    for (String rules : List.of(path(" *(rw)"), path("/private/open *(rw)"))) {
      export(rules);
      for (String way : List.of("/private/open", "/private/relative", "/absolute")) {
        assertThat(client.mount(path(way))).isEqualTo(open);
      }
      assertFails(ACCES, () -> client.mount(path("/absolute/away")));
    }
    export(path(" *(rw)"));
    assertFails(ACCES, () -> client.lookup(closed, "open"));
  }

  @Test
  void listsShowAConfinedClientOnlyItsExports() throws IOException {
    client.mkdir(root, "a b", 0755);
    client.mkdir(root, "secret", 0755);
    export(path("/secret *\n") + path("/a\\040b *"));
    client.mount(path("/secret"));
    client.mount(path("/a b"));
    export(path("/a\\040b 127.0.0.1\n") + path("/secret 10.0.0.1"));

    assertThat(exported()).containsExactly(path("/a b 127.0.0.1"));
    assertThat(dump()).containsExactly("127.0.0.1:" + path("/a b"));
  }

  @Test
  void refusedClientCannotTellWhichVolumesExist() throws IOException {
    export("/ 10.0.0.0/8");
    assertFails(ACCES, () -> client.mount(path("")));
    assertFails(ACCES, () -> client.mount("/missing"));
    assertThat(exported()).isEmpty();
    assertThat(dump()).isEmpty();
  }

  @Test
  void exportListsTheVolumesThatTheClientMayUse() throws IOException {
    export(path(" 127.0.0.0/8 10.0.0.1\n/data 10.0.0.1\n/missing *"));
    assertThat(exported()).containsExactly(path(" 127.0.0.0/8"));
  }

  @Test
  void dumpFollowsMountsAndUnmounts() throws IOException {
    client.mount("/data");
    client.mount("/data");
    assertThat(dump()).containsExactly("127.0.0.1:" + path(""), "127.0.0.1:/data");
    call(3, out -> out.writeString(path("")));
    assertThat(dump()).containsExactly("127.0.0.1:/data");
    call(4, out -> {});
    assertThat(dump()).isEmpty();
  }

  @Test
  void fullDumpListForgetsItsOldestEntry() throws IOException {
    for (int slashes = 1; slashes <= MountList.MAX_ENTRIES; slashes++) {
      client.mount(path("/".repeat(slashes)));
    }
    assertThat(dump()).hasSize(MountList.MAX_ENTRIES).startsWith("127.0.0.1:" + path("/"));
  }
}
