package pgnfs.base.pem;

import java.nio.file.Path;

/** A file of certificates or keys cannot be used. The message is one sentence that names it. */
public final class PemException extends RuntimeException {
  public PemException(Path file, String clause) {
    super("The file " + file + " " + clause + ".");
  }
}
