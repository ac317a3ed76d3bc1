package pgnfs.observe;

import static java.util.Objects.requireNonNull;

import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import pgnfs.admin.Inquiries;
import pgnfs.admin.ProcessReports;
import pgnfs.base.UserError;
import pgnfs.db.Database;
import pgnfs.db.ReadOnly;
import pgnfs.observe.inspect.ClientChoice;
import pgnfs.observe.inspect.Eviction;
import pgnfs.observe.inspect.Holdings;
import pgnfs.observe.inspect.LockView;
import pgnfs.observe.inspect.OpenView;
import pgnfs.observe.inspect.TopView;

/**
 * Asks the active processes of a database, for a command. Every method fails with a {@link
 * UserError} if none answers.
 *
 * @param server the only one to ask, or null for all
 */
public record Inquirer(Database database, @Nullable String server) {
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  /** A screen should not stand still for long if the process dies in the middle of an interval. */
  private static final Duration TOP_PATIENCE = Duration.ofSeconds(15);

  /**
   * What the servers said. One that fails must not hide what the others show, or have done.
   *
   * @param failures a sentence for each server that gave no answer
   */
  public record Replies<T>(List<T> answers, List<String> failures) {
    public void requireAll() {
      if (!failures.isEmpty()) {
        throw new UserError(String.join(" ", failures));
      }
    }
  }

  /** Returns once the interval that is being measured has ended. */
  public Replies<TopView> top(int rows) {
    return ask(new Question(Question.Verb.TOP, rows, null), Answer::top);
  }

  public Replies<Holdings.Listing<LockView>> locks(@Nullable String client) {
    return ask(new Question(Question.Verb.LOCKS, 0, client), Answer::locks);
  }

  public Replies<Holdings.Listing<OpenView>> opens(@Nullable String client) {
    return ask(new Question(Question.Verb.OPENS, 0, client), Answer::opens);
  }

  /** Unless several may fit, first makes sure that only one machine does, on all servers. */
  public Replies<List<Eviction>> evict(String client, boolean mayBeSeveral) {
    String machine = null;
    if (!mayBeSeveral) {
      Replies<List<String>> fits =
          ask(new Question(Question.Verb.MACHINES, 0, client), Answer::machines);
      machine =
          ClientChoice.atMostOne(fits.answers().stream().flatMap(List::stream).toList())
              .orElse(null);
      if (machine == null) {
        return new Replies<>(List.of(), fits.failures());
      }
    }
    return ask(new Question(Question.Verb.EVICT, 0, client, machine), Answer::evicted);
  }

  private <T> Replies<T> ask(Question question, Function<Answer, @Nullable T> part) {
    var inquiries = new Inquiries(database);
    List<Inquiries.Asked> asked =
        activeServers().stream().map(name -> inquiries.ask(name, Json.write(question))).toList();
    Duration patience = question.verb() == Question.Verb.TOP ? TOP_PATIENCE : PATIENCE;
    var replies = new Replies<T>(new ArrayList<>(), new ArrayList<>());
    for (Inquiries.Asked each : asked) {
      Answer answer = await(inquiries, each, patience);
      if (answer.refusal() == null) {
        replies.answers().add(requireNonNull(part.apply(answer)));
      } else {
        replies.failures().add(answer.refusal());
      }
    }
    if (replies.answers().isEmpty()) {
      replies.requireAll();
    }
    return replies;
  }

  private static Answer await(Inquiries inquiries, Inquiries.Asked asked, Duration patience) {
    try {
      return Json.read(inquiries.await(asked, patience), Answer.class);
    } catch (UserError e) {
      return Answer.refusing(String.valueOf(e.getMessage()));
    }
  }

  private List<String> activeServers() {
    ReadOnly readOnly = database.administer(ReadOnly::of).orElse(null);
    if (readOnly != null) {
      throw new UserError(
          UserError.Code.READ_ONLY,
          "No server can be asked through a database that " + readOnly.words() + ".");
    }
    List<String> names =
        new ProcessReports(database)
            .read(Duration.ZERO).stream()
                .filter(row -> row.holder() != null)
                .map(ProcessReports.Server::name)
                .filter(name -> server == null || name.equals(server))
                .toList();
    if (names.isEmpty()) {
      String which = server == null ? "on this database" : "for the server '" + server + "'";
      throw new UserError("No process is active " + which + ": see pgnfs status.");
    }
    return names;
  }
}
