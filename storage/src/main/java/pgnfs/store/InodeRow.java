package pgnfs.store;

import static java.util.Objects.requireNonNull;

import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.base.Nanos;
import pgnfs.fs.Attributes;
import pgnfs.fs.Device;
import pgnfs.fs.FileType;
import pgnfs.fs.InodeId;
import pgnfs.fs.VolumeId;
import pgnfs.model.Author;
import pgnfs.model.Inode;
import pgnfs.model.StoredAcl;

/** Converts between an {@link Inode} and its row, with the columns in the table's order. */
public final class InodeRow {
  static final String COLUMNS =
      """
      id, generation, type, mode, links, uid, gid, size, used, device, atime, mtime, ctime,
      birth_time, change, parent, entries, layout, xattr_bytes, verifier, target, name AS newest_name, acl""";

  private static final Map<Character, FileType> TYPES =
      Stream.of(FileType.values()).collect(Collectors.toMap(InodeRow::letter, type -> type));

  private InodeRow() {}

  public static void write(RowList rows, VolumeId volume, Inode inode, long since, Author author) {
    Attributes file = inode.attributes();
    rows.row(volume.value())
        .add(file.id().number())
        .add(file.id().generation())
        .addWord(String.valueOf(letter(file.type())))
        .add(file.mode())
        .add(file.links())
        .add(Integer.toUnsignedLong(file.uid()))
        .add(Integer.toUnsignedLong(file.gid()))
        .add(file.size())
        .add(file.used())
        .add(((long) file.device().major() << 32) | Integer.toUnsignedLong(file.device().minor()))
        .add(Nanos.of(file.atime()))
        .add(Nanos.of(file.mtime()))
        .add(Nanos.of(file.ctime()))
        .add(Nanos.of(file.birthTime()))
        .add(file.change())
        .add(inode.parent())
        .add(inode.entries())
        .add(inode.layout())
        .add(inode.xattrBytes())
        .addOrNull(inode.verifier())
        .add(inode.target())
        .add(inode.name())
        .add(AclColumn.write(inode.acl()))
        .add(since)
        .add(author.bytes());
  }

  /**
   * Reads a row that starts with {@link #COLUMNS}, or gives null where an outer join found none.
   */
  static @Nullable Inode read(ResultSet row) throws SQLException {
    long number = row.getLong(1);
    if (row.wasNull()) {
      return null;
    }
    long device = row.getLong(10);
    int mode = row.getInt(4);
    StoredAcl acl = AclColumn.read(row.getBytes(23));
    var attributes =
        new Attributes(
            new InodeId(number, row.getLong(2)),
            requireNonNull(TYPES.get(row.getString(3).charAt(0))),
            mode,
            row.getInt(5),
            (int) row.getLong(6),
            (int) row.getLong(7),
            row.getLong(8),
            row.getLong(9),
            device == 0 ? Device.NONE : new Device((int) (device >>> 32), (int) device),
            Nanos.toInstant(row.getLong(11)),
            Nanos.toInstant(row.getLong(12)),
            Nanos.toInstant(row.getLong(13)),
            Nanos.toInstant(row.getLong(14)),
            row.getLong(15),
            acl == null ? null : acl.under(mode));

    return new Inode(
        attributes,
        row.getLong(16),
        bytes(row, 22),
        row.getLong(17),
        row.getLong(18),
        row.getInt(19),
        row.getObject(20, Long.class),
        bytes(row, 21),
        acl);
  }

  private static Bytes bytes(ResultSet row, int column) throws SQLException {
    byte[] value = row.getBytes(column);
    return value == null ? Bytes.EMPTY : Bytes.wrap(value);
  }

  public static char letter(FileType type) {
    return switch (type) {
      case REGULAR -> 'f';
      case DIRECTORY -> 'd';
      case SYMLINK -> 'l';
      case BLOCK_DEVICE -> 'b';
      case CHARACTER_DEVICE -> 'c';
      case FIFO -> 'p';
      case SOCKET -> 's';
    };
  }
}
