package pgnfs.cli;

import static java.util.Objects.requireNonNull;

import com.google.common.util.concurrent.Uninterruptibles;
import java.time.Duration;
import java.time.Instant;
import java.time.LocalTime;
import java.time.ZoneId;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;
import pgnfs.base.UserError;
import pgnfs.observe.Inquirer;
import pgnfs.observe.Json;
import pgnfs.observe.inspect.TopView;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Model.CommandSpec;
import picocli.CommandLine.Option;
import picocli.CommandLine.ParameterException;
import picocli.CommandLine.Spec;

/** Shows one interval after another, as the active processes measure them. */
@Command(
    name = "top",
    description = "Show the busiest clients, users, volumes and files, and the calls that wait.")
final class TopCommand implements Runnable {
  private static final int MAX_ROWS = 1_000;
  private static final String CLEAR_SCREEN = "\033[H\033[J";
  private static final Duration RETRY_PAUSE = Duration.ofSeconds(2);

  /** What --json prints for each interval, on one line. */
  private record Frame(Instant time, List<TopView> servers) {}

  @Mixin private final Session session = new Session.Existing();
  @Mixin private final InquiryOptions inquiry = new InquiryOptions();
  @Mixin private final JsonOption json = new JsonOption();
  @Spec private @Nullable CommandSpec command;

  @Option(
      names = "--rows",
      paramLabel = "N",
      description = "The most rows of each table, up to 1000 (default: 5).")
  private int rows = 5;

  @Option(
      names = "--count",
      paramLabel = "N",
      description =
          "End after this many intervals of 2 s, or with 0 never (default: 0 for text on a terminal, else 1).")
  private @Nullable Integer count;

  @Override
  public void run() {
    require(rows >= 1 && rows <= MAX_ROWS, "--rows takes a number from 1 to " + MAX_ROWS);
    require(count == null || count >= 0, "--count takes a number from 0 up");
    boolean isScreen = !json.isSet && ProgressLine.isTerminal(1);
    int wanted = Objects.requireNonNullElse(count, isScreen ? 0 : 1);
    String clear = isScreen && wanted != 1 ? CLEAR_SCREEN : "";
    Inquirer inquirer = inquiry.through(session);
    boolean hasShown = false;
    // An error on the stream means that the reader of a pipe has gone.
    for (int shown = 0; (wanted == 0 || shown < wanted) && !System.out.checkError(); shown++) {
      String unspentClear = clear;
      try {
        Inquirer.Replies<TopView> replies = inquirer.top(rows);
        System.out.println(clear + text(replies.answers()));
        hasShown = true;
        unspentClear = "";
        replies.requireAll();
      } catch (UserError e) {
        if (!hasShown || wanted != 0) {
          throw e;
        }
        // Whoever is watching wants to see the server come back.
        System.out.print(unspentClear);
        System.err.println("pgnfs: " + e.getMessage());
        Uninterruptibles.sleepUninterruptibly(RETRY_PAUSE);
      }
    }
  }

  private String text(List<TopView> servers) {
    return json.isSet
        ? Json.write(new Frame(Instant.now(), servers))
        : servers.stream()
            .map(new TopText(rows, LocalTime.now(ZoneId.systemDefault()))::of)
            .collect(Collectors.joining("\n\n"));
  }

  private void require(boolean condition, String message) {
    if (!condition) {
      throw new ParameterException(requireNonNull(command).commandLine(), message);
    }
  }
}
