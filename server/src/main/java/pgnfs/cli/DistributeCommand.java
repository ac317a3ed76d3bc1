package pgnfs.cli;

import pgnfs.db.Citus;
import picocli.CommandLine.Command;
import picocli.CommandLine.ITypeConverter;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;

/** Spreads the tables over the workers of Citus, and shows where each volume is. */
@Command(
    name = "distribute",
    description =
        "Spread the tables by volume over the workers of a Citus cluster, for good. Run again, it shows where each volume is.")
final class DistributeCommand implements Runnable {
  @Mixin private final Session session = new Session.Existing();

  @Mixin private final JsonOption json = new JsonOption();

  @Option(
      names = "--shards",
      paramLabel = "N",
      converter = Shards.class,
      description =
          "Into how many parts, which is the most workers that can share them (default: 32).")
  private int shards = 32;

  @Override
  public void run() {
    Citus.Layout layout = Citus.distribute(session.database(), shards);
    if (json.isSet) {
      JsonArray.print(layout.placements());
      return;
    }
    String outcome =
        layout.isNew() ? "Distributed the tables" : "The tables are distributed already";
    session.report(
        "%s (shards: %d, workers: %d)".formatted(outcome, layout.shards(), layout.workers()));
    if (!layout.placements().isEmpty()) {
      var table = new Table("VOLUME", "WORKER");
      layout.placements().forEach(place -> table.add(place.volume(), place.worker()));
      System.out.print(table);
    }
  }

  /** A number of shards that Citus allows. */
  static final class Shards implements ITypeConverter<Integer> {
    @Override
    public Integer convert(String text) {
      return Values.number(text, 1, Citus.MAX_SHARDS);
    }
  }
}
