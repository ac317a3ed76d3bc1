package pgnfs.tls;

import static java.util.Objects.requireNonNull;

import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.util.List;
import java.util.Set;
import javax.net.ssl.KeyManager;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.TrustManager;
import org.jspecify.annotations.Nullable;
import pgnfs.base.UserError;
import pgnfs.base.pem.Pem;
import pgnfs.base.pem.PemException;
import pgnfs.watch.Watched;

/** The server's certificate, and the authorities that it trusts for clients', as of now. */
public final class Certificates implements AutoCloseable {
  /** Enough for the clients that reconnect at once. Any other makes a full handshake. */
  private static final int RESUMABLE_SESSIONS = 1024;

  private static final String IGNORED_EXTENSIONS = "jdk.tls.server.disableExtensions";

  static {
    // As the server's name, tlshd sends whatever was mounted. Java refuses an IPv6 address, an
    // underscore and a final dot there, unless it ignores the name, which selects nothing here.
    // It reads this property once, at its first handshake as a server.
    String others = System.getProperty(IGNORED_EXTENSIONS, "").replace("\"", "");
    System.setProperty(IGNORED_EXTENSIONS, "server_name," + others);
  }

  private final Watched<SSLContext> context;
  private final boolean asksClients;

  /**
   * Reads the files, and again whenever they change.
   *
   * @param chain the server's certificate, followed by any intermediate ones
   * @param authorities null to ask no client for a certificate
   * @throws UserError if they cannot be used
   */
  public Certificates(Path chain, Path key, @Nullable Path authorities) {
    asksClients = authorities != null;
    List<Path> files = authorities == null ? List.of(chain, key) : List.of(chain, key, authorities);
    context =
        new Watched<>(
            "the TLS certificates",
            files,
            contents ->
                build(
                    new Pem(chain, contents.get(0)),
                    new Pem(key, contents.get(1)),
                    authorities == null ? null : new Pem(authorities, contents.get(2))));
  }

  public boolean asksClients() {
    return asksClients;
  }

  /** Returns an engine for one connection, set up as RFC 9289 5 requires. */
  public SSLEngine newEngine() {
    SSLEngine engine = context.get().createSSLEngine();
    engine.setUseClientMode(false);
    SSLParameters parameters = engine.getSSLParameters();
    parameters.setProtocols(new String[] {"TLSv1.3"});
    parameters.setApplicationProtocols(new String[] {"sunrpc"});
    // Wanted, not needed, since it is for each export rule to demand one.
    parameters.setWantClientAuth(asksClients);
    engine.setSSLParameters(parameters);
    return engine;
  }

  @Override
  public void close() {
    context.close();
  }

  private static SSLContext build(Pem chainFile, Pem keyFile, @Nullable Pem authorities) {
    try {
      KeyManager[] keys = keyFile.keyManagers(chainFile, null);
      var trust = new ClientTrust(authorities == null ? Set.of() : authorities.anchors());
      SSLContext context = SSLContext.getInstance("TLSv1.3");
      context.init(keys, new TrustManager[] {trust}, null);
      context.getServerSessionContext().setSessionCacheSize(RESUMABLE_SESSIONS);
      return context;
    } catch (PemException e) {
      throw new UserError(requireNonNull(e.getMessage()));
    } catch (GeneralSecurityException e) {
      throw new UserError("Java cannot set up TLS 1.3 (" + e.getMessage() + ").");
    }
  }
}
