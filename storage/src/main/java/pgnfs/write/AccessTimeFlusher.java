package pgnfs.write;

import com.google.common.collect.Iterables;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Executor;
import pgnfs.db.Reserve;
import pgnfs.model.LastRead;
import pgnfs.read.VolumeState;

/** Stores a volume's access times in the background. */
public final class AccessTimeFlusher {
  /** Other changes wait for a batch, which takes some milliseconds. */
  private static final int BATCH = 1024;

  /** Less than a batch is stored at every so many chores. */
  private static final int CHORES_PER_FLUSH = 10;

  private final VolumeState state;
  private final VolumeWriter writer;
  private final Reserve reserve;
  private final CoalescingTask flushing;
  private int choresWaited;

  public AccessTimeFlusher(
      VolumeState state, VolumeWriter writer, Reserve reserve, Executor background) {
    this.state = state;
    this.writer = writer;
    this.reserve = reserve;
    flushing = new CoalescingTask(background, this::flush);
  }

  /** Starts a flush if one is due. For one thread. */
  public void tidy() {
    int count = state.accessTimes().pending().size();
    if (count >= BATCH || (count > 0 && ++choresWaited >= CHORES_PER_FLUSH)) {
      choresWaited = 0;
      flushing.request();
    }
  }

  /** Stores what can be stored. A full disk's reserve is not spent on it. */
  public void flush() {
    Map<Long, LastRead> pending = state.accessTimes().pending();
    for (List<Long> batch : Iterables.partition(pending.keySet(), BATCH)) {
      if (!reserve.hasRoomFor(0)) {
        return;
      }
      List<Map.Entry<Long, LastRead>> settled = new ArrayList<>();
      writer.runUnlessLocked(
          draft -> {
            settled.clear(); // An earlier attempt may have failed.
            for (long number : batch) {
              LastRead read = pending.get(number);
              if (read != null
                  && (state.policy().readOnly() || draft.storeAccessTime(number, read))) {
                settled.add(Map.entry(number, read));
              }
            }
          });
      settled.forEach(each -> pending.remove(each.getKey(), each.getValue()));
    }
  }
}
