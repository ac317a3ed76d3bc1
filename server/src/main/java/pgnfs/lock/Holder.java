package pgnfs.lock;

import java.net.InetAddress;
import org.jspecify.annotations.Nullable;

/**
 * The client behind an owner, as an operator is shown it.
 *
 * @param protocol "nfs4" or "nlm"
 * @param name see {@link ClientKey#withoutSecret}
 * @param renewed when it last renewed its lease, by the clock of leases; null if it has none
 */
public record Holder(String protocol, InetAddress address, String name, @Nullable Long renewed) {}
