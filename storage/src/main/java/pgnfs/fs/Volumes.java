package pgnfs.fs;

import java.util.List;
import java.util.Optional;

/** The volumes that this server owns. One that was just created is found at once. */
public interface Volumes {
  Optional<FileSystem> find(VolumeId id);

  Optional<FileSystem> find(VolumeName name);

  /** Returns every volume, ordered by name. */
  List<FileSystem> list();

  /**
   * Returns a view for threads that must not wait. It and its file systems answer from memory, or
   * throw {@link WouldBlock} having done nothing.
   */
  Volumes nonBlocking();
}
