package pgnfs.transfer;

import java.io.IOException;
import java.io.InputStream;
import java.util.function.Consumer;
import java.util.function.LongPredicate;
import org.jspecify.annotations.Nullable;
import pgnfs.base.UserError;
import pgnfs.db.Database;
import pgnfs.db.DatabaseException;
import pgnfs.fs.VolumeName;
import pgnfs.store.OutsideWriter;
import pgnfs.store.Pin;

/**
 * Imports into a directory of a volume, and exports from one. Neither needs a server, nor disturbs
 * one. What concerns one file goes to the report, and what ends the copy is a {@link UserError}.
 */
public record Transfer(Database database, VolumeName volume, TreePath directory, Report report) {
  /**
   * Adds the files of a directory or a tar archive, and replaces those with the same paths.
   *
   * @param makeRoom tries to free so many bytes of the database's disk, and tells whether they are
   *     free
   */
  public void importFrom(Place source, ImportOptions options, LongPredicate makeRoom) {
    var limits = new Limits(report, options.userXattrsOnly());
    var writer = new OutsideWriter(database, volume);
    var importer = new Importer(database, writer, makeRoom);
    Consumer<String> dryRun = options.dryRun();
    try (ImportLock lock = ImportLock.take(database, writer.volume(), directory);
        var sink =
            new Mirror(
                dryRun == null
                    ? new VolumeSink(writer, importer, directory, report)
                    : new DryRun(importer, report, dryRun),
                importer.below(directory),
                options,
                report)) {
      if (source.isDirectory()) {
        DirectorySource.copy(source.bytes(), sink, report, limits);
      } else {
        if (!source.isStream() && source.isFile()) {
          try (InputStream raw = source.read()) {
            Compressors.verify(raw);
          }
        }
        try (InputStream raw = source.read();
            InputStream archive = Compressors.unpacking(raw)) {
          TarSource.copy(archive, sink, report, limits);
        }
      }
      sink.finish();
    } catch (IOException e) {
      throw source.explain("import from", e);
    } catch (DatabaseException e) {
      throw interrupted(e);
    }
  }

  /**
   * Writes the files as they are at one moment, to a tar archive or else a directory.
   *
   * @param point a snapshot's name, or "@" and an instant, or null for now
   */
  public void exportTo(Place target, @Nullable String point, boolean setsOwners) {
    try (Pin pin = Pin.take(database, volume, point, database.clock())) {
      var source = new VolumeSource(pin, directory, report);
      if (target.takesArchive()) {
        target.write(out -> copy(source, new TarSink(out, report)));
      } else if (target.isFile()) {
        throw new IOException(
            "it is a file, and its name does not end in .tar, .tar.gz or the like");
      } else {
        copy(source, new DirectorySink(target.bytes(), report, setsOwners));
      }
    } catch (IOException e) {
      throw target.explain("export to", e);
    } catch (DatabaseException e) {
      throw interrupted(e);
    }
  }

  private static void copy(VolumeSource source, Sink sink) throws IOException {
    try (sink) {
      source.copy(sink);
      sink.finish();
    }
  }

  private static UserError interrupted(DatabaseException failure) {
    return new UserError(
        "The database failed (%s): run the command again."
            .formatted(String.valueOf(failure.getMessage()).lines().findFirst().orElse("")));
  }
}
