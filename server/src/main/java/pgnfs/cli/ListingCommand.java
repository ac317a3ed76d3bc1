package pgnfs.cli;

import java.util.List;
import org.jspecify.annotations.Nullable;
import pgnfs.observe.Inquirer;
import pgnfs.observe.inspect.ClientView;
import pgnfs.observe.inspect.Holdings;
import pgnfs.observe.inspect.LockView;
import pgnfs.observe.inspect.OpenView;
import pgnfs.observe.log.Printable;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** Lists what the clients of the active processes hold. */
abstract class ListingCommand<T extends Record> implements Runnable {
  /** Lists locks and their waiters. */
  @Command(name = "locks", description = "List byte-range locks, who holds them and who waits.")
  static final class Locks extends ListingCommand<LockView> {
    @Override
    Inquirer.Replies<Holdings.Listing<LockView>> ask(Inquirer inquirer, @Nullable String client) {
      return inquirer.locks(client);
    }

    @Override
    String text(List<LockView> locks) {
      var table = new Table("STATE", "TYPE", "BYTES", "CLIENT", "NAME", "CONTACT", "FILE");
      for (LockView lock : locks) {
        ClientView blocker = lock.waitsFor();
        table.add(
            blocker == null ? "held" : "waits for " + Printable.text(blocker.machine()),
            lock.exclusive() ? "write" : "read",
            lock.first() + "-" + (lock.last() == null ? "end" : lock.last()),
            client(lock.client()),
            Printable.text(lock.client().name()),
            contact(lock.client()),
            lock.file().words());
      }
      return locks.isEmpty() ? "No lock is held or waited for.\n" : table.toString();
    }
  }

  /** Lists opens, shares and delegations. */
  @Command(name = "opens", description = "List open files and delegations, and who has them.")
  static final class Opens extends ListingCommand<OpenView> {
    @Override
    Inquirer.Replies<Holdings.Listing<OpenView>> ask(Inquirer inquirer, @Nullable String client) {
      return inquirer.opens(client);
    }

    @Override
    String text(List<OpenView> opens) {
      var table = new Table("KIND", "ACCESS", "DENY", "CLIENT", "NAME", "CONTACT", "FILE");
      for (OpenView open : opens) {
        table.add(
            open.kind() + (open.recalled() ? ", recalled" : ""),
            open.access(),
            open.deny(),
            client(open.client()),
            Printable.text(open.client().name()),
            contact(open.client()),
            open.file().words());
      }
      return opens.isEmpty() ? "No file is open or delegated.\n" : table.toString();
    }
  }

  @Mixin private final Session session = new Session.Existing();
  @Mixin private final InquiryOptions inquiry = new InquiryOptions();
  @Mixin private final JsonOption json = new JsonOption();

  @Parameters(
      arity = "0..1",
      paramLabel = "CLIENT",
      description = "List only what this NAME, ADDRESS or NAME@ADDRESS has.")
  private @Nullable String chosen;

  abstract Inquirer.Replies<Holdings.Listing<T>> ask(Inquirer inquirer, @Nullable String client);

  abstract String text(List<T> rows);

  @Override
  public void run() {
    Inquirer.Replies<Holdings.Listing<T>> replies = ask(inquiry.through(session), chosen);
    List<Holdings.Listing<T>> listings = replies.answers();
    List<T> rows = listings.stream().flatMap(listing -> listing.rows().stream()).toList();
    if (json.isSet) {
      JsonArray.print(rows);
    } else {
      System.out.print(text(rows));
    }
    int omitted = listings.stream().mapToInt(Holdings.Listing::omitted).sum();
    if (omitted > 0) {
      System.err.printf(
          "pgnfs: %d more are not listed, as a server lists at most %d. Name a client to see only its own.%n",
          omitted, Holdings.MAX_ROWS);
    }
    replies.requireAll();
  }

  private static String client(ClientView client) {
    return client.address() + " " + client.protocol();
  }

  /** Says how likely the client is to be alive. */
  private static String contact(ClientView client) {
    Double silence = client.silentSeconds();
    if (silence == null) {
      return "not connected";
    }
    return Math.round(silence) + " s ago" + (client.leaseLapsed() ? ", lease lapsed" : "");
  }
}
