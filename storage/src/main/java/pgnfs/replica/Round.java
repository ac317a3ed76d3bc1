package pgnfs.replica;

import static java.util.Objects.requireNonNull;

import com.google.common.collect.ImmutableSet;
import com.google.common.collect.ListMultimap;
import com.google.common.collect.MultimapBuilder;
import com.google.common.collect.Multimaps;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.function.Consumer;
import java.util.stream.Stream;
import pgnfs.base.UserError;

/**
 * Brings a copy from its mark to the source's present, with a step for each snapshot on the way.
 *
 * <p>The source keeps the copy's mark until the copy has durably moved on, and the mark of a step
 * from before its first row is sent. So a round may end at any moment. The next deletes the marks
 * that it has no use for.
 */
final class Round {
  /** Bounds the contents in one of the copy's transactions, and so in memory. */
  private static final int MAX_BYTES = 8 << 20;

  private final Source source;
  private final Copy copy;
  private final Tally tally;
  private final Consumer<String> notes;
  private final Map<String, Snapshot> received;
  private String mark;

  /** The mark's position at the source, or zero while the copy is empty. */
  private long position;

  Round(Source source, Copy copy, String mark, Tally tally, Consumer<String> notes) {
    this.source = source;
    this.copy = copy;
    this.mark = mark;
    this.tally = tally;
    this.notes = notes;
    received = new HashMap<>(copy.snapshots());
  }

  /** Returns the mark at which the copy ends. */
  Snapshot run() {
    String last = copy.marks().fresh();
    source.mark(last);
    // Listed after the mark, so that none can come before it unseen.
    Map<String, Snapshot> snapshots = source.snapshots();
    if (!snapshots.containsKey(last)
        || !(snapshots.containsKey(mark) || mark.equals(copy.marks().empty()))) {
      throw lostMark();
    }
    position = snapshots.containsKey(mark) ? requireNonNull(snapshots.get(mark)).position() : 0;
    Optional<Snapshot> unfinished = copy.unfinishedStep().map(snapshots::get);
    Set<String> needed = ImmutableSet.of(mark, last, unfinished.map(Snapshot::name).orElse(last));
    source.drop(
        snapshots.keySet().stream()
            .filter(name -> copy.marks().isOwn(name) && !needed.contains(name))
            .toList());
    source.applyJournal();
    dropDeleted(snapshots);

    ListMultimap<Long, Snapshot> missing = missing(snapshots.values());
    unfinished.ifPresent(goal -> step(goal, missing.removeAll(goal.position())));
    Snapshot end = requireNonNull(snapshots.get(last));
    for (List<Snapshot> together : Multimaps.asMap(missing).values()) {
      Snapshot first = together.get(0);
      if (first.position() < position) {
        together.forEach(
            each ->
                notes.accept(
                    "The snapshot %s is left out, since the copy is past its time already."
                        .formatted(each.name())));
      } else if (first.position() <= end.position()) {
        together.stream()
            .flatMap(each -> source.mark(copy.marks().fresh(), each).stream())
            .findFirst()
            .ifPresent(goal -> step(goal, together));
      }
    }
    step(end, List.of());
    return end;
  }

  /** Those that were taken of the copy itself stay. */
  private void dropDeleted(Map<String, Snapshot> originals) {
    List<String> gone =
        received.values().stream()
            .filter(
                each ->
                    each.source() != null
                        && !Marks.isMark(each.name())
                        && !each.isCopyOf(originals.get(each.name())))
            .map(Snapshot::name)
            .toList();
    copy.drop(gone);
    gone.forEach(received::remove);
    tally.deletedSnapshots.addAndGet(gone.size());
  }

  /** Returns the snapshots that the copy lacks, by their positions in order. */
  private ListMultimap<Long, Snapshot> missing(Collection<Snapshot> originals) {
    ListMultimap<Long, Snapshot> missing = MultimapBuilder.treeKeys().arrayListValues().build();
    for (Snapshot original : originals) {
      if (Marks.isMark(original.name())) {
        continue;
      }
      Snapshot namesake = received.get(original.name());
      if (namesake == null) {
        missing.put(original.position(), original);
      } else if (!namesake.isCopyOf(original)) {
        notes.accept(
            "The snapshot %s is left out, since the copy has one of its own by that name."
                .formatted(original.name()));
      }
    }
    return missing;
  }

  private void step(Snapshot goal, List<Snapshot> snapshots) {
    List<String> marks = position == 0 ? List.of(goal.name()) : List.of(mark, goal.name());
    copy.beginStep(goal.name());
    try {
      for (Change.Kind kind : Change.Kind.values()) {
        source.changes(
            position, goal.position(), kind, copy.progress(kind), rows -> send(kind, rows));
      }
    } catch (Source.Damage e) {
      if (!source.has(marks)) {
        throw lostMark();
      }
      // Or else every round would go on with this step, even once the file has been replaced.
      source.drop(List.of(goal.name()));
      throw new UserError(
          UserError.Code.FAILED,
          "A file of the source is damaged, so the copy stays as it is: run pgnfs check, replace the file, and delete the snapshots that have it.");
    }
    // History is whole only while its snapshots last.
    if (!source.has(marks)) {
      throw lostMark();
    }
    copy.finishStep(mark, Stream.concat(Stream.of(goal), snapshots.stream()).toList());
    tally.newSnapshots.addAndGet(snapshots.size());
    source.drop(marks.subList(0, marks.size() - 1));
    mark = goal.name();
    position = goal.position();
  }

  private void send(Change.Kind kind, List<Change> rows) {
    Set<Change.BlobId> blobs = new HashSet<>();
    long bytes = 0;
    for (int from = 0, to = 1; to <= rows.size(); to++) {
      Change.BlobId blob = rows.get(to - 1).blob();
      bytes += blob != null && blobs.add(blob) ? blob.length() : 0;
      if (bytes >= MAX_BYTES || to == rows.size()) {
        copy.take(kind, rows.subList(from, to), this::fetch);
        from = to;
        bytes = 0;
        blobs.clear();
      }
    }
    tally.files.addAndGet(kind == Change.Kind.INODE ? rows.size() : 0);
  }

  private List<Change.Contents> fetch(List<Change.BlobId> blobs) {
    List<Change.Contents> contents = source.contents(blobs);
    contents.forEach(each -> tally.bytes.addAndGet(each.stored().length()));
    return contents;
  }

  private static UserError lostMark() {
    return new UserError(
        UserError.Code.BUSY,
        "The source, or a snapshot of it that replication needs, was deleted meanwhile.");
  }
}
