package pgnfs.transfer;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayDeque;
import java.util.Deque;
import org.jspecify.annotations.Nullable;
import pgnfs.fs.Name;

/**
 * The symbolic links that an archive has made, and that GNU tar would follow for its later members.
 * Those are the ones that can only lead down: they are relative, and have no "..". A link that was
 * in the volume before is never followed, since any user may have put it there.
 */
final class ArchivedLinks implements Closeable {
  /** As in Linux. */
  private static final int MAX_FOLLOWED = 40;

  private static final long REPLACED = -1;

  /** The place of each link's target in the spool. */
  private final PathTable links = new PathTable();

  private final Spool targets = new Spool();

  /** Notes a link, or with a null target any other file. */
  void note(TreePath path, @Nullable TreePath target) throws IOException {
    if (target != null) {
      links.put(path, targets.append(target));
    } else if (links.contains(path)) {
      links.put(path, REPLACED);
    }
  }

  /** Returns where a path leads, without following its last name. */
  TreePath resolve(TreePath path) throws IOException {
    if (targets.size() == 0) {
      return path;
    }
    Deque<Name> rest = new ArrayDeque<>(path.names());
    TreePath reached = TreePath.TOP;
    for (int followed = 0; !rest.isEmpty(); ) {
      TreePath next = reached.child(rest.pop());
      long target = rest.isEmpty() ? REPLACED : links.get(next).orElse(REPLACED);
      if (target == REPLACED) {
        Limits.checkDepth(next);
        reached = next;
      } else if (++followed > MAX_FOLLOWED) {
        throw new Refusal("its path leads through too many symbolic links");
      } else {
        targets.read(target).path().names().reverse().forEach(rest::push);
      }
    }
    return reached;
  }

  @Override
  public void close() throws IOException {
    try (targets) {
      links.close();
    }
  }
}
