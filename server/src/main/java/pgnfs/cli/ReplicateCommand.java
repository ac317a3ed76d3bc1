package pgnfs.cli;

import static java.util.Objects.requireNonNull;

import com.google.common.base.Stopwatch;
import com.google.common.util.concurrent.Uninterruptibles;
import java.nio.file.Path;
import java.time.Duration;
import java.time.temporal.ChronoUnit;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.Locale;
import java.util.Objects;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Sizes;
import pgnfs.base.UserError;
import pgnfs.db.Database;
import pgnfs.db.url.DatabaseAddress;
import pgnfs.fs.VolumeName;
import pgnfs.replica.Replication;
import pgnfs.replica.Tally;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Keeps a copy of a volume in another database, by one round or by one in each period. */
@Command(
    name = "replicate",
    description = "Keep a read-only copy of a volume, with its snapshots, in another database.")
final class ReplicateCommand implements Runnable {
  /** These failures may pass, so the next round is tried. */
  private static final Set<UserError.Code> PASSING =
      EnumSet.of(
          UserError.Code.UNAVAILABLE,
          UserError.Code.READ_ONLY,
          UserError.Code.BUSY,
          UserError.Code.EXHAUSTED,
          UserError.Code.FAILED);

  @Parameters(index = "0", paramLabel = "VOLUME", description = "The volume to copy.")
  private @Nullable VolumeName volume;

  @Option(
      names = "--to",
      required = true,
      paramLabel = "URL",
      description = "The database of the copy, written as for --database.")
  private @Nullable String url;

  @Option(
      names = "--to-password-file",
      paramLabel = "FILE",
      description = "A file that holds the password for --to. It is read at each login.")
  private @Nullable Path passwordFile;

  @Option(
      names = "--as",
      paramLabel = "NAME",
      description = "The copy's name (default: that of the volume).")
  private @Nullable VolumeName copyName;

  @Option(
      names = "--to-server",
      paramLabel = "NAME",
      converter = Values.ServerName.class,
      description =
          "The --name of the server there that is to serve a new copy (default: default).")
  private String server = "default";

  @Option(
      names = "--every",
      paramLabel = "TIME",
      description =
          "Go on, and start a round this often, such as 1m. A round that an outage ends is tried again.")
  private Duration period = Duration.ZERO;

  @Option(
      names = "--start-over",
      fallbackValue = "true",
      description =
          "If the volume there is refused, keep it under another name and make a new copy. Contents that it has are not sent again.")
  private boolean mayStartOver;

  @Mixin private final Session session = new Session.Existing();

  private final Set<String> noted = new HashSet<>();
  private @Nullable Database source;
  private @Nullable Database target;

  @Override
  public void run() {
    try {
      if (period.isZero()) {
        round();
      } else {
        repeat();
      }
    } finally {
      Stream.of(source, target).filter(Objects::nonNull).forEach(Database::close);
    }
  }

  private void repeat() {
    while (true) {
      var time = Stopwatch.createStarted();
      try {
        round();
      } catch (UserError e) {
        if (!PASSING.contains(e.code())) {
          throw e;
        }
        System.err.println("pgnfs: " + e.getMessage() + " The next round tries again.");
      }
      Uninterruptibles.sleepUninterruptibly(period.minus(time.elapsed()));
    }
  }

  private void round() {
    VolumeName name = requireNonNull(volume);
    VolumeName copy = Objects.requireNonNullElse(copyName, name);
    var tally = new Tally();
    Replication.State state;
    try (var line = new ProgressLine(() -> totals(tally))) {
      var replication =
          new Replication(
              source(),
              name,
              target(),
              copy,
              server,
              note -> {
                if (noted.add(note)) {
                  line.println("pgnfs: " + note);
                }
              });
      state = replication.round(mayStartOver, tally);
    }
    // A copy that is made writable later is somebody's recovery, and must keep its name.
    mayStartOver = false;
    System.out.printf(
        "The copy %s in %s is as of %s. Sent %s.%n",
        copy, target().address(), state.time().truncatedTo(ChronoUnit.SECONDS), totals(tally));
  }

  /** Either database may be far away, and a round that waits for one for ever would stop all. */
  private Database source() {
    if (source == null) {
      source = Database.open(session.address().withKeepalives(), 1);
    }
    return source;
  }

  private Database target() {
    if (target == null) {
      var address = DatabaseAddress.parse(requireNonNull(url), System.getenv()).withKeepalives();
      target =
          Database.open(passwordFile == null ? address : address.withPasswordIn(passwordFile), 1);
    }
    return target;
  }

  private static String totals(Tally tally) {
    String files =
        String.format(
            Locale.ROOT,
            "%,d changed %s (%s)",
            tally.files(),
            tally.files() == 1 ? "file" : "files",
            Sizes.format(tally.bytes()));
    return tally.newSnapshots() + tally.deletedSnapshots() == 0
        ? files
        : String.format(
            Locale.ROOT,
            "%s; snapshots: %,d new, %,d deleted",
            files,
            tally.newSnapshots(),
            tally.deletedSnapshots());
  }
}
