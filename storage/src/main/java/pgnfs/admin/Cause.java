package pgnfs.admin;

import java.util.List;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Wait;

/**
 * Why a call waits.
 *
 * @param backend the process that runs the statement which it waits for
 * @param blockers the processes that hold what it needs. For a transaction that cannot be told from
 *     the volume's other writers, all of those, the oldest first
 */
public record Cause(Wait.Kind kind, @Nullable Backend backend, List<Backend> blockers) {
  public static Cause of(Wait.Kind kind) {
    return new Cause(kind, null, List.of());
  }
}
