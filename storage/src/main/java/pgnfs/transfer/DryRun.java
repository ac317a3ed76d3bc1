package pgnfs.transfer;

import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Consumer;
import pgnfs.model.Inode;

/** Says what an import would do, with a line for each file, and changes nothing. */
record DryRun(Importer importer, Report report, Consumer<String> listener) implements Target {
  @Override
  public void add(Member member, Contents contents) throws IOException {
    contents.regions((start, end) -> report.copiedBytes(end - start));
    copied("copy", member);
  }

  @Override
  public void link(Member member, TreePath existing) {
    copied("link", member);
  }

  @Override
  public void adjust(Member member) {
    copied("update", member);
  }

  @Override
  public void remove(TreePath path, boolean isDirectory) {
    report.deletedFile();
    say("delete", path, isDirectory);
  }

  @Override
  public boolean compare(Member member, Contents contents, Inode twin) throws IOException {
    var equalBytes = new AtomicLong();
    var allBytes = new AtomicLong();
    contents.read(
        (start, data) -> {
          boolean isHeld =
              importer
                  .lacking(Map.of(twin.number(), List.of(importer.encode(start, data))))
                  .isEmpty();
          equalBytes.addAndGet(isHeld ? data.length() : 0);
          allBytes.addAndGet(data.length());
        });
    report.copiedBytes(allBytes.get());
    boolean isEqual =
        equalBytes.get() == allBytes.get() && allBytes.get() == twin.attributes().used();
    if (!isEqual) {
      copied("copy", member);
    }
    return isEqual;
  }

  @Override
  public void keepTimes(TreePath path, long atime, long mtime) {}

  @Override
  public void finish() {}

  @Override
  public void close() {}

  private void copied(String verb, Member member) {
    report.copiedFile();
    say(verb, member.path(), member.isDirectory());
  }

  private void say(String verb, TreePath path, boolean isDirectory) {
    listener.accept(verb + " " + path + (isDirectory ? "/" : ""));
  }
}
