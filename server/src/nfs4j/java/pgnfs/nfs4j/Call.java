package pgnfs.nfs4j;

import com.google.common.primitives.Longs;
import java.io.IOException;
import java.util.Arrays;
import java.util.List;
import javax.security.auth.Subject;
import org.dcache.nfs.util.UnixSubjects;
import org.dcache.oncrpc4j.rpc.RpcDispatchable;
import org.dcache.oncrpc4j.rpc.RpcTransport;
import org.jspecify.annotations.Nullable;
import pgnfs.access.identity.Credential;
import pgnfs.access.identity.Origin;
import pgnfs.access.identity.Sender;
import pgnfs.base.Bytes;
import pgnfs.fs.Caller;
import pgnfs.fs.FileSystem;
import pgnfs.fs.Removal;
import pgnfs.fs.Unavailable;

/**
 * The call that this thread serves. nfs4j tells a file system neither who calls nor from where, so
 * that travels beside it, as does all else that its interface has no room for.
 */
final class Call implements Sender {
  /** Carries {@link Unavailable} through nfs4j, which answers any Exception with SERVERFAULT. */
  static final class Abandoned extends Error {
    private final Unavailable reason;

    Abandoned(Unavailable reason) {
      super(reason);
      this.reason = reason;
    }
  }

  private static final ThreadLocal<@Nullable Call> CURRENT = new ThreadLocal<>();

  private final Origin origin;
  private final Credential credential;

  /** By the clock that nfs4j reads when a client asks for the server's time. */
  final long startMillis = System.currentTimeMillis();

  /** The volume of the last handle, since nfs4j asks for usage without naming a file. */
  @Nullable FileSystem volume;

  Removal removal = Removal.ANY;

  /** Whether the reply will carry {@link #verifier} in place of nfs4j's, which never changes. */
  boolean reportsVerifier;

  long verifier;

  private Call(Origin origin, Credential credential) {
    this.origin = origin;
    this.credential = credential;
  }

  static Call current() {
    Call call = CURRENT.get();
    if (call == null) {
      throw new IllegalStateException("Wrap each program with StorageFileSystem.serving.");
    }
    return call;
  }

  static void serve(RpcDispatchable program, org.dcache.oncrpc4j.rpc.RpcCall call)
      throws IOException {
    CURRENT.set(
        new Call(originOf(call.getTransport()), credentialOf(call.getCredential().getSubject())));
    try {
      program.dispatchOncRpcCall(call);
    } catch (Abandoned e) {
      throw e.reason;
    } finally {
      CURRENT.remove();
    }
  }

  @Override
  public Origin origin() {
    return origin;
  }

  @Override
  public Credential credential() {
    return credential;
  }

  byte[] verifierBytes() {
    return Longs.toByteArray(verifier);
  }

  /** Another server's transport does not tell whether the client has shown a certificate. */
  private static Origin originOf(RpcTransport transport) {
    if (transport instanceof ChainTransport chain) {
      return chain.connection().origin();
    }
    return Origin.of(
        transport.getRemoteSocketAddress(),
        transport.isTLS() ? Origin.Channel.TLS : Origin.Channel.NONE);
  }

  private static Credential credentialOf(Subject subject) {
    if (UnixSubjects.isNobodySubject(subject)) {
      return new Credential.None();
    }
    List<Integer> groups =
        Arrays.stream(UnixSubjects.getSecondaryGids(subject)).mapToObj(id -> (int) id).toList();
    int uid = (int) UnixSubjects.getUid(subject);
    int gid = (int) UnixSubjects.getPrimaryGid(subject);
    return new Credential.Sys(Bytes.EMPTY, new Caller(uid, gid, groups));
  }
}
