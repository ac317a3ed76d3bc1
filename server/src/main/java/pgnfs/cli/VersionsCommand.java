package pgnfs.cli;

import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import pgnfs.admin.VolumeHistory.Version;
import pgnfs.base.Sizes;
import pgnfs.base.UserError;
import pgnfs.observe.log.Printable;
import pgnfs.transfer.TreePath;
import picocli.CommandLine.Command;
import picocli.CommandLine.Mixin;
import picocli.CommandLine.Parameters;

/** Prints {@code pgnfs.versions}. */
@Command(
    name = "versions",
    description =
        "List the states that a path has had, in all snapshots and in the volume's history, and who made them.")
final class VersionsCommand implements Runnable {
  private static final String UNKNOWN = "-";

  @Parameters(
      index = "1",
      paramLabel = "PATH",
      description = "A file or directory, which may have been deleted.")
  private TreePath path = TreePath.TOP;

  @Mixin private final JsonOption json = new JsonOption();
  @Mixin private final OneVolume target = new OneVolume();

  @Override
  public void run() {
    List<Version> all = new ArrayList<>();
    target.history().versions(path.bytes(), all::add);
    if (all.isEmpty()) {
      throw new UserError(
          UserError.Code.NOT_FOUND,
          "The volume %s has no %s, now or in its snapshots and history."
              .formatted(target.volume, path.bytes()));
    }
    if (json.isSet) {
      JsonArray.print(all);
      return;
    }
    var table = new Table("POINT", "CHANGED", "TYPE", "SIZE", "MODE", "BY");
    for (int i = 0; i < all.size(); i++) {
      Version row = all.get(i);
      boolean isPresent = i == all.size() - 1 && row.inode() != null;
      table.add(
          Objects.requireNonNullElse(row.point(), isPresent ? "now" : UNKNOWN),
          row.time() == null ? UNKNOWN : row.time().truncatedTo(ChronoUnit.SECONDS),
          row.type(),
          size(row),
          Objects.requireNonNullElse(row.mode(), UNKNOWN),
          Printable.text(author(row)));
    }
    System.out.print(table);
  }

  private static String size(Version row) {
    if (row.entries() != null) {
      return StatusText.count(row.entries(), "name");
    }
    return row.size() == null ? UNKNOWN : Sizes.format(row.size());
  }

  private static String author(Version row) {
    if (row.uid() != null) {
      return "uid " + row.uid() + (row.client() == null ? "" : " from " + row.client());
    }
    return row.role() == null ? UNKNOWN : "role " + row.role();
  }
}
