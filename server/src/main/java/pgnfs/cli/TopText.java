package pgnfs.cli;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Iterables;
import java.time.LocalTime;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import pgnfs.observe.inspect.Load;
import pgnfs.observe.inspect.Location;
import pgnfs.observe.inspect.TopView;
import pgnfs.observe.inspect.WaitingCall;
import pgnfs.observe.inspect.Work;
import pgnfs.observe.log.Printable;

/**
 * One interval as {@code pgnfs top} prints it. What a client chooses comes last in its line, and
 * the calls that wait come last of all, where a short terminal still shows them.
 *
 * @param time tells a screen that has stopped from a server that is idle
 */
record TopText(int rows, LocalTime time) {
  String of(TopView top) {
    return Stream.of(
            heading(top),
            loads("CLIENT", top.clients(), TopView.Client::load, TopText::client),
            loads("USER", top.users(), TopView.User::load, TopText::user),
            loads("VOLUME", top.volumes(), TopView.Volume::load, TopView.Volume::name),
            loads("FILE", top.files(), TopView.File::load, file -> file.file().words()),
            operations(top.work()),
            waiting(top),
            top.lockWaiters() == 0
                ? ""
                : "Requests that wait for a lock: " + top.lockWaiters() + ". See pgnfs locks.",
            top.graceAwaits().isEmpty()
                ? ""
                : "The grace period waits for: "
                    + Printable.text(String.join(", ", top.graceAwaits())))
        .filter(section -> !section.isEmpty())
        .map(String::stripTrailing)
        .collect(Collectors.joining("\n\n"));
  }

  private String heading(TopView top) {
    Work work = top.work();
    Double mean = work.meanCommitSeconds();
    String hits =
        work.caches().stream()
            .filter(cache -> cache.hitShare() != null)
            .map(
                cache -> cache.cache() + " " + (int) (100 * requireNonNull(cache.hitShare())) + "%")
            .collect(Collectors.joining(", "));
    return String.format(
        Locale.ROOT,
        "Server '%s' at %tT, the last %.1f s: %s%s.%s",
        Printable.text(top.server()),
        time,
        top.seconds(),
        top.clients().isEmpty() ? "no call has ended, " : "",
        mean == null ? "no commit" : rate(work.commitsPerSecond()) + " commits/s of " + time(mean),
        hits.isEmpty() ? "" : "\nCache hits: " + hits + ".");
  }

  private static <T> String loads(
      String subject, List<T> all, Function<T, Load> loadOf, Function<T, String> name) {
    var table = new Table("CALLS/S", "MEAN     ", "IN          ", "OUT         ", subject);
    for (T each : all) {
      Load load = loadOf.apply(each);
      table.add(
          rate(load.callsPerSecond()),
          time(load.meanCallSeconds()),
          StatusText.rate(load.receivedBytesPerSecond()),
          StatusText.rate(load.sentBytesPerSecond()),
          Printable.text(name.apply(each)));
    }
    return all.isEmpty() ? "" : table.toString();
  }

  private static String client(TopView.Client client) {
    return client.address() + " " + client.name();
  }

  private static String user(TopView.User user) {
    return Objects.requireNonNullElse(
        user.principal(), user.uid() == null ? "(anonymous)" : "uid " + user.uid());
  }

  private String operations(Work work) {
    var table = new Table("OPS/S  ", "MEAN     ", "OPERATION", "ERRORS/S");
    for (Work.Operation each : Iterables.limit(work.operations(), 2 * rows)) {
      table.add(
          rate(each.perSecond()),
          time(each.meanSeconds()),
          each.protocol() + " " + each.operation(),
          work.errors().stream()
              .filter(error -> error.perSecond() > 0 && error.protocol().equals(each.protocol()))
              .filter(error -> error.operation().equals(each.operation()))
              .map(error -> rate(error.perSecond()) + " " + error.status())
              .collect(Collectors.joining(", ")));
    }
    return work.operations().isEmpty() ? "" : table.toString();
  }

  private static String waiting(TopView top) {
    if (top.waiting().isEmpty()) {
      return "No call is waiting.";
    }
    var text = new StringBuilder("Calls that are waiting: " + top.waitingCount() + ".\n");
    for (WaitingCall call : top.waiting()) {
      Location file = call.file();
      text.append(
          "%7s  %s %s from %s%s%s\n         for %s\n"
              .formatted(
                  time(call.seconds()),
                  call.protocol(),
                  call.operation(),
                  call.client(),
                  file == null ? "" : " on " + file.words(),
                  call.retrying() ? ", told to try again" : "",
                  call.reason()));
    }
    return text.toString();
  }

  private static String rate(double perSecond) {
    return String.format(Locale.ROOT, perSecond < 10 ? "%.1f" : "%.0f", perSecond);
  }

  private static String time(double seconds) {
    return seconds < 1
        ? String.format(Locale.ROOT, seconds < 0.1 ? "%.2f ms" : "%.0f ms", seconds * 1e3)
        : String.format(Locale.ROOT, "%.1f s", seconds);
  }
}
