package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestInstance;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgnfs.launch.Server;
import pgnfs.wire.Authority;

/**
 * TLS through Linux 6.12 and tlshd. The volume "data" asks for TLS, and "mutual" for a certificate.
 */
@TestInstance(TestInstance.Lifecycle.PER_CLASS)
class KernelTlsIT {
  private static final String TLSHD_SETTINGS =
      """
      [authenticate.client]
      x509.truststore=%s
      x509.certificate=%s
      x509.private_key=%s
      """;

  @AutoClose private final Sandbox sandbox = new Sandbox();
  private Pgnfs pgnfs;
  private KernelShell.Place guest;

  @BeforeAll
  void serve() throws Exception {
    KernelClient.checkNewerKernel();
    var authority = new Authority(sandbox.path("ours")).issue("nfs-server").issue("client");
    pgnfs = Pgnfs.on(sandbox, sandbox.database());
    Server server =
        pgnfs.serve(
            "--tls-cert=" + authority.certificate("nfs-server"),
            "--tls-key=" + authority.key("nfs-server"),
            "--tls-client-ca=" + authority.certificate(),
            "--export=/data 127.0.0.1(rw,no_root_squash,xprtsec=tls)",
            "--export=/mutual 127.0.0.1(rw,no_root_squash,xprtsec=mtls)");
    pgnfs.run("volume", "create", "mutual").succeeded();
    Path settings =
        Files.writeString(
            sandbox.path("tlshd.conf"),
            TLSHD_SETTINGS.formatted(
                authority.certificate(), authority.certificate("client"), authority.key("client")));
    var shell = new KernelShell(new KernelClient(sandbox, server, "--no-mount", "--kernel=6.12"));
    guest = new KernelShell.Place(shell, "/run");
    guest.run("modprobe tls; tlshd -s -c %s >tlshd.log 2>&1 &".formatted(settings));
  }

  @ParameterizedTest
  @CsvSource({
    "data, tls, 3", "data, tls, 4.1", "data, tls, 4.2",
    "mutual, mtls, 3", "mutual, mtls, 4.1", "mutual, mtls, 4.2"
  })
  void fileComesBackAsItWasWritten(String volume, String security, String version)
      throws Exception {
    if (version.equals("3")) {
      Needs.nativeEngine("a MOUNT without TLS for a volume that asks for it");
    }
    guest.run(
        mount(volume, security, version)
            + """

            grep -q "$MNT .*xprtsec=%s" /proc/mounts
            head -c 3M /dev/urandom >noise; cp noise $MNT/noise; cold; cmp noise $MNT/noise
            umount $MNT"""
                .formatted(security));
  }

  @Test
  void mountThatLacksWhatItsRuleAsksIsRefused() throws Exception {
    guest.run("no " + mount("data", "none", "4.2") + "\nno " + mount("mutual", "tls", "4.2"));
  }

  @Test
  void recallReachesTheClientOverTls() throws Exception {
    Needs.nativeEngine("delegations");
    sql("SELECT pgnfs.write_file('data', 'recalled', 'old')");
    guest.run(mount("data", "tls", "4.2") + "; cat $MNT/recalled $MNT/recalled");

    sql("SELECT pgnfs.append_file('data', 'recalled', 'er')");

    assertThat(guest.run("cat $MNT/recalled")).isEqualTo("older");
    assertThat(guest.run("grep DELEGRETURN /proc/self/mountstats; umount $MNT"))
        .contains("DELEGRETURN: 1 ");
  }

  private void sql(String change) throws Exception {
    pgnfs.run("sql", change).succeeded();
    pgnfs.run("sql", "SELECT pgnfs.sync('data')").succeeded();
  }

  private static String mount(String volume, String security, String version) {
    return "mount -t nfs -o vers=%s,xprtsec=%s,proto=tcp,port=$PORT,retry=0%s nfs-server:/%s $MNT"
        .formatted(version, security, version.equals("3") ? ",mountport=$PORT,nolock" : "", volume);
  }
}
