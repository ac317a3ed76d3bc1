package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import com.google.common.io.MoreFiles;
import com.google.common.io.RecursiveDeleteOption;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import pgnfs.launch.Server;

/** A jar needs nothing that Git or Docker leaves out, and nothing beside it once it is built. */
@Tag("deployment")
class CloneBuildIT {
  /** Commits to a repository of its own, so that work which is not yet committed is tested too. */
  private static final String CLONE =
      """
      unset $(git rev-parse --local-env-vars)
      export GIT_CONFIG_GLOBAL=/dev/null
      git init -q --bare origin
      git --git-dir=origin --work-tree="$0" add -A
      git --git-dir=origin --work-tree="$0" -c user.name=test -c user.email=test@example.com commit -qm all
      git clone -q origin clone
      """;

  @AutoClose private final Sandbox sandbox = new Sandbox();

  @Test
  void dockerfilesBuildOfACloneGivesAJarThatServesAlone() throws Exception {
    Needs.programs("git", "mvn", "nfs-cp");
    sandbox.run("sh", "-ec", CLONE, Dockerfile.PROJECT.toString()).succeeded();
    Dockerfile.Stage build = Dockerfile.buildStage();
    assertThat(build.only("COPY")).isEqualTo(". .");
    Path context = Dockerfile.copyContext(sandbox.path("clone"), sandbox.path("context"));
    assertThat(context.resolve("docs")).doesNotExist();

    sandbox.run("sh", "-ec", "cd context; " + build.only("RUN")).succeeded();

    Path elsewhere = Files.createDirectory(sandbox.path("elsewhere"));
    for (String copy : Dockerfile.finalStage().all("COPY")) {
      List<String> words = Splitter.on(' ').splitToList(copy);
      if (copy.startsWith("--from=")) {
        Path jar = Path.of(build.only("WORKDIR")).relativize(Path.of(words.get(1)));
        Files.copy(context.resolve(jar), elsewhere.resolve(jar.getFileName()));
      } else {
        assertThat(context.resolve(words.get(0))).isRegularFile();
      }
    }
    MoreFiles.deleteRecursively(context, RecursiveDeleteOption.ALLOW_INSECURE);
    Path jar = elsewhere.resolve("pgnfs.jar");
    assertServes(Pgnfs.on(sandbox, sandbox.dataDirectory("data")).fromJar(jar));
  }

  private void assertServes(Pgnfs pgnfs) throws Exception {
    Server server = pgnfs.serve("--postgres-bin=bundled");
    var client = new Libnfs(sandbox, server.port());
    client.write("data/a", "hello").succeeded();
    assertThat(client.cat("data/a").succeeded()).isEqualTo("hello");
    server.stop().succeededQuietly();
  }
}
