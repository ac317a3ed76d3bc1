package pgnfs.store;

import static org.assertj.core.api.Assertions.assertThat;

import java.time.Duration;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Attributes;
import pgnfs.fs.Caller;
import pgnfs.fs.Hold;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.Removal;
import pgnfs.fs.Stability;
import pgnfs.fs.Usage;
import pgnfs.fs.XattrMode;
import pgnfs.fs.XattrName;
import pgnfs.testing.Acls;
import pgnfs.testing.Changes;
import pgnfs.testing.Eventually;

/** {@code pgnfs.write_file} replaces a file as a rename over it would. */
class SqlReplacingTest extends SqlFixture {
  private static final XattrName KEY = XattrName.of("key");

  private final InodeId old = put("file", "old text");

  @Test
  void holderKeepsTheOldBytesAndTheNameHasTheNew() {
    try (Hold hold = root.fs().hold(old)) {
      call("write_file", "'file', 'new'");

      assertThat(root.read(old, 0)).isEqualTo(Bytes.utf8("old text"));
      assertThat(contents("file")).isEqualTo("new");
      assertThat(root.fs().wasRemovedOutside(old)).isTrue();
      assertThat(root.fs().wasRemovedOutside(at("file").id())).isFalse();
    }
    Eventually.await("the old file is freed", () -> root.fs().usage().usedBytes() == 3);
    assertThat(storage.problems("data")).isEmpty();
  }

  @Test
  void fileThatAClientRemovedIsNotTakenForReplaced() {
    try (Hold hold = root.fs().hold(old)) {
      root.fs().remove(Caller.ROOT, root.fs().root(), Name.of("file"), Removal.FILE);

      assertThat(root.fs().wasRemovedOutside(old)).isFalse();
    }
  }

  @Test
  void bufferedWritesGoWithTheOldFile() {
    try (Hold hold = root.fs().hold(old)) {
      root.write(old, 0, Bytes.utf8("X"), Stability.UNSTABLE);
      call("write_file", "'file', 'new'");
      root.fs().commit(old);

      assertThat(contents("file")).isEqualTo("new");
    }
  }

  @Test
  void ownerModeAclAndAttributesAreKeptInSnapshotsToo() {
    root.fs()
        .setAttributes(
            Caller.ROOT, old, AttributeUpdate.NONE.withAcl(Acls.parse("A::OWNER@:rw A::1005:r")));
    root.fs().setAttributes(Caller.ROOT, old, AttributeUpdate.NONE.withUid(7).withGid(8));
    storage.data().setXattr(Caller.ROOT, old, KEY, Bytes.utf8("value"), XattrMode.CREATE);
    Attributes before = at("file");

    call("write_file", "'file', 'first'), pgnfs.write_file('data', 'file', 'second'");
    admin.create("after");

    assertThat(at("file"))
        .extracting(Attributes::uid, Attributes::gid, Attributes::mode, Attributes::acl)
        .containsExactly(7, 8, before.mode(), before.acl())
        .doesNotContainNull();
    assertThat(storage.data().xattr(Caller.ROOT, at("file").id(), KEY))
        .isEqualTo(Bytes.utf8("value"));
    assertThat(sql.text("SELECT xattrs ->> 'user.key' FROM pgnfs.stat('data', 'file', 'after')"))
        .isEqualTo("value");
    assertThat(storage.problems("data")).isEmpty();
  }

  @Test
  void otherHardLinksKeepTheOldBytes() {
    root.fs().link(Caller.ROOT, old, root.fs().root(), Name.of("link"));

    call("write_file", "'file', 'new'");

    assertThat(contents("link")).isEqualTo("old text");
    assertThat(root.fs().usage())
        .extracting(Usage::usedBytes, Usage::usedFiles)
        .containsExactly(11L, 3L);
  }

  @Test
  void feedShowsOneWrite() {
    admin.set(Changes.retention(null, Duration.ofHours(1)));

    call("write_file", "'file', 'new'");

    assertThat(
            sql.text(
                "SELECT string_agg(concat_ws(' ', kind, path, inode), ', ') FROM pgnfs.changes('data')"))
        .isEqualTo("write /file " + at("file").id().number());
  }

  @Test
  void withNoServerReplacedFilesDoNotUseUpTheQuota() {
    admin.set(Changes.policy(20L, 3L, null, null));
    storage.active().close();

    for (int i = 0; i < 5; i++) {
      call("write_file", "'file', '0123456789'");
    }
    call("write_file", "'other', '0123456789'");

    assertState("53100", () -> call("write_file", "'file', '0123456789a'"));
    assertThat(storage.problems("data")).isEmpty();
  }
}
