package pgnfs.observe.inspect;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.Lists;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import pgnfs.admin.FilePaths;
import pgnfs.fs.FsException;
import pgnfs.fs.Unavailable;
import pgnfs.fs.View;
import pgnfs.fs.VolumeId;
import pgnfs.fs.Volumes;
import pgnfs.fs.WouldBlock;
import pgnfs.handle.FileHandle;

/** Gives files their paths, and volumes their names. */
public record Locator(Volumes volumes, FilePaths paths) {
  private static final int FILES_PER_QUERY = 500;

  private record Tree(VolumeId volume, View view) {}

  /** Needs no query. */
  String name(VolumeId id) {
    try {
      return volumes.nonBlocking().find(id).map(volume -> volume.name().value()).orElse("?");
    } catch (WouldBlock | Unavailable | FsException e) {
      return "?"; // It is yet to be opened, or has just gone.
    }
  }

  /** Needs no query. */
  Location withoutPath(FileHandle file) {
    return new Location(
        name(file.volume()), null, file.inode().number(), !file.inode().view().isLive());
  }

  /** Looks some files up together. The result knows only those. */
  Function<FileHandle, Location> locate(Stream<FileHandle> files) {
    Map<FileHandle, Location> found = new HashMap<>();
    files
        .distinct()
        .collect(Collectors.groupingBy(file -> new Tree(file.volume(), file.inode().view())))
        .forEach(
            (tree, all) ->
                Lists.partition(all, FILES_PER_QUERY).forEach(part -> add(tree, part, found)));
    return file -> requireNonNull(found.get(file));
  }

  private void add(Tree tree, List<FileHandle> files, Map<FileHandle, Location> found) {
    String volume = name(tree.volume());
    Map<Long, String> known =
        paths.of(tree.volume(), tree.view(), Lists.transform(files, file -> file.inode().number()));
    for (FileHandle file : files) {
      long inode = file.inode().number();
      found.put(file, new Location(volume, known.get(inode), inode, !tree.view().isLive()));
    }
  }
}
