package pgnfs.observe.inspect;

import java.math.BigInteger;
import org.jspecify.annotations.Nullable;

/**
 * A lock that is held or waited for.
 *
 * @param last null if it runs to the end of the file
 * @param pid the number that an NLM client gives its process
 * @param waitsFor null if it is held, and otherwise a client whose lock is in the way
 */
public record LockView(
    String server,
    Location file,
    boolean exclusive,
    BigInteger first,
    @Nullable BigInteger last,
    ClientView client,
    @Nullable Integer pid,
    @Nullable ClientView waitsFor) {}
