package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.primitives.Longs;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.List;
import org.slf4j.LoggerFactory;
import pgnfs.base.Bytes;
import pgnfs.testing.AsRoot;
import pgnfs.wire.Nfs3Client;
import pgnfs.wire.RpcClient;

/**
 * A number that one client keeps raising, in a file's contents and in its name, and that others
 * read straight from each process. None may ever see it go back, nor half changed.
 */
final class Beacon {
  private static final int FILE_SYNC = 2;

  /** It lies across two chunks, so one write makes two blobs. */
  private static final long OFFSET = (1 << 20) - 5000;

  private static final int LENGTH = 10_000;

  /** Short, so that a paused process finds a recent call when it goes on. */
  private static final Duration READ_TIMEOUT = Duration.ofMillis(500);

  private final Nfs3Client client;
  private final Bytes directory;
  private final Bytes file;
  private volatile long acknowledged;

  Beacon(InetSocketAddress server) throws IOException {
    client = Witness.hardMount(server);
    directory = client.mkdir(client.mount("/data"), "beacon", 0755);
    file = client.create(directory, "0");
    client.write(file, OFFSET, contents(0), FILE_SYNC);
  }

  void raise() throws IOException {
    long next = acknowledged + 1;
    client.write(file, OFFSET, contents(next), FILE_SYNC);
    client.rename(directory, Long.toString(acknowledged), directory, Long.toString(next));
    acknowledged = next;
  }

  /** Asks one process, which need not answer. */
  void look(InetSocketAddress process) {
    long least = acknowledged;
    try (var reader = new Nfs3Client(new RpcClient(process).within(READ_TIMEOUT))) {
      Bytes seen = reader.read(file, OFFSET, LENGTH).data();
      assertThat(seen.length()).as("the length of what was acknowledged").isEqualTo(LENGTH);
      long number = seen.asBuffer().getLong();
      assertThat(number)
          .as("an answer older than what was acknowledged")
          .isGreaterThanOrEqualTo(least);
      assertThat(seen.sha256())
          .as("a write that is half done")
          .isEqualTo(contents(number).sha256());
      assertThat(reader.readdir(directory, 2, 4096).entries())
          .as("a rename that is half done")
          .singleElement()
          .satisfies(
              entry ->
                  assertThat(Long.parseLong(entry.name()))
                      .as("a name older than what was acknowledged")
                      .isGreaterThanOrEqualTo(least));
    } catch (IOException e) {
      LoggerFactory.getLogger(Beacon.class).trace("A process did not answer.", e);
    }
  }

  private static Bytes contents(long number) {
    return Bytes.concat(
        List.of(Bytes.wrap(Longs.toByteArray(number)), AsRoot.noise(number, LENGTH - Long.BYTES)));
  }
}
