package pgnfs.kerberos;

import java.util.Optional;
import java.util.function.Supplier;
import org.ietf.jgss.GSSContext;
import org.ietf.jgss.GSSException;
import org.ietf.jgss.MessageProp;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.fs.Caller;
import pgnfs.fs.OwnerNames;

/**
 * The key that one principal shares with this server.
 *
 * <p>Many threads use it at once, with no lock, so that an I/O thread never waits for a worker to
 * encrypt. Once established, Java's Kerberos context changes only its counters, which it guards.
 *
 * @param user gives the principal's user by the table as it is now, or null if it is anonymous
 */
public record SecurityContext(
    GSSContext context, String principal, Supplier<@Nullable Caller> user, OwnerNames names) {
  public Bytes sign(Bytes message) {
    try {
      return Bytes.wrap(context.getMIC(message.toArray(), 0, message.length(), options(false)));
    } catch (GSSException e) {
      throw new IllegalStateException("An established context cannot sign.", e);
    }
  }

  public boolean hasSigned(Bytes message, Bytes signature) {
    try {
      context.verifyMIC(
          signature.toArray(),
          0,
          signature.length(),
          message.toArray(),
          0,
          message.length(),
          options(false));
      return true;
    } catch (GSSException | RuntimeException e) { // Java trusts some lengths in a token.
      return false;
    }
  }

  public Bytes encrypt(Bytes message) {
    try {
      return Bytes.wrap(context.wrap(message.toArray(), 0, message.length(), options(true)));
    } catch (GSSException e) {
      throw new IllegalStateException("An established context cannot encrypt.", e);
    }
  }

  /** Returns nothing if the token is damaged, or was only signed. */
  public Optional<Bytes> decrypt(Bytes token) {
    MessageProp found = options(false);
    try {
      byte[] message = context.unwrap(token.toArray(), 0, token.length(), found);
      return found.getPrivacy() ? Optional.of(Bytes.wrap(message)) : Optional.empty();
    } catch (GSSException | RuntimeException e) {
      return Optional.empty();
    }
  }

  private static MessageProp options(boolean privacy) {
    return new MessageProp(0, privacy);
  }
}
