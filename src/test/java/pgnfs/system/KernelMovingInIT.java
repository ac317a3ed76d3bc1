package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Stopwatch;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledIfSystemProperty;
import pgnfs.testing.TestDatabase;

/**
 * Runs the move of docs/import-export.md on a guest that is the old server, with Linux's own nfsd,
 * and a client of both servers.
 */
class KernelMovingInIT {
  private static final String OLD_SERVER =
      """
      mount -t tmpfs -o mode=755 tmpfs /srv; mkdir /srv/files /run/old
      touch /var/lib/nfs/{etab,rmtab}; mount -t nfsd nfsd /proc/fs/nfsd; rpcbind
      exportfs -i -o rw,fsid=0,no_root_squash,no_subtree_check '*:/srv/files'
      rpc.mountd; rpc.nfsd 4
      mount -t nfs -o vers=3,nolock 127.0.0.1:/srv/files /run/old
      cd /run/old; mkdir team spool; seq 100000 >team/plan; ln team/plan link; ln -s team here; truncate -s 1G sparse
      chmod 750 team; setfacl -m u:1003:rx team; setfacl -dm u:1003:rw team
      """;

  /**
   * It adds, renames and removes, and turns a file into a directory and back, until it is told to
   * stop.
   */
  private static final String WORK =
      """
      (for ((n = 0; ; n++)); do
         echo $n >>log; echo $n >spool/new; mv spool/new spool/$((n % 7))
         if [ -d flip ]; then rm -r flip; echo $n >flip; else rm -f flip; mkdir flip; echo $n >flip/in; fi
         [ ! -e /run/stop ] || break; sleep 1
       done; touch /run/stopped) >/dev/null 2>&1 &
      """;

  /** An ACL's mask is in the old mode and not in the new. */
  private static final String DESCRIBE =
      """
      find . -name team -printf '%p %U %T@\\n' -o -type d -printf '%p %m %U %T@\\n' -o -printf '%p %y %m %U %n %s %T@ %l\\n' | sort
      find . -type f -size -9M -exec cksum {} + | sort""";

  @AutoClose private final Sandbox sandbox = new Sandbox();

  private static List<String> commands() throws IOException {
    return new Page("import-export.md").blocks("Moving in from another NFS server", "sh");
  }

  /** Java is slow to start in the guest, so this short form has a local tree and no old server. */
  @Test
  void manualMovesALocalTreeThatIsInUse() throws Exception {
    List<String> page =
        commands().stream().map(block -> block.replace("/srv/files", "files")).toList();
    Pgnfs pgnfs = Pgnfs.on(sandbox, sandbox.database());
    String work = "mkdir -p files/spool; cd files\n" + WORK.replace("/run/", "../") + "cd ..\n";
    String stop = "touch stop; wait; rm files/spool/0\n";

    assertThat(pgnfs.shell(work + page.get(0) + page.get(1) + stop + page.get(3)).succeeded())
        .contains("Unchanged: ");

    assertThat(
            pgnfs
                .shell(page.get(4) + "pgnfs export files@moved-in out; diff -r files out")
                .succeeded())
        .doesNotContain(" ./");
  }

  @Test
  @EnabledIfSystemProperty(named = "pgnfs.nfsd", matches = "true")
  void manualMovesATreeThatLinuxServes() throws Exception {
    Needs.programs("rpc.nfsd", "setfacl");
    List<String> page = commands();
    TestDatabase database = sandbox.database();
    Pgnfs pgnfs = Pgnfs.on(sandbox, database);
    var shell =
        new KernelShell(
            new KernelClient(sandbox, pgnfs.serve(), "--no-mount", "--forward=" + database.port()));
    var server = new KernelShell.Place(shell, "/");
    var client = new KernelShell.Place(shell, "/run/old");
    String command =
        "export PGNFS_DATABASE=\"%s\"; pgnfs() { %s \"$@\"; }\n"
            .formatted(database.url().replaceFirst("@[^@:]*:", "@\\$SERVER:"), pgnfs.commandLine());
    server.run(OLD_SERVER);
    client.run(WORK);

    assertThat(server.run(command + page.get(0) + page.get(1))).contains("Unchanged: ");

    client.run(
        "touch /run/stop; until [ -e /run/stopped ]; do sleep 0.1; done; rm spool/0; echo last >>team/plan");
    var pause = Stopwatch.createStarted();
    assertThat(server.run(command + page.get(2) + page.get(3)))
        .contains("Newer in the volume, and replaced: 0.");
    KernelShell.Place moved = shell.mount("files", "4.2");
    System.out.println("The pause took " + pause + ".");

    assertThat(client.attempt("touch forgotten").out()).contains("Read-only file system");
    assertThat(moved.run(DESCRIBE))
        .contains("./flip")
        .isEqualTo(new KernelShell.Place(shell, "/srv/files").run(DESCRIBE));
    moved.run(
        "as() { setpriv --reuid=$1 --regid=$1 --clear-groups tail -n 1 team/plan; }; as 1003 | grep last; no as 1004");
    assertThat(server.run(command + page.get(4))).doesNotContain(" ./").contains("Deleted: 0.");
  }
}
