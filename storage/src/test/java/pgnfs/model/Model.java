package pgnfs.model;

import static java.util.Objects.requireNonNullElse;
import static pgnfs.fs.FsError.ACCESS_DENIED;
import static pgnfs.fs.FsError.EXISTS;
import static pgnfs.fs.FsError.GUARD_FAILED;
import static pgnfs.fs.FsError.INVALID;
import static pgnfs.fs.FsError.IS_DIRECTORY;
import static pgnfs.fs.FsError.NAME_TOO_LONG;
import static pgnfs.fs.FsError.NOT_DIRECTORY;
import static pgnfs.fs.FsError.NOT_EMPTY;
import static pgnfs.fs.FsError.NOT_FOUND;
import static pgnfs.fs.FsError.NOT_PERMITTED;
import static pgnfs.fs.FsError.NO_XATTR;
import static pgnfs.model.Rules.require;

import com.google.common.math.LongMath;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.stream.IntStream;
import pgnfs.base.Bytes;
import pgnfs.fs.Access;
import pgnfs.fs.Admission;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Attributes;
import pgnfs.fs.Caller;
import pgnfs.fs.Changed;
import pgnfs.fs.Copied;
import pgnfs.fs.Created;
import pgnfs.fs.Data;
import pgnfs.fs.FileOffset;
import pgnfs.fs.FileType;
import pgnfs.fs.Found;
import pgnfs.fs.Hold;
import pgnfs.fs.InodeId;
import pgnfs.fs.Linked;
import pgnfs.fs.Name;
import pgnfs.fs.NewFile;
import pgnfs.fs.Page;
import pgnfs.fs.Region;
import pgnfs.fs.Removal;
import pgnfs.fs.Renamed;
import pgnfs.fs.Rights;
import pgnfs.fs.Sought;
import pgnfs.fs.Stability;
import pgnfs.fs.Usage;
import pgnfs.fs.VolumeId;
import pgnfs.fs.VolumeName;
import pgnfs.fs.Written;
import pgnfs.fs.XattrMode;
import pgnfs.fs.XattrName;
import pgnfs.model.Node.Entry;

/**
 * The reference: what Linux's file systems answer, on a {@link Tree} in memory. Each call makes all
 * its checks before its first change, so a refusal changes nothing. Not for use by many threads.
 */
final class Model implements ModelledCalls {
  private final VolumeId id;
  private final VolumeName name;
  private final Tree tree;
  private final Choices choices;
  private final InstantSource clock;

  Model(VolumeId id, VolumeName name, Tree tree, Choices choices, InstantSource clock) {
    this.id = id;
    this.name = name;
    this.tree = tree;
    this.choices = choices;
    this.clock = clock;
  }

  @Override
  public VolumeId id() {
    return id;
  }

  @Override
  public VolumeName name() {
    return name;
  }

  @Override
  public Admission admission() {
    return Admission.BY_NAME;
  }

  @Override
  public InodeId root() {
    return tree.root();
  }

  @Override
  public Attributes attributes(InodeId file) {
    return tree.stat(tree.get(file));
  }

  @Override
  public Found lookup(Caller caller, InodeId directoryId, Name name) {
    Node directory = searchable(caller, directoryId);
    return new Found(tree.stat(tree.existing(directory, name)), tree.stat(directory));
  }

  @Override
  public Found parent(Caller caller, InodeId directoryId) {
    Node directory = searchable(caller, directoryId);
    return new Found(tree.stat(tree.parent(directory)), tree.stat(directory));
  }

  @Override
  public Access access(Caller caller, InodeId fileId) {
    Node file = tree.get(fileId);
    int toWrite = Rights.WRITE | Rights.APPEND | Rights.WRITE_XATTRS | Rights.DELETE_CHILD;
    return new Access(
        tree.stat(file),
        (file.grants(caller, Node.READ) ? Rights.READ | Rights.READ_XATTRS : 0)
            | (file.grants(caller, Node.WRITE) ? toWrite : 0)
            | (file.grants(caller, Node.EXECUTE) ? Rights.EXECUTE : 0));
  }

  @Override
  public Bytes readLink(InodeId linkId) {
    Node link = tree.get(linkId);
    require(link.type == FileType.SYMLINK, INVALID);
    return link.target;
  }

