package pgnfs.cache;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.LongStream;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.model.Blob;
import pgnfs.testing.AsRoot;

class DataCacheTest {
  private static final int KIB = 1 << 10;

  @Test
  void newFileReplacesOneThatWasReadOften() {
    var caches = new Caches(new CacheSizes(0, 0, 4096 * KIB));
    VolumeCaches volume = caches.newView();
    Bytes data = AsRoot.noise(1, 32 * KIB);
    for (long id = 0; id < 200; id++) {
      volume.putBlob(new Blob(id, data));
      for (int read = 0; read < 10; read++) {
        assertThat(volume.blob(id)).isNotNull();
      }
    }
    LongStream.range(200, 300).forEach(id -> volume.putBlob(new Blob(id, data)));

    assertThat(LongStream.range(200, 300)).allMatch(id -> volume.blob(id) != null);
    assertThat(caches.gauges().get("data").bytes().getAsLong()).isBetween(3200L * KIB, 4096L * KIB);
    caches.clear();
    assertThat(caches.gauges().get("data").bytes().getAsLong()).isZero();
  }

  @Test
  void slicesAreCopiedOnceTheirArraysWouldTakeTooMuch() {
    var keeper = new Bytes.Keeper(100 * KIB);
    Bytes first = AsRoot.noise(1, 64 * KIB);
    Bytes beyond = AsRoot.noise(2, 64 * KIB).slice(5, 10);
    for (Bytes slice : List.of(first.slice(0, 10), first.slice(20, 10))) {
      assertThat(keeper.keep(slice)).isSameAs(slice);
    }
    assertThat(keeper.keep(beyond)).isEqualTo(beyond).isNotSameAs(beyond);
  }
}
