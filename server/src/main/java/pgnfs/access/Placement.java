package pgnfs.access;

import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import pgnfs.access.Resolver.Purpose;
import pgnfs.access.identity.Sender;
import pgnfs.export.ExportPath;
import pgnfs.export.Gatekeeper;
import pgnfs.export.Scope;
import pgnfs.export.Verdict;
import pgnfs.fs.Caller;
import pgnfs.fs.FileSystem;
import pgnfs.fs.FileType;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.InodeId;

/**
 * Finds the rule for one call on a file. Where rules name directories, that goes by where the file
 * is now. So a file has one handle for all clients, and a handle lets nobody follow a file out of
 * an export.
 */
record Placement(Gatekeeper gatekeeper, Sender sender, Purpose purpose) {
  /** With hard links in several exports, a client could use whichever allows the most. */
  private Comparator<Verdict> bestFirst() {
    Caller claimed = sender.credential().user();
    return Comparator.comparing((Verdict verdict) -> verdict.denial() != null)
        .thenComparing(verdict -> verdict.grant().readOnly())
        .thenComparing(verdict -> !verdict.grant().caller().equals(claimed));
  }

  /**
   * Returns empty if the client has no rule for any part of the volume.
   *
   * @throws FsException STALE if the file lies outside those parts. To the client it has gone, and
   *     only that error makes it look the name up again
   */
  Optional<Verdict> judge(FileSystem volume, ExportPath top, InodeId file) {
    if (!gatekeeper.rules().divides(top)) {
      return judgeAt(top);
    }
    if (!gatekeeper.leadsInto(sender.origin().address(), top)) {
      return Optional.empty();
    }
    return Optional.of(
        judgeByPlace(volume, top, file).orElseThrow(() -> new FsException(FsError.STALE)));
  }

  private Optional<Verdict> judgeByPlace(FileSystem volume, ExportPath top, InodeId file) {
    List<ExportPath> places = placesOf(volume, top, file);
    if (places.isEmpty()) {
      return judgeAt(top);
    }
    Optional<Verdict> best =
        places.stream().flatMap(place -> judgeAt(place).stream()).min(bestFirst());
    ExportPath place = places.get(0);
    boolean isAtBorder = best.map(verdict -> verdict.scope().export().equals(place)).orElse(true);
    if (!isAtBorder
        || !file.view().isLive()
        || volume.attributes(file).type() != FileType.DIRECTORY) {
      return best;
    }
    if (best.isEmpty()) {
      return purpose.entersPassages()
          ? gatekeeper.judgeDirectory(sender.origin(), sender.credential(), place)
          : best;
    }
    boolean isTop = !gatekeeper.hasRule(sender.origin().address(), place.prefix(place.depth() - 1));
    return Optional.of(best.get().within(new Scope(place, isTop, List.of())));
  }

  /** Returns none for a file that has gone, which only a rule for its whole volume is then for. */
  private static List<ExportPath> placesOf(FileSystem volume, ExportPath top, InodeId file) {
    try {
      return volume.locate(file).stream().map(top::resolve).toList();
    } catch (FsException e) {
      if (e.error() != FsError.STALE) {
        throw e;
      }
      return List.of();
    }
  }

  private Optional<Verdict> judgeAt(ExportPath path) {
    return purpose == Purpose.LOCK
        ? gatekeeper.judgeLock(sender.origin(), sender.credential(), path)
        : gatekeeper.judge(sender.origin(), sender.credential(), path);
  }
}
