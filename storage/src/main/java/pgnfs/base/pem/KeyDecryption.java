package pgnfs.base.pem;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.security.GeneralSecurityException;
import java.security.MessageDigest;
import java.security.NoSuchAlgorithmException;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import java.util.Map;
import java.util.function.Predicate;
import javax.crypto.Cipher;
import javax.crypto.EncryptedPrivateKeyInfo;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.IvParameterSpec;
import javax.crypto.spec.PBEKeySpec;
import javax.crypto.spec.SecretKeySpec;
import pgnfs.base.Bytes;

/**
 * Takes the passphrase off a key. A scheme that is not supported causes a {@link
 * NoSuchAlgorithmException}. Object identifiers are written as their DER, in hexadecimal.
 */
final class KeyDecryption {
  private static final String PBES2 = "2a864886f70d01050d";
  private static final String PBKDF2 = "2a864886f70d01050c";

  private static final Map<String, String> HASHES =
      Map.of(
          "2a864886f70d0207", "SHA1",
          "2a864886f70d0208", "SHA224",
          "2a864886f70d0209", "SHA256",
          "2a864886f70d020a", "SHA384",
          "2a864886f70d020b", "SHA512");

  private record Cbc(String header, String identifier, String algorithm, int keyBytes) {
    Bytes decrypt(byte[] key, byte[] iv, Bytes text) throws GeneralSecurityException {
      Cipher cipher = Cipher.getInstance(algorithm + "/CBC/PKCS5Padding");
      cipher.init(
          Cipher.DECRYPT_MODE,
          new SecretKeySpec(key, 0, keyBytes, algorithm),
          new IvParameterSpec(iv));
      return Bytes.wrap(cipher.doFinal(text.toArray()));
    }
  }

  private static final List<Cbc> CIPHERS =
      List.of(
          new Cbc("AES-128-CBC", "608648016503040102", "AES", 16),
          new Cbc("AES-192-CBC", "608648016503040116", "AES", 24),
          new Cbc("AES-256-CBC", "60864801650304012a", "AES", 32),
          new Cbc("DES-EDE3-CBC", "2a864886f70d0307", "DESede", 24));

  private KeyDecryption() {}

  /** Decrypts an EncryptedPrivateKeyInfo (RFC 5958 3). */
  static Bytes pkcs8(Der info, String passphrase) throws GeneralSecurityException, IOException {
    if (identifier(info.get(0)).equals(PBES2)) {
      return pbes2(info.get(0).get(1), info.get(1).body(), passphrase);
    }
    var old = new EncryptedPrivateKeyInfo(info.encode().toArray());
    Cipher cipher = Cipher.getInstance(old.getAlgName());
    cipher.init(
        Cipher.DECRYPT_MODE,
        SecretKeyFactory.getInstance(old.getAlgName())
            .generateSecret(new PBEKeySpec(passphrase.toCharArray())),
        old.getAlgParameters());
    return Bytes.wrap(cipher.doFinal(old.getEncryptedData()));
  }

  /** Decrypts a key in PKCS #1 or SEC 1, by the two parts of its DEK-Info header. */
  static Bytes traditional(String cipherName, String hexIv, Bytes text, String passphrase)
      throws GeneralSecurityException {
    Cbc cipher = find(candidate -> candidate.header().equals(cipherName));
    byte[] iv = HexFormat.of().parseHex(hexIv);
    // This is OpenSSL's EVP_BytesToKey with one round, salted with the start of the IV.
    MessageDigest md5 = MessageDigest.getInstance("MD5");
    Bytes key = Bytes.EMPTY;
    byte[] block = {};
    while (key.length() < cipher.keyBytes()) {
      md5.update(block);
      md5.update(passphrase.getBytes(UTF_8));
      block = md5.digest(Arrays.copyOf(iv, 8));
      key = Bytes.concat(List.of(key, Bytes.wrap(block)));
    }
    return cipher.decrypt(key.toArray(), iv, text);
  }

  /** Follows RFC 8018 A.4. Java's own PBES2 lacks the triple DES that "openssl req" writes. */
  private static Bytes pbes2(Der parameters, Bytes text, String passphrase)
      throws GeneralSecurityException {
    Der derivation = parameters.get(0);
    Der encryption = parameters.get(1);
    Cbc cipher = find(candidate -> candidate.identifier().equals(identifier(encryption)));
    List<Der> settings = derivation.get(1).elements();
    Der last = settings.get(settings.size() - 1);
    String hash = last.tag() == Der.SEQUENCE ? HASHES.get(identifier(last)) : "SHA1";
    if (!identifier(derivation).equals(PBKDF2) || hash == null) {
      throw new NoSuchAlgorithmException();
    }
    var secret =
        new PBEKeySpec(
            passphrase.toCharArray(),
            settings.get(0).body().toArray(),
            settings.get(1).intValue(),
            cipher.keyBytes() * Byte.SIZE);
    byte[] key =
        SecretKeyFactory.getInstance("PBKDF2WithHmac" + hash).generateSecret(secret).getEncoded();
    return cipher.decrypt(key, encryption.get(1).body().toArray(), text);
  }

  private static String identifier(Der algorithm) {
    return algorithm.get(0).body().toHex();
  }

  private static Cbc find(Predicate<Cbc> wanted) throws NoSuchAlgorithmException {
    return CIPHERS.stream().filter(wanted).findFirst().orElseThrow(NoSuchAlgorithmException::new);
  }
}
