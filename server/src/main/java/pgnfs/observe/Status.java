package pgnfs.observe;

import java.time.Duration;
import java.time.Instant;
import java.time.InstantSource;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import pgnfs.admin.Catalog;
import pgnfs.admin.ProcessReports;
import pgnfs.admin.VolumeSummary;
import pgnfs.db.Database;
import pgnfs.db.ReadOnly;
import pgnfs.maintenance.MaintenanceRecords;

/**
 * What the database knows of every server and volume. Its fields are those of the JSON that
 * docs/monitoring.md promises.
 *
 * @param maintenance the latest pass of each task
 * @param readOnly why the database takes no changes, or null if it does
 */
public record Status(
    List<Server> servers,
    List<Volume> volumes,
    List<Pass> maintenance,
    @Nullable ReadOnly readOnly,
    long databaseBytes) {
  /** Three reports in a row have to be missed. */
  private static final Duration MAX_REPORT_AGE = Report.INTERVAL.multipliedBy(4);

  /**
   * A server name.
   *
   * @param active the process that holds it, if one does
   * @param report that process's, unless it has fallen silent
   */
  public record Server(
      String name, @Nullable String active, @Nullable Report report, List<Identity> standbys) {}

  /** A limit is null if there is none. */
  public record Volume(
      String name,
      String server,
      long usedBytes,
      @Nullable Long limitBytes,
      long storedBytes,
      long heldBytes,
      long files,
      @Nullable Long limitFiles) {}

  /** The volume is null for a task on the whole database. */
  public record Pass(
      String task, @Nullable String volume, Instant finished, double seconds, long freedBytes) {}

  public static Status read(Database database, InstantSource clock) {
    Map<String, Pass> latest = new TreeMap<>();
    new MaintenanceRecords(database)
        .lastRuns().stream()
            .sorted(Comparator.comparing(MaintenanceRecords.Run::finished))
            .forEach(run -> latest.put(run.task(), pass(run)));
    return new Status(
        new ProcessReports(database).read(MAX_REPORT_AGE).stream().map(Status::server).toList(),
        new Catalog(database, clock).list().stream().map(Status::volume).toList(),
        List.copyOf(latest.values()),
        database.administer(ReadOnly::of).orElse(null),
        new ProcessReports(database).databaseBytes());
  }

  public String toJson() {
    return Json.forPeople(this);
  }

  private static Server server(ProcessReports.Server row) {
    Report active = null;
    List<Identity> standbys = new ArrayList<>();
    for (String text : row.reports()) {
      Report report = Json.read(text, Report.class);
      if (report.state() == State.STANDING_BY) {
        standbys.add(report.process());
      } else if (row.holder() != null && Objects.equals(report.incarnation(), row.incarnation())) {
        // A process that was killed a moment ago has a recent report too.
        active = report;
      }
    }
    return new Server(row.name(), row.holder(), active, standbys);
  }

  private static Volume volume(VolumeSummary volume) {
    return new Volume(
        volume.name().value(),
        volume.server(),
        volume.usedBytes(),
        limit(volume.policy().maxBytes()),
        volume.space().stored(),
        volume.space().held(),
        volume.usedFiles(),
        limit(volume.policy().maxFiles()));
  }

  private static @Nullable Long limit(long value) {
    return value == 0 ? null : value;
  }

  private static Pass pass(MaintenanceRecords.Run run) {
    return new Pass(
        run.task(),
        run.volume() == null ? null : run.volume().value(),
        run.finished(),
        run.took().toMillis() / 1e3,
        run.freedBytes());
  }
}
