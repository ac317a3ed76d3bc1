package pgnfs.nfs4j;

import org.dcache.nfs.status.BadOwnerException;
import org.dcache.nfs.v4.NfsIdMapping;

/** Owners as unsigned numbers (RFC 8881 5.9). nfs4j's own map gives an unknown name to nobody. */
final class NumericOwners implements NfsIdMapping {
  @Override
  public int principalToUid(String principal) throws BadOwnerException {
    try {
      return Integer.parseUnsignedInt(principal);
    } catch (NumberFormatException e) {
      throw new BadOwnerException();
    }
  }

  @Override
  public int principalToGid(String principal) throws BadOwnerException {
    return principalToUid(principal);
  }

  @Override
  public String uidToPrincipal(int id) {
    return Integer.toUnsignedString(id);
  }

  @Override
  public String gidToPrincipal(int id) {
    return uidToPrincipal(id);
  }
}
