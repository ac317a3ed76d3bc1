package pgnfs.export;

/** A mistake in export rules. The message is one sentence for a person. */
public final class ExportsException extends RuntimeException {
  ExportsException(String sentence) {
    super(sentence, null, false, false);
  }
}
