package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Stopwatch;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;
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

  /**
   * Each of these calls fails if it is carried out twice. One process makes them, so that they
   * follow closely.
   */
  private static final String RENAMER =
      """
      cat >/run/loop.py <<'END'
      import os
      n = 0
      while not os.path.exists('/run/stop'):
          n += 1
          os.mkdir('made')
          os.rename('made', 'moved')
          os.rmdir('moved')
          if n % 5 == 0:
              print('changed', flush=True)
      END
      python3 /run/loop.py &
      pause started
      touch /run/stop; wait $!
      [ -z "$(ls)" ]
      """;

  private static final int TAKEOVERS = Integer.getInteger("pgnfs.takeovers", 2);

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

  @ParameterizedTest
  @ValueSource(strings = {"3", "4.2"})
  void loopOfMkdirAndRenameSeesNoErrorAcrossTakeovers(String version) throws Exception {
    Needs.nativeEngine("answers that outlast a process");
    KernelClient.checkMachine();
    Pgnfs pgnfs = Pgnfs.on(sandbox, sandbox.database());
    pair = sandbox.add(new Pair(pgnfs, pgnfs));
    writer = new KernelClient(sandbox, pair.front().port(), "--vers=" + version).start(RENAMER);
    writer.awaitPause("started");

    for (int i = 0; i < TAKEOVERS; i++) {
      failOver("SIGKILL", Child::close).start();
    }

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
