package pgnfs.rpc;

import org.jspecify.annotations.Nullable;
import pgnfs.kerberos.Kerberos;
import pgnfs.tls.Certificates;

/**
 * What a server offers beyond AUTH_SYS on plain TCP.
 *
 * @param kerberos null to refuse RPCSEC_GSS
 * @param certificates null to refuse TLS
 */
public record RpcSecurity(@Nullable Kerberos kerberos, @Nullable Certificates certificates)
    implements AutoCloseable {
  public static final RpcSecurity NONE = new RpcSecurity(null, null);

  public boolean offers(Flavor flavor) {
    return kerberos != null || !flavor.isKerberos();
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
    if (kerberos != null) {
      kerberos.close();
    }
    if (certificates != null) {
      certificates.close();
    }
  }
}
