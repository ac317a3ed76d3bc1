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
import pgnfs.observe.inspect.Eviction;
import pgnfs.observe.inspect.Holdings;
import pgnfs.observe.inspect.LockView;
import pgnfs.observe.inspect.OpenView;
import pgnfs.observe.inspect.TopView;

/**
 * Asks the active processes of a database, for a command. Every method fails with a {@link
 * UserError} if one does not answer.
 *
 * @param server the only one to ask, or null for all
 */
public record Inquirer(Database database, @Nullable String server) {
  private static final Duration PATIENCE = Duration.ofMinutes(1);

  /** A screen should not stand still for long if the process dies in the middle of an interval. */
  private static final Duration TOP_PATIENCE = Duration.ofSeconds(15);

  /** Returns once the interval that is being measured has ended. */
  public List<TopView> top(int rows) {
    return ask(new Question(Question.Verb.TOP, rows, null), Answer::top);
  }

  public List<Holdings.Listing<LockView>> locks(@Nullable String client) {
    return ask(new Question(Question.Verb.LOCKS, 0, client), Answer::locks);
  }

  public List<Holdings.Listing<OpenView>> opens(@Nullable String client) {
    return ask(new Question(Question.Verb.OPENS, 0, client), Answer::opens);
  }

  public List<Eviction> evict(String client) {
    return ask(new Question(Question.Verb.EVICT, 0, client), Answer::evicted).stream()
        .flatMap(List::stream)
        .toList();
  }

  private <T> List<T> ask(Question question, Function<Answer, @Nullable T> part) {
    var inquiries = new Inquiries(database);
    List<Inquiries.Asked> asked =
        activeServers().stream().map(name -> inquiries.ask(name, Json.write(question))).toList();
    Duration patience = question.verb() == Question.Verb.TOP ? TOP_PATIENCE : PATIENCE;
    List<T> parts = new ArrayList<>();
    for (Inquiries.Asked each : asked) {
      Answer answer = Json.read(inquiries.await(each, patience), Answer.class);
      if (answer.refusal() != null) {
        throw new UserError(answer.refusal());
      }
      parts.add(requireNonNull(part.apply(answer)));
    }
    return parts;
  }

  private List<String> activeServers() {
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