  @Override
  public Page list(Caller caller, InodeId directoryId, long afterCookie, int limit) {
    Node directory = tree.get(directoryId);
    require(directory.isDirectory(), NOT_DIRECTORY);
    require(directory.grants(caller, Node.READ), ACCESS_DENIED);
    var items = new ArrayList<Page.Item>();
    for (Name name : List.copyOf(directory.entries.keySet())) {
      Entry entry = directory.entries.get(name);
      long cookie = entry.cookie().orElseGet(() -> choices.cookie(directoryId, name));
      directory.entries.put(name, new Entry(entry.file(), OptionalLong.of(cookie)));
      if (cookie > afterCookie) {
        items.add(new Page.Item(cookie, name, attributes(entry.file())));
      }
    }
    items.sort(Comparator.comparingLong(Page.Item::cookie));
    return new Page(
        tree.stat(directory),
        tree.parent(directory).id.number(),
        directory.grants(caller, Node.EXECUTE),
        items.stream().limit(limit).toList(),
        items.size() <= limit);
  }

  @Override
  public Data read(Caller caller, InodeId fileId, long offset, int length) {
    Node file = readable(caller, fileId);
    if (offset < 0 || offset >= file.size) {
      return new Data(tree.stat(file), List.of(), true);
    }
    int count = (int) Math.min(length, file.size - offset);
    return new Data(
        tree.stat(file), List.of(file.contents.read(offset, count)), offset + count == file.size);
  }

  @Override
  public Written write(
      Caller caller, InodeId fileId, long offset, Bytes data, Stability stability) {
    Node file = writable(caller, fileId);
    Rules.requireWithinLargestFile(offset, data.length());
    Attributes before = tree.stat(file);
    if (!data.isEmpty()) {
      file.contents.write(offset, data);
      file.size = Math.max(file.size, offset + data.length());
      file.buffered |= stability == Stability.UNSTABLE;
      file.contentsModified(caller, clock.instant());
    }
    return new Written(since(before), stability, 0);
  }

  @Override
  public Written commit(InodeId fileId) {
    Node file = tree.get(fileId);
    Rules.requireRegular(file);
    file.buffered = false;
    return new Written(since(tree.stat(file)), Stability.STABLE, 0);
  }

  @Override
  public Sought seek(Caller caller, FileOffset from, Region wanted) {
    Node file = readable(caller, from.file());
    long found =
        from.offset() < 0 ? file.size : file.contents.seek(from.offset(), wanted).orElse(file.size);
    return new Sought(tree.stat(file), Math.min(found, file.size));
  }

  @Override
  public Changed allocate(Caller caller, FileOffset start, long length) {
    Node file = writable(caller, start.file());
    Rules.requireWithinLargestFile(start.offset(), length);
    Attributes before = tree.stat(file);
    if (length > 0) {
      long end = start.offset() + length;
      long first = start.offset() - start.offset() % 4096;
      long last =
          Math.min(
              LongMath.saturatedAdd(end, (4096 - end % 4096) % 4096), Math.max(end, file.size));
      file.contents.allocate(first, Math.toIntExact(last - first));
      rangeModified(caller, file, start.offset() + length);
    }
    return since(before);
  }

  @Override
  public Changed deallocate(Caller caller, FileOffset start, long length) {
    Node file = writable(caller, start.file());
    Attributes before = tree.stat(file);
    long rest = start.offset() < 0 ? 0 : file.size - start.offset();
    long count = length < 0 ? rest : Math.min(length, rest);
    if (count > 0) {
      file.contents.erase(start.offset(), count);
      rangeModified(caller, file, file.size);
    }
    return since(before);
  }

  /** Copies all that is asked, since no modelled file has enough fragments for less. */
  @Override
  public Copied copy(Caller caller, FileOffset from, FileOffset to, long length) {
    Node source = tree.get(from.file());
    Rules.requireRegular(source);
    Node target = writable(caller, to.file());
    Rules.mayRead(caller, source);
    require(from.offset() >= 0 && length >= 0 && from.offset() <= source.size - length, INVALID);
    Rules.requireWithinLargestFile(to.offset(), length);
    long end = to.offset() + length;
    require(
        source != target || end <= from.offset() || from.offset() + length <= to.offset(), INVALID);
    Attributes before = tree.stat(target);
    if (length > 0) {
      target.contents.copy(source.contents, from.offset(), to.offset(), length);
      rangeModified(caller, target, end);
    }
    return new Copied(length, new Written(since(before), Stability.STABLE, 0));
  }

  /** Such a change is stable, and so are the writes before it. */
  private void rangeModified(Caller caller, Node file, long end) {
    file.size = Math.max(file.size, end);
    file.buffered = false;
    file.contentsModified(caller, clock.instant());
  }

  @Override
  public Changed setAttributes(Caller caller, InodeId fileId, AttributeUpdate update) {
    Node file = tree.get(fileId);
    require(update.guard() == null || update.guard().equals(file.ctime), GUARD_FAILED);
    Rules.mayUpdate(caller, file, update);
    Attributes before = tree.stat(file);
    if (!update.isEmpty()) {
      apply(caller, file, update);
    }
    return since(before);
  }

