package pgnfs.base.pem;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.security.GeneralSecurityException;
import java.security.KeyFactory;
import java.security.KeyStore;
import java.security.NoSuchAlgorithmException;
import java.security.PrivateKey;
import java.security.PublicKey;
import java.security.Signature;
import java.security.cert.CRL;
import java.security.cert.CertificateException;
import java.security.cert.CertificateFactory;
import java.security.cert.TrustAnchor;
import java.security.cert.X509Certificate;
import java.security.spec.PKCS8EncodedKeySpec;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Objects;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import javax.net.ssl.KeyManager;
import javax.net.ssl.KeyManagerFactory;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;

/**
 * The certificates, key and revocation lists in one file (RFC 7468), or the one that it holds in
 * DER. Each mistake is a {@link PemException}.
 */
public record Pem(Path file, Bytes contents) {
  private static final Pattern BLOCK =
      Pattern.compile("-----BEGIN ([A-Z0-9 ]+)-----(.*?)-----END \\1-----", Pattern.DOTALL);
  private static final Pattern DEK_INFO = Pattern.compile("DEK-Info: *([\\w-]+),(\\p{XDigit}+)");

  private record Block(String text, Bytes der) {}

  public static Pem read(Path file) {
    try {
      return new Pem(file, Bytes.wrap(Files.readAllBytes(file)));
    } catch (NoSuchFileException e) {
      throw new PemException(file, "does not exist");
    } catch (IOException e) {
      String reason = e instanceof AccessDeniedException ? "no permission" : e.getMessage();
      throw new PemException(file, "cannot be read (" + reason + ")");
    }
  }

  /** Every DER form that is read here is a sequence, and has tags that text has not. */
  public boolean isDer() {
    return !contents.isEmpty()
        && contents.get(0) == Der.SEQUENCE
        && contents.contains((byte) Der.INTEGER);
  }

  public List<X509Certificate> certificates() {
    List<X509Certificate> found = new ArrayList<>();
    try {
      for (Block block : blocks("CERTIFICATE", "certificate")) {
        found.add((X509Certificate) x509().generateCertificate(stream(block.der())));
      }
    } catch (CertificateException e) {
      throw mistake("has a damaged certificate");
    }
    return found;
  }

  /** Returns the certificates as authorities to trust. */
  public Set<TrustAnchor> anchors() {
    return certificates().stream()
        .map(authority -> new TrustAnchor(authority, null))
        .collect(Collectors.toSet());
  }

  public List<CRL> revocationLists() {
    List<CRL> found = new ArrayList<>();
    try {
      for (Block block : blocks("X509 CRL", "revocation list")) {
        found.add(x509().generateCRL(stream(block.der())));
      }
    } catch (GeneralSecurityException e) {
      throw mistake("has a damaged revocation list");
    }
    return found;
  }

  /** Returns what shows this file's key in a handshake, with the certificates of the other file. */
  public KeyManager[] keyManagers(Pem chainFile, @Nullable String passphrase) {
    List<X509Certificate> chain = chainFile.certificates();
    PrivateKey key = privateKey(chain.get(0).getPublicKey(), passphrase);
    try {
      if (!belongTogether(key, chain.get(0))) {
        throw mistake("is not the key of the first certificate in " + chainFile.file());
      }
      KeyStore store = KeyStore.getInstance("PKCS12");
      store.load(null, null);
      store.setKeyEntry("own", key, new char[0], chain.toArray(X509Certificate[]::new));
      return keyManagers(store, new char[0]);
    } catch (GeneralSecurityException | IOException e) {
      throw chainFile.mistake("cannot be used for TLS (" + e.getMessage() + ")");
    }
  }

  /** The same for a file in PKCS #12, which holds both. */
  public KeyManager[] keyManagersOfPkcs12(@Nullable String passphrase) {
    char[] secret = Objects.requireNonNullElse(passphrase, "").toCharArray();
    try {
      KeyStore store = KeyStore.getInstance("PKCS12");
      store.load(stream(contents), secret);
      return keyManagers(store, secret);
    } catch (GeneralSecurityException | IOException e) {
      throw mistake("is not in PKCS #12, or has another passphrase");
    }
  }

