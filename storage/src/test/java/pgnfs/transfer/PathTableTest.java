package pgnfs.transfer;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;

class PathTableTest {
  @Test
  void keepsEachPathsLastValueAsItGrows() throws IOException {
    try (var table = new PathTable()) {
      for (int i = 0; i < 20_000; i++) {
        table.put(path(i % 15_000), i);
      }

      for (int i = 5_000; i < 20_000; i++) {
        assertThat(table.get(path(i % 15_000))).contains((long) i);
      }
      assertThat(table.contains(path(15_000))).isFalse();
    }
  }

  private static TreePath path(int number) {
    return TreePath.parse(Bytes.utf8("d/" + number));
  }
}
