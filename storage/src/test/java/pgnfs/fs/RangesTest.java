package pgnfs.fs;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class RangesTest extends OnFreshVolume {
  @Test
  void emptyRangeBeyondTheEndAllocatesNothing() {
    Changed change = fs.allocate(OWNER, new FileOffset(file(top, A, 0644), 1000), 0);

    assertThat(change.after()).isEqualTo(change.before());
  }
}
