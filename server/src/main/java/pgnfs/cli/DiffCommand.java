package pgnfs.cli;

import com.google.common.base.Strings;
import org.jspecify.annotations.Nullable;
import pgnfs.admin.VolumeHistory;
import pgnfs.observe.log.Printable;
import pgnfs.transfer.TreePath;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Option;
import picocli.CommandLine.Parameters;

/** Prints {@code pgnfs.diff}, a line for each row as it comes. */
@Command(
    name = "diff",
    description = "Show what differs in a volume between two points, or between one and now.")
final class DiffCommand implements Runnable {
  private static final int KIND_WIDTH = "attributes".length() + 2;

  @Parameters(
      index = "1",
      paramLabel = "FROM",
      description = "The earlier point: " + OneVolume.POINT + ".")
  private String from = "";

  @Parameters(
      index = "2",
      arity = "0..1",
      paramLabel = "TO",
      description = "The later one (default: now).")
  private @Nullable String to;

  @Option(
      names = "--path",
      paramLabel = "PATH",
      description = "Show only this file or directory, and what is below it.")
  private TreePath path = TreePath.TOP;

  @Mixin private final JsonOption json = new JsonOption();
  @Mixin private final OneVolume target = new OneVolume();

  @Override
  public void run() {
    var array = new JsonArray();
    target
        .history()
        .diff(
            target.point(from),
            to == null ? null : target.point(to),
            path.bytes(),
            json.isSet ? array::add : DiffCommand::print);
    if (json.isSet) {
      array.end();
    }
  }

  private static void print(VolumeHistory.Difference row) {
    String slash = row.type().equals("directory") && !row.path().equals("/") ? "/" : "";
    String old = row.oldPath() == null ? "" : row.oldPath() + slash + " -> ";
    System.out.println(
        Strings.padEnd(row.kind(), KIND_WIDTH, ' ') + Printable.text(old + row.path() + slash));
  }
}
