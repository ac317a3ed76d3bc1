package pgnfs.transfer;

import java.io.Closeable;
import java.io.IOException;
import java.util.Optional;

/**
 * Remembers where each file with several names was first copied to. A tree of backups can have
 * millions of those.
 */
final class HardLinks implements Closeable {
  private final SpooledTable table = new SpooledTable();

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
      table.add(hash(file), new SpooledTable.Row(member.path(), file.device(), file.inode()));
    }
  }

  private Optional<TreePath> find(Identity file) throws IOException {
    return table
        .find(hash(file), row -> row.first() == file.device() && row.second() == file.inode())
        .map(SpooledTable.Row::path);
  }

  private static long hash(Identity file) {
    return file.device() * 31 + file.inode();
  }

  @Override
  public void close() throws IOException {
    table.close();
  }
}
