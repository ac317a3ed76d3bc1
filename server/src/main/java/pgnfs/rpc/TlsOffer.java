package pgnfs.rpc;

import com.google.common.base.Throwables;
import com.google.common.base.Ticker;
import com.google.common.net.InetAddresses;
import java.net.InetAddress;
import java.util.Map;
import javax.net.ssl.SSLEngine;
import javax.net.ssl.SSLException;
import org.slf4j.LoggerFactory;
import pgnfs.base.Throttle;
import pgnfs.tls.Certificates;

/** What a server's connections share of TLS: the certificates, and the log of failures. */
final class TlsOffer {
  private final Certificates certificates;
  private final Throttle log;

  TlsOffer(Certificates certificates, Ticker ticker) {
    this.certificates = certificates;
    log = new Throttle(LoggerFactory.getLogger(TlsOffer.class), ticker);
  }

  SSLEngine newEngine() {
    return certificates.newEngine();
  }

  void handshakeFailed(InetAddress client, SSLException failure) {
    String address = InetAddresses.toAddrString(client);
    log.warn(
        client,
        () ->
            new Throttle.Warning(
                "The TLS handshake with %s failed: %s."
                    .formatted(address, Throwables.getRootCause(failure).getMessage()),
                Map.of("client", address)));
  }
}
