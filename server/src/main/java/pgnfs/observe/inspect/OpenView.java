package pgnfs.observe.inspect;

/**
 * An open, a share of NLM or a delegation.
 *
 * @param kind "open", "share" or "delegation"
 * @param access "none", "read", "write" or "both", as is {@code deny}
 * @param recalled whether it is a delegation that the client has been asked to return
 */
public record OpenView(
    String server,
    Location file,
    String kind,
    String access,
    String deny,
    boolean recalled,
    ClientView client) {}
