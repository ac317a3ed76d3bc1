package pgnfs.cli;

import java.util.List;
import pgnfs.base.UserError;
import pgnfs.observe.Inquirer;
import pgnfs.observe.inspect.Eviction;
import pgnfs.observe.log.Printable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Takes away a client's state, which NFSv3 would otherwise keep for a dead one for ever. */
@Command(
    name = "evict",
    description = "Drop the locks, opens and delegations of a client that has gone for good.")
final class EvictCommand implements Runnable {
  @Mixin private final Session session = new Session.Existing();
  @Mixin private final InquiryOptions inquiry = new InquiryOptions();
  @Mixin private final JsonOption json = new JsonOption();

  @Parameters(
      paramLabel = "CLIENT",
      description = "Its NAME or ADDRESS as pgnfs locks shows them, or NAME@ADDRESS.")
  private String client = "";

  @Option(
      names = "--all",
      fallbackValue = "true",
      description = "If CLIENT fits several machines, evict them all.")
  private boolean mayBeSeveral;

  @Override
  public void run() {
    if (client.isBlank()) {
      throw new UserError("Nothing was evicted: give a client's address or name.");
    }
    Inquirer.Replies<List<Eviction>> replies = inquiry.through(session).evict(client, mayBeSeveral);
    List<Eviction> evicted = replies.answers().stream().flatMap(List::stream).toList();
    if (evicted.isEmpty()) {
      replies.requireAll();
      throw new UserError(
          "No client has the address or name '%s': pgnfs locks, opens and top list them."
              .formatted(Printable.text(client)));
    }
    if (json.isSet) {
      JsonArray.print(evicted);
    } else {
      evicted.forEach(eviction -> System.out.println(Printable.text(eviction.sentence())));
    }
    replies.requireAll();
  }
}