  private void apply(Caller caller, Node file, AttributeUpdate update) {
    if (update.size() != null) {
      file.contents.truncate(update.size());
      file.size = update.size();
      file.contentsModified(caller, clock.instant());
    }
    if ((update.uid() != null || update.gid() != null) && !file.isDirectory()) {
      file.dropPrivileges(caller);
    }
    file.uid = requireNonNullElse(update.uid(), file.uid);
    file.gid = requireNonNullElse(update.gid(), file.gid);
    if (update.mode() != null && file.type != FileType.SYMLINK) {
      file.mode = update.mode() & 07777 & ~(file.isForeignTo(caller) ? Node.SETGID : 0);
    }
    file.setTimes(update, clock.instant());
    file.changed(clock.instant());
  }

  @Override
  public Created create(
      Caller caller, InodeId directoryId, Name name, NewFile kind, AttributeUpdate initial) {
    if (kind instanceof NewFile.Symlink symlink) {
      Bytes target = symlink.target();
      require(!target.isEmpty(), INVALID);
      require(IntStream.range(0, target.length()).allMatch(i -> target.get(i) != 0), INVALID);
      require(target.length() <= MAX_TARGET, NAME_TOO_LONG);
    }
    Node directory = searchable(caller, directoryId);
    Attributes before = tree.stat(directory);
    Optional<Node> taken = tree.child(directory, name);
    if (taken.isPresent()) {
      return new Created(reopen(caller, taken.get(), kind, initial), since(before), false);
    }
    Rules.mayChangeEntries(caller, directory);
    Node file = newNode(caller, directory, kind, initial);
    tree.add(file);
    addEntry(directory, name, file, OptionalLong.empty());
    return new Created(tree.stat(file), since(before), true);
  }

  private Attributes reopen(Caller caller, Node file, NewFile kind, AttributeUpdate initial) {
    if (kind instanceof NewFile.Exclusive exclusive) {
      require(file.verifier.equals(OptionalLong.of(exclusive.verifier())), EXISTS);
      require(file.isRuledBy(caller), EXISTS);
    } else {
      require(kind instanceof NewFile.RegularOrExisting && file.type == FileType.REGULAR, EXISTS);
      if (Objects.equals(initial.size(), 0L)) {
        setAttributes(caller, file.id, AttributeUpdate.NONE.withSize(0));
      }
    }
    return tree.stat(file);
  }

  private Node newNode(Caller caller, Node directory, NewFile kind, AttributeUpdate initial) {
    FileType type = kind.type();
    boolean isDevice = type == FileType.BLOCK_DEVICE || type == FileType.CHARACTER_DEVICE;
    require(!isDevice || caller.isRoot(), NOT_PERMITTED);
    int inheritedGid = directory.has(Node.SETGID) ? directory.gid : caller.gid();
    Rules.mayAssign(caller, initial, inheritedGid);

    var file = new Node(choices.newId(), type, clock.instant());
    file.uid = requireNonNullElse(initial.uid(), caller.uid());
    file.gid = requireNonNullElse(initial.gid(), inheritedGid);
    file.mode = requireNonNullElse(initial.mode(), file.isDirectory() ? 0755 : 0644) & 07777;
    if (file.isDirectory()) {
      file.mode |= directory.mode & Node.SETGID;
    } else if (file.has(Node.GROUP_EXECUTE) && file.isForeignTo(caller)) {
      file.mode &= ~Node.SETGID;
    }
    if (type == FileType.REGULAR) {
      file.size = requireNonNullElse(initial.size(), 0L);
    }
    file.setTimes(initial, clock.instant());
    if (kind instanceof NewFile.Plain plain) {
      file.device = plain.device();
    } else if (kind instanceof NewFile.Exclusive exclusive) {
      file.verifier = OptionalLong.of(exclusive.verifier());
    } else if (kind instanceof NewFile.Symlink symlink) {
      file.target = symlink.target();
      file.size = file.target.length();
      file.mode = 0777;
    }
    return file;
  }

  @Override
  public Linked link(Caller caller, InodeId fileId, InodeId directoryId, Name name) {
    Node file = tree.get(fileId);
    Node directory = searchable(caller, directoryId);
    require(tree.child(directory, name).isEmpty(), EXISTS);
    Rules.mayChangeEntries(caller, directory);
    require(!file.isDirectory(), IS_DIRECTORY);
    require(!tree.isNameless(file), NOT_FOUND);
    Attributes before = tree.stat(directory);
    addEntry(directory, name, file, OptionalLong.empty());
    file.changed(clock.instant());
    return new Linked(tree.stat(file), since(before));
  }

