package pgnfs.fs;

import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;

/** The volumes that this server owns. One that was just created is found at once. */
public interface Volumes {
  Optional<FileSystem> find(VolumeId id);

  /** Finds no claim. */
  Optional<FileSystem> find(VolumeName name);

  /** Finds the claim whose key this proves. */
  /**
   * Finds a claim.
   *
   * @param machine the name of the NFS client that asks, without which no ticket is accepted
   */
  Optional<FileSystem> find(MountProof proof, @Nullable Bytes machine);

  /** Returns every volume that is no claim, ordered by name. */
  List<FileSystem> list();

  /**
   * Holds every regular file of every volume, for the time after a start in which clients may say
   * what they have open. The orphans of an earlier process are kept until the first such hold ends.
   */
  Hold holdAll();

  /**
   * Notes that a client will reclaim no more of the delegations that an earlier process recorded
   * for it. Until then, or until the first {@link #holdAll} has ended, they count as still out.
   */
  void endInheritedDelegations(Bytes client);

  /**
   * Returns a view for threads that must not wait. It and its file systems answer from memory, or
   * throw {@link WouldBlock} having done nothing.
   */
  Volumes nonBlocking();
}
