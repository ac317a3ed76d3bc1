package pgnfs.rpc.gss;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Ticker;
import com.google.common.net.InetAddresses;
import com.google.common.primitives.Ints;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ProtocolException;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.atomic.AtomicReference;
import org.ietf.jgss.GSSException;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;
import pgnfs.access.identity.Credential;
import pgnfs.access.identity.Flavor;
import pgnfs.base.Bytes;
import pgnfs.base.Throttle;
import pgnfs.kerberos.Kerberos;
import pgnfs.kerberos.SecurityContext;
import pgnfs.rpc.Authenticator;
import pgnfs.rpc.CallHeader;
import pgnfs.rpc.ReplyProtection;
import pgnfs.rpc.RpcError;
import pgnfs.rpc.Task;
import pgnfs.xdr.XdrException;
import pgnfs.xdr.XdrReader;
import pgnfs.xdr.XdrWriter;

/** RPCSEC_GSS version 1 (RFC 2203): makes contexts, and checks and unwraps the calls they sign. */
public final class GssAuthenticator implements Authenticator {
  private static final int VERSION = 1;

  // What a credential is for.
  private static final int DATA = 0;
  private static final int INIT = 1;
  private static final int DESTROY = 3;

  /** Holds a ticket that lists a thousand groups. */
  private static final int MAX_TOKEN_BYTES = 64 << 10;

  private static final int MAX_INIT_RESULT_BYTES = 2 << 10;
  private static final int GSS_S_FAILURE = 13 << 16;

  private final Kerberos kerberos;
  private final GssContexts contexts;
  private final Throttle log;

  /** Takes over the keys, and closes them in the end. */
  public GssAuthenticator(Kerberos kerberos, Ticker ticker) {
    this.kerberos = kerberos;
    contexts = new GssContexts(ticker);
    log = new Throttle(LoggerFactory.getLogger(GssAuthenticator.class), ticker);
  }

  @Override
  public @Nullable Authenticated check(CallHeader header, XdrReader body, InetAddress client)
      throws ProtocolException {
    Sent sent = Sent.read(header.credential());
    if (sent.purpose() != DATA && header.procedure() != 0) {
      throw RpcError.badCredential();
    }
    if (sent.purpose() != DATA && sent.purpose() != DESTROY) {
      return planCreation(sent, body.readOpaque(MAX_TOKEN_BYTES), client);
    }
    Flavor flavor = Flavor.ofService(sent.service()).orElseThrow(RpcError::badCredential);
    GssContexts.Entry entry = contexts.find(sent.handle());
    if (entry == null
        || header.verifierFlavor() != Credential.RPCSEC_GSS
        || !entry.context().hasSigned(header.signed(), header.verifier())) {
      throw RpcError.unknownContext();
    }
    if (sent.sequence() < 0) {
      throw RpcError.spentContext();
    }
    return switch (entry.window().admit(sent.sequence())) {
      case NEW -> admit(sent, flavor, entry.context(), body);
      case SEEN -> null;
      case TOO_OLD -> throw new ProtocolException("a call is below its context's window");
    };
  }

  @Override
  public void close() {
    kerberos.close();
  }

  /** The reply to the making of a context has a protection that is known only once that has run. */
  private Authenticated planCreation(Sent sent, Bytes token, InetAddress client) {
    var protection = new AtomicReference<>(ReplyProtection.NONE);
    Task.Body body = (out, mayBlock) -> protection.set(create(sent, token, client, out));
    return new Authenticated(
        new Credential.None(),
        new XdrReader(Bytes.EMPTY),
        reply -> requireNonNull(protection.get()).apply(reply),
        new Task(Task.Mode.BLOCKING, MAX_INIT_RESULT_BYTES, body));
  }

  /** Makes a context (RFC 2203 5.2), writes the results, and returns their protection. */
  private ReplyProtection create(Sent sent, Bytes token, InetAddress client, XdrWriter out) {
    try {
      if (sent.purpose() != INIT) {
        throw new GSSException(GSSException.NO_CONTEXT);
      }
      Kerberos.Accepted accepted = kerberos.accept(token);
      // The handle, a major and a minor status of success, the window, and the token.
      out.writeOpaque(contexts.add(accepted.context(), token.length())).writeLong(0);
      out.writeInt(SequenceWindow.SIZE).writeOpaque(accepted.answer());
      return ReplyProtection.of(
          Credential.RPCSEC_GSS,
          () -> accepted.context().sign(word(SequenceWindow.SIZE)),
          (results, reply) -> reply.writeFixed(results));
    } catch (GSSException | IOException e) {
      out.writeOpaque(Bytes.EMPTY).writeInt(GSS_S_FAILURE).writeLong(0).writeOpaque(Bytes.EMPTY);
      String address = InetAddresses.toAddrString(client);
      String sentence = "Refused a Kerberos ticket from %s: %s.".formatted(address, e.getMessage());
      log.warn(client, () -> new Throttle.Warning(sentence, Map.of("client", address)));
      return ReplyProtection.NONE;
    }
  }

  private Authenticated admit(Sent sent, Flavor flavor, SecurityContext context, XdrReader body) {
    var credential =
        new Credential.Gss(context.principal(), flavor, context.user().get(), context.names());
    Bytes sequence = word(sent.sequence());
    ReplyProtection protection =
        ReplyProtection.of(
            Credential.RPCSEC_GSS,
            () -> context.sign(sequence),
            (results, out) -> wrap(flavor, context, sequence, results, out));
    if (sent.purpose() == DESTROY) {
      contexts.remove(sent.handle());
      return new Authenticated(credential, body, protection, Task.NOTHING);
    }
    try {
      XdrReader arguments = unwrap(flavor, context, sent.sequence(), body);
      return new Authenticated(credential, arguments, protection, null);
    } catch (XdrException e) {
      return new Authenticated(credential, body, protection, Task.failing(e));
    }
  }

  private static XdrReader unwrap(
      Flavor flavor, SecurityContext context, int sequence, XdrReader body) {
    if (!flavor.hasIntegrity()) {
      return body;
    }
    Bytes data = body.readOpaque();
    Optional<Bytes> checked =
        flavor == Flavor.KRB5P
            ? context.decrypt(data)
            : Optional.of(data).filter(signed -> context.hasSigned(signed, body.readOpaque()));
    var arguments =
        new XdrReader(checked.orElseThrow(() -> new XdrException("the arguments were changed")));
    if (arguments.readInt() != sequence) {
      throw new XdrException("the arguments are those of another call");
    }
    return arguments;
  }

  private static void wrap(
      Flavor flavor, SecurityContext context, Bytes sequence, Bytes results, XdrWriter out) {
    if (!flavor.hasIntegrity()) {
      out.writeFixed(results);
      return;
    }
    Bytes data = Bytes.concat(List.of(sequence, results));
    if (flavor == Flavor.KRB5P) {
      out.writeOpaque(context.encrypt(data));
    } else {
      out.writeOpaque(data).writeOpaque(context.sign(data));
    }
  }

  private static Bytes word(int value) {
    return Bytes.wrap(Ints.toByteArray(value));
  }

  /** An rpc_gss_cred_t. */
  private record Sent(int purpose, int sequence, int service, Bytes handle) {
    static Sent read(Bytes credential) {
      var in = new XdrReader(credential);
      try {
        if (in.readInt() != VERSION) {
          throw RpcError.badCredential();
        }
        return new Sent(in.readAtMost(DESTROY), in.readInt(), in.readInt(), in.readOpaque());
      } catch (XdrException e) {
        throw RpcError.badCredential();
      }
    }
  }
}
