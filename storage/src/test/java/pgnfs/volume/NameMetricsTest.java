package pgnfs.volume;

import static org.assertj.core.api.Assertions.assertThat;

import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.simple.SimpleMeterRegistry;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import pgnfs.fs.Caller;
import pgnfs.fs.FileSystem;
import pgnfs.fs.Name;
import pgnfs.testing.AsRoot;
import pgnfs.testing.TestStorage;

/** What the name cache says of its hits. */
class NameMetricsTest {
  private final MeterRegistry meters = new SimpleMeterRegistry();

  @AutoClose
  private final TestStorage storage = TestStorage.start(settings -> settings.withMeters(meters));

  @Test
  void nameThatItsCachedDirectoryLacksIsAMiss() {
    FileSystem data = storage.data();
    List<String> names = List.of("a", "b", "c");
    names.forEach(new AsRoot(data)::create);
    storage.active().dropCaches();
    double hits = requests("hit");
    double misses = requests("miss");

    for (int pass = 0; pass < 3; pass++) {
      names.forEach(name -> data.lookup(Caller.ROOT, data.root(), Name.of(name)));
    }

    assertThat(requests("miss") - misses).isEqualTo(3);
    assertThat(requests("hit") - hits).isEqualTo(6);
  }

  private double requests(String result) {
    return meters
        .get("pgnfs.cache.requests")
        .tags("cache", "names", "result", result)
        .functionCounter()
        .count();
  }
}
