package pgnfs.net;

import com.google.common.base.Ticker;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.nio.channels.CancelledKeyException;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.function.Consumer;
import java.util.function.IntPredicate;
import org.slf4j.LoggerFactory;
import pgnfs.base.Daemons;
import pgnfs.base.Throttle;
import pgnfs.net.SocketTable.Ends;

/**
 * Finds out whether a connection comes from a trusted user of this machine. In any doubt, it does
 * not.
 *
 * <p>Reading the kernel's table takes milliseconds, and longer the more sockets there are. So it
 * happens on a thread of its own, and one reading answers all who have asked meanwhile.
 */
final class LocalClients implements AutoCloseable {
  /** The table is read in pieces, and may skip a row when other sockets close between two. */
  private static final int READINGS = 3;

  private record Question(SocketChannel channel, Ends ends, Consumer<Boolean> answer) {}

  private final SocketTable table;
  private final IntPredicate isTrusted;
  private final Throttle throttle;
  private final BlockingQueue<Question> questions = new LinkedBlockingQueue<>();
  private final ExecutorService thread =
      Executors.newSingleThreadExecutor(Daemons.named("rpc-local-clients"));

  LocalClients(SocketTable table, IntPredicate isTrusted, Ticker ticker) {
    this.throttle = new Throttle(LoggerFactory.getLogger(LocalClients.class), ticker);
    this.table = table;
    this.isTrusted = isTrusted;
  }

  /** Takes an accepted connection that does not block, and answers on another thread. */
  void ask(SocketChannel channel, Consumer<Boolean> answer) {
    var ends =
        new Ends(
            (InetSocketAddress) channel.socket().getRemoteSocketAddress(),
            (InetSocketAddress) channel.socket().getLocalSocketAddress());
    questions.add(new Question(channel, ends, answer));
    thread.execute(this::answerAll);
  }

  @Override
  public void close() {
    thread.shutdownNow();
  }

  private void answerAll() {
    List<Question> batch = new ArrayList<>();
    questions.drainTo(batch);
    Set<Ends> trusted = Set.of();
    try {
      trusted = ofTrustedUsers(batch);
    } catch (IOException | RuntimeException e) {
      String sentence =
          "Cannot tell whose a local connection is, so only its port counts (" + e + ").";
      throttle.warn("table", () -> new Throttle.Warning(sentence, Map.of()));
    }
    for (Question question : batch) {
      boolean isOfTrustedUser = trusted.contains(question.ends());
      question.answer().accept(isOfTrustedUser && isStillConnected(question.channel()));
    }
  }

  private Set<Ends> ofTrustedUsers(List<Question> batch) throws IOException {
    Set<Ends> unknown = new HashSet<>();
    for (Question question : batch) {
      if (isLocal(question.ends())) {
        unknown.add(question.ends());
      }
    }
    Map<Ends, OptionalInt> users = new HashMap<>();
    for (int reading = 0; reading < READINGS && !unknown.isEmpty(); reading++) {
      users.putAll(table.usersOf(unknown));
      unknown.removeAll(users.keySet());
    }
    users.values().removeIf(uid -> uid.stream().noneMatch(isTrusted));
    return users.keySet();
  }

  private static boolean isLocal(Ends ends) throws SocketException {
    InetAddress client = ends.from().getAddress();
    return client.isLoopbackAddress() || NetworkInterface.getByInetAddress(client) != null;
  }

  /**
   * Tells whether a connection has not been reset. The calls of one that has can still be read, but
   * its port was free for another user, whose socket the table may have shown.
   */
  private static boolean isStillConnected(SocketChannel channel) {
    try (Selector selector = Selector.open()) {
      // A socket that has connected is ready for this only once it has failed.
      channel.register(selector, SelectionKey.OP_CONNECT);
      return selector.selectNow() == 0 && channel.isOpen();
    } catch (IOException | CancelledKeyException e) {
      return false;
    }
  }
}
