package pgnfs.border;

import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.wire.FileOps.GETFH;
import static pgnfs.wire.FileOps.PUTROOTFH;

import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.Arguments;
import org.junit.jupiter.params.provider.MethodSource;
import org.junit.jupiter.params.provider.ValueSource;
import pgnfs.wire.Fattr;
import pgnfs.wire.FileOps;
import pgnfs.wire.Nfs4Client;
import pgnfs.wire.Nfs4Status;
import pgnfs.wire.Op;
import pgnfs.wire.StateOps;

/**
 * The guest calls with its own state, which it made while it could write. So the rules alone stand
 * in its way.
 */
class Version4BordersTest extends Version4Fixture {
  static Stream<Arguments> rowsWithAFile() {
    return rows(row -> row.effect().namesFile());
  }

  @Test
  void everyOperationHasARow() {
    assertThat(Version4Row.ALL.stream().map(Version4Row::code))
        .hasSameElementsAs(
            MINOR_VERSIONS.stream().flatMap(minor -> operations(minor).stream()).toList());
  }

  @ParameterizedTest(name = "{0} in 4.{1}")
  @MethodSource("rowsWithAFile")
  void operationCrossesNoRule(Version4Row row, int minor) {
    Nfs4Client guest = client(connect(Site.GUEST, minor), minor);
    List<Object> before = site.everything();
    for (Crossing crossing : crossings(row)) {
      assertThat(attempt(guest, crossing).run(row.calls()).name())
          .as("%s in 4.%d %s", row, minor, crossing)
          .isIn(crossing.verdicts(row.effect()).stream().map(Verdict::name).toList());
      assertThat(site.everything()).as("after %s %s", row, crossing).isEqualTo(before);
    }

    // The volume's root is a passage, which answers some calls and has none of the items.
    Attempt above = attempt(guest, Crossing.ABOVE_EXPORT);
    if (above.run(row.calls()) == Nfs4Status.OK) {
      assertThat(row.effect()).as("%s above an export", row).isEqualTo(Effect.READS);
      assertThat(above.reachedItems()).as("%s above an export", row).containsOnly(Item.ROOT);
    }
    assertThat(site.everything()).isEqualTo(before);

    Attempt control = attempt(guest, Crossing.CONTROL);
    assertThat(control.run(row.calls())).as("%s", row).isEqualTo(Nfs4Status.OK);
    assertThat(control.sentOperations()).contains(row.code());
    assertThat(site.everything().equals(before))
        .as("%s changes nothing", row)
        .isEqualTo(row.effect() != Effect.CHANGES);
    assertThat(attempt(guest, Crossing.CONFINED_CONTROL).run(row.calls())).isEqualTo(Nfs4Status.OK);
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 2})
  void pseudoRootShowsOnlyTheVolumesThatTheCallerMayUse(int minor) {
    Nfs4Client guest = client(connect(Site.GUEST, minor), minor);
    Op<FileOps.Entries> list = FileOps.readdir(0, 4096, Fattr.FILEHANDLE);
    Op<?> handle = FileOps.putfh(guest.send(PUTROOTFH, GETFH).get(GETFH));
    for (Op<?> root : List.of(PUTROOTFH, Version4Row.PUTPUBFH, handle)) {
      assertThat(site.under(Rights.OUTSIDER, () -> guest.send(root, list)).get(list).names())
          .containsExactly("other");
      assertThat(site.under(Rights.READER, () -> guest.send(root, list)).get(list).names())
          .containsExactlyInAnyOrder("data", "other");
      assertThat(status(guest, Rights.STRANGER, root)).isEqualTo(Nfs4Status.ACCESS);

      for (Op<?> op : List.of(FileOps.lookup("data"), FileOps.secinfo("data"))) {
        assertThat(status(guest, Rights.OUTSIDER, root, op)).isEqualTo(Nfs4Status.NOENT);
        assertThat(status(guest, Rights.READER, root, op)).isEqualTo(Nfs4Status.OK);
      }
      assertThat(status(guest, Rights.OUTSIDER, root, openVolume(guest)))
          .isEqualTo(Nfs4Status.NOENT);
      assertThat(status(guest, Rights.READER, root, openVolume(guest))).isEqualTo(Nfs4Status.ISDIR);
    }
  }

  private static Op<?> openVolume(Nfs4Client guest) {
    return StateOps.open(
        0, StateOps.READ, StateOps.NONE, guest.newOwner(), StateOps.existing("data"));
  }

  private static Nfs4Status status(Nfs4Client guest, Rights rights, Op<?>... ops) {
    return new Attempt(site, guest, guest.connection(), rights, Place.DATA, Place.DATA)
        .run(attempt -> attempt.send(ops));
  }

  private static Attempt attempt(Nfs4Client guest, Crossing crossing) {
    return new Attempt(
        site, guest, guest.connection(), crossing.rights(), crossing.from(), crossing.to());
  }

  private static List<Crossing> crossings(Version4Row row) {
    List<Crossing> all = new ArrayList<>(Crossing.BY_HANDLE);
    all.addAll(Crossing.BY_CLIMBING);
    if (Version4Row.ON_TWO_CONTENTS.contains(row.code())) {
      all.addAll(Crossing.BETWEEN_VOLUMES);
    } else if (Version4Row.ON_TWO_NAMES.contains(row.code())) {
      all.addAll(Crossing.BETWEEN_VOLUMES);
      all.add(Crossing.OUT_OF_SNAPSHOT);
    }
    return all;
  }
}
