package pgnfs.fs;

import java.util.Optional;

/**
 * An entry of an {@link Acl}.
 *
 * @param id the uid or gid if it names one, and otherwise zero
 * @param flags how it is inherited, with the values of RFC 8881 6.2.1.4
 * @param rights bits of {@link Rights}
 */
public record Ace(boolean allows, Who who, int id, int flags, int rights) {
  public static final int FILE_INHERIT = 1;
  public static final int DIRECTORY_INHERIT = 2;
  public static final int NO_PROPAGATE = 4;
  public static final int INHERIT_ONLY = 8;
  public static final int ALL_FLAGS = 15;

  private static final int INHERIT = FILE_INHERIT | DIRECTORY_INHERIT;

  /** Whom an entry is for. */
  public enum Who {
    OWNER,
    GROUP,
    /** The owner and the group too. */
    EVERYONE,
    NAMED_USER,
    NAMED_GROUP;

    public boolean isNamed() {
      return this == NAMED_USER || this == NAMED_GROUP;
    }
  }

  public Ace {
    if ((flags & ~ALL_FLAGS) != 0 || (rights & ~Rights.ALL) != 0 || (id != 0 && !who.isNamed())) {
      throw new FsException(FsError.INVALID);
    }
    // Attributes are shown to anybody, so to accept a denial would be to promise too much (6.2.1).
    boolean hides = !allows && (rights & (Rights.READ_ATTRIBUTES | Rights.READ_ACL)) != 0;
    if (hides || (flags & (INHERIT | INHERIT_ONLY)) == INHERIT_ONLY) {
      throw new FsException(FsError.NOT_SUPPORTED);
    }
  }

  /** Tells whether it bears on the file that has it. */
  public boolean applies() {
    return (flags & INHERIT_ONLY) == 0;
  }

  public boolean isInheritable() {
    return (flags & INHERIT) != 0;
  }

  boolean matches(Caller caller, Attributes file) {
    return switch (who) {
      case OWNER -> caller.uid() == file.uid();
      case GROUP -> caller.isInGroup(file.gid());
      case EVERYONE -> true;
      case NAMED_USER -> caller.uid() == id;
      case NAMED_GROUP -> caller.isInGroup(id);
    };
  }

  /** Returns what a new file gets of a directory's entry, if anything (RFC 8881 6.4.3.1). */
  Optional<Ace> inheritedBy(FileType type) {
    boolean applies =
        (flags & (type == FileType.DIRECTORY ? DIRECTORY_INHERIT : FILE_INHERIT)) != 0;
    if (type == FileType.DIRECTORY && isInheritable() && (flags & NO_PROPAGATE) == 0) {
      return Optional.of(with((flags & INHERIT) | (applies ? 0 : INHERIT_ONLY), rights));
    }
    return applies && type != FileType.SYMLINK ? Optional.of(with(0, rights)) : Optional.empty();
  }

  Ace with(int otherFlags, int otherRights) {
    return new Ace(allows, who, id, otherFlags, otherRights);
  }
}
