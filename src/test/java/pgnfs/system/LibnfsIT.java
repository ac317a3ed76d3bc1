package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Random;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import pgnfs.launch.Server;

/** The jar as libnfs sees it, on a database of an ordinary role. */
class LibnfsIT {
  @AutoClose private final Sandbox sandbox = new Sandbox();
  private final Pgnfs pgnfs = Pgnfs.on(sandbox, sandbox.emptyDatabase());

  @Test
  void fileGoesInAndComesOutOfAnotherProcess() throws Exception {
    byte[] contents = new byte[(5 << 20) + 123];
    new Random(1).nextBytes(contents);
    Server first = pgnfs.serve("--durability=relaxed");
    new Libnfs(sandbox, first.port())
        .put(Files.write(sandbox.path("in"), contents), "data/big")
        .succeeded();
    first.stop().succeededQuietly();

    var client = new Libnfs(sandbox, pgnfs.serve("--cache-size=off").port());
    client.get("data/big", sandbox.path("out")).succeeded();

    assertThat(sandbox.path("out")).hasBinaryContent(contents);
    assertThat(client.list("data").succeeded()).contains(contents.length + " big");
  }

  @Test
  void volumesComeAndGoWhileTheServerRuns() throws Exception {
    var client = new Libnfs(sandbox, pgnfs.serve().port());
    assertThat(client.write("photos/a", "early").status()).isNotZero();

    pgnfs.run("volume", "create", "photos").succeeded();
    client.write("photos/a", "hello").succeeded();
    assertThat(client.cat("photos/a").succeeded()).isEqualTo("hello");

    pgnfs.run("volume", "delete", "photos", "--yes").succeeded();
    assertThat(client.cat("photos/a").status()).isNotZero();
  }

  @Test
  void rulesOfTheFileAndTheFlagBothApply() throws Exception {
    pgnfs.run("volume", "create", "open").succeeded();
    pgnfs.run("volume", "create", "closed").succeeded();
    Path file = Files.writeString(sandbox.path("exports"), "/data 127.0.0.1(ro)\n");
    var client =
        new Libnfs(
            sandbox, pgnfs.serve("--exports=" + file, "--export=/open 127.0.0.0/8(rw)").port());

    client.list("data").succeeded();
    client.write("open/a", "x").succeeded();
    assertThat(client.write("data/a", "x").err()).contains("ROFS");
    assertThat(client.write("closed/a", "x").err()).contains("MNT3ERR_ACCES");
  }

  @Test
  void java25ServesWithoutAWarning() throws Exception {
    Path java = Needs.installation(Path.of("/usr/lib/jvm"), ".*\\b25\\b.*", "bin/java", "Java 25");
    Server server = Pgnfs.on(sandbox, sandbox.dataDirectory("data")).onJava(java).serve();
    var client = new Libnfs(sandbox, server.port());

    client.write("data/a", "hello").succeeded();
    assertThat(client.cat("data/a").succeeded()).isEqualTo("hello");
    server.stop().succeededQuietly();
  }
}
