package pgnfs.watch;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import pgnfs.observe.log.CapturedLog;

class WatchedTest {
  @Test
  void oldValueStandsUntilTheFileIsGoodAgainAndALastingProblemIsLoggedOnce(@TempDir Path directory)
      throws IOException {
    Path file = Files.writeString(directory.resolve("file"), "first");
    try (var log = new CapturedLog(Watched.class);
        var watched =
            new Watched<>("the file", List.of(file), contents -> contents.get(0).toString())) {
      Files.delete(file);
      IntStream.range(0, 4).forEach(turn -> watched.poll());
      assertThat(watched.get()).isEqualTo("first");
      assertThat(log.messages()).singleElement().asString().contains(file + " does not exist");

      Files.writeString(file, "second");
      watched.poll();
      assertThat(watched.get()).isEqualTo("second");
    }
  }
}
