package pgnfs.cli;

import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Objects;
import java.util.stream.Collectors;
import pgnfs.base.Sizes;
import pgnfs.db.ReadOnly;
import pgnfs.observe.Identity;
import pgnfs.observe.Rates;
import pgnfs.observe.Report;
import pgnfs.observe.Status;
import pgnfs.observe.log.Printable;

/** The status as {@code pgnfs status} prints it for a person. */
record StatusText(Instant now) {
  String of(String database, Status status) {
    List<String> sections = new ArrayList<>();
    sections.add("Status of " + database + ".");
    if (status.readOnly() != null) {
      sections.add(readOnly(status.readOnly()));
    }
    status.servers().forEach(server -> sections.add(server(server, status)));
    if (status.servers().isEmpty()) {
      sections.add("No server has run on this database yet. Start one with: pgnfs serve");
    }
    sections.add(volumes(status.volumes()));
    sections.add(maintenance(status.maintenance()));
    return String.join("\n\n", sections.stream().map(String::stripTrailing).toList());
  }

  private static String readOnly(ReadOnly cause) {
    String effect =
        cause == ReadOnly.REPLICA
            ? "Only the primary has the servers' reports."
            : "Clients wait until it takes changes.";
    return "The database " + cause.words() + ". " + effect;
  }

  private String server(Status.Server server, Status status) {
    List<String> lines = new ArrayList<>();
    String heading = "Server '" + server.name() + "': ";
    Report report = server.report();
    if (server.active() == null) {
      lines.add(heading + "no process is active.");
    } else if (report == null && status.readOnly() == ReadOnly.REPLICA) {
      lines.add(heading + server.active() + " was the last to take the name.");
    } else if (report == null) {
      lines.add(heading + server.active() + " is active, but is not reporting.");
    } else {
      String state = report.state().words();
      lines.add(heading + "%s is %s on %s.".formatted(server.active(), state, report.nfsAddress()));
      lines.addAll(details(report));
    }
    for (Identity standby : server.standbys()) {
      lines.add("  Standby  process %d on %s".formatted(standby.pid(), standby.host()));
    }
    String text = lines.stream().map(Printable::text).collect(Collectors.joining("\n"));
    return report == null || report.clients().isEmpty() ? text : text + "\n\n" + clients(report);
  }

  private List<String> details(Report report) {
    Identity process = report.process();
    Rates rates = report.load().rates();
    Double mean = report.load().meanCallSeconds();
    return List.of(
        "  Process  pgnfs %s, %s engine, started %s"
            .formatted(process.version(), process.engine(), ago(process.started())),
        "  Load     %d calls/s%s, %s in, %s out"
            .formatted(
                Math.round(rates.callsPerSecond()),
                mean == null ? "" : String.format(Locale.ROOT, " of %.2f ms each", mean * 1e3),
                rate(rates.receivedBytesPerSecond()),
                rate(rates.sentBytesPerSecond())),
        "  State    %s, %s, %s, %s%s"
            .formatted(
                count(report.clientCount(), "client"),
                count(report.opens(), "open"),
                count(report.locks(), "lock"),
                count(report.delegations(), "delegation"),
                report.inGrace() ? "; in the grace period" : ""));
  }

  private static String clients(Report report) {
    // The name comes last, since a client chooses its length.
    var table = new Table("CLIENT", "PROTOCOL", "CONNECTIONS", "CALLS/S", "IN", "OUT", "NAME");
    for (Report.Client client : report.clients()) {
      table.add(
          client.address(),
          String.join(",", client.protocols()),
          client.connections(),
          Math.round(client.rates().callsPerSecond()),
          rate(client.rates().receivedBytesPerSecond()),
          rate(client.rates().sentBytesPerSecond()),
          Printable.text(client.name()));
    }
    int unlisted = report.clientCount() - report.clients().size();
    return table + (unlisted == 0 ? "" : "and " + unlisted + " more");
  }

  private static String volumes(List<Status.Volume> volumes) {
    var table = new Table("VOLUME", "SERVER", "USED", "STORED", "SNAPSHOTS", "FILES");
    for (Status.Volume volume : volumes) {
      Long maxBytes = volume.limitBytes();
      table.add(
          volume.name(),
          volume.server(),
          Sizes.format(volume.usedBytes())
              + (maxBytes == null ? "" : " of " + Sizes.format(maxBytes)),
          Sizes.format(volume.storedBytes()),
          Sizes.format(volume.heldBytes()),
          volume.files() + (volume.limitFiles() == null ? "" : " of " + volume.limitFiles()));
    }
    return volumes.isEmpty() ? "There is no volume." : table.toString();
  }

  private String maintenance(List<Status.Pass> passes) {
    var table = new Table("MAINTENANCE", "LAST FINISHED", "VOLUME", "TOOK", "FREED");
    for (Status.Pass pass : passes) {
      table.add(
          pass.task(),
          ago(pass.finished()),
          Objects.requireNonNullElse(pass.volume(), "(all)"),
          String.format(Locale.ROOT, "%.1f s", pass.seconds()),
          Sizes.format(pass.freedBytes()));
    }
    return passes.isEmpty() ? "No maintenance has run yet." : table.toString();
  }

  private String ago(Instant time) {
    Duration age = Duration.between(time, now);
    if (age.toDays() >= 2) {
      return age.toDays() + " d ago";
    }
    if (age.toHours() >= 2) {
      return age.toHours() + " h ago";
    }
    // The two machines' clocks may differ.
    return age.toMinutes() >= 2
        ? age.toMinutes() + " min ago"
        : Math.max(age.toSeconds(), 0) + " s ago";
  }

  static String rate(double bytes) {
    return Sizes.format(Math.round(bytes)) + "/s";
  }

  static String count(long number, String noun) {
    return number + " " + noun + (number == 1 ? "" : "s");
  }
}
