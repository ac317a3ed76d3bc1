package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import pgnfs.launch.Outcome;

/** The README's commands, on the ports that they use, and with a client that has stock settings. */
class ReadmeIT {
  private static final String JAVA = "java -jar server/target/pgnfs.jar";

  /** Both users make a file in the volume's root by O_CREAT, and open it that way again. */
  private static final String USE =
      """
      [ "$(cat /proc/sys/fs/protected_regular)" = 2 ]
      %1$s
      for uid in 0 1000; do
        setpriv --reuid=$uid --regid=$uid --clear-groups sh -ec \\
          "cd /mnt; echo one >f$uid; echo two >>f$uid; mkdir d$uid; cp f$uid d$uid"
      done
      chmod 600 /mnt/f0
      umount /mnt; %1$s
      echo $(stat -c %%u /mnt/f0 /mnt/f1000) $(cat /mnt/d0/f0 /mnt/d1000/f1000)
      """;

  @AutoClose private final Sandbox sandbox = new Sandbox();
  private PrivateMachine machine;
  private Pgnfs pgnfs;

  @BeforeEach
  void becomeAnOrdinaryUserOfAFreshMachine() throws Exception {
    KernelClient.checkMachine();
    Needs.programs("nfs-cat");
    machine = new PrivateMachine(sandbox);
    Path home = sandbox.path("home");
    sandbox.dataDirectory("home/.local/share/pgnfs");
    pgnfs = Pgnfs.asOrdinaryUser(sandbox, home);
    List<String> prefix = new ArrayList<>(List.of(machine.entry()));
    prefix.addAll(Needs.unprivileged());
    pgnfs.through(prefix.toArray(String[]::new));
  }

  @Test
  void localCommandsServeAMountAndTheServersUserButNoOtherUser() throws Exception {
    serve(block("&& " + JAVA).replaceFirst(".*&& ", ""));

    // The guest stands for the server's own machine, so its relay stands for 127.0.0.1.
    String mount = mountCommand().replace("127.0.0.1", "$SERVER");
    KernelClient client = KernelClient.unmounted(sandbox, "--forward=2049");
    assertThat(client.through(machine.entry()).run(USE.formatted(mount)).succeeded())
        .isEqualTo("0 1000 one two one two\n");

    assertThat(readAsRoot(String.join(" ", Needs.unprivileged())).succeeded())
        .isEqualTo("one\ntwo\n");
    Outcome stranger = readAsRoot("setpriv --reuid=1003 --regid=1003 --clear-groups");
    assertThat(stranger.status()).isNotZero();
    assertThat(stranger.err()).contains("MNT3ERR_ACCES");
  }

  @Test
  void networkCommandServesRootAndAnOrdinaryUser() throws Exception {
    DataDirectory database = sandbox.dataDirectory("home/database");
    String url = pgnfs.run("url", "--data-dir=" + database).succeeded().strip();
    serve(block("--bind").replace("postgres://USER:PASSWORD@HOST/DATABASE", "'" + url + "'"));
    machine.addAddress("10.0.0.1");

    String join =
        """
        ip address add 10.0.0.7 dev vec0; ip route add 10.0.0.1 via $SERVER src 10.0.0.7
        echo "reached through $(hostname -i)"; pause addressed
        """;
    KernelClient.Guest guest =
        KernelClient.unmounted(sandbox, "--direct")
            .through(machine.entry())
            .start(join + USE.formatted(mountCommand().replace("127.0.0.1", "10.0.0.1")));
    guest.awaitPause("addressed");
    String gateway = guest.process().awaitOutput("reached through (.*)").group(1);
    machine.start("ip route add 10.0.0.7 via " + gateway).finish().succeeded();
    guest.resume();

    assertThat(guest.finish().succeeded()).endsWith("65534 1000 one two one two\n");
  }

  private void serve(String commands) throws Exception {
    pgnfs
        .startShell(commands.replace(JAVA, "exec " + pgnfs.commandLine()))
        .awaitOutput("mount -t nfs");
  }

  private Outcome readAsRoot(String asUser) throws Exception {
    String url = "nfs://127.0.0.1/data/f0?nfsport=2049&mountport=2049&uid=0&gid=0";
    return machine.start(asUser + " nfs-cat '" + url + "'").finish();
  }

  private static String mountCommand() throws IOException {
    return block("sudo mount").replace("sudo ", "").strip();
  }

  /** Returns the README's first block of commands that has the text. */
  private static String block(String text) throws IOException {
    return Pattern.compile("```sh\n(.*?)```", Pattern.DOTALL)
        .matcher(Files.readString(Path.of("../../README.md")))
        .results()
        .map(block -> block.group(1))
        .filter(block -> block.contains(text))
        .findFirst()
        .orElseThrow();
  }
}
