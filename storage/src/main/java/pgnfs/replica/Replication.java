package pgnfs.replica;

import com.google.common.base.Ascii;
import java.time.Instant;
import java.time.ZoneOffset;
import java.time.format.DateTimeFormatter;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import pgnfs.base.Nanos;
import pgnfs.base.UserError;
import pgnfs.db.Database;
import pgnfs.fs.VolumeName;

/**
 * Keeps a read-only copy of a volume in another database. It needs a server on neither side.
 *
 * @param server the name of the server that is to own a copy that is made
 * @param notes gets a sentence for anything that a person should know, though the round goes on
 */
public record Replication(
    Database from,
    VolumeName volume,
    Database to,
    VolumeName copyName,
    String server,
    Consumer<String> notes) {
  private static final DateTimeFormatter STAMP =
      DateTimeFormatter.ofPattern("'-until-'yyyyMMdd'T'HHmmss.SSS'Z'").withZone(ZoneOffset.UTC);

  /** Leaves room for the stamp in a volume's name. */
  private static final int MAX_STEM = 100;

  /** The snapshot that both sides have after a round, and the time that it shows. */
  public record State(String snapshot, Instant time) {}

  /**
   * Makes the copy if there is none, and brings it up to date.
   *
   * @param mayStartOver whether a volume that would be refused is renamed, to make way for a new
   *     copy
   * @throws UserError INVALID if the volume with the copy's name is no copy of this one any more
   */
  public State round(boolean mayStartOver, Tally tally) {
    if (from.isDistributed() || to.isDistributed()) {
      throw new UserError(
          "A volume cannot be replicated from or to a database that is distributed with Citus.");
    }
    try (Link sending = Link.to(from);
        Link taking = Link.to(to)) {
      Source source = Source.find(sending, volume);
      Copy copy =
          Copy.find(taking, copyName)
              .orElseGet(() -> Copy.create(taking, copyName, server, source.policy()));
      if (copy.id() == source.id()) {
        throw new UserError(
            "The volume %s there is the source itself, or came from a backup of it: give the copy another name with --as."
                .formatted(copyName));
      }
      copy.lock();
      Optional<String> problem = problem(source, copy);
      if (problem.isPresent()) {
        if (!mayStartOver) {
          throw new UserError(
              "The volume %s in %s %s, so it is left as it is. With --start-over it gets another name, and a new copy is made."
                  .formatted(copyName, to.address(), problem.get()));
        }
        copy = startOver(source, copy);
      }
      Snapshot end = new Round(source, copy, markOf(copy), tally, notes).run();
      copy.sync();
      return new State(end.name(), Nanos.toInstant(end.time()));
    }
  }

  private static Optional<String> problem(Source source, Copy copy) {
    String mark = markOf(copy);
    Optional<String> problem = copy.problem(mark);
    if (problem.isEmpty() && !mark.equals(copy.marks().empty()) && !source.has(List.of(mark))) {
      return Optional.of(
          "is at the snapshot %s, which the source does not have. It may be the copy of another volume, or have changes that the source has lost"
              .formatted(mark));
    }
    return problem;
  }

  private Copy startOver(Source source, Copy old) {
    String stem = Ascii.truncate(copyName.value(), MAX_STEM, "");
    var aside = new VolumeName(stem + STAMP.format(to.clock().instant()));
    source.drop(source.snapshots().keySet().stream().filter(old.marks()::isOwn).toList());
    Copy copy = old.startOver(aside, server, source.policy());
    copy.lock();
    notes.accept(
        "The volume that was %s there is now %s. Delete it once you no longer need it."
            .formatted(copyName, aside));
    return copy;
  }

  /** A volume that has no mark gets the name of one that it does not have either. */
  private static String markOf(Copy copy) {
    return copy.snapshots().keySet().stream()
        .filter(copy.marks()::isOwn)
        .findFirst()
        .orElse(copy.marks().empty());
  }
}
