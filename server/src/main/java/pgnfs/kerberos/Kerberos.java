package pgnfs.kerberos;

import java.io.IOException;
import java.nio.file.Path;
import java.security.PrivilegedActionException;
import java.security.PrivilegedExceptionAction;
import java.util.List;
import javax.security.auth.Subject;
import javax.security.auth.kerberos.KeyTab;
import org.ietf.jgss.GSSContext;
import org.ietf.jgss.GSSCredential;
import org.ietf.jgss.GSSException;
import org.ietf.jgss.GSSManager;
import org.ietf.jgss.Oid;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.base.UserError;
import pgnfs.fs.Caller;
import pgnfs.watch.Watched;

/** Accepts tickets for the services in a keytab. It never calls a KDC. */
public final class Kerberos implements AutoCloseable {
  private static final String MECHANISM = "1.2.840.113554.1.2.2";

  /** A keytab starts with this byte and its version, and one with no key has nothing more. */
  private static final byte KEYTAB_MARK = 5;

  /**
   * A ticket that was accepted.
   *
   * @param answer what the client needs to finish its side
   */
  public record Accepted(SecurityContext context, Bytes answer) {}

  private final GSSCredential service;
  private final Watched<PrincipalTable> table;
  private final Accounts accounts = new Accounts();

  /**
   * Java reads the keytab again when it changes, so keys can be rotated.
   *
   * @param principals the file of the {@link PrincipalTable}, if there is one
   * @throws UserError if a file cannot be used
   */
  public Kerberos(Path keytab, @Nullable Path principals) {
    service = serviceOf(keytab);
    table =
        new Watched<>(
            "the table of principals",
            principals == null ? List.of() : List.of(principals),
            contents ->
                principals == null
                    ? PrincipalTable.EMPTY
                    : PrincipalTable.parse(principals, contents.get(0)));
  }

  /**
   * Accepts a client's first token. Kerberos needs no second one. Waits.
   *
   * @throws IOException if this machine cannot tell whether the principal has an account
   */
  public Accepted accept(Bytes token) throws GSSException, IOException {
    GSSContext context = GSSManager.getInstance().createContext(service);
    byte[] answer;
    try {
      answer = context.acceptSecContext(token.toArray(), 0, token.length());
    } catch (RuntimeException e) {
      throw new GSSException(GSSException.DEFECTIVE_TOKEN, -1, e.toString());
    }
    if (!context.isEstablished() || !context.getMech().toString().equals(MECHANISM)) {
      throw new GSSException(GSSException.BAD_MECH);
    }
    String principal = context.getSrcName().toString();
    String target = context.getTargName().toString();
    Caller account = table.get().find(principal) != null ? null : Accounts.of(principal, target);
    var names = new RealmNames(target.substring(target.lastIndexOf('@') + 1), table, accounts);
    return new Accepted(
        new SecurityContext(
            context, principal, () -> table.get().users().getOrDefault(principal, account), names),
        answer == null ? Bytes.EMPTY : Bytes.wrap(answer));
  }

  @Override
  public void close() {
    table.close();
  }

  private static GSSCredential serviceOf(Path keytab) {
    Bytes contents = Watched.read("file", keytab);
    if (contents.length() <= 2 || contents.get(0) != KEYTAB_MARK) {
      throw new UserError(
          "The file " + keytab + " is no keytab with a key in it: make one with kadmin's ktadd.");
    }
    var subject = new Subject();
    subject.getPrivateCredentials().add(KeyTab.getUnboundInstance(keytab.toFile()));
    PrivilegedExceptionAction<GSSCredential> acquire =
        () ->
            GSSManager.getInstance()
                .createCredential(
                    null,
                    GSSCredential.INDEFINITE_LIFETIME,
                    new Oid(MECHANISM),
                    GSSCredential.ACCEPT_ONLY);
    try {
      return Subject.doAs(subject, acquire);
    } catch (PrivilegedActionException e) {
      throw new UserError(
          "Cannot use the keytab " + keytab + " (" + e.getException().getMessage() + ").");
    }
  }
}
