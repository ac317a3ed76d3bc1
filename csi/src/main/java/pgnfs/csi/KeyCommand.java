package pgnfs.csi;

import com.google.gson.JsonPrimitive;
import pgnfs.admin.Claims;
import pgnfs.base.UserError;
import pgnfs.cli.ExternalDatabaseOptions;
import pgnfs.db.Database;
import pgnfs.fs.VolumeName;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** Gives back what a PersistentVolume held, for a database that has outlived its cluster. */
@Command(name = "key", description = "Print a claim's id and key, as a PersistentVolume has them.")
final class KeyCommand implements Runnable {
  @Parameters(paramLabel = "VOLUME", description = "Its name in pgnfs volume list.")
  @SuppressWarnings("NullAway.Init") // The parser requires it.
  private VolumeName volume;

  @Mixin private final ExternalDatabaseOptions options = new ExternalDatabaseOptions();

  @Override
  public void run() {
    try (Database database = Database.open(options.externalAddress(), 1)) {
      Claims.Claim claim =
          new Claims(database, database.clock())
              .find(volume)
              .orElseThrow(() -> new UserError("No claim has a volume named " + volume + "."));
      // A string of JSON is one of YAML too, and keeps a key of only digits from being a number.
      System.out.printf(
          "volumeHandle: %s%nvolumeAttributes:%n  key: %s%n",
          new JsonPrimitive(claim.id()), new JsonPrimitive(claim.key().secret()));
    }
  }
}
