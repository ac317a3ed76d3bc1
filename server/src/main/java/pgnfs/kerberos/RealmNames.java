package pgnfs.kerberos;

import com.google.common.base.Ascii;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Optional;
import java.util.function.Supplier;
import pgnfs.base.Bytes;
import pgnfs.fs.Caller;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.OwnerNames;

/**
 * Resolves NAME@DOMAIN as the principal NAME@REALM is resolved. A client puts one domain of its own
 * choice after all its users, by default its DNS domain or "localdomain". So a domain stands for
 * the server's realm, unless it spells another realm that the table has.
 *
 * @param realm that of the server's own principal
 */
record RealmNames(String realm, Supplier<PrincipalTable> table, Accounts accounts)
    implements OwnerNames {
  @Override
  public Optional<Integer> find(Bytes sent, boolean isGroup) {
    String text = new String(sent.toArray(), StandardCharsets.UTF_8);
    int at = text.lastIndexOf('@');
    if (at <= 0 || at == text.length() - 1) {
      return Optional.empty();
    }
    String name = text.substring(0, at);
    PrincipalTable users = table.get();
    String meant = realmOf(text.substring(at + 1), users);
    Caller listed = isGroup ? null : users.find(name + "@" + meant);
    if (listed != null) {
      return Optional.of(listed.uid());
    }
    try {
      return meant.equals(realm) ? accounts.idOf(name, isGroup) : Optional.empty();
    } catch (IOException e) {
      throw new FsException(FsError.IO, e);
    }
  }

  private String realmOf(String domain, PrincipalTable users) {
    if (Ascii.equalsIgnoreCase(domain, realm)) {
      return realm;
    }
    return users.users().keySet().stream()
        .map(principal -> principal.substring(principal.lastIndexOf('@') + 1))
        .filter(listed -> Ascii.equalsIgnoreCase(listed, domain))
        .findAny()
        .orElse(realm);
  }
}
