package pgnfs.wire;

import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.wire.Op.opaque;
import static pgnfs.wire.Op.xdr;

import java.security.PrivilegedExceptionAction;
import javax.security.auth.Subject;
import org.ietf.jgss.GSSContext;
import org.ietf.jgss.GSSException;
import org.ietf.jgss.GSSManager;
import org.ietf.jgss.GSSName;
import org.ietf.jgss.MessageProp;
import org.ietf.jgss.Oid;
import pgnfs.base.Bytes;
import pgnfs.xdr.XdrReader;

/** A client's side of one RPCSEC_GSS context. It turns plain calls into signed ones, and back. */
public final class GssSession {
  public static final int KRB5 = 1;
  public static final int KRB5I = 2;
  public static final int KRB5P = 3;
  public static final int DATA = 0;
  public static final int DESTROY = 3;

  private final GSSContext context;
  private final int service;
  private final Bytes initialCall;
  private final Bytes handle;
  private final int window;

  /** Makes a context by a call to the program. */
  public GssSession(Kdc kdc, String principal, int service, RpcClient rpc, int program, int version)
      throws Exception {
    this.service = service;
    GSSManager manager = GSSManager.getInstance();
    Subject subject = kdc.login(principal);
    GSSName target = manager.createName(Kdc.SERVICE + "@" + Kdc.REALM, GSSName.NT_USER_NAME);
    context =
        manager.createContext(
            target, new Oid("1.2.840.113554.1.2.2"), null, GSSContext.DEFAULT_LIFETIME);
    PrivilegedExceptionAction<byte[]> first = () -> context.initSecContext(new byte[0], 0, 0);
    initialCall = creation(program, version, Bytes.wrap(Subject.doAs(subject, first)));
    rpc.send(initialCall);
    var in = new XdrReader(rpc.receive());
    assertThat(in.readFixed(16)).isEqualTo(xdr(1, 1, 0, 6));
    Bytes verifier = in.readOpaque();
    assertThat(in.readInt()).as("the RPC status").isZero();
    handle = in.readOpaque();
    assertThat(in.readLong()).as("the GSS status").isZero();
    window = in.readInt();
    byte[] answer = in.readOpaque().toArray();
    context.initSecContext(answer, 0, answer.length);
    verify(xdr(window), verifier);
  }

  /** Returns a call with the xid 1 that offers a token. */
  public static Bytes creation(int program, int version, Bytes token) {
    return xdr(1, 0, 2, program, version, 0, 6, opaque(xdr(1, 1, 0, KRB5, 0)), 0L, opaque(token));
  }

  public Bytes initialCall() {
    return initialCall;
  }

  public int window() {
    return window;
  }

  /** Returns a call like the plain one, with this context's credential in place of its own. */
  public Bytes protect(Bytes plain, int purpose, int sequence) throws GSSException {
    var in = new XdrReader(plain);
    Bytes start = in.readFixed(24);
    in.readInt();
    in.readOpaque(); // The credential,
    in.readLong(); // and the verifier.
    Bytes header = xdr(start, 6, opaque(xdr(1, purpose, sequence, service, opaque(handle))));
    Bytes data = xdr(sequence, in.rest());
    Bytes body =
        switch (service) {
          case KRB5I -> xdr(opaque(data), opaque(sign(data)));
          case KRB5P ->
              opaque(Bytes.wrap(context.wrap(data.toArray(), 0, data.length(), options(true))));
          default -> in.rest();
        };
    return xdr(header, 6, opaque(sign(header)), body);
  }

  /** Checks a reply's protection, and returns it as a plain call would have got it. */
  public Bytes open(Bytes reply, int sequence) throws GSSException {
    var in = new XdrReader(reply);
    Bytes start = in.readFixed(8);
    if (in.readInt() != 0) {
      return reply;
    }
    assertThat(in.readInt()).as("the verifier's flavor").isEqualTo(6);
    verify(xdr(sequence), in.readOpaque());
    int status = in.readInt();
    Bytes results = status != 0 || service == KRB5 ? in.rest() : unwrap(in, sequence);
    return xdr(start, 0, 0L, status, results);
  }

  private Bytes unwrap(XdrReader in, int sequence) throws GSSException {
    Bytes data = in.readOpaque();
    if (service == KRB5I) {
      verify(data, in.readOpaque());
    } else {
      MessageProp found = options(false);
      data = Bytes.wrap(context.unwrap(data.toArray(), 0, data.length(), found));
      assertThat(found.getPrivacy()).as("the results were encrypted").isTrue();
    }
    var results = new XdrReader(data);
    assertThat(results.readInt()).isEqualTo(sequence);
    return results.rest();
  }

  private Bytes sign(Bytes data) throws GSSException {
    return Bytes.wrap(context.getMIC(data.toArray(), 0, data.length(), options(false)));
  }

  private void verify(Bytes data, Bytes signature) throws GSSException {
    context.verifyMIC(
        signature.toArray(),
        0,
        signature.length(),
        data.toArray(),
        0,
        data.length(),
        options(false));
  }

  private static MessageProp options(boolean privacy) {
    return new MessageProp(0, privacy);
  }
}
