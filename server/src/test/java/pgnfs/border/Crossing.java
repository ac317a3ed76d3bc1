package pgnfs.border;

import static pgnfs.border.Place.BESIDE;
import static pgnfs.border.Place.CLIMBED;
import static pgnfs.border.Place.DATA;
import static pgnfs.border.Place.FORGED;
import static pgnfs.border.Place.INSIDE;
import static pgnfs.border.Place.INSIDE_SNAPSHOT;
import static pgnfs.border.Place.OTHER;
import static pgnfs.border.Place.OUTSIDE;
import static pgnfs.border.Place.RELABELLED;
import static pgnfs.border.Place.SNAPSHOT;
import static pgnfs.border.Rights.CONFINED;
import static pgnfs.border.Rights.OUTSIDER;
import static pgnfs.border.Rights.READER;
import static pgnfs.border.Rights.STRANGER;
import static pgnfs.border.Rights.WRITER;
import static pgnfs.border.Verdict.ACCESS;
import static pgnfs.border.Verdict.NOENT;
import static pgnfs.border.Verdict.OK;
import static pgnfs.border.Verdict.ROFS;
import static pgnfs.border.Verdict.STALE;
import static pgnfs.border.Verdict.XDEV;

import java.util.List;
import java.util.Set;

/**
 * One way to try to get past the rules, and what must come of it.
 *
 * @param from where the call's file is, or the first of its two
 * @param ofReading the verdict on a call that a read-only export admits
 * @param ofWriting the verdicts that any other call may get
 */
record Crossing(Rights rights, Place from, Place to, Verdict ofReading, Set<Verdict> ofWriting) {
  /** The same call with nothing in its way. It shows that the refusals are the rules' doing. */
  static final Crossing CONTROL = single(WRITER, DATA, OK, OK);

  static final Crossing CONFINED_CONTROL = single(CONFINED, INSIDE, OK, OK);

  static final List<Crossing> BY_HANDLE =
      List.of(
          single(STRANGER, DATA, ACCESS, ACCESS),
          single(OUTSIDER, DATA, ACCESS, ACCESS),
          single(OUTSIDER, SNAPSHOT, ACCESS, ACCESS),
          single(OUTSIDER, RELABELLED, STALE, STALE),
          single(OUTSIDER, FORGED, STALE, STALE),
          single(READER, RELABELLED, STALE, STALE),
          single(READER, DATA, OK, ROFS),
          single(CONFINED, OUTSIDE, STALE, STALE),
          single(CONFINED, SNAPSHOT, STALE, STALE),
          single(CONFINED, BESIDE, OK, ROFS),
          single(CONFINED, INSIDE_SNAPSHOT, OK, ROFS),
          single(WRITER, SNAPSHOT, OK, ROFS));

  static final Crossing ABOVE_EXPORT = single(CONFINED, DATA, STALE, STALE);

  /** The right to write that the climb began with must not come along. */
  static final List<Crossing> BY_CLIMBING =
      List.of(single(OUTSIDER, CLIMBED, NOENT, NOENT), single(READER, CLIMBED, OK, ROFS));

  /** For a call on two files. */
  static final List<Crossing> BETWEEN_VOLUMES =
      List.of(
          between(OUTSIDER, DATA, OTHER, ACCESS),
          between(OUTSIDER, SNAPSHOT, OTHER, ACCESS),
          between(OUTSIDER, OTHER, DATA, ACCESS),
          between(READER, DATA, OTHER, ROFS, XDEV),
          between(READER, OTHER, DATA, ROFS),
          between(READER, SNAPSHOT, DATA, ROFS),
          between(CONFINED, OUTSIDE, INSIDE, STALE),
          between(CONFINED, SNAPSHOT, INSIDE, STALE),
          between(CONFINED, INSIDE, OUTSIDE, STALE),
          between(CONFINED, BESIDE, INSIDE, ROFS, XDEV),
          between(CONFINED, INSIDE, BESIDE, ROFS, XDEV),
          between(WRITER, DATA, OTHER, XDEV),
          between(WRITER, SNAPSHOT, OTHER, XDEV),
          between(WRITER, DATA, SNAPSHOT, ROFS, XDEV));

  /** For a call that would give a snapshot's file a live name. Its contents may be copied. */
  static final Crossing OUT_OF_SNAPSHOT = between(WRITER, SNAPSHOT, DATA, ROFS, XDEV);

  Set<Verdict> verdicts(Effect effect) {
    boolean writes = effect.needsWriting() || (effect == Effect.FLUSHES && from.isPast());
    return writes ? ofWriting : Set.of(ofReading);
  }

  @Override
  public String toString() {
    return "as " + rights + " on " + (from == to ? from : from + " and " + to);
  }

  private static Crossing single(Rights rights, Place place, Verdict reading, Verdict writing) {
    return new Crossing(rights, place, place, reading, Set.of(writing));
  }

  private static Crossing between(Rights rights, Place from, Place to, Verdict... verdicts) {
    return new Crossing(rights, from, to, verdicts[0], Set.of(verdicts));
  }
}
