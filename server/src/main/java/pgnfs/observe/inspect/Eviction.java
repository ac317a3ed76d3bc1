package pgnfs.observe.inspect;

/** A client that was evicted, and what it lost. Its opens include NLM's shares. */
public record Eviction(
    String server,
    String address,
    String name,
    String protocol,
    long locks,
    long opens,
    long delegations) {
  public String sentence() {
    return "Evicted the %s client '%s' at %s from the server '%s'. Locks: %d, opens: %d, delegations: %d."
        .formatted(protocol, name, address, server, locks, opens, delegations);
  }
}
