package pgnfs.nfs4;

import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.wire.ClientOps.createSession;
import static pgnfs.wire.ClientOps.exchangeId;
import static pgnfs.wire.FileOps.lookup;
import static pgnfs.wire.FileOps.putfh;
import static pgnfs.wire.Nfs4Status.DELAY;
import static pgnfs.wire.Nfs4Status.DENIED;
import static pgnfs.wire.Nfs4Status.NOENT;
import static pgnfs.wire.Nfs4Status.NOSPC;
import static pgnfs.wire.Nfs4Status.OK;
import static pgnfs.wire.Nfs4Status.RESOURCE;
import static pgnfs.wire.StateOps.EXCLUSIVE;
import static pgnfs.wire.StateOps.lockt;

import com.google.common.collect.Lists;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import pgnfs.wire.ClientOps.Exchanged;
import pgnfs.wire.ClientOps.Limits;
import pgnfs.wire.Nfs4Client;
import pgnfs.wire.Nfs4Status;
import pgnfs.wire.OpenFile;

/** Each limit on state has an error, and a lapsed client makes room. */
class LimitTest extends Nfs4Fixture {
  private static final int HEAP_BYTES = 512 << 10;
  private static final int CLIENTS = 8;
  private static final int SESSIONS = 2;
  private static final int STATES = 64;

  @BeforeEach
  void shrinkTheHeap() throws IOException {
    restart(() -> {}, HEAP_BYTES);
  }

  @WithAndWithoutSessions
  void clientsAreLimitedAndTheLongestLapsedMakesRoom(int minor) {
    List<Nfs4Client> clients = Stream.generate(() -> client(0)).limit(CLIENTS).toList();
    for (Nfs4Client client : Lists.reverse(clients)) {
      openFile(client);
      pass(Duration.ofSeconds(1));
    }
    assertFails(shortage(minor), () -> client(minor));
    passLease();
    client(minor);
    assertExpired(clients.get(CLIENTS - 1));
    assertThat(clients.subList(0, CLIENTS - 1)).extracting(Nfs4Client::renew).containsOnly(OK);
  }

  @Test
  void sessionsAreLimited() {
    IntStream.range(0, SESSIONS).forEach(each -> openFile(client(1)));
    assertFails(NOSPC, () -> client(1));
    passLease();
    client(1);
  }

  @Test
  void sessionGetsFewerSlotsWhenMemoryIsShort() {
    Exchanged offer = connect(1).call(exchangeId("a", 1, 0));
    assertThat(
            connect(1)
                .call(createSession(offer.clientId(), offer.sequence(), Limits.AMPLE))
                .fore()
                .slots())
        .isEqualTo(4);
  }

  @WithAndWithoutSessions
  void opensAndTheirOwnersAreLimited(int minor) {
    Nfs4Client greedy = client(minor);
    Nfs4Client other = client(minor);
    IntStream.range(0, STATES / 2).forEach(each -> openFile(greedy));
    assertFails(shortage(minor), () -> openFile(other, "b"));
    assertFails(NOENT, () -> other.on(root, lookup("b")));
    passLease(other);
    openFile(other, "b");
    assertExpired(greedy);
  }

  @WithAndWithoutSessions
  void closedOpensAndIdleOwnersGiveTheirRoomBack(int minor) {
    Nfs4Client client = client(minor);
    for (int i = 0; i < STATES; i++) {
      openFile(client).lockAll().close();
      if (i % 16 == 15) {
        passLease(client);
      }
    }
    assertThat(openFile(client).read()).isEmpty();
  }

  @Test
  void lockOwnersInASessionTakeNoRoomOnceTheyHoldNothing() {
    Nfs4Client client = client(1);
    OpenFile holder = openFile(client).lockAll();
    for (int i = 0; i < 2 * STATES; i++) {
      assertStatus(
          DENIED, client.send(putfh(holder.handle()), lockt(EXCLUSIVE, 0, 1, client.newOwner())));
    }
    assertThat(openFile(client, "b").read()).isEmpty();
  }

  @WithAndWithoutSessions
  void locksAreLimitedEvenWhenAnUnlockWouldSplitOne(int minor) {
    Nfs4Client greedy = client(minor);
    Nfs4Client other = client(minor);
    OpenFile file = openFile(greedy);
    OpenFile wanted = openFile(other, "b");
    LongStream.range(0, STATES).forEach(each -> file.lock(EXCLUSIVE, 10 * each, 3));
    assertFails(shortage(minor), wanted::lockAll);
    assertFails(shortage(minor), () -> file.unlock(1, 1));
    file.unlock(0, 1);
    passLease(other);
    wanted.lockAll();
    assertExpired(greedy);
  }

  private static Nfs4Status shortage(int minor) {
    return minor == 0 ? RESOURCE : DELAY;
  }
}
