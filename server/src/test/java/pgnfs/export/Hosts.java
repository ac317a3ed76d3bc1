package pgnfs.export;

import com.google.common.net.InetAddresses;
import com.google.common.util.concurrent.Uninterruptibles;
import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.atomic.AtomicInteger;

/** A name service that knows only what a test tells it. */
public final class Hosts implements NameService {
  final Map<String, String> addresses = new ConcurrentHashMap<>();
  final Map<String, String> names = new ConcurrentHashMap<>();

  /** The names and addresses that get no answer until their latch opens. */
  final Map<String, CountDownLatch> stalled = new ConcurrentHashMap<>();

  final AtomicInteger questions = new AtomicInteger();

  Hosts add(String name, String address) {
    addresses.put(name, address);
    names.put(address, name);
    return this;
  }

  @Override
  public List<InetAddress> addressesOf(String name) throws UnknownHostException {
    return List.of(InetAddresses.forString(answer(addresses, name)));
  }

  @Override
  public String nameOf(InetAddress address) throws UnknownHostException {
    return answer(names, InetAddresses.toAddrString(address));
  }

  private String answer(Map<String, String> known, String question) throws UnknownHostException {
    questions.incrementAndGet();
    Uninterruptibles.awaitUninterruptibly(stalled.getOrDefault(question, new CountDownLatch(0)));
    String answer = known.get(question);
    if (answer == null) {
      throw new UnknownHostException(question);
    }
    return answer;
  }
}
