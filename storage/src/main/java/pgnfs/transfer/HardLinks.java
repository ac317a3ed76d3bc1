package pgnfs.transfer;

import java.io.Closeable;
import java.io.IOException;
import java.util.Optional;

/**
 * Remembers where each file with several names was first copied to. A tree of backups can have
 * millions of those, so this is a hash table whose chains are on disk.
 */
final class HardLinks implements Closeable {
  private static final int BUCKETS = 1 << 20;

  private final Spool spool = new Spool();

  /** The place of each chain's first item plus one, so that zero is the end. */
  private final long[] heads = new long[BUCKETS];

  /** Which file a name refers to, and how many names that has. */
  record Identity(long device, long inode, int links) {}

  /** Gives the sink a link if the file was seen before, and otherwise has it copied. */
  void add(Sink sink, Member member, Identity file, Report.Step copy) throws IOException {
    Optional<TreePath> first = file.links() > 1 ? find(file) : Optional.empty();
    if (first.isPresent()) {
      sink.link(member, first.get());
      return;
    }
    copy.run();
    if (file.links() > 1) {
      int bucket = bucket(file);
      heads[bucket] = spool.append(member.path(), heads[bucket], file.device(), file.inode()) + 1;
    }
  }

  private Optional<TreePath> find(Identity file) throws IOException {
    for (long next = heads[bucket(file)]; next != 0; ) {
      Spool.Item item = spool.read(next - 1);
      next = item.numbers().get(0);
      if (item.numbers().get(1) == file.device() && item.numbers().get(2) == file.inode()) {
        return Optional.of(item.path());
      }
    }
    return Optional.empty();
  }

  private static int bucket(Identity file) {
    return Math.floorMod(Long.hashCode(file.device() * 31 + file.inode()), BUCKETS);
  }

  @Override
  public void close() throws IOException {
    spool.close();
  }
}
