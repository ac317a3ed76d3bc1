package pgnfs.engine;

import static com.google.common.base.Preconditions.checkArgument;

import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.BiFunction;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.db.Reserve;
import pgnfs.fs.Access;
import pgnfs.fs.Admission;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Attributes;
import pgnfs.fs.Caller;
import pgnfs.fs.Changed;
import pgnfs.fs.Copied;
import pgnfs.fs.Created;
import pgnfs.fs.Data;
import pgnfs.fs.Delegation;
import pgnfs.fs.Delegator;
import pgnfs.fs.FileOffset;
import pgnfs.fs.FileSystem;
import pgnfs.fs.Found;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.Hold;
import pgnfs.fs.InodeId;
import pgnfs.fs.Linked;
import pgnfs.fs.Name;
import pgnfs.fs.NewFile;
import pgnfs.fs.Page;
import pgnfs.fs.Region;
import pgnfs.fs.Removal;
import pgnfs.fs.Renamed;
import pgnfs.fs.RequestId;
import pgnfs.fs.Rights;
import pgnfs.fs.Sought;
import pgnfs.fs.Stability;
import pgnfs.fs.Usage;
import pgnfs.fs.View;
import pgnfs.fs.VolumeId;
import pgnfs.fs.VolumeName;
import pgnfs.fs.WouldBlock;
import pgnfs.fs.Written;
import pgnfs.fs.XattrMode;
import pgnfs.fs.XattrName;
import pgnfs.model.Answer;
import pgnfs.model.Inode;
import pgnfs.posix.Allocation;
import pgnfs.posix.AttributeChanges;
import pgnfs.posix.Creation;
import pgnfs.posix.Draft;
import pgnfs.posix.Names;
import pgnfs.posix.Queries;
import pgnfs.posix.Ranges;
import pgnfs.posix.Replays;
import pgnfs.posix.Seeking;
import pgnfs.posix.Writes;
import pgnfs.posix.XattrRules;
import pgnfs.read.BlobReader;
import pgnfs.read.Locator;
import pgnfs.read.Views;
import pgnfs.read.VolumeState;
import pgnfs.write.AnsweredRequests;
import pgnfs.write.Orphans;
import pgnfs.write.WritePath;

