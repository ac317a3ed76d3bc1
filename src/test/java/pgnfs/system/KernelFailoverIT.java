package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Stopwatch;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import pgnfs.launch.Child;
import pgnfs.testing.Eventually;

/**
 * A standby takes over under a Linux client that writes and holds a lock. The times are printed,
 * not judged.
 */
class KernelFailoverIT {
  private static final String WRITER =
      """
      exec 3>>lines; flock 3; n=0
      until [ -e /run/stop ]; do echo $((++n)) >&3; sync lines; echo wrote; sleep .05; echo $n >/run/count; done &
      pause locked
      touch /run/stop; wait $!
      echo 3 >/proc/sys/vm/drop_caches
      seq $(</run/count) | cmp - lines
      pause checked
      """;

  /** Something that befalls the active process. */
  private interface Blow {
    void strike(Child process) throws Exception;
  }

  @AutoClose private final Sandbox sandbox = new Sandbox();
  private Pair pair;
  private KernelClient.Guest writer;

  @Test
  void writerGoesOnWithItsLockThroughAKillAPauseAndAHandover() throws Exception {
    Needs.nativeEngine("a grace period that lets writes go on");
    KernelClient.checkMachine();
    Pgnfs pgnfs = Pgnfs.on(sandbox, sandbox.database());
    pair = sandbox.add(new Pair(pgnfs, pgnfs));
    var client = new KernelClient(sandbox, pair.front().port(), "--vers=4.1");
    writer = client.start(WRITER);
    KernelClient.Guest idle =
        client.start(
            "echo text >idle; pause mounted; flock -n -E 75 lines true || echo refused $?; cat idle");
    writer.awaitPause("locked");
    idle.awaitPause("mounted");

    failOver("SIGKILL", Child::close).start();
    failOver("SIGSTOP", process -> process.signal("STOP")).process().signal("CONT");
    failOver("SIGTERM", process -> process.signal("TERM"));

    writer.resume();
    writer.awaitPause("checked");
    idle.resume();
    assertThat(idle.finish().succeeded()).contains("refused 75", "text");
    writer.resume();
    writer.finish().succeeded();
  }

  /** Returns the process that was active. */
  private Pair.Node failOver(String name, Blow blow) throws Exception {
    pair.awaitBoth();
    awaitWrite();
    Pair.Node old = pair.active();
    Stopwatch time = Stopwatch.createStarted();
    blow.strike(old.process());
    Eventually.await("the standby is ready", pair.other(old)::isReady);
    long ready = time.elapsed().toMillis();
    awaitWrite();
    System.out.printf(
        "After %s the standby was ready in %d ms, and writes went on in %d ms.%n",
        name, ready, time.elapsed().toMillis());
    return old;
  }

  /** The first of two may have been answered before. */
  private void awaitWrite() throws Exception {
    long wanted = writer.process().out().lines().count() + 2;
    writer.process().awaitUntil(() -> writer.process().out().lines().count() >= wanted);
  }
}
