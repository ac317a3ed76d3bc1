package pgnfs.export;

import java.util.List;
import pgnfs.fs.Name;

/**
 * The part of a volume that a verdict is for. No file is renamed, linked or cloned from one export
 * into another.
 *
 * @param isTop whether the file is the export's own directory, and the client has no rule above it
 * @param onward for a passage, the names in it that lead to the client's exports
 */
public record Scope(ExportPath export, boolean isTop, List<Name> onward) {
  /**
   * For a volume in which no rule names a directory, so that one verdict holds for all its files.
   */
  public static final Scope WHOLE = new Scope(ExportPath.EVERY_VOLUME, false, List.of());

  public boolean isWhole() {
    return export.equals(ExportPath.EVERY_VOLUME);
  }

  /** A passage is a directory above a client's exports. It shows the way to them, and no more. */
  public boolean isPassage() {
    return !onward.isEmpty();
  }
}
