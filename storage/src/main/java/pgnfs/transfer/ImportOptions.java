package pgnfs.transfer;

import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * How an import treats its source, and what the volume has already.
 *
 * @param userXattrsOnly whether to drop ACLs and the like without reporting them
 * @param deletes whether to remove what the source does not have
 * @param comparesContents whether to read even the files whose size and time are as in the volume
 * @param dryRun if set, nothing is changed, and it gets a line for each change that would be made
 */
public record ImportOptions(
    boolean userXattrsOnly,
    boolean deletes,
    boolean comparesContents,
    List<Exclusion> exclusions,
    @Nullable Consumer<String> dryRun) {
  public static final ImportOptions DEFAULT =
      new ImportOptions(false, false, false, List.of(), null);

  /** Tells whether a pattern matches this very file, whatever is true of its directories. */
  boolean excludes(TreePath path, boolean isDirectory) {
    return !exclusions.isEmpty()
        && !path.isTop()
        && exclusions.stream().anyMatch(each -> each.matches(path, isDirectory));
  }

  /** Tells whether a pattern matches a file or any directory above it. */
  boolean hides(TreePath path, boolean isDirectory) {
    return !exclusions.isEmpty()
        && (excludes(path, isDirectory)
            || path.ancestors().anyMatch(above -> excludes(above, true)));
  }
}
