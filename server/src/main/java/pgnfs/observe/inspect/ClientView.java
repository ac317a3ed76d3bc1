package pgnfs.observe.inspect;

import org.jspecify.annotations.Nullable;

/**
 * A client that holds or awaits something.
 *
 * @param connected whether any connection from its address is open
 * @param silentSeconds since it last renewed its lease. NLM has none, so there it is since the last
 *     call from its address, or null with no connection
 */
public record ClientView(
    String address,
    String name,
    String protocol,
    boolean connected,
    @Nullable Double silentSeconds,
    boolean leaseLapsed) {
  /** Returns NAME@ADDRESS, as {@code evict} takes it. */
  public String machine() {
    return ClientChoice.machineOf(name, address);
  }
}
