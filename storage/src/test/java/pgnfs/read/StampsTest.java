package pgnfs.read;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;

class StampsTest {
  private final Stamps stamps = new Stamps();

  @Test
  void noStampGoesBackAsTheTableGrows() {
    for (long number = 1; number <= 10_000; number++) {
      stamps.set(Stamps.slotOfInode(number), number);
    }
    assertThat(LongStream.rangeClosed(1, 10_000))
        .allMatch(number -> stamps.get(Stamps.slotOfInode(number)) >= number);
  }

  @Test
  void keysOfABusyVolumeSeldomShareASlot() {
    for (long number = 1; number <= 10_000; number++) {
      stamps.set(Stamps.slotOfInode(number), 1);
    }
    stamps.set(Stamps.slotOfInode(1), 2);
    assertThat(
            LongStream.rangeClosed(1, 10_000)
                .filter(number -> stamps.get(Stamps.slotOfInode(number)) == 2))
        .hasSizeBetween(1, 10);
  }
}
