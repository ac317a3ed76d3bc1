package pgnfs.export;

import java.util.List;
import org.jspecify.annotations.Nullable;
import pgnfs.access.identity.Flavor;

/**
 * What the rule for a client makes of one call, for a protocol that negotiates.
 *
 * @param denial null if the call is admitted
 * @param grant if it is not, that of the anonymous user, to read
 * @param flavors those that the rule accepts, the preferred one first
 */
public record Verdict(
    @Nullable DenialReason denial, Grant grant, List<Flavor> flavors, Scope scope) {
  public Verdict(@Nullable DenialReason denial, Grant grant, List<Flavor> flavors) {
    this(denial, grant, flavors, Scope.WHOLE);
  }

  public Verdict within(Scope part) {
    return new Verdict(denial, grant, flavors, part);
  }
}
