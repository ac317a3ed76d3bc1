package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;

/**
 * Mounts a deployment with the Linux client, first from outside the admitted network and then from
 * inside it. It is one machine and one command, so only the address can make the difference.
 */
final class Admission {
  static final String NETWORK = "10.20.1.0/24";

  /**
   * Where claims are served, everybody may enter the root, which hides the volumes they may not.
   */
  private static final String REFUSED =
      "access denied by server|reason given by server: No such file or directory";

  private static final String SCRIPT =
      """
      outside=10.20.2.7 inside=10.20.1.7
      for address in $outside $inside; do ip address add $address dev vec0; done
      echo "reached through $(hostname -i)"; pause addressed
      mount_from() { ip route replace %1$s via $SERVER src $1; mount -t nfs -o '%3$s' '%1$s:%2$s' $MNT; }

      if mount_from $outside 2>&1; then echo 'an outsider got in'; exit 1; fi
      mount_from $inside
      mkdir -m 700 $MNT/www; chown 33:33 $MNT/www
      setpriv --reuid=33 --regid=33 --clear-groups sh -c 'seq 100000 >$MNT/www/page'

      umount $MNT; mount_from $inside
      seq 100000 | cmp - $MNT/www/page
      echo "owners" $(stat -c %%u:%%g $MNT/www $MNT/www/page)
      echo "size" $(df -B1 --output=size $MNT | tail -1)
      """;

  private Admission() {}

  /** Returns the size in bytes that the client sees. The machine must have the server's address. */
  static long assertOnlyInsidersMount(
      Sandbox sandbox, PrivateMachine machine, String address, String path, List<String> options)
      throws Exception {
    KernelClient.Guest guest =
        KernelClient.unmounted(sandbox, "--direct")
            .through(machine.entry())
            .start(SCRIPT.formatted(address, path, String.join(",", options)));
    guest.awaitPause("addressed");
    String gateway = guest.process().awaitOutput("reached through (.*)").group(1);
    machine.start("ip route add 10.20.0.0/16 via " + gateway).finish().succeeded();
    guest.resume();

    assertThat(guest.finish().succeeded())
        .containsPattern(REFUSED)
        .contains("owners 33:33 33:33\n");
    return Long.parseLong(guest.process().awaitOutput("size (\\d+)").group(1));
  }
}
