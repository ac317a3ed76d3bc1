package pgnfs.bench.experiment;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ExecutionException;
import pgnfs.bench.rig.Clients;
import pgnfs.bench.rig.Handle;
import pgnfs.bench.rig.Mount;

/** A volume of directories /0, /1 and so on, each with the empty files 0, 1 and so on. */
final class Shelves {
  /** Makes one file. */
  interface Maker {
    void make(Mount mount, Handle directory, String name) throws IOException;
  }

  private Shelves() {}

  /** Returns the directories, and makes those that are missing. */
  static List<Handle> open(Mount mount, int count) throws IOException {
    List<Handle> directories = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      String name = Integer.toString(i);
      Optional<Handle> found = mount.lookup(mount.root(), name);
      directories.add(found.isPresent() ? found.get() : mount.makeDirectory(mount.root(), name));
    }
    return directories;
  }

  /** Gives each directory its files, unless it has its last. */
  static void fill(Clients clients, List<Handle> directories, int files)
      throws InterruptedException, ExecutionException {
    fill(clients, directories, files, Mount::create);
  }

  /** The same, with files that are made in another way. */
  static void fill(Clients clients, List<Handle> directories, int files, Maker maker)
      throws InterruptedException, ExecutionException {
    clients.share(
        directories.size(),
        (mount, number) -> {
          Handle directory = directories.get(number);
          if (mount.lookup(directory, Integer.toString(files - 1)).isEmpty()) {
            for (int file = 0; file < files; file++) {
              maker.make(mount, directory, Integer.toString(file));
            }
          }
        });
  }
}
