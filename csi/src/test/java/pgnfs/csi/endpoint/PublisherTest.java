package pgnfs.csi.endpoint;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Ticker;
import java.io.IOException;
import java.util.OptionalInt;
import org.junit.jupiter.api.Test;
import pgnfs.csi.endpoint.Slice.Endpoint;

/** The orders of events that a real API server cannot be made to give. ChartIT has the rest. */
class PublisherTest {
  private Slice.Seen stored = new Slice.Seen("", null);
  private long now;
  private final Pod first = new Pod("10.0.0.1");
  private final Pod second = new Pod("10.0.0.2");

  @Test
  void standbyPublishesNothingUntilItTakesOver() throws Exception {
    first.takeOver(1);
    second.publisher.step();
    assertThat(stored.endpoint()).isEqualTo(new Endpoint("10.0.0.1", 1));

    second.takeOver(2);
    assertThat(stored.endpoint()).isEqualTo(new Endpoint("10.0.0.2", 2));
  }

  @Test
  void podThatIsPausedBeforeItReadsDoesNotReplaceItsSuccessor() throws Exception {
    first.beforeRead = this::replaceFirst;
    first.takeOver(1);

    assertThat(stored.endpoint()).isEqualTo(new Endpoint("10.0.0.2", 2));
  }

  @Test
  void writeThatArrivesLateDoesNotReplaceTheSuccessor() throws Exception {
    first.beforeWrite = this::replaceFirst;
    first.takeOver(1);

    assertThat(stored.endpoint()).isEqualTo(new Endpoint("10.0.0.2", 2));
  }

  @Test
  void serverOfARestoredDatabaseIsPublishedThoughItsIncarnationIsLower() throws Exception {
    first.takeOver(9);
    second.takeOver(3);

    assertThat(stored.endpoint()).isEqualTo(new Endpoint("10.0.0.2", 3));
  }

  @Test
  void ofTwoActiveServersTheLaterIncarnationKeepsTheService() throws Exception {
    second.takeOver(6);
    first.takeOver(5);

    for (int round = 0; round < 2; round++) {
      now += Publisher.RECHECK.toNanos();
      second.publisher.step();
      first.publisher.step();
      assertThat(stored.endpoint()).isEqualTo(new Endpoint("10.0.0.2", 6));
    }
  }

  @Test
  void podWithdrawsOnlyItselfAndOnlyOnceItsServerHasStopped() throws Exception {
    first.takeOver(1);
    first.publisher.withdraw();
    second.publisher.withdraw();
    assertThat(stored.endpoint()).isEqualTo(new Endpoint("10.0.0.1", 1));

    first.incarnation = OptionalInt.empty();
    first.publisher.withdraw();
    assertThat(stored.endpoint()).isNull();
  }

  private void replaceFirst() throws IOException {
    first.incarnation = OptionalInt.empty();
    second.takeOver(2);
  }

  private interface Event {
    void happen() throws IOException;
  }

  private final class Pod implements Slice {
    final Publisher publisher;
    OptionalInt incarnation = OptionalInt.empty();
    Event beforeRead = () -> {};
    Event beforeWrite = () -> {};

    Pod(String address) {
      var ticker =
          new Ticker() {
            @Override
            public long read() {
              return now;
            }
          };
      publisher = new Publisher(this, () -> incarnation, address, ticker);
    }

    void takeOver(int number) throws IOException {
      incarnation = OptionalInt.of(number);
      publisher.step();
    }

    @Override
    public Seen read() throws IOException {
      beforeRead.happen();
      return stored;
    }

    @Override
    public boolean replace(Seen seen, Endpoint endpoint) throws IOException {
      beforeWrite.happen();
      boolean isCurrent = seen.version().equals(stored.version());
      if (isCurrent) {
        stored = new Seen(seen.version() + "+", endpoint);
      }
      return isCurrent;
    }
  }
}
