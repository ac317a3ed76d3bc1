package pgnfs.cli;

import org.jspecify.annotations.Nullable;
import pgnfs.base.Sizes;
import pgnfs.base.UserError;
import pgnfs.cache.CacheSizes;
import picocli.CommandLine.Option;

/** The flags that divide the heap among the caches and the write buffer. */
final class MemoryOptions {
  private static final long LARGEST_DEFAULT_BUFFER = 256 << 20;

  @Option(
      names = "--cache-size",
      paramLabel = "SIZE",
      description =
          "Memory for the three caches together, or off (default: a quarter of the heap).")
  private @Nullable Long total;

  @Option(
      names = "--attribute-cache-size",
      paramLabel = "SIZE",
      description = "Memory for attributes, or off (default: a share of --cache-size).")
  private @Nullable Long attributes;

  @Option(
      names = "--name-cache-size",
      paramLabel = "SIZE",
      description = "Memory for names, or off (default: a share of --cache-size).")
  private @Nullable Long names;

  @Option(
      names = "--data-cache-size",
      paramLabel = "SIZE",
      description = "Memory for file contents, or off (default: a share of --cache-size).")
  private @Nullable Long data;

  @Option(
      names = "--write-buffer-size",
      paramLabel = "SIZE",
      description =
          "Memory for writes that clients have not yet committed (default: a sixteenth of the heap, at most 256M).")
  private @Nullable Long writeBuffer;

  /** How many bytes each cache and the write buffer get. */
  record Budget(CacheSizes caches, long writeBuffer) {}

  /** Refuses sizes that would run out of memory later, under load. */
  Budget budget(long heap) {
    CacheSizes shares = CacheSizes.split(total == null ? heap / 4 : total);
    var caches =
        new CacheSizes(
            attributes == null ? shares.attributes() : attributes,
            names == null ? shares.names() : names,
            data == null ? shares.data() : data);
    long buffer = writeBuffer == null ? Math.min(heap / 16, LARGEST_DEFAULT_BUFFER) : writeBuffer;
    long sum = caches.attributes() + caches.names() + caches.data() + buffer;
    if (sum > heap / 4 * 3) {
      throw new UserError(
          "The caches and the write buffer would take %s, over three quarters of the heap of %s: make them smaller, or raise java -Xmx."
              .formatted(Sizes.format(sum), Sizes.format(heap)));
    }
    return new Budget(caches, buffer);
  }
}
