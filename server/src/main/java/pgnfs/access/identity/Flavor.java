package pgnfs.access.identity;

import java.util.Locale;
import java.util.Optional;

/** The ways in which a call names its user and is protected, by their numbers in RFC 2623. */
public enum Flavor {
  NONE(Credential.AUTH_NONE),
  SYS(Credential.AUTH_SYS),
  /** Kerberos, with the header signed. */
  KRB5(390_003),
  /** Kerberos, with arguments and results signed too. */
  KRB5I(390_004),
  /** Kerberos, with arguments and results encrypted. */
  KRB5P(390_005);

  private final int number;

  Flavor(int number) {
    this.number = number;
  }

  /** Returns the flavor of an rpc_gss_service_t (RFC 2203 5), if there is one. */
  public static Optional<Flavor> ofService(int service) {
    return switch (service) {
      case 1 -> Optional.of(KRB5);
      case 2 -> Optional.of(KRB5I);
      case 3 -> Optional.of(KRB5P);
      default -> Optional.empty();
    };
  }

  public int number() {
    return number;
  }

  public boolean isKerberos() {
    return number >= KRB5.number;
  }

  /** Tells whether nobody on the way can change a call's arguments. */
  public boolean hasIntegrity() {
    return number >= KRB5I.number;
  }

  /** Returns the rpc_gss_service_t of a Kerberos flavor. */
  public int service() {
    return number - KRB5.number + 1;
  }

  /** Returns its name in an export rule or a mount option. */
  @Override
  public String toString() {
    return name().toLowerCase(Locale.ROOT);
  }
}
