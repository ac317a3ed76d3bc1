package pgnfs.store;

import static com.google.common.base.Preconditions.checkArgument;
import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableBiMap;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.fs.Ace;
import pgnfs.fs.Ace.Who;
import pgnfs.fs.Acl;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.model.StoredAcl;
import pgnfs.model.StoredAcl.Form;

/** Converts between a {@link StoredAcl} and the bytes that {@code acl_entries} describes. */
public final class AclColumn {
  private static final int ENTRY_BYTES = 11;

  /** The first byte is a limit, a limit with this bit, or all ones. */
  private static final int CUT = 8;

  private static final int AS_SET = 255;

  private static final ImmutableBiMap<Boolean, Byte> TYPES =
      ImmutableBiMap.of(true, (byte) 'A', false, (byte) 'D');

  private static final ImmutableBiMap<Who, Byte> WHO =
      ImmutableBiMap.of(
          Who.OWNER, (byte) 'o',
          Who.GROUP, (byte) 'g',
          Who.EVERYONE, (byte) 'e',
          Who.NAMED_USER, (byte) 'U',
          Who.NAMED_GROUP, (byte) 'G');

  private AclColumn() {}

  /** Returns no bytes for no ACL. */
  public static Bytes write(@Nullable StoredAcl acl) {
    if (acl == null) {
      return Bytes.EMPTY;
    }
    List<Ace> entries = acl.source().entries();
    int first =
        switch (acl.form()) {
          case AS_SET -> AS_SET;
          case CUT -> CUT | acl.limit();
          case THROUGH_MODE -> acl.limit();
        };
    ByteBuffer out = ByteBuffer.allocate(1 + ENTRY_BYTES * entries.size()).put((byte) first);
    for (Ace entry : entries) {
      out.put(requireNonNull(TYPES.get(entry.allows())))
          .put(requireNonNull(WHO.get(entry.who())))
          .put((byte) entry.flags())
          .putInt(entry.rights())
          .putInt(entry.id());
    }
    return Bytes.wrap(out.array());
  }

  /** Damaged bytes are an I/O error, since any guess at them might let somebody in. */
  static @Nullable StoredAcl read(byte @Nullable [] column) {
    if (column == null) {
      return null;
    }
    try {
      return parse(ByteBuffer.wrap(column));
    } catch (FsException | IllegalArgumentException e) {
      throw new FsException(FsError.IO);
    }
  }

  private static StoredAcl parse(ByteBuffer in) {
    checkArgument(in.remaining() % ENTRY_BYTES == 1);
    int first = Byte.toUnsignedInt(in.get());
    List<Ace> entries = new ArrayList<>();
    while (in.hasRemaining()) {
      Boolean allows = TYPES.inverse().get(in.get());
      Who who = WHO.inverse().get(in.get());
      checkArgument(allows != null && who != null);
      int flags = in.get();
      int rights = in.getInt();
      entries.add(new Ace(allows, who, in.getInt(), flags, rights));
    }
    var source = new Acl(entries);
    return first == AS_SET
        ? new StoredAcl(source, Form.AS_SET, 7)
        : new StoredAcl(source, (first & CUT) == 0 ? Form.THROUGH_MODE : Form.CUT, first & ~CUT);
  }
}
