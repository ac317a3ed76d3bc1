package pgnfs.fs;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import java.util.List;

/** Reads directories to their end. */
final class Listings {
  private Listings() {}

  static List<Page.Item> all(FileSystem fs, InodeId directory) {
    return after(fs, directory, 0, 100);
  }

  static List<Page.Item> after(FileSystem fs, InodeId directory, long cookie, int pageSize) {
    Page page = fs.list(Caller.ROOT, directory, cookie, pageSize);
    var items = new ArrayList<>(page.items());
    while (!page.last()) {
      assertThat(page.items()).hasSizeBetween(1, pageSize);
      page = fs.list(Caller.ROOT, directory, items.get(items.size() - 1).cookie(), pageSize);
      items.addAll(page.items());
    }
    return items;
  }
}
