package pgnfs.transfer;

import java.io.Closeable;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Optional;
import pgnfs.base.Bytes;

/**
 * Remembers where each file with several names was first copied to. A tree of backups can have
 * millions of those, so this is a hash table whose chains are on disk.
 */
final class HardLinks implements Closeable {
  private static final int BUCKETS = 1 << 20;

  /** A record has the place of the next, a device, an inode and the length of its path. */
  private static final int HEADER = 3 * Long.BYTES + Integer.BYTES;

  private final Spool spool = new Spool();

  /** The place of each chain's first record plus one, so that zero is the end. */
  private final long[] heads = new long[BUCKETS];

  /** Which file a name refers to, and how many names that has. */
  record Identity(long device, long inode, int links) {}

  /** Gives the sink a link if the file was seen before, and otherwise has it copied. */
  void add(Sink sink, Member member, Identity file, Report.Step copy) throws IOException {
    Optional<TreePath> first =
        file.links() > 1 ? find(file.device(), file.inode()) : Optional.empty();
    if (first.isPresent()) {
      sink.link(member, first.get());
      return;
    }
    copy.run();
    if (file.links() > 1) {
      remember(file.device(), file.inode(), member.path());
    }
  }

  private Optional<TreePath> find(long device, long inode) throws IOException {
    for (long next = heads[bucket(device, inode)]; next != 0; ) {
      long place = next - 1;
      ByteBuffer header = spool.read(place, HEADER);
      next = header.getLong();
      if (header.getLong() == device && header.getLong() == inode) {
        byte[] path = new byte[header.getInt()];
        spool.read(place + HEADER, path.length).get(path);
        return Optional.of(TreePath.parse(Bytes.wrap(path)));
      }
    }
    return Optional.empty();
  }

  private void remember(long device, long inode, TreePath path) throws IOException {
    Bytes bytes = path.bytes();
    int bucket = bucket(device, inode);
    ByteBuffer record = ByteBuffer.allocate(HEADER + bytes.length());
    record.putLong(heads[bucket]).putLong(device).putLong(inode).putInt(bytes.length());
    bytes.copyTo(record);
    heads[bucket] = spool.append(record) + 1;
  }

  private static int bucket(long device, long inode) {
    return Math.floorMod(Long.hashCode(device * 31 + inode), BUCKETS);
  }

  @Override
  public void close() throws IOException {
    spool.close();
  }
}
