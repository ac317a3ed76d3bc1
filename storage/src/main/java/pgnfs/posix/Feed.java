package pgnfs.posix;

import com.google.common.collect.Lists;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.fs.Attributes;
import pgnfs.model.Author;
import pgnfs.model.Entry;
import pgnfs.model.Event;
import pgnfs.model.Inode;

/** Collects a draft's events, each with its paths as they were at that moment. */
final class Feed {
  private static final Bytes SLASH = Bytes.utf8("/");

  private final Rows rows;
  private final boolean isOn;
  private final Supplier<Author> author;
  private final List<Event> events = new ArrayList<>();
  private long bytes;

  Feed(Rows rows, boolean isOn, Supplier<Author> author) {
    this.author = author;
    this.rows = rows;
    this.isOn = isOn;
  }

  List<Event> events() {
    return events;
  }

  /** Returns the length of the events' paths. */
  long bytes() {
    return bytes;
  }

  void created(Inode file, Entry.Key name) {
    add(Event.Kind.CREATE, file, () -> pathOf(name), null);
  }

  void removed(Inode file, Entry.Key name) {
    add(Event.Kind.REMOVE, file, () -> pathOf(name), null);
  }

  void renamed(Inode file, Entry.Key from, Entry.Key to) {
    add(Event.Kind.RENAME, file, () -> pathOf(to), from);
  }

  /** Notes that a file's stored contents changed. */
  void written(Inode file) {
    addByOwnName(Event.Kind.WRITE, file);
  }

  void closed(Inode file) {
    addByOwnName(Event.Kind.CLOSE, file);
  }

  void attributesChanged(Inode file) {
    addByOwnName(Event.Kind.ATTRIBUTES, file);
  }

  /** Notes a change if two versions of a file differ in their mode, owners or ACL. */
  void noteProtection(Inode before, Inode after) {
    Attributes was = before.attributes();
    Attributes now = after.attributes();
    if (was.mode() != now.mode()
        || was.uid() != now.uid()
        || was.gid() != now.gid()
        || !Objects.equals(was.acl(), now.acl())) {
      attributesChanged(after);
    }
  }

  private void addByOwnName(Event.Kind kind, Inode file) {
    if (file.number() == Inode.ROOT) {
      add(kind, file, () -> SLASH, null);
    } else if (file.attributes().links() > 0) {
      add(
          kind,
          file,
          () -> file.name().isEmpty() ? Bytes.EMPTY : pathOf(file.parent(), file.name()),
          null);
    }
  }

  private void add(Event.Kind kind, Inode file, Supplier<Bytes> path, Entry.@Nullable Key from) {
    if (!isOn) {
      return;
    }
    Bytes oldPath = from == null ? Bytes.EMPTY : pathOf(from);
    var event =
        new Event(kind, file.number(), file.attributes().type(), path.get(), oldPath, author.get());
    if (events.isEmpty() || !events.get(events.size() - 1).equals(event)) {
      events.add(event);
      bytes += event.path().length() + oldPath.length();
    }
  }

  private Bytes pathOf(Entry.Key entry) {
    return pathOf(entry.directory(), entry.name().bytes());
  }

  private Bytes pathOf(long directory, Bytes name) {
    List<Bytes> parts = new ArrayList<>(List.of(name, SLASH));
    for (Inode ancestor : rows.ancestry(rows.referenced(directory))) {
      parts.addAll(List.of(ancestor.name(), SLASH));
    }
    return Bytes.concat(Lists.reverse(parts));
  }
}
