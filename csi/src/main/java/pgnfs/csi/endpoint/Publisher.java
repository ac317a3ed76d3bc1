package pgnfs.csi.endpoint;

import com.google.common.base.Ticker;
import java.io.IOException;
import java.time.Duration;
import java.util.OptionalInt;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import pgnfs.base.Console;
import pgnfs.csi.endpoint.Slice.Endpoint;

/**
 * Keeps this pod in the slice while its server is active. For one thread at a time.
 *
 * <p>It reads the slice, then asks whether the server still holds its lease, and then swaps. A
 * successor becomes active only after that lease has ended, so however late the swap arrives, it
 * cannot replace the successor's.
 *
 * <p>Two servers can both be active on databases that have diverged, as after a promotion that left
 * the old primary running. So a pod that finds itself replaced by a higher incarnation gives way.
 * One that has just become active never does, since a restored database counts from lower again.
 */
final class Publisher {
  /** How soon a slice that somebody has changed or deleted is put right. */
  static final Duration RECHECK = Duration.ofSeconds(2);

  private final Slice slice;
  private final Supplier<OptionalInt> activeIncarnation;
  private final String address;
  private final Ticker ticker;
  private @Nullable Endpoint published;
  private long checked;

  Publisher(Slice slice, Supplier<OptionalInt> activeIncarnation, String address, Ticker ticker) {
    this.slice = slice;
    this.activeIncarnation = activeIncarnation;
    this.address = address;
    this.ticker = ticker;
  }

  void step() throws IOException {
    OptionalInt incarnation = activeIncarnation.get();
    if (incarnation.isEmpty()) {
      published = null;
      return;
    }
    var own = new Endpoint(address, incarnation.getAsInt());
    boolean isNew = !own.equals(published);
    if (!isNew && ticker.read() - checked < RECHECK.toNanos()) {
      return;
    }
    checked = ticker.read();
    Slice.Seen seen = slice.read();
    Endpoint present = seen.endpoint();
    if (own.equals(present)) {
      published = own;
    } else if (!isNew && present != null && present.incarnation() > own.incarnation()) {
      LoggerFactory.getLogger(Publisher.class)
          .warn(
              "This pod is active, but {} has taken over since. Do they use the same database?",
              present.address());
    } else if (activeIncarnation.get().equals(incarnation) && slice.replace(seen, own)) {
      published = own;
      Console.say("The Service now leads to this pod.");
    }
  }

  /**
   * Takes this pod out of the slice, unless its server is active. A client is then refused and soon
   * tries again, where it would wait long for an address that has gone.
   */
  void withdraw() throws IOException {
    Slice.Seen seen = slice.read();
    Endpoint present = seen.endpoint();
    if (present != null && present.address().equals(address) && activeIncarnation.get().isEmpty()) {
      slice.replace(seen, null); // It fails only if a successor was quicker.
    }
  }
}
