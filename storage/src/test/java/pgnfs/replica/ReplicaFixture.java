package pgnfs.replica;

import static org.assertj.core.api.Assertions.assertThat;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import org.jspecify.annotations.Nullable;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Timeout;
import pgnfs.admin.VolumeSummary;
import pgnfs.db.Database;
import pgnfs.fs.VolumeName;
import pgnfs.testing.Tables;
import pgnfs.testing.TestCluster;
import pgnfs.testing.TestStorage;

/**
 * Two databases that are being served. The volume "data" of the first is copied to "copy" in the
 * second.
 */
@Timeout(120)
abstract class ReplicaFixture {
  /** All that a volume holds at a position, but for access times and where its bytes are stored. */
  private static final String DIGEST =
      """
      SELECT string_agg(line, E'\\n' ORDER BY line)
        FROM (SELECT v, %2$s AS p FROM volume_for('%1$s', false) v) s,
             LATERAL (
             SELECT (to_jsonb(i) - '{volume_id, atime, layout, verifier, since, until, is_live}'::text[] - CASE id WHEN 1 THEN 'generation' ELSE '' END)::text
               FROM inode_version i WHERE volume_id = v AND is_at(p, since, until, is_live) AND links > 0
             UNION ALL
             SELECT (directory_id, cookie, inode_id, name)::text FROM entry_version WHERE volume_id = v AND is_at(p, since, until, is_live)
             UNION ALL
             SELECT (inode_id, name, md5(value))::text FROM xattr_version
              WHERE volume_id = v AND is_at(p, since, until, is_live) AND (inode_at(v, p, inode_id)).links > 0
             UNION ALL
             SELECT (inode_id, start, length, blob_offset, (SELECT md5(coalesce(plain, packed)) FROM blob WHERE pool_id = pool_of(v) AND id = blob_id))::text
               FROM extent_version WHERE volume_id = v AND is_at(p, since, until, is_live) AND (inode_at(v, p, inode_id)).links > 0) lines (line)""";

  final TestStorage here = TestStorage.start();
  final TestStorage there = TestStorage.start();
  final Tables source = new Tables(here.database());
  final Tables target = new Tables(there.database());
  final List<String> notes = new CopyOnWriteArrayList<>();

  @BeforeEach
  void requireOneServer() {
    assumeTrue(!TestCluster.isUsed(), "replication is refused on Citus");
  }

  @AfterEach
  void checkVolumes() {
    try (here;
        there;
        source;
        target) {
      for (VolumeSummary volume : there.catalog().list()) {
        assertThat(there.problems(volume.name().value())).isEmpty();
      }
    }
  }

  Replication replication(Database from, Database to) {
    return new Replication(
        from, new VolumeName("data"), to, new VolumeName("copy"), "default", notes::add);
  }

  /** Runs a round, and compares the copy with the source. */
  Tally replicate() {
    return replicate(false);
  }

  Tally replicate(boolean mayStartOver) {
    var tally = new Tally();
    String mark = replication(here.pool(), there.pool()).round(mayStartOver, tally).snapshot();
    assertThat(digest(target, "copy", null)).isEqualTo(digest(source, "data", mark));
    return tally;
  }

  void assertSameAt(String snapshot) {
    assertThat(digest(target, "copy", snapshot))
        .as(snapshot)
        .isNotNull()
        .isEqualTo(digest(source, "data", snapshot));
  }

  /** Describes a snapshot, or for null the present. */
  static String digest(Tables tables, String volume, @Nullable String snapshot) {
    tables.run("SELECT apply_journal(volume_for('%s', false))".formatted(volume));
    return tables.text(
        DIGEST.formatted(
            volume, snapshot == null ? "latest()" : "position_of(v, '" + snapshot + "')"));
  }

  /** Returns the names of a volume's snapshots in their order, with "mark" for each of those. */
  static String snapshots(Tables tables, String volume) {
    return tables.text(
        "SELECT string_agg(regexp_replace(name, '^replica-.*', 'mark'), ' ' ORDER BY position, name) FROM snapshot WHERE volume_id = volume_for('%s', false) AND holder IS NULL"
            .formatted(volume));
  }
}
