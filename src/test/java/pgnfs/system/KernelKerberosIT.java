package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;

import java.nio.file.Files;
import java.nio.file.Path;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import pgnfs.launch.Server;
import pgnfs.testing.Relay;
import pgnfs.wire.Kdc;

/** The Linux client with tickets from an MIT KDC. */
class KernelKerberosIT {
  private static final String SCRIPT =
      """
      mkdir /run/rpc_pipefs; mount -t rpc_pipefs none /run/rpc_pipefs
      export KRB5_CONFIG=%1$s
      rpc.gssd -k %2$s -p /run/rpc_pipefs -d /run
      kinit -k -t %3$s -c /run/krb5cc_5001 alice; chown 5001 /run/krb5cc_5001
      kinit -k -t %4$s -c /run/krb5cc_5002 bob; chown 5002 /run/krb5cc_5002
      alice() { setpriv --reuid=5001 --regid=5001 --clear-groups "$@"; }
      bob() { setpriv --reuid=5002 --regid=5002 --clear-groups "$@"; }
      denied() { ! "$@" 2>/run/error && grep -q 'Permission denied' /run/error; }
      attach() { mount -t nfs -o retry=0,port=$PORT,$1 nfs-server:/data $MNT; }
      v3=vers=3,proto=tcp,mountport=$PORT,mountproto=tcp,nolock
      head -c 1200001 /dev/urandom >/run/secret
      umask 077

      if attach vers=4.2,sec=sys || attach $v3,sec=sys; then exit 1; fi
      for options in {$v3,vers=4.0,vers=4.2},sec={krb5,krb5i,krb5p}; do
        attach $options; hers=$MNT/hers,$options; his=$MNT/his,$options
        alice dd status=none if=/dev/stdin of=$hers bs=1M conv=fsync </run/secret
        bob sh -c "echo his >$his"
        denied bob cat $hers; denied alice cat $his; denied cat $hers
        [ "$(alice stat -c %%u:%%g $hers $his | xargs)" = '1000:100 1001:100' ]
        alice dd status=none if=$hers bs=1M iflag=direct | cmp - /run/secret
        umount $MNT; echo "passed $options"
      done

      attach $v3; grep -q sec=krb5p /proc/mounts; umount $MNT
      attach vers=4.2; grep -q sec=krb5p /proc/mounts
      alice sh -c "umask 0; echo first >$MNT/shared"
      alice chgrp $(getent group 100 | cut -d: -f1) $MNT/shared # Linux sends the name.
      alice flock $MNT/shared bash -ec "exec 3>>$MNT/shared
        pause holding; echo cut >&3; sync $MNT/shared
        pause again; echo restarted >&3; sync $MNT/shared"
      bob flock $MNT/shared cat $MNT/shared | xargs
      """;

  @AutoClose private final Sandbox sandbox = new Sandbox();

  @Test
  void everyFlavorMountsOnEveryVersionAndKeepsTwoUsersApart() throws Exception {
    Needs.nativeEngine("Kerberos");
    KernelClient.checkMachine();
    Needs.programs("rpc.gssd", "kinit");
    Kdc kdc = sandbox.add(new Kdc(sandbox.path("kdc"), "nfs/c1", "alice", "bob"));
    Path table =
        Files.writeString(
            sandbox.path("principals"), "alice@PGNFS.TEST 1000 100\nbob@PGNFS.TEST 1001 100\n");
    Server server =
        Pgnfs.on(sandbox, sandbox.database())
            .serve(
                "--keytab=" + kdc.keytab(Kdc.SERVICE),
                "--principals=" + table,
                "--lease=10s",
                "--export=/data 127.0.0.1(rw,sec=krb5p:krb5i:krb5)");
    Relay network = sandbox.add(new Relay(server::port));

    KernelClient.Guest guest =
        KernelClient.unmounted(
                sandbox, "--port=" + network.port(), "--hostname=c1", "--forward=" + kdc.port())
            .start(
                SCRIPT.formatted(
                    kdc.configuration("nfs-server"),
                    kdc.keytab("nfs/c1"),
                    kdc.keytab("alice"),
                    kdc.keytab("bob")));
    guest.awaitPause("holding");
    network.cut(); // The machine must bind its new connection to the session.
    guest.resume();
    guest.awaitPause("again");
    server.kill(); // Every context is lost, and the lock must be reclaimed.
    server.start();
    guest.resume();

    String output = guest.finish().succeeded();
    assertThat(output.lines().filter(line -> line.startsWith("passed "))).hasSize(9);
    assertThat(output).endsWith("first cut restarted\n");
  }
}
