package pgnfs.observe.inspect;

import org.jspecify.annotations.Nullable;

/**
 * A client that holds or awaits something.
 *
 * @param connected whether any connection from its address is open
 * @param silentSeconds since it last renewed its lease; null for NLM, which has none
 */
public record ClientView(
    String address,
    String name,
    String protocol,
    boolean connected,
    @Nullable Double silentSeconds,
    boolean leaseLapsed) {}
