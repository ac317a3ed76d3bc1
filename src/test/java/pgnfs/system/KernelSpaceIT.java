package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
import pgnfs.launch.Outcome;
import pgnfs.system.KernelShell.Place;
import pgnfs.testing.TestDatabase;

/** Quotas and the commands about space, on mounted volumes. Each test has a volume of its own. */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class KernelSpaceIT {
  private static final String FULL = "No space left on device";

  @AutoClose private final Sandbox sandbox = new Sandbox();
  private final TestDatabase database = sandbox.database();
  private final Pgnfs pgnfs = Pgnfs.on(sandbox, database);
  private KernelShell shell;

  @BeforeAll
  void boot() throws Exception {
    KernelClient.checkMachine();
    shell = new KernelShell(sandbox, pgnfs.serve());
  }

  @ParameterizedTest(name = "{0}")
  @ValueSource(strings = {"3", "4.2"})
  void fullVolumeRefusesMoreUntilFilesAreRemovedOrItGrows(String version) throws Exception {
    String volume = "quota" + version;
    pgnfs.run("volume", "create", volume, "--size=4M", "--files=4").succeeded();
    Place here = shell.mount(volume, version);
    here.run(write("a", 3));
    assertThat(df(here)).isEqualTo("4M 3M 1M 4 2");

    assertThat(here.attempt(write("b", 2)).out()).contains(FULL);
    assertThat(here.attempt("touch c d").out())
        .contains(FULL)
        .contains("'d'")
        .doesNotContain("'c'");
    here.run("rm a b; " + write("d", 4));

    pgnfs.run("volume", "set", volume, "--size=8M", "--files=10").succeeded();
    here.run(write("e", 2) + "; touch f g");
    assertThat(df(here)).isEqualTo("8M 6M 2M 10 6");

    pgnfs.run("volume", "set", volume, "--size=1M").succeeded();
    assertThat(here.attempt(write("f", 1)).out()).contains(FULL);
    assertThat(here.run("cold; wc -c <d; rm d e; echo fits >f; cat f"))
        .isEqualTo("4194304\nfits\n");
  }

  @Test
  void listShowsWhatASnapshotHoldsUntilThatIsDeletedAndVacuumed() throws Exception {
    pgnfs.run("volume", "create", "held", "--compression=zstd").succeeded();
    Place here = shell.mount("held", "4.1");
    here.run(write("random", 2) + "; head -c 3M /dev/zero | tr '\\0' a >text");
    assertThat(df(here)).as("df with no quota").matches("\\S+T 5M .*");
    pgnfs.run("snapshot", "create", "held", "old").succeeded();
    here.run("rm random");
    assertThat(pgnfs.run("volume", "list").succeededQuietly())
        .containsPattern("NAME +SERVER +USED +SIZE +FILES +STORED +SNAPSHOTS")
        .containsPattern("held +default +3.0 MiB +- +2 +2.0 MiB +2.0 MiB +zstd");

    pgnfs.run("snapshot", "delete", "held", "old").succeeded();
    assertThat(pgnfs.run("vacuum").succeededQuietly()).contains("held: freed");
    assertThat(pgnfs.run("volume", "list").succeededQuietly())
        .containsPattern("held +default +3.0 MiB +- +2 +\\d+ B +0 B +zstd");
  }

  @Test
  void damagedFileIsAnIoErrorAndCheckNamesIt() throws Exception {
    pgnfs.run("volume", "create", "damaged").succeeded();
    Place here = shell.mount("damaged", "4.1");
    try (var sql = new Application(database.address())) {
      // Written by SQL, so that no cache has their contents.
      sql.run(
          "SELECT pgnfs.write_file('damaged', '/dir/' || name, name::bytea) FROM unnest('{good,bad}'::text[]) name");
      assertThat(pgnfs.run("check", "damaged", "--data").succeededQuietly()).contains("no damage");
      sql.run(
          "UPDATE pgnfs_store.blob SET plain = 'BAD', packed = NULL WHERE coalesce(plain, packed) = 'bad'; SELECT pgnfs.sync('damaged')");
    }

    Outcome check = pgnfs.run("check", "damaged", "--data");
    assertThat(check.status()).isOne();
    assertThat(check.out()).contains("damaged:/dir/bad").doesNotContain("good");
    assertThat(here.attempt("cat dir/good dir/bad").out())
        .isEqualTo("goodcat: dir/bad: Input/output error\n");
  }

  private static String write(String name, int mebibytes) {
    return "dd if=/dev/urandom of=%s bs=1M count=%d conv=fsync status=none"
        .formatted(name, mebibytes);
  }

  /** Returns the size, the bytes used and free, and the files allowed and used. */
  private static String df(Place place) throws Exception {
    return place
        .run("df -h --output=size,used,avail,itotal,iused . | tail -n 1 | xargs")
        .replace(".0", "")
        .strip();
  }
}
