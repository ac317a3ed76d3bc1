package pgnfs.tls;

import java.io.ByteArrayInputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.X509Certificate;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import pgnfs.fs.Bytes;
import pgnfs.postgres.SetupException;

/** The certificates and the key in one file (RFC 7468). Each mistake is a SetupException. */
record Pem(Path file, Bytes contents) {
  private static final Pattern BLOCK =
      Pattern.compile("-----BEGIN ([A-Z0-9 ]+)-----(.*?)-----END \\1-----", Pattern.DOTALL);

  // The tags of DER.
  private static final byte SEQUENCE = 0x30;
  private static final byte OCTET_STRING = 0x04;
  private static final Bytes VERSION_0 = Bytes.wrap(new byte[] {2, 1, 0});

  List<X509Certificate> certificates() {
    List<X509Certificate> found = new ArrayList<>();
    try {
      for (MatchResult block : blocks("CERTIFICATE")) {
        var der = new ByteArrayInputStream(decode(block).toArray());
        found.add(
            (X509Certificate) CertificateFactory.getInstance("X.509").generateCertificate(der));
      }
    } catch (CertificateException e) {
      throw mistake("has a damaged certificate");
    }
    if (found.isEmpty()) {
      throw mistake("has no certificate in PEM form");
    }
    return found;
  }

  /** Reads a key of the same kind as the public one, in the form of PKCS #8, PKCS #1 or SEC 1. */
  PrivateKey privateKey(PublicKey partner) {
    MatchResult block =
        blocks(".*PRIVATE KEY").stream()
            .findFirst()
            .orElseThrow(() -> mistake("has no private key in PEM form"));
    if (block.group(1).startsWith("ENCRYPTED") || block.group(2).contains("Proc-Type:")) {
      throw mistake("has a key with a passphrase: remove that with 'openssl pkey'");
    }
    Bytes der = decode(block);
    if (!block.group(1).equals("PRIVATE KEY")) {
      // Java reads only PKCS #8, which is one of the older forms behind its algorithm's name.
      der = tagged(SEQUENCE, VERSION_0, algorithmOf(partner), tagged(OCTET_STRING, der));
    }
    try {
      return KeyFactory.getInstance(partner.getAlgorithm())
          .generatePrivate(new PKCS8EncodedKeySpec(der.toArray()));
    } catch (GeneralSecurityException e) {
      throw mistake("has no " + partner.getAlgorithm() + " key, which the certificate needs");
    }
  }

  SetupException mistake(String clause) {
    return new SetupException("The file " + file + " " + clause + ".");
  }

  private List<MatchResult> blocks(String labelPattern) {
    return BLOCK
        .matcher(new String(contents.toArray(), StandardCharsets.ISO_8859_1))
        .results()
        .filter(block -> block.group(1).matches(labelPattern))
        .toList();
  }

  private Bytes decode(MatchResult block) {
    try {
      return Bytes.wrap(Base64.getDecoder().decode(block.group(2).replaceAll("\\s", "")));
    } catch (IllegalArgumentException e) {
      throw mistake("has a " + block.group(1) + " that is not in Base64");
    }
  }

  /** Returns the first element of a SubjectPublicKeyInfo, which is shorter than 128 bytes. */
  private static Bytes algorithmOf(PublicKey key) {
    Bytes info = Bytes.wrap(key.getEncoded());
    int start = 2 + (info.get(1) < 0 ? info.get(1) & Byte.MAX_VALUE : 0);
    return info.slice(start, 2 + info.get(start + 1));
  }

  private static Bytes tagged(byte tag, Bytes... parts) {
    Bytes body = Bytes.concat(List.of(parts));
    int length = body.length();
    byte[] head;
    if (length < 0x80) {
      head = new byte[] {tag, (byte) length};
    } else if (length < 0x100) {
      head = new byte[] {tag, (byte) 0x81, (byte) length};
    } else {
      head = new byte[] {tag, (byte) 0x82, (byte) (length >> Byte.SIZE), (byte) length};
    }
    return Bytes.concat(List.of(Bytes.wrap(head), body));
  }
}
