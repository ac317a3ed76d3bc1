package pgnfs.access.identity;

import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.fs.Caller;
import pgnfs.fs.OwnerNames;

/** Who a call is from. Export rules decide what that is worth. */
public sealed interface Credential {
  int AUTH_NONE = 0;
  int AUTH_SYS = 1;
  int RPCSEC_GSS = 6;

  Flavor flavor();

  /** Returns the user before any squashing, or null for nobody in particular. */
  @Nullable Caller user();

  /** Returns the principal that has proved itself, if one has. */
  default @Nullable String principal() {
    return null;
  }

  /** AUTH_NONE (RFC 5531 10.1). */
  record None() implements Credential {
    @Override
    public Flavor flavor() {
      return Flavor.NONE;
    }

    @Override
    public @Nullable Caller user() {
      return null;
    }
  }

  /** AUTH_SYS (RFC 5531 appendix A), which is only the client's word. */
  record Sys(Bytes machine, Caller user) implements Credential {
    @Override
    public Flavor flavor() {
      return Flavor.SYS;
    }
  }

  /**
   * RPCSEC_GSS with Kerberos (RFC 2203).
   *
   * @param names resolves the users and groups that the call names
   */
  record Gss(String principal, Flavor flavor, @Nullable Caller user, OwnerNames names)
      implements Credential {}
}
