package pgnfs.admin;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import pgnfs.testing.Eventually;
import pgnfs.testing.TestStorage;

/** A command's end of a question. */
class InquiriesTest {
  @Test
  void answerOfAProcessThatWasReplacedIsNotWaitedFor() {
    try (var storage = TestStorage.start()) {
      var inquiries = new Inquiries(storage.pool());
      Inquiries.Asked asked = inquiries.ask("default", "question");
      assertThat(new Inbox(storage.pool()::run, "default").take()).hasSize(1);

      var answer = Eventually.inThread(() -> inquiries.await(asked, Duration.ofSeconds(15)));
      while (!answer.isDone()) {
        storage.restart();
      }

      assertThatThrownBy(answer::join).hasMessageContaining("Another process took over");
    }
  }
}
