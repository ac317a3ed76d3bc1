package pgnfs.tls;

import java.security.GeneralSecurityException;
import java.security.cert.CertPathBuilder;
import java.security.cert.CertStore;
import java.security.cert.CertificateException;
import java.security.cert.CollectionCertStoreParameters;
import java.security.cert.PKIXBuilderParameters;
import java.security.cert.TrustAnchor;
import java.security.cert.X509CertSelector;
import java.security.cert.X509Certificate;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import javax.net.ssl.X509TrustManager;

/**
 * Decides which clients' certificates count. Java's own trust manager refuses one whose only
 * extended key usage is that of RFC 9289 5.2.1.1. Java still applies its limits on algorithms.
 */
final class ClientTrust implements X509TrustManager {
  /** They are id-kp-rpcTLSClient, id-kp-clientAuth and anyExtendedKeyUsage. */
  private static final Set<String> CLIENT_USAGES =
      Set.of("1.3.6.1.5.5.7.3.33", "1.3.6.1.5.5.7.3.2", "2.5.29.37.0");

  private static final int DIGITAL_SIGNATURE = 0;

  private final Set<TrustAnchor> authorities;

  ClientTrust(Set<TrustAnchor> authorities) {
    this.authorities = authorities;
  }

  @Override
  public void checkClientTrusted(X509Certificate[] chain, String keyType)
      throws CertificateException {
    X509Certificate own = chain[0];
    own.checkValidity();
    // A certificate that is listed itself is trusted for whatever it was made.
    if (List.of(getAcceptedIssuers()).contains(own)) {
      return;
    }
    List<String> purposes = own.getExtendedKeyUsage();
    boolean[] usages = own.getKeyUsage();
    if ((purposes != null && Collections.disjoint(purposes, CLIENT_USAGES))
        || (usages != null && !usages[DIGITAL_SIGNATURE])) {
      throw new CertificateException("the certificate's key usages are not those of a client");
    }
    try {
      var target = new X509CertSelector();
      target.setCertificate(own);
      var parameters = new PKIXBuilderParameters(authorities, target);
      parameters.setRevocationEnabled(false);
      parameters.addCertStore(
          CertStore.getInstance("Collection", new CollectionCertStoreParameters(List.of(chain))));
      CertPathBuilder.getInstance("PKIX").build(parameters);
    } catch (GeneralSecurityException e) {
      throw new CertificateException(e);
    }
  }

  @Override
  public void checkServerTrusted(X509Certificate[] chain, String keyType)
      throws CertificateException {
    throw new CertificateException("only clients are trusted");
  }

  @Override
  public X509Certificate[] getAcceptedIssuers() {
    return authorities.stream().map(TrustAnchor::getTrustedCert).toArray(X509Certificate[]::new);
  }
}
