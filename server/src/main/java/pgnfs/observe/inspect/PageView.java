package pgnfs.observe.inspect;

import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What the status page shows of the last few seconds. The page has no password, so this names no
 * file, user, role or application.
 */
public record PageView(
    List<TopView.Volume> volumes, Work work, int waitingCount, List<Call> waiting) {
  private static final int ROWS = 10;

  /** A call that waits. */
  public record Call(
      String client,
      String protocol,
      String operation,
      @Nullable String volume,
      double seconds,
      String waitsFor) {
    static Call of(WaitingCall call) {
      Location file = call.file();
      return new Call(
          call.client(),
          call.protocol(),
          call.operation(),
          file == null ? null : file.volume(),
          call.seconds(),
          call.briefReason());
    }
  }

  public static PageView of(ActivityMeter.Interval interval, Locator locator, WaitingCalls waits) {
    WaitingCalls.Found waiting = waits.find(ROWS);
    return new PageView(
        interval.busiest(
            interval.tally().volumes,
            ROWS,
            (id, load) -> new TopView.Volume(locator.name(id), load)),
        interval.work(),
        waiting.count(),
        waiting.oldest().stream().map(Call::of).toList());
  }
}