  public PemException mistake(String clause) {
    return new PemException(file, clause);
  }

  private static KeyManager[] keyManagers(KeyStore store, char[] secret)
      throws GeneralSecurityException {
    var factory = KeyManagerFactory.getInstance(KeyManagerFactory.getDefaultAlgorithm());
    factory.init(store, secret);
    return factory.getKeyManagers();
  }

  /** Reads a key of the same kind as the public one, in the form of PKCS #8, PKCS #1 or SEC 1. */
  private PrivateKey privateKey(PublicKey partner, @Nullable String passphrase) {
    Der key = plainKey(blocks(".*PRIVATE KEY", "private key").get(0), passphrase);
    if (key.get(1).tag() != Der.SEQUENCE) {
      // Java reads only PKCS #8, which is one of the older forms behind its algorithm's name.
      key =
          Der.sequence(
              new Der(Der.INTEGER, Bytes.wrap(new byte[1])),
              Der.parse(Bytes.wrap(partner.getEncoded())).get(0),
              new Der(Der.OCTET_STRING, key.encode()));
    }
    try {
      return KeyFactory.getInstance(partner.getAlgorithm())
          .generatePrivate(new PKCS8EncodedKeySpec(key.encode().toArray()));
    } catch (GeneralSecurityException e) {
      throw mistake("has no " + partner.getAlgorithm() + " key, which the certificate needs");
    }
  }

  /** Returns a sequence that starts with a version, as each form of key does until encrypted. */
  private Der plainKey(Block block, @Nullable String passphrase) {
    String failure = "has a damaged key";
    try {
      Bytes der = block.der();
      Matcher header = DEK_INFO.matcher(block.text());
      boolean isTraditional = header.find();
      if (isTraditional || Der.parse(der).get(0).tag() == Der.SEQUENCE) {
        if (passphrase == null) {
          throw mistake(
              "has a key with a passphrase: remove that with 'openssl pkey', or for a database give sslpassword");
        }
        failure = "has a key with another passphrase than the one given";
        der =
            isTraditional
                ? KeyDecryption.traditional(header.group(1), header.group(2), der, passphrase)
                : KeyDecryption.pkcs8(Der.parse(der), passphrase);
      }
      Der key = Der.parse(der);
      if (key.get(0).tag() == Der.INTEGER && key.elements().size() > 1) {
        return key;
      }
      throw mistake(failure);
    } catch (NoSuchAlgorithmException e) {
      throw mistake(
          "has a key whose encryption Java lacks: convert it with 'openssl pkey -aes256'");
    } catch (GeneralSecurityException
        | IOException
        | IllegalArgumentException
        | IndexOutOfBoundsException e) {
      throw mistake(failure);
    }
  }

  private List<Block> blocks(String labelPattern, String what) {
    if (isDer()) {
      return List.of(new Block("", contents));
    }
    List<Block> found =
        BLOCK
            .matcher(new String(contents.toArray(), StandardCharsets.ISO_8859_1))
            .results()
            .filter(block -> block.group(1).matches(labelPattern))
            .map(block -> decode(block.group(1), block.group(2)))
            .toList();
    if (found.isEmpty()) {
      throw mistake("has no " + what + " in PEM form");
    }
    return found;
  }

  private Block decode(String label, String text) {
    String base64 = text.replaceAll("(Proc-Type|DEK-Info):.*|\\s", "");
    try {
      return new Block(text, Bytes.wrap(Base64.getDecoder().decode(base64)));
    } catch (IllegalArgumentException e) {
      throw mistake("has a " + label + " that is not in Base64");
    }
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

  private static CertificateFactory x509() throws CertificateException {
    return CertificateFactory.getInstance("X.509");
  }

  private static ByteArrayInputStream stream(Bytes bytes) {
    return new ByteArrayInputStream(bytes.toArray());
  }
}