  @Override
  public Changed remove(Caller caller, InodeId directoryId, Name name, Removal removal) {
    Node directory = searchable(caller, directoryId);
    Node file = tree.existing(directory, name);
    Rules.mayDelete(caller, directory, file, removal);
    require(file.entries.isEmpty(), NOT_EMPTY);
    Attributes before = tree.stat(directory);
    removeEntry(directory, name);
    tree.dropIfUnused(file);
    return since(before);
  }

  @Override
  public Renamed rename(Caller caller, InodeId fromId, Name from, InodeId toId, Name to) {
    Node source = searchable(caller, fromId);
    Node target = searchable(caller, toId);
    Node file = tree.existing(source, from);
    Node replaced = tree.child(target, to).orElse(null);
    require(!tree.isOrContains(file, target), INVALID);
    require(replaced == null || !tree.isOrContains(replaced, source), NOT_EMPTY);
    Attributes sourceBefore = tree.stat(source);
    Attributes targetBefore = tree.stat(target);
    if (file != replaced) {
      Rules.mayMove(caller, source, file, target, replaced);
      OptionalLong own = removeEntry(source, from).cookie();
      OptionalLong cookie = source == target ? own : OptionalLong.empty();
      if (replaced != null) {
        cookie = removeEntry(target, to).cookie();
        tree.dropIfUnused(replaced);
      }
      addEntry(target, to, file, cookie);
    }
    return new Renamed(since(sourceBefore), since(targetBefore));
  }

  @Override
  public Bytes xattr(Caller caller, InodeId fileId, XattrName name) {
    require(xattrNames(caller, fileId).contains(name), NO_XATTR);
    return Objects.requireNonNull(tree.get(fileId).xattrs.get(name));
  }

  @Override
  public List<XattrName> xattrNames(Caller caller, InodeId fileId) {
    Node file = tree.get(fileId);
    require(file.grants(caller, Node.READ), ACCESS_DENIED);
    return List.copyOf(file.xattrs.keySet());
  }

  @Override
  public Changed setXattr(
      Caller caller, InodeId fileId, XattrName name, Bytes value, XattrMode mode) {
    Node file = tree.get(fileId);
    Rules.mayChangeXattrs(caller, file);
    require(mode != XattrMode.CREATE || !file.xattrs.containsKey(name), EXISTS);
    require(mode != XattrMode.REPLACE || file.xattrs.containsKey(name), NO_XATTR);
    Rules.requireRoomForXattr(file, name, value);
    Attributes before = tree.stat(file);
    file.xattrs.put(name, value);
    file.changed(clock.instant());
    return since(before);
  }

  @Override
  public Changed removeXattr(Caller caller, InodeId fileId, XattrName name) {
    Node file = tree.get(fileId);
    Rules.mayChangeXattrs(caller, file);
    require(file.xattrs.containsKey(name), NO_XATTR);
    Attributes before = tree.stat(file);
    file.xattrs.remove(name);
    file.changed(clock.instant());
    return since(before);
  }

  @Override
  public Hold hold(InodeId fileId) {
    tree.get(fileId).holds++;
    return () ->
        tree.find(fileId)
            .ifPresent(
                file -> {
                  file.holds--;
                  tree.dropIfUnused(file);
                });
  }

  /** Returns what is used. The totals are storage's choice, and are left zero. */
  @Override
  public Usage usage() {
    long bytes = tree.nodes().stream().mapToLong(Node::chargedBytes).sum();
    return new Usage(bytes, 0, tree.nodes().size(), 0);
  }

  private Node readable(Caller caller, InodeId fileId) {
    Node file = tree.get(fileId);
    Rules.requireRegular(file);
    Rules.mayRead(caller, file);
    return file;
  }

  private Node writable(Caller caller, InodeId fileId) {
    Node file = tree.get(fileId);
    Rules.requireRegular(file);
    Rules.mayWrite(caller, file);
    return file;
  }

  private Node searchable(Caller caller, InodeId directoryId) {
    Node directory = tree.get(directoryId);
    require(directory.isDirectory(), NOT_DIRECTORY);
    require(directory.grants(caller, Node.EXECUTE), ACCESS_DENIED);
    return directory;
  }

  private void addEntry(Node directory, Name name, Node file, OptionalLong cookie) {
    directory.entries.put(name, new Entry(file.id, cookie));
    directory.modified(clock.instant());
  }

  private Entry removeEntry(Node directory, Name name) {
    tree.existing(directory, name).changed(clock.instant());
    directory.modified(clock.instant());
    return directory.entries.remove(name);
  }

  private Changed since(Attributes before) {
    return new Changed(before, attributes(before.id()));
  }
}
