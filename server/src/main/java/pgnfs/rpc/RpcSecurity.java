package pgnfs.rpc;

import java.util.function.IntPredicate;
import org.jspecify.annotations.Nullable;
import pgnfs.access.identity.Flavor;
import pgnfs.access.identity.Origin;
import pgnfs.net.TcpServer;
import pgnfs.tls.Certificates;

/**
 * What a server offers beyond AUTH_SYS on plain TCP.
 *
 * @param gss null to refuse RPCSEC_GSS
 * @param certificates null to refuse TLS
 * @param trustsLocalUser whether a local connection of that uid needs no reserved port
 */
public record RpcSecurity(
    @Nullable Authenticator gss, @Nullable Certificates certificates, IntPredicate trustsLocalUser)
    implements AutoCloseable {
  public static final RpcSecurity NONE = new RpcSecurity(null, null);

  /** Trusts root and the server's own user, who could read the database's password anyway. */
  public RpcSecurity(@Nullable Authenticator gss, @Nullable Certificates certificates) {
    this(gss, certificates, TcpServer::isRootOrSelf);
  }

  public boolean offers(Flavor flavor) {
    return gss != null || !flavor.isKerberos();
  }

  public boolean offers(Origin.Channel channel) {
    return switch (channel) {
      case NONE -> true;
      case TLS -> certificates != null;
      case MTLS -> certificates != null && certificates.asksClients();
    };
  }

  @Override
  public void close() {
    if (gss != null) {
      gss.close();
    }
    if (certificates != null) {
      certificates.close();
    }
  }
}
