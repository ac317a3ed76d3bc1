package pgnfs.cli;

import com.google.common.base.Ticker;
import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import pgnfs.base.UserError;
import pgnfs.cli.service.Engine;
import pgnfs.kerberos.Kerberos;
import pgnfs.rpc.RpcSecurity;
import pgnfs.rpc.gss.GssAuthenticator;
import pgnfs.tls.Certificates;
import picocli.CommandLine.Option;

/** The flags that give the server its keys for Kerberos and TLS. */
final class SecurityOptions {
  @Option(
      names = "--keytab",
      paramLabel = "FILE",
      description = "A keytab with the key of nfs/HOST, for export rules with sec=krb5.")
  private @Nullable Path keytab;

  @Option(
      names = "--principals",
      paramLabel = "FILE",
      description = "The users of Kerberos principals, as lines of PRINCIPAL UID GID[,GID...].")
  private @Nullable Path principals;

  @Option(
      names = "--tls-cert",
      paramLabel = "FILE",
      description = "The server's certificate and any intermediate ones, in PEM. It turns TLS on.")
  private @Nullable Path certificate;

  @Option(
      names = "--tls-key",
      paramLabel = "FILE",
      description = "That certificate's key, in PEM (default: the same file).")
  private @Nullable Path key;

  @Option(
      names = "--tls-client-ca",
      paramLabel = "FILE",
      description = "The authorities whose certificates count for xprtsec=mtls, in PEM.")
  private @Nullable Path authorities;

  RpcSecurity load(Engine.Name engine) {
    if (keytab == null && principals != null) {
      throw new UserError("--principals needs --keytab.");
    }
    if (certificate == null && (key != null || authorities != null)) {
      throw new UserError((key != null ? "--tls-key" : "--tls-client-ca") + " needs --tls-cert.");
    }
    if (keytab != null && engine != Engine.Name.NATIVE) {
      throw new UserError("The nfs4j engine has no Kerberos: leave out --engine or --keytab.");
    }
    return new RpcSecurity(
        keytab == null
            ? null
            : new GssAuthenticator(new Kerberos(keytab, principals), Ticker.systemTicker()),
        certificate == null
            ? null
            : new Certificates(certificate, key == null ? certificate : key, authorities));
  }
}
