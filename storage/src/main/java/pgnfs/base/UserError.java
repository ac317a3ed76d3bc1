package pgnfs.base;

import org.jspecify.annotations.Nullable;

/**
 * A problem that a person has to put right. The message is one sentence for that person, with no
 * password in it, and the code is for a program that has to decide what to do next.
 */
public final class UserError extends RuntimeException {
  /** The kind of problem. */
  public enum Code {
    /** The request or a setting is wrong, so the same call will fail again. */
    INVALID,
    NOT_FOUND,
    /** The name is taken by something that differs from what was asked for. */
    ALREADY_EXISTS,
    /** A limit has been reached, or the disk is full. */
    EXHAUSTED,
    /** The database refused the login, or its role lacks a privilege. */
    DENIED,
    /** Another transaction was in the way, and nothing was changed. */
    BUSY,
    /** The database is down, starting, stopping, or has no connection to spare. */
    UNAVAILABLE,
    /** A process serves from the database, and has to stop first. */
    IN_USE,
    /** The database takes no changes, as a replica does until it is promoted. */
    READ_ONLY,
    /** The database failed in some other way. */
    FAILED
  }

  private final Code code;

  /** Reports a wrong request or setting. */
  public UserError(String sentence) {
    this(Code.INVALID, sentence);
  }

  public UserError(Code code, String sentence) {
    this(code, sentence, null);
  }

  public UserError(Code code, String sentence, @Nullable Throwable cause) {
    super(sentence, cause);
    this.code = code;
  }

  public Code code() {
    return code;
  }

  /** Tells whether the database cannot be used now, but may be after some waiting. */
  public boolean isOutage() {
    return code == Code.UNAVAILABLE || code == Code.IN_USE || code == Code.READ_ONLY;
  }
}
