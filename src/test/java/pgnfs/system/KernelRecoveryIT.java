package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import pgnfs.launch.Server;
import pgnfs.testing.TestCluster;
import pgnfs.testing.TestDatabase;

/** Runs the recovery of docs/replication.md, with mounts of both sides. */
class KernelRecoveryIT {
  @AutoClose private final Sandbox sandbox = new Sandbox();

  @Test
  void manualRecoversFromTheCopyAndGoesBack() throws Exception {
    assumeTrue(!TestCluster.isUsed(), "replication is refused on Citus");
    List<String> page = new Page("replication.md").blocks("Recovering from the copy", "sh");
    TestDatabase main = sandbox.database();
    TestDatabase spare = sandbox.database();
    Server mainServer = Pgnfs.on(sandbox, main).serve();
    Server spareServer = Pgnfs.on(sandbox, spare).serve();
    Pgnfs admin = Pgnfs.on(sandbox, main).with("MAIN", main.url()).with("SPARE", spare.url());
    Application application = sandbox.add(new Application(main.address()));
    var client = new KernelShell(sandbox, mainServer);
    var other = new KernelShell(sandbox, spareServer);
    KernelShell.Place data = client.mount("data", "4.2");
    data.run(
        "mkdir d; head -c 3M /dev/urandom >d/large; sha256sum d/large >sum; echo one >note; ln note d/link");
    application.column("SELECT pgnfs.create_snapshot('data', 'monday')");
    admin.shell(page.get(0)).succeededQuietly();
    KernelShell.Place copy = other.mount("files", "4.2", "actimeo=0");
    assertThat(copy.run("cat note")).isEqualTo("one\n");
    assertThat(copy.attempt("touch new").out()).contains("Read-only file system");

    data.run("echo two >>note; mv d e; sed -i s,d/,e/, sum");
    assertThat(admin.shell(page.get(0)).succeededQuietly())
        .containsPattern("Sent 5 changed files \\(\\d+ B");
    assertThat(copy.run("sha256sum --quiet -c sum; cat e/link .snapshots/monday/note"))
        .isEqualTo("one\ntwo\none\n");
    data.run("echo never sent >late");

    assertThat(admin.shell(page.get(1) + page.get(2)).succeededQuietly())
        .contains("monday", "replica-", "no damage");
    copy.run("echo three >>note; mkdir made");
    assertThat(admin.shell(page.get(0)).err()).contains("has changed on its own");

    assertThat(admin.shell(page.get(3)).succeeded()).containsPattern("changed files \\(\\d+ B");
    copy.run("echo four >>note");
    admin.shell(page.get(4)).succeededQuietly();

    assertThat(
            client
                .mount("data", "4.2")
                .run("sha256sum --quiet -c sum; echo five >>note; cat e/link; ls"))
        .isEqualTo("one\ntwo\nthree\nfour\nfive\ne\nmade\nnote\nsum\n");
    assertThat(data.run("cat late")).isEqualTo("never sent\n");
  }
}
