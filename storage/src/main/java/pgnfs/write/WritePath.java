package pgnfs.write;

import java.time.InstantSource;
import java.util.function.Function;
import pgnfs.base.Bytes;
import pgnfs.fs.Caller;
import pgnfs.fs.Delegation;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.InodeId;
import pgnfs.fs.Stability;
import pgnfs.fs.Written;
import pgnfs.model.Author;
import pgnfs.model.Room;
import pgnfs.posix.Draft;
import pgnfs.posix.DraftContext;
import pgnfs.posix.Writes;
import pgnfs.read.VolumeReader;
import pgnfs.read.VolumeState;

/**
 * What a change passes on the calling thread before {@link VolumeWriter} queues it: the throttle,
 * the choice between buffering and storing, uploads, the prefetch, and a second try after a recall
 * or on a full disk.
 */
public record WritePath(
    VolumeState state,
    VolumeReader reader,
    VolumeWriter writer,
    LockWaits waits,
    WriteBuffer buffer,
    Flusher flusher,
    Holds holds,
    Delegations delegations,
    DiskFull diskFull,
    Throttle throttle,
    InstantSource clock) {
  /** Slows writers down while space is being freed. */
  public interface Throttle {
    /** Returns once a write of this size may go on. */
    void admit(int bytes);
  }

  /** Buffers a write, or stores it if it must be stable or the buffer has no room. */
  public Written write(Caller caller, InodeId file, long offset, Bytes data, Stability stability) {
    requireWritable();
    throttle.admit(data.length());
    var request = Writes.Request.of(offset, data);
    return diskFull.withRoom(() -> write(caller, file, request, stability));
  }

  private Written write(Caller caller, InodeId file, Writes.Request request, Stability stability) {
    // A full buffer slows its writers down to the pace of the database.
    Stability needed = buffer.hasRoomFor(request.length()) ? stability : Stability.STABLE;
    // No bytes are uploaded for a write that may well be refused.
    if (needed == Stability.STABLE && state.room().bytes() >= request.length()) {
      reader.read(rows -> Writes.writable(rows, caller, file, request.offset()));
      delegations.recall(caller, file.number(), Delegation.Kind.WRITE, /* mayWait= */ true);
      waits.refuseIfHopeless(file.number(), request.length());
      request.chunks().values().forEach(flusher::upload);
      flusher.upload(file.number());
    }
    Written written =
        submit(
            by(caller, draft -> Writes.write(draft, caller, file, request, needed)),
            request.length());
    state.traffic().written.add(request.length());
    flusher.written(file.number(), request.chunks().keySet());
    return written;
  }

  /** Commits a change to names. */
  public <T> T change(Caller caller, Function<Draft, T> change) {
    return diskFull.withRoom(() -> submit(by(caller, change), 0));
  }

  /** Commits a change that frees room, and so may use the disk's reserve. */
  public <T> T removal(Caller caller, Function<Draft, T> change) {
    return diskFull.withReserve(() -> submit(by(caller, change), 0));
  }

  /** Commits a change that will flush the file's buffered writes. */
  public <T> T changeFile(Caller caller, InodeId file, Function<Draft, T> change) {
    return flush(file, by(caller, change));
  }

  /**
   * Commits a step that stores buffered writes. Those were accepted, so a read-only volume takes
   * it.
   */
  public <T> T flush(InodeId file, Function<Draft, T> change) {
    return diskFull.withRoom(
        () -> {
          upload(file);
          return submit(change, 0);
        });
  }

  /** Uploads a file's buffered writes, ahead of a change that will refer to them. */
  public void upload(InodeId file) {
    flusher.upload(file.number());
  }

  private <T> Function<Draft, T> by(Caller caller, Function<Draft, T> change) {
    Author author = Author.of(caller);
    return draft -> {
      requireWritable();
      draft.actAs(author);
      return change.apply(draft);
    };
  }

  /** Is exact only in the writer. */
  private void requireWritable() {
    if (state.policy().readOnly()) {
      throw new FsException(FsError.READ_ONLY);
    }
  }

  /** While others need the writer, a trial run first loads what the change will read. */
  private <T> T submit(Function<Draft, T> change, int bytes) {
    if (writer.isBusy()) {
      var context =
          new DraftContext(
              kind -> 0, // The draft is thrown away, so it needs no real ids.
              state.epoch().verifier(),
              clock,
              holds::isHeld,
              state.tip().feed(),
              Room.AMPLE);
      reader.prefetch(rows -> change.apply(new Draft(rows, context)));
    }
    return delegations.afterRecalls(() -> writer.submit(change, bytes));
  }
}
