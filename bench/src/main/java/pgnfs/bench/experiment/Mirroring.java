package pgnfs.bench.experiment;

import static com.google.common.base.Verify.verify;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.util.ArrayList;
import java.util.List;
import pgnfs.Main;
import pgnfs.admin.Catalog;
import pgnfs.admin.NewVolume;
import pgnfs.base.Bytes;
import pgnfs.bench.figure.Report;
import pgnfs.bench.figure.Rounds;
import pgnfs.bench.figure.Samples;
import pgnfs.bench.rig.Effort;
import pgnfs.bench.rig.Rig;
import pgnfs.bench.rig.Tools;
import pgnfs.db.Database;
import pgnfs.fs.VolumeName;
import pgnfs.transfer.ImportOptions;
import pgnfs.transfer.Place;
import pgnfs.transfer.Transfer;
import pgnfs.transfer.TreePath;

/** A second import of a tree with a few changes, beside rsync between two local directories. */
final class Mirroring implements Experiment {
  private static final String VOLUME = "mirror";
  private static final int FILES = 100_000;
  private static final int CHANGES = 10;
  private static final String RSYNC = "rsync -a --delete, s";
  private static final String RSYNC_ALL = "rsync -aAXH --delete, s";
  private static final String COMMAND = "pgnfs import --delete, s";
  private static final String RUNNING = "The same in a Java that is running, s";
  private static final String START = "pgnfs volume list, which is the cost of any command, s";

  @Override
  public String name() {
    return "mirror";
  }

  @Override
  public String question() {
    return "How long does a second import take, beside rsync?";
  }

  @Override
  public void measure(Rig rig, Effort effort, Report report) throws Exception {
    int width = Math.max(CHANGES, (int) Math.ceil(Math.sqrt(effort.count(FILES))));
    Path source = rig.lab().tools().newDirectory();
    Path copy = rig.lab().tools().newDirectory();
    for (int i = 0; i < width * width; i++) {
      Files.writeString(
          Files.createDirectories(source.resolve("d" + i / width)).resolve("f" + i % width),
          "file " + i);
    }
    try (Database database = rig.database()) {
      new Catalog(database, database.clock())
          .create(new VolumeName(VOLUME), NewVolume.openToAll("default"));
      Samples.Work running = () -> importInto(database, source);
      Samples.Work command = () -> pgnfs(rig, "import", VOLUME, source.toString(), "--delete");
      Samples.Work rsync =
          () -> Tools.run(List.of("rsync", "-a", "--delete", source + "/", copy.toString()));
      Samples.Work rsyncAll =
          () -> Tools.run(List.of("rsync", "-aAXH", "--delete", source + "/", copy.toString()));
      report.add("The first import, in a Java that is running, s", Samples.seconds(running));
      report.add("The first rsync -a, s", Samples.seconds(rsync));
      Rounds rounds =
          effort.alternate(
              List.of(
                  side(RSYNC, source, width, rsync, rsync),
                  side(RSYNC_ALL, source, width, rsync, rsyncAll),
                  side(COMMAND, source, width, running, command),
                  side(RUNNING, source, width, running, running),
                  turn -> turn.note(START, Samples.seconds(() -> pgnfs(rig, "volume", "list")))));
      List.of(RSYNC, RSYNC_ALL, COMMAND, RUNNING, START)
          .forEach(figure -> report.add(figure, rounds.get(figure)));
      report.add("rsync -a ÷ the command", rounds.get(RSYNC).over(rounds.get(COMMAND)));
      report.add("rsync -a ÷ the running Java", rounds.get(RSYNC).over(rounds.get(RUNNING)));

      running.run();
      Path exported = rig.lab().tools().newDirectory();
      var place = new Place(Bytes.utf8(exported.toString()));
      report.add(
          "An export, in a Java that is running, s",
          Samples.seconds(() -> transfer(database).exportTo(place, null, false)));
      Tools.run(List.of("diff", "-r", source.toString(), exported.toString()));
    }
  }

  /** Brings one side's copy up to date, changes the source, and times a pass. */
  private static Rounds.Side side(
      String figure, Path source, int width, Samples.Work catchUp, Samples.Work pass) {
    return rounds -> {
      catchUp.run();
      for (int i = 0; i < CHANGES; i++) {
        Path directory = source.resolve("d" + i * width / CHANGES);
        Path passing = directory.resolve("passing");
        if (i % 2 == 0) {
          Files.writeString(directory.resolve("f0"), "more", StandardOpenOption.APPEND);
        } else if (!Files.deleteIfExists(passing)) {
          Files.writeString(passing, "new");
        }
      }
      rounds.note(figure, Samples.seconds(pass));
    };
  }

  private static void importInto(Database database, Path source) {
    transfer(database)
        .importFrom(
            new Place(Bytes.utf8(source.toString())),
            new ImportOptions(false, true, false, List.of(), null),
            bytes -> true);
  }

  private static Transfer transfer(Database database) {
    return new Transfer(
        database,
        new VolumeName(VOLUME),
        TreePath.TOP,
        new pgnfs.transfer.Report(problem -> verify(false, "%s", problem)));
  }

  /** Runs a command with Java's default settings, as a user does. */
  static void pgnfs(Rig rig, String... arguments) throws IOException, InterruptedException {
    List<String> command = new ArrayList<>(Tools.java());
    command.add(Main.class.getName());
    command.addAll(List.of(arguments));
    command.add("--database=" + rig.lab().address().urlWithPassword());
    Tools.run(command);
  }
}
