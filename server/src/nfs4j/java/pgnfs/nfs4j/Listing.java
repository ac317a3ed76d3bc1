package pgnfs.nfs4j;

import com.google.common.collect.FluentIterable;
import com.google.common.collect.Iterables;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Stream;
import org.dcache.nfs.status.AccessException;
import org.dcache.nfs.vfs.DirectoryEntry;
import org.dcache.nfs.vfs.DirectoryStream;
import org.dcache.nfs.vfs.Inode;
import org.jspecify.annotations.Nullable;
import pgnfs.access.Target;
import pgnfs.base.Bytes;
import pgnfs.fs.Attributes;
import pgnfs.fs.FileSystem;
import pgnfs.fs.Name;
import pgnfs.fs.Page;

/** A directory's entries, of which a page is loaded only when nfs4j reaches it. */
final class Listing extends DirectoryStream {
  private static final int PAGE_ENTRIES = 128;

  private final Iterable<DirectoryEntry> entries;

  private Listing(Iterable<DirectoryEntry> entries) {
    super(List.of());
    this.entries = entries;
  }

  /** Loads the first page at once, since an iterator cannot throw nfs4j's errors. */
  static DirectoryStream of(Namespace namespace, Target directory, long cookie)
      throws AccessException {
    FileSystem volume = directory.volume();
    Page first = load(directory, cookie >= 0 && cookie < Page.FIRST_COOKIE ? 0 : cookie);
    if (!first.searchable()) {
      // nfs4j sends each entry's handle and attributes, which this caller must not learn.
      throw new AccessException();
    }
    List<DirectoryEntry> dots = new ArrayList<>();
    if (cookie == 0) {
      dots.add(entry(namespace, volume, Name.DOT, first.directory(), 1));
    }
    if (cookie == 0 || cookie == 1) {
      Attributes parent = directory.parent().file();
      dots.add(entry(namespace, volume, Name.DOT_DOT, parent, 2));
    }
    Iterable<Page> pages =
        () -> Stream.iterate(first, Objects::nonNull, page -> next(directory, page)).iterator();
    return new Listing(
        Iterables.concat(
            dots,
            FluentIterable.from(pages)
                .transformAndConcat(Page::items)
                .transform(
                    item ->
                        entry(
                            namespace, volume, item.name().bytes(), item.file(), item.cookie()))));
  }

  @Override
  public Iterator<DirectoryEntry> iterator() {
    return entries.iterator();
  }

  @Override
  public DirectoryStream tail(long cookie) {
    return new Listing(Iterables.filter(entries, entry -> entry.getCookie() > cookie));
  }

  @Override
  public DirectoryStream transform(Function<? super DirectoryEntry, DirectoryEntry> function) {
    return new Listing(Iterables.transform(entries, function::apply));
  }

  private static @Nullable Page next(Target directory, Page page) {
    try {
      return page.last()
          ? null
          : Errors.translating(
              () -> load(directory, page.items().get(page.items().size() - 1).cookie()));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static Page load(Target directory, long cookie) {
    return directory.list(cookie, PAGE_ENTRIES);
  }

  private static DirectoryEntry entry(
      Namespace namespace, FileSystem volume, Bytes name, Attributes file, long cookie) {
    Inode inode = namespace.inode(volume, file.id());
    return new DirectoryEntry(Wire.text(name), inode, Stats.of(volume, file), cookie);
  }
}