/** Pairs each call of the API with its rule, and sends it to {@link Views} or {@link WritePath}. */
record VolumeFileSystem(
    VolumeId id,
    VolumeState state,
    Views views,
    Locator locator,
    BlobReader blobs,
    WritePath writePath,
    Orphans orphans,
    Delegator delegator,
    AnsweredRequests answered,
    Reserve reserve,
    boolean mayWait,
    @Nullable RequestId request)
    implements FileSystem {
  /** An external database does not tell how much disk it has left, so this much is reported. */
  private static final long NOMINAL_FREE_BYTES = 1L << 40;

  private static final long NOMINAL_FREE_FILES = 1L << 30;

  @Override
  public VolumeName name() {
    return state.name();
  }

  @Override
  public Admission admission() {
    if (state.admission().isEmpty()) {
      views.attributes(root()); // The first read waits until the settings have been loaded.
    }
    return state.admission().orElseThrow();
  }

  @Override
  public boolean isReadOnly() {
    return state.policy().readOnly();
  }

  @Override
  public InodeId root() {
    return Inode.rootOf(id);
  }

  @Override
  public Attributes attributes(InodeId file) {
    return views.attributes(file);
  }

  @Override
  public Found lookup(Caller caller, InodeId directory, Name name) {
    return views.lookup(caller, directory, name);
  }

  @Override
  public Found parent(Caller caller, InodeId directory) {
    return views.parent(caller, directory);
  }

  @Override
  public List<List<Name>> locate(InodeId file) {
    return locator.locate(views, file);
  }

  @Override
  public Access access(Caller caller, InodeId file) {
    return views.access(caller, file);
  }

  @Override
  public Bytes readLink(InodeId link) {
    Inode found = views.query(link, rows -> Queries.link(rows, link));
    state.noteRead(found.attributes());
    return found.target();
  }

  @Override
  public Page list(Caller caller, InodeId directory, long afterCookie, int limit) {
    checkArgument(limit > 0, "a page holds at least one entry");
    Page page = views.list(caller, directory, afterCookie, limit);
    return new Page(
        state.noteRead(page.directory()),
        page.parent(),
        page.searchable(),
        page.items(),
        page.last());
  }

  @Override
  public Data read(Caller caller, InodeId file, long offset, int length) {
    checkArgument(length >= 0 && length <= MAX_TRANSFER, "a read of %s bytes", length);
    delegator.recall(caller, file, Delegation.Kind.READ);
    Data data =
        blobs.read(
            () ->
                views.query(
                    caller,
                    file,
                    Views.CONTENTS,
                    rows -> Queries.read(rows, caller, file, offset, length)),
            mayWait);
    return new Data(state.noteRead(data.file()), data.parts(), data.endOfFile());
  }

  @Override
  public Written write(Caller caller, InodeId file, long offset, Bytes data, Stability stability) {
    checkArgument(data.length() <= MAX_TRANSFER, "a write of %s bytes", data.length());
    return writes().write(caller, file, offset, data, stability);
  }

  @Override
  public Written commit(InodeId file) {
    // Clients commit after stable writes too, and that should not wait for other clients' changes.
    Optional<Attributes> clean = views.live(rows -> Writes.withoutBufferedWrites(rows, file));
    if (clean.isPresent() && state.isFlushed()) {
      return new Written(
          new Changed(clean.get(), clean.get()), Stability.STABLE, state.epoch().verifier());
    }
    return writes().flush(file, draft -> Writes.commit(draft, file));
  }

  @Override
  public void closed(Caller caller, InodeId file) {
    if (views.live(rows -> state.tip().feed())) {
      writes().changeFile(caller, file, draft -> Writes.close(draft, file));
    }
  }

  @Override
  public Sought seek(Caller caller, FileOffset from, Region wanted) {
    delegator.recall(caller, from.file(), Delegation.Kind.READ);
    return views.query(
        caller, from.file(), Views.CONTENTS, rows -> Seeking.seek(rows, caller, from, wanted));
  }

  @Override
  public Changed allocate(Caller caller, FileOffset start, long length) {
    Usage usage = usage();
    long free = usage.totalBytes() - usage.usedBytes();
    Attributes before = null;
    for (long done = 0; ; ) {
      var rest = new FileOffset(start.file(), start.offset() + done);
      long left = length - done;
      Allocation.Part part =
          writes()
              .changeFile(
                  caller, start.file(), draft -> Allocation.next(draft, caller, rest, left, free));
      before = before == null ? part.change().before() : before;
      done += part.count();
      if (done == length) {
        return new Changed(before, part.change().after());
      }
    }
  }

  @Override
  public Changed deallocate(Caller caller, FileOffset start, long length) {
    return writes()
        .changeFile(caller, start.file(), draft -> Ranges.deallocate(draft, caller, start, length));
  }

  @Override
  public Copied copy(Caller caller, FileOffset from, FileOffset to, long length) {
    delegator.recall(caller, from.file(), Delegation.Kind.READ);
    writes().upload(from.file());
    View view = from.file().view();
    if (view.kind() == View.Kind.SNAPSHOTS) {
      throw new FsException(FsError.IS_DIRECTORY);
    }
    views.requireStill(caller, from.file(), Views.CONTENTS);
    // Each attempt asks for the past anew, as its snapshot may have been deleted since the last.
    return writes()
        .changeFile(
            caller,
            to.file(),
            draft -> {
              Copied copied = Ranges.copy(draft, views.rowsIfPast(view), caller, from, to, length);
              if (view.isLive()) {
                state.noteRead(draft.file(from.file()).attributes());
              }
              return copied;
            });
  }

  @Override
  public Changed setAttributes(Caller caller, InodeId file, AttributeUpdate update) {
    Function<Draft, Changed> set = draft -> AttributeChanges.set(draft, caller, file, update);
    // Emptying a file drops its buffered writes, so it needs no room for them.
    return Objects.equals(update.size(), 0L)
        ? writes().removal(caller, set)
        : writes().changeFile(caller, file, set);
  }

  @Override
  public Created create(
      Caller caller, InodeId directory, Name name, NewFile file, AttributeUpdate initial) {
    return writes()
        .change(
            caller,
            once(
                draft -> Creation.create(draft, caller, directory, name, file, initial),
                created -> created.file().id(),
                (draft, made) -> Replays.create(draft, directory, made, file)));
  }

  @Override
  public Linked link(Caller caller, InodeId file, InodeId directory, Name name) {
    return writes()
        .change(
            caller,
            once(
                draft -> Names.link(draft, caller, file, directory, name),
                linked -> directory,
                (draft, any) -> Replays.link(draft, file, directory)));
  }

  @Override
  public Changed remove(Caller caller, InodeId directory, Name name, Removal removal) {
    return writes()
        .removal(
            caller,
            once(
                draft -> Names.remove(draft, caller, directory, name, removal),
                changed -> directory,
                Replays::unchanged));
  }

  @Override
  public Renamed rename(
      Caller caller, InodeId fromDirectory, Name from, InodeId toDirectory, Name to) {
    return writes()
        .change(
            caller,
            once(
                draft -> Names.rename(draft, caller, fromDirectory, from, toDirectory, to),
                renamed -> toDirectory,
                (draft, any) -> Replays.rename(draft, fromDirectory, toDirectory)));
  }

  @Override
  public FileSystem forRequest(RequestId asked) {
    return new VolumeFileSystem(
        id, state, views, locator, blobs, writePath, orphans, delegator, answered, reserve, mayWait,
        asked);
  }

  @Override
  public boolean hasAnswered(RequestId asked) {
    return writes().writer().read(rows -> answered.find(asked) != null);
  }

  @Override
  public Bytes xattr(Caller caller, InodeId file, XattrName name) {
    return views.query(
        caller, file, Rights.READ_XATTRS, rows -> XattrRules.get(rows, caller, file, name));
  }

  @Override
  public List<XattrName> xattrNames(Caller caller, InodeId file) {
    return views.query(
        caller, file, Rights.READ_XATTRS, rows -> XattrRules.list(rows, caller, file));
  }

  @Override
  public Changed setXattr(
      Caller caller, InodeId file, XattrName name, Bytes value, XattrMode mode) {
    return writes()
        .changeFile(caller, file, draft -> XattrRules.set(draft, caller, file, name, value, mode));
  }

  @Override
  public Changed removeXattr(Caller caller, InodeId file, XattrName name) {
    return writes()
        .changeFile(
            caller,
            file,
            draft -> XattrRules.set(draft, caller, file, name, null, XattrMode.REPLACE));
  }

  @Override
  public Hold hold(InodeId file) {
    if (!file.view().isLive()) {
      attributes(file);
      return () -> {}; // Nothing removes a name in the past.
    }
    return orphans.hold(file.number(), mayWait, () -> attributes(file));
  }

  @Override
  public boolean wasRemovedOutside(InodeId file) {
    return file.view().isLive() && views.live(rows -> rows.file(file).parent() == 0);
  }

  @Override
  public Usage usage() {
    views.live(rows -> true); // Waits until the volume is serving.
    long bytes = state.usedBytes();
    long files = state.tip().usedFiles();
    long total = total(bytes, state.policy().maxBytes(), NOMINAL_FREE_BYTES);
    OptionalLong free = reserve.freeBytes();
    if (free.isPresent()) {
      long fitting = bytes + free.getAsLong();
      total = state.policy().maxBytes() == 0 ? fitting : Math.min(total, fitting);
    }
    return new Usage(
        bytes, total, files, total(files, state.policy().maxFiles(), NOMINAL_FREE_FILES));
  }

  /**
   * Has a rule record its request, or else be replayed if that was carried out before.
   *
   * @param subject gives the file that the replay is told
   */
  private <T> Function<Draft, T> once(
      Function<Draft, T> rule, Function<T, InodeId> subject, BiFunction<Draft, InodeId, T> replay) {
    RequestId asked = request;
    if (asked == null) {
      return rule;
    }
    return draft -> {
      InodeId earlier = answered.find(asked);
      if (earlier != null) {
        return replay.apply(draft, earlier);
      }
      int steps = draft.steps();
      T result = rule.apply(draft);
      if (draft.steps() != steps) {
        draft.record(new Answer(asked, subject.apply(result)));
      }
      return result;
    };
  }

  private static long total(long used, long limit, long nominalFree) {
    return limit == 0 ? used + nominalFree : Math.max(used, limit);
  }

  /** Every change may wait, so the non-blocking view refuses it here. */
  private WritePath writes() {
    if (!mayWait) {
      throw new WouldBlock();
    }
    return writePath;
  }
}
