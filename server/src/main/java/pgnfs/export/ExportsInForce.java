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
    try {
      exports = source.get();
      reloadFailed = false;
      String text = "Reloaded the export rules.\n" + String.join("\n", exports.describe());
      Console.say(text);
      return new Outcome(true, text);
    } catch (UserError e) {
      reloadFailed = true;
      String text = e.getMessage() + " The old export rules stay in force.";
      LOG.error(text);
      return new Outcome(false, text);
    }
  }
}
