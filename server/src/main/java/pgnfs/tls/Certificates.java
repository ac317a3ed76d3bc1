package pgnfs.tls;

import java.io.IOException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyStore;
import java.security.PrivateKey;
import java.security.Signature;
import java.security.cert.X509Certificate;
import java.util.List;
import javax.net.ssl.KeyManagerFactory;
import javax.net.ssl.SSLContext;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLParameters;
import javax.net.ssl.TrustManager;
import javax.net.ssl.TrustManagerFactory;
import org.jspecify.annotations.Nullable;
import pgnfs.watch.Watched;

/** The server's certificate, and the authorities that it trusts for clients', as of now. */
public final class Certificates implements AutoCloseable {
  /** Enough for the clients that reconnect at once. Any other makes a full handshake. */
  private static final int RESUMABLE_SESSIONS = 1024;

  private final Watched<SSLContext> context;
  private final boolean asksClients;

  /**
   * Reads the files, and again whenever they change.
   *
   * @param chain the server's certificate, followed by any intermediate ones
   * @param authorities null to ask no client for a certificate
   * @throws SetupException if they cannot be used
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
    List<X509Certificate> chain = chainFile.certificates();
    PrivateKey key = keyFile.privateKey(chain.get(0).getPublicKey());
    try {
      if (!belongTogether(key, chain.get(0))) {
        throw keyFile.mistake("is not the key of the first certificate in " + chainFile.file());
      }
      KeyStore store = emptyStore();
      char[] noPassword = {};
      store.setKeyEntry("server", key, noPassword, chain.toArray(X509Certificate[]::new));
      var keys = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
      keys.init(store, noPassword);
      SSLContext context = SSLContext.getInstance("TLSv1.3");
      context.init(keys.getKeyManagers(), trust(authorities), null);
      context.getServerSessionContext().setSessionCacheSize(RESUMABLE_SESSIONS);
      return context;
    } catch (GeneralSecurityException | IOException e) {
      throw chainFile.mistake("cannot be used for TLS (" + e.getMessage() + ")");
    }
  }

  /** Never returns null, which would stand for all the authorities that come with Java. */
  private static TrustManager[] trust(@Nullable Pem authorities)
      throws GeneralSecurityException, IOException {
    KeyStore store = emptyStore();
    if (authorities != null) {
      for (X509Certificate authority : authorities.certificates()) {
        store.setCertificateEntry("authority " + store.size(), authority);
      }
    }
    var factory = TrustManagerFactory.getInstance("PKIX");
    factory.init(store);
    return factory.getTrustManagers();
  }

  private static boolean belongTogether(PrivateKey key, X509Certificate certificate)
      throws GeneralSecurityException {
    Signature signature =
        Signature.getInstance(
            switch (key.getAlgorithm()) {
              case "RSA" -> "SHA256withRSA";
              case "EC" -> "SHA256withECDSA";
              default -> key.getAlgorithm();
            });
    byte[] message = certificate.getEncoded();
    signature.initSign(key);
    signature.update(message);
    byte[] signed = signature.sign();
    signature.initVerify(certificate.getPublicKey());
    signature.update(message);
    return signature.verify(signed);
  }

  private static KeyStore emptyStore() throws GeneralSecurityException, IOException {
    KeyStore store = KeyStore.getInstance("PKCS12");
    store.load(null, null);
    return store;
  }
}
