package pgnfs.transfer;

import com.google.common.hash.Hasher;
import com.google.common.hash.Hashing;
import com.google.common.primitives.Ints;
import com.google.common.primitives.Longs;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.base.Nanos;
import pgnfs.fs.FileType;
import pgnfs.model.StoredAcl;
import pgnfs.store.AclColumn;
import pgnfs.store.InodeRow;
import pgnfs.store.RowList;
import pgnfs.transfer.ImportTables.Piece;

/** Writes the rows that the import functions take, and the digests that they compare. */
final class ImportRows {
  private ImportRows() {}

  /** Adds an {@code import_file}. */
  static RowList file(
      RowList rows, int number, Member member, List<Piece> pieces, @Nullable Long directory) {
    return rows.row(number)
        .add(member.path().bytes())
        .addWord(String.valueOf(InodeRow.letter(member.type())))
        .add(member.mode())
        .add(Integer.toUnsignedLong(member.uid()))
        .add(Integer.toUnsignedLong(member.gid()))
        .add(member.type() == FileType.SYMLINK ? member.target().length() : member.size())
        .add(pieces.stream().mapToLong(piece -> piece.blob().length()).sum())
        .add(
            ((long) member.device().major() << 32)
                | Integer.toUnsignedLong(member.device().minor()))
        .add(Nanos.of(member.atime()))
        .add(Nanos.of(member.mtime()))
        .add(member.target())
        .add(member.xattrs().values().size())
        .add(member.xattrs().values().isEmpty() ? Bytes.EMPTY : xattrDigest(member))
        .add(digest(pieces))
        .addWord(member.acl() == null ? "t" : "f")
        .add(AclColumn.write(member.acl() == null ? null : StoredAcl.of(member.acl())))
        .addOrNull(directory)
        .add(member.path().isTop() ? Bytes.EMPTY : member.path().name().bytes());
  }

  /** Returns an array of one {@code import_file}. */
  static @Nullable String file(Member member) {
    return file(new RowList(), 1, member, List.of(), null).toText();
  }

  static void xattrs(RowList rows, int file, Member member) {
    member
        .xattrs()
        .values()
        .forEach((name, value) -> rows.row(0).add(file).add(name.bytes()).add(value).add(0));
  }

  /** The counterpart of {@code import_digest}. */
  static Bytes digest(List<Piece> pieces) {
    Hasher digest = Hashing.sha256().newHasher();
    for (Piece piece : pieces) {
      digest
          .putBytes(Longs.toByteArray(piece.start()))
          .putBytes(Ints.toByteArray(piece.blob().length()))
          .putInt(0)
          .putBytes(piece.blob().checksum().toArray());
    }
    return Bytes.wrap(digest.hash().asBytes());
  }

  /** The counterpart of {@code import_xattr_digest}. */
  private static Bytes xattrDigest(Member member) {
    return Bytes.concat(
            member.xattrs().values().entrySet().stream()
                .flatMap(xattr -> Stream.of(xattr.getKey().bytes(), xattr.getValue()))
                .map(Bytes::sha256)
                .toList())
        .sha256();
  }
}
