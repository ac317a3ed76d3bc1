package pgnfs.system;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Base64;
import java.util.List;
import java.util.StringJoiner;
import java.util.regex.MatchResult;
import pgnfs.launch.Child;
import pgnfs.launch.Outcome;
import pgnfs.launch.Server;

/**
 * A {@link KernelClient} that boots once and then runs one script after another, in any number of
 * mounts. A test can so act between two scripts, and the tests of a class can share a boot.
 */
final class KernelShell {
  private static final String LOOP =
      """
      no() { if "$@" 2>/dev/null; then echo "should have failed: $*"; exit 1; fi; }
      cold() { sync; echo 3 >/proc/sys/vm/drop_caches; }
      set +e
      while read -r number script; do
        echo "<$number>"
        eval "$(base64 -d <<<"$script")" </dev/null 2>&1
        echo "</$number $?>"
      done
      """;

  /** A mount, or a directory in one. */
  record Place(KernelShell shell, String path) {
    /**
     * Runs a script here under {@code bash -eu}, with {@code no} and {@code cold} as a case has
     * them. The outcome's output includes the standard error.
     */
    Outcome attempt(String script) throws Exception {
      return shell.evaluate("(set -e; cd " + path + "\n" + script + "\n)");
    }

    String run(String script) throws Exception {
      return attempt(script).succeeded();
    }

    /** Makes a directory here. */
    Place directory(String name) throws Exception {
      run("mkdir " + name);
      return new Place(shell, path + "/" + name);
    }

    /** Opens a file to read and write, for all later scripts. Bash needs descriptors below 20. */
    void open(int descriptor, String name) throws Exception {
      shell.evaluate("exec " + descriptor + "<>" + path + "/" + name).succeeded();
    }

    void close(int descriptor) throws Exception {
      shell.evaluate("exec " + descriptor + ">&-").succeeded();
    }
  }

  private final Child guest;
  private int scripts;

  KernelShell(Sandbox sandbox, Server server) throws IOException {
    this(new KernelClient(sandbox, server, "--no-mount"));
  }

  KernelShell(KernelClient client) throws IOException {
    guest = client.start(LOOP).process();
  }

  /** Mounts a volume, with caches of its own. */
  Place mount(String volume, String version, String... options) throws Exception {
    var all = new StringJoiner(",").add("vers=" + version).add("port=$PORT,proto=tcp,nosharecache");
    if (version.equals("3")) {
      all.add("mountport=$PORT,nolock");
    }
    List.of(options).forEach(all::add);
    String path = "/run/mount" + scripts;
    evaluate("mkdir %s && mount -t nfs -o %s $SERVER:/%s %s".formatted(path, all, volume, path))
        .succeeded();
    return new Place(this, path);
  }

  private Outcome evaluate(String script) throws Exception {
    int number = ++scripts;
    guest.type(
        number + " " + Base64.getEncoder().encodeToString(script.getBytes(StandardCharsets.UTF_8)));
    MatchResult result = guest.awaitOutput("(?s)<%d>\n(.*)</%d (\\d+)>".formatted(number, number));
    return new Outcome(Integer.parseInt(result.group(2)), result.group(1), "");
  }
}
