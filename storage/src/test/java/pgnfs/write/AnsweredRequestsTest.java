package pgnfs.write;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import pgnfs.fs.RequestId;
import pgnfs.testing.AsRoot;
import pgnfs.testing.ManualClock;
import pgnfs.testing.Tables;
import pgnfs.testing.TestStorage;

@Timeout(120)
class AnsweredRequestsTest {
  private static final RequestId FIRST = new RequestId(1, 1);
  private static final RequestId SECOND = new RequestId(2, 2);

  private final ManualClock clock = new ManualClock();

  @AutoClose
  private final TestStorage storage = TestStorage.start(settings -> settings.withClock(clock));

  private final Tables tables = storage.connect();

  @Test
  void answerOutlastsTheLogsRowAndAnotherRecovery() {
    create(FIRST, "first");
    storage.restart();
    assertThat(storage.data().hasAnswered(FIRST)).isTrue();
    tables.run("UPDATE log SET answers = NULL; SELECT append_log(id, 'r', 1) FROM all_volumes()");

    create(SECOND, "second");

    assertThat(storage.data().hasAnswered(FIRST)).isTrue();
  }

  @Test
  void answerFromLongBeforeTheLastIsForgotten() {
    create(FIRST, "first");
    clock.advance(Duration.ofMinutes(6));
    create(SECOND, "second");

    storage.restart();

    assertThat(storage.data().hasAnswered(FIRST)).isFalse();
    assertThat(storage.data().hasAnswered(SECOND)).isTrue();
  }

  @Test
  void lastAnswerOfAQuietVolumeIsForgottenAfterADay() {
    create(FIRST, "first");
    clock.advance(Duration.ofHours(25));

    storage.restart();

    assertThat(storage.data().hasAnswered(FIRST)).isFalse();
  }

  private void create(RequestId request, String name) {
    new AsRoot(storage.data().forRequest(request)).create(name);
  }
}
