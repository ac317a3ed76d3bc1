package pgnfs.nfs3;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.cli.service.ServiceFixture;
import pgnfs.testing.Tables;
import pgnfs.wire.Nfs3Client;

/** Files that are in several places, or move. The tests of borders have each procedure. */
class SubdirectoryExportsTest extends ServiceFixture {
  private static final String OPEN = " *(rw,no_root_squash)\n";

  private Bytes inside;
  private Bytes outside;

  @BeforeEach
  void makeDirectories() throws IOException {
    inside = client.mkdir(root, "inside", 0777);
    outside = client.mkdir(root, "outside", 0777);
  }

  @Test
  void handleDoesNotFollowAFileOutOfTheExportAndDotDotStays() throws IOException {
    Bytes leaving = client.mkdir(inside, "leaving", 0777);
    Bytes left = client.create(leaving, "file");
    Bytes coming = client.create(outside, "coming");
    Bytes removed = client.create(inside, "removed");
    client.rename(inside, "leaving", outside, "leaving");
    client.rename(outside, "coming", inside, "coming");
    client.remove(inside, "removed");
    confine();

    assertFails(STALE, () -> client.getattr(left));
    assertFails(STALE, () -> client.lookup(leaving, ".."));
    assertFails(STALE, () -> client.getattr(removed));
    assertThat(client.lookup(inside, "coming")).isEqualTo(coming);
    assertThat(client.read(coming, 0, 1).eof()).isTrue();
    assertThat(client.lookup(inside, "..")).isEqualTo(inside);
  }

  @Test
  void fileWithHardLinksIsInsideWhileAnyNameIs() throws IOException {
    Bytes file = client.create(inside, "first");
    client.link(file, outside, "second");
    client.link(file, outside, "newest");
    restart();
    confine();
    assertThat(client.read(file, 0, 1).eof()).isTrue();

    bySql("remove", "'outside/newest'");
    assertThat(client.read(file, 0, 1).eof()).isTrue();
    bySql("remove", "'inside/first'");
    assertFails(STALE, () -> client.read(file, 0, 1));
  }

  @Test
  void innerRuleHoldsHoweverTheClientCameAndInSnapshotsToo() throws IOException {
    Bytes secret = client.create(outside, "secret");
    Bytes shared = client.create(outside, "shared");
    client.link(shared, inside, "shared");
    bySql("create_snapshot", "'then'");
    Bytes past = client.lookup(client.lookup(root, ".snapshots"), "then");
    Bytes pastSecret = client.lookup(client.lookup(past, "outside"), "secret");
    String top = "/" + volume.name();
    export(top + " 127.0.0.1(rw,no_root_squash)\n" + top + "/outside *(ro)");

    assertFails(ROFS, () -> client.write(secret, 0, Bytes.utf8("x"), 2));
    assertFails(XDEV, () -> client.link(secret, inside, "mine"));
    assertThat(client.write(shared, 0, Bytes.utf8("x"), 2).count()).isEqualTo(1);
    assertThat(client.lookup(outside, "..")).isEqualTo(root);

    export(top + OPEN + top + "/outside *(rw)");
    assertFails(XDEV, () -> client.link(secret, inside, "mine"));
    assertFails(XDEV, () -> client.rename(outside, "secret", inside, "mine"));

    export(top + OPEN);
    client.setattr(secret, Nfs3Client.mode(0600));
    assertThat(client.read(pastSecret, 0, 1).eof()).isTrue();
    export(top + OPEN + top + "/outside *(rw)");
    assertFails(ACCES, () -> client.read(pastSecret, 0, 1));
  }

  @Test
  void directoryThatIsMovedInDoesNotBringItsPast() throws IOException {
    Bytes project = client.mkdir(outside, "project", 0777);
    client.create(project, "secret");
    bySql("create_snapshot", "'then'");
    client.remove(project, "secret");
    client.rename(outside, "project", inside, "project");
    confine();

    Bytes past = client.lookup(client.lookup(project, ".snapshots"), "then");
    assertFails(STALE, () -> client.lookup(past, "secret"));
    assertFails(STALE, () -> client.readdir(past, 0, 4096));
  }

  private void confine() {
    export("/" + volume.name() + "/inside" + OPEN);
  }

  private void bySql(String function, String arguments) {
    try (var sql = new Tables(storage.database())) {
      sql.run("SELECT pgnfs.%s('%s', %s)".formatted(function, volume.name(), arguments));
      sql.run("SELECT pgnfs.sync('%s')".formatted(volume.name()));
    }
  }
}
