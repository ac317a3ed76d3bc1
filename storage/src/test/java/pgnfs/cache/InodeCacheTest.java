package pgnfs.cache;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Instant;
import java.util.HashMap;
import java.util.Map;
import java.util.Random;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.base.Nanos;
import pgnfs.fs.Attributes;
import pgnfs.fs.Device;
import pgnfs.fs.FileType;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.model.Inode;

class InodeCacheTest {
  private static final long[] EDGES = {0, 0, 1, -1, 63, 64, Long.MIN_VALUE, Long.MAX_VALUE};

  private final Random random = new Random(1);
  private final InodeCache cache = new InodeCache(1 << 20);

  @Test
  void everyBitComesBackWhateverHappensToTheNeighbors() {
    Map<Long, Inode> model = new HashMap<>();
    for (int step = 0; step < 20_000; step++) {
      long number = random.nextInt(70);
      Inode inode = random.nextInt(4) == 0 ? null : anyInode(number);
      cache.put(1, number, inode);
      model.put(number, inode);
      long other = random.nextInt(70);

      assertThat(cache.get(1, number)).isEqualTo(inode);
      assertThat(cache.get(1, other)).isEqualTo(model.get(other));
      assertThat(cache.get(2, number)).isNull();
    }
  }

  @Test
  void hitsAndMissesAreOfInodesAndAnEmptyBlockTakesNoRoom() {
    cache.put(1, 5, anyInode(5));
    cache.get(1, 5);
    cache.get(1, 6);
    cache.get(1, 600);
    cache.put(1, 5, null);

    assertThat(cache.gauges().hits().getAsLong()).isEqualTo(1);
    assertThat(cache.gauges().misses().getAsLong()).isEqualTo(2);
    assertThat(cache.gauges().bytes().getAsLong()).isZero();
  }

  private Inode anyInode(long number) {
    var attributes =
        new Attributes(
            new InodeId(number, any()),
            FileType.values()[random.nextInt(FileType.values().length)],
            random.nextInt(1 << 12),
            (int) any(),
            (int) any(),
            (int) any(),
            any(),
            any(),
            new Device((int) any(), (int) any()),
            anyTime(),
            anyTime(),
            anyTime(),
            anyTime(),
            any(),
            null);
    return new Inode(
        attributes,
        any(),
        anyBytes(random.nextBoolean() ? Name.MAX_BYTES : random.nextInt(3)),
        any(),
        any(),
        random.nextInt(Integer.MAX_VALUE),
        random.nextBoolean() ? null : any(),
        anyBytes(random.nextInt(8) == 0 ? 4096 : 0),
        null);
  }

  private long any() {
    return random.nextBoolean() ? EDGES[random.nextInt(EDGES.length)] : random.nextLong();
  }

  private Instant anyTime() {
    return Nanos.toInstant(any());
  }

  private Bytes anyBytes(int length) {
    byte[] bytes = new byte[length];
    random.nextBytes(bytes);
    return Bytes.wrap(bytes);
  }
}
