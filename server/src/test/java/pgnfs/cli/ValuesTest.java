package pgnfs.cli;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;
import pgnfs.base.Sizes;
import pgnfs.cache.CacheSizes;
import picocli.CommandLine;
import picocli.CommandLine.TypeConversionException;

class ValuesTest {
  private static final long GIB = 1L << 30;

  @ParameterizedTest
  @CsvSource({
    "10G,10737418240",
    "10Gi,10737418240",
    "10GiB,10737418240",
    "1.5 kb,1536",
    "4096,4096",
    "off,0"
  })
  void sizesAreReadAsPeopleTypeThem(String text, long bytes) {
    assertThat(Values.size(text)).isEqualTo(bytes);
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "-1", "G", "10X", "10iB", "99999999P"})
  void nonsenseIsNoSize(String text) {
    assertThatThrownBy(() -> Values.size(text)).isInstanceOf(TypeConversionException.class);
  }

  @ParameterizedTest
  @CsvSource({"0,0 B", "1023,1023 B", "1024,1.0 KiB", "1610612736,1.5 GiB"})
  void sizesAreShownInTheLargestUnitThatFits(long bytes, String text) {
    assertThat(Sizes.format(bytes)).isEqualTo(text);
  }

  @Test
  void ownersKeepAllTheirBits() {
    assertThat(Values.owner("4294967294:0")).isEqualTo(new Values.Owner(-2, 0));
  }

  @Test
  void memoryFollowsTheHeapByDefault() {
    assertThat(new MemoryOptions().budget(GIB))
        .isEqualTo(new MemoryOptions.Budget(CacheSizes.split(GIB / 4), GIB / 16));
    assertThat(new MemoryOptions().budget(64 * GIB).writeBuffer()).isEqualTo(GIB / 4);
  }

  @Test
  void oneCacheIsSwitchedOffWithoutTheOthers() {
    var options = new MemoryOptions();
    Values.register(new CommandLine(options)).parseArgs("--cache-size=1G", "--name-cache-size=off");
    CacheSizes shares = CacheSizes.split(GIB);

    assertThat(options.budget(4 * GIB).caches())
        .isEqualTo(new CacheSizes(shares.attributes(), 0, shares.data()));
  }
}
