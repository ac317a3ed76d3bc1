package pgnfs.fs;

import java.time.Instant;
import java.util.Optional;

/** What a client shows to mount a claim, in place of a volume's name. */
public sealed interface MountProof permits MountKey, MountTicket {
  /** No volume's name starts with this. */
  String MARK = "@";

  /** Reads the first name of a path that is mounted, if that has the form of a proof. */
  static Optional<MountProof> in(String name) {
    if (!name.startsWith(MARK)) {
      return Optional.empty();
    }
    String text = name.substring(MARK.length());
    return MountKey.isValid(text)
        ? Optional.of(new MountKey(text))
        : MountTicket.parse(text).map(MountProof.class::cast);
  }

  /** Tells which key it is for. That is no secret. */
  long keyId();

  /** Takes the same time wherever a wrong proof differs from the right one. */
  boolean proves(MountKey key, Instant now);

  /** Returns the path that a client mounts. */
  String path();
}
