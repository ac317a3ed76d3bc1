package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import pgnfs.system.KernelShell.Place;

/** ACLs as nfs4-acl-tools set and show them, and as the Linux client then meets them. */
class KernelAclsIT {
  private static final String AS =
      "as() { setpriv --reuid=$1 --regid=$1 --clear-groups bash -ec \"$2\"; }\n";

  @AutoClose private final Sandbox sandbox = new Sandbox();

  @Test
  void listThatIsSetOnVersion4IsReadBackInheritedAndEnforcedOnVersion3() throws Exception {
    Needs.nativeEngine("a way to set an ACL");
    KernelClient.checkMachine();
    Needs.programs("nfs4_setfacl", "nfs4_getfacl");
    var shell = new KernelShell(sandbox, Pgnfs.on(sandbox, sandbox.database()).serve());
    Place version4 = shell.mount("data", "4.2");
    Place version3 = shell.mount("data", "3");
    List<String> entries =
        List.of("A:fd:OWNER@:rwaDxtTcCy", "D:f:1002:wa", "A:fd:1001:rwaDx", "A:fdg:1002:rwax");

    String shown =
        version4.run(
            """
            mkdir team; nfs4_setfacl -s %s team
            grep -q 'Invalid argument' <<<$(nfs4_setfacl -a A::alice@example.org:r team 2>&1)
            (umask 077; echo one >team/by4)
            cold; nfs4_getfacl team | grep '^[AD]:'; stat -c %%a team team/by4
            """
                .formatted(String.join(",", entries)));
    assertThat(shown).isEqualTo(String.join("\n", entries) + "\n700\n600\n");

    String seen =
        version3.run(
            AS
                + """
                as 1001 'echo two >>team/by4; umask 007; set -C; echo three >team/by3'
                as 1002 'cat team/by4 team/by3'
                no as 1002 'echo x >>team/by4'
                no as 1002 'echo x >>team/by3'
                no as 1003 'ls team'
                chmod 600 team/by4
                no as 1001 'cat team/by4'
                """);
    assertThat(seen).isEqualTo("one\ntwo\nthree\n");
  }
}
