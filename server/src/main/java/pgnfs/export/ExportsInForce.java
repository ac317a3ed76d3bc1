package pgnfs.export;

import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;
import pgnfs.base.Console;
import pgnfs.base.UserError;

/** The rules in force, which a reload replaces only by rules that have no mistake. */
public final class ExportsInForce implements Supplier<Exports> {
  private static final Logger LOG = LoggerFactory.getLogger(ExportsInForce.class);

  /** How a reload ended, in sentences for a person. */
  public record Outcome(boolean succeeded, String text) {}

  private final Supplier<Exports> source;
  private volatile Exports exports;
  private volatile boolean reloadFailed;

  /** Reads the rules for the first time, and throws what the source throws. */
  public ExportsInForce(Supplier<Exports> source) {
    this.source = source;
    exports = source.get();
  }

  @Override
  public Exports get() {
    return exports;
  }

  public boolean lastReloadFailed() {
    return reloadFailed;
  }

  /** Reads the rules again, and logs the outcome. */
  public synchronized Outcome reload() {
    Outcome outcome;
    try {
      exports = source.get();
      outcome =
          new Outcome(true, "Reloaded the export rules.\n" + String.join("\n", exports.describe()));
    } catch (ExportsException | UserError e) {
      outcome = new Outcome(false, e.getMessage() + " The old export rules stay in force.");
    }
    reloadFailed = !outcome.succeeded();
    if (reloadFailed) {
      LOG.error(outcome.text());
    } else {
      Console.say(outcome.text());
    }
    return outcome;
  }
}
