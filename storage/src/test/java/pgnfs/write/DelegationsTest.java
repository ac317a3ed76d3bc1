package pgnfs.write;

import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BiConsumer;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import pgnfs.base.Bytes;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Attributes;
import pgnfs.fs.Caller;
import pgnfs.fs.Changed;
import pgnfs.fs.Delegation;
import pgnfs.fs.Delegation.Kind;
import pgnfs.fs.FileOffset;
import pgnfs.fs.FileSystem;
import pgnfs.fs.FsError;
import pgnfs.fs.Hold;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.NewFile;
import pgnfs.fs.Region;
import pgnfs.fs.Removal;
import pgnfs.fs.Stability;
import pgnfs.fs.XattrMode;
import pgnfs.fs.XattrName;
import pgnfs.testing.AsRoot;
import pgnfs.testing.CommitGate;
import pgnfs.testing.Tables;
import pgnfs.testing.TestStorage;

/** Every call that touches a file meets its delegations. */
@Timeout(120)
class DelegationsTest {
  private static final Bytes HOLDER = Bytes.utf8("holder");
  private static final Bytes TEXT = Bytes.utf8("text");
  private static final Name FILE = Name.of("file");
  private static final Name OTHER = Name.of("other");
  private static final XattrName KEY = XattrName.of("key");
  private static final AttributeUpdate EMPTY = AttributeUpdate.NONE.withSize(0);
  private static final AtomicInteger VOLUMES = new AtomicInteger();

  @AutoClose private static final TestStorage STORAGE = TestStorage.start();

  /** A call that uses the delegated file. */
  private enum Use {
    READ(Kind.READ, (t, who) -> t.fs.read(who, t.file, 0, 1)),
    SEEK(Kind.READ, (t, who) -> t.fs.seek(who, t.at(t.file), Region.HOLE)),
    COPY_FROM(Kind.READ, (t, who) -> t.fs.copy(who, t.at(t.file), t.at(t.other), 1)),
    COPY_TO(Kind.WRITE, (t, who) -> t.fs.copy(who, t.at(t.other), t.at(t.file), 1)),
    WRITE(Kind.WRITE, (t, who) -> t.fs.write(who, t.file, 0, TEXT, Stability.UNSTABLE)),
    WRITE_STABLY(Kind.WRITE, (t, who) -> t.fs.write(who, t.file, 0, TEXT, Stability.STABLE)),
    ALLOCATE(Kind.WRITE, (t, who) -> t.fs.allocate(who, t.at(t.file), 99)),
    DEALLOCATE(Kind.WRITE, (t, who) -> t.fs.deallocate(who, t.at(t.file), 1)),
    TRUNCATE(Kind.WRITE, (t, who) -> t.fs.setAttributes(who, t.file, EMPTY)),
    CHMOD(
        Kind.WRITE, (t, who) -> t.fs.setAttributes(who, t.file, AttributeUpdate.NONE.withMode(0))),
    SET_XATTR(Kind.WRITE, (t, who) -> t.fs.setXattr(who, t.file, KEY, TEXT, XattrMode.REPLACE)),
    REMOVE_XATTR(Kind.WRITE, (t, who) -> t.fs.removeXattr(who, t.file, KEY)),
    CREATE_OVER(
        Kind.WRITE, (t, who) -> t.fs.create(who, t.top, FILE, NewFile.REGULAR_OR_EXISTING, EMPTY)),
    LINK(Kind.WRITE, (t, who) -> t.fs.link(who, t.file, t.top, Name.of("link"))),
    REMOVE(Kind.WRITE, (t, who) -> t.fs.remove(who, t.top, FILE, Removal.FILE)),
    RENAME(Kind.WRITE, (t, who) -> t.fs.rename(who, t.top, FILE, t.top, OTHER)),
    RENAME_OVER(Kind.WRITE, (t, who) -> t.fs.rename(who, t.top, OTHER, t.top, FILE));

    private final Kind kind;
    private final BiConsumer<DelegationsTest, Caller> call;

    Use(Kind kind, BiConsumer<DelegationsTest, Caller> call) {
      this.kind = kind;
      this.call = call;
    }
  }

  private final FileSystem fs = STORAGE.createVolume("v" + VOLUMES.incrementAndGet());
  private final AsRoot root = new AsRoot(fs);
  private final InodeId top = fs.root();
  private final InodeId file = root.create("file");
  private final InodeId other = root.create("other");
  private final AtomicInteger recalls = new AtomicInteger();

  @BeforeEach
  void fill() {
    root.write(file, 0, TEXT, Stability.STABLE);
    root.write(other, 0, TEXT, Stability.STABLE);
    fs.setXattr(Caller.ROOT, file, KEY, TEXT, XattrMode.CREATE);
  }

  @ParameterizedTest
  @EnumSource
  void useByAnotherRecallsFirstIfItConflicts(Use use) {
    Attributes before = fs.attributes(file);
    var hold = new AtomicReference<Hold>();
    var atRecall = new AtomicReference<Attributes>();
    Delegation.Holder holder =
        hasChanged -> {
          atRecall.set(
              STORAGE.volumes().nonBlocking().find(fs.id()).orElseThrow().attributes(file));
          hold.get().close();
        };
    Kind weakest = use.kind == Kind.READ ? Kind.WRITE : Kind.READ;
    hold.set(fs.delegator().delegate(before, new Delegation(weakest, HOLDER, holder)));

    use.call.accept(this, Caller.ROOT);

    assertThat(atRecall).hasValue(before);
  }

  @ParameterizedTest
  @EnumSource
  void useByTheHolderRecallsNothing(Use use) {
    assertThat(fs.delegator().delegate(fs.attributes(file), counted(Kind.WRITE))).isNotNull();

    use.call.accept(this, Caller.ROOT.on(HOLDER));

    assertThat(recalls).hasValue(0);
  }

  @Test
  void changeIsRefusedWhileTheDelegationStaysOutAndHoldsUpNoOther() {
    Attributes before = fs.attributes(file);
    Hold hold = requireNonNull(fs.delegator().delegate(before, counted(Kind.READ)));

    AsRoot.assertRefused(FsError.BUSY, () -> root.chmod(file, 0600));

    assertThat(fs.attributes(file)).isEqualTo(before);
    assertThat(root.chmod(other, 0600).after().mode()).isEqualTo(0600);
    assertThat(fs.delegator().delegate(before, counted(Kind.READ))).as("during a recall").isNull();
    hold.close();
    assertThat(root.chmod(file, 0600).after().mode()).isEqualTo(0600);
  }

  @Test
  void changeThatIsNotPermittedRecallsNothing() {
    assertThat(fs.delegator().delegate(fs.attributes(file), counted(Kind.READ))).isNotNull();

    for (Use use : new Use[] {Use.WRITE, Use.WRITE_STABLY, Use.TRUNCATE, Use.SET_XATTR}) {
      AsRoot.assertRefused(FsError.ACCESS_DENIED, () -> use.call.accept(this, Caller.of(7, 7)));
    }

    assertThat(recalls).hasValue(0);
  }

  @Test
  void fileIsNotDelegatedWhileAChangeIsBeingStoredNorAsItWasBefore() {
    Attributes before = fs.attributes(file);
    try (var tables = new Tables(STORAGE.database())) {
      var gate = new CommitGate(tables);
      CompletableFuture<Changed> change = gate.stall(() -> root.chmod(file, 0600));

      assertThat(fs.delegator().delegate(before, counted(Kind.READ))).isNull();
      gate.open();
      Attributes after = change.join().after();

      assertThat(fs.delegator().delegate(before, counted(Kind.READ))).isNull();
      assertThat(fs.delegator().delegate(after, counted(Kind.READ))).isNotNull();
    }
  }

  @Test
  void barKeepsOutWhatConflictsWithItsUse() {
    Attributes now = fs.attributes(file);
    Hold reading = fs.delegator().bar(file, Kind.READ);
    Hold writing = fs.delegator().bar(file, Kind.WRITE);
    assertThat(fs.delegator().delegate(now, counted(Kind.READ))).isNull();

    writing.close();
    assertThat(fs.delegator().delegate(now, counted(Kind.WRITE))).isNull();
    requireNonNull(fs.delegator().delegate(now, counted(Kind.READ))).close();

    reading.close();
    assertThat(fs.delegator().delegate(now, counted(Kind.WRITE))).isNotNull();
    assertThat(fs.delegator().delegate(now, counted(Kind.READ))).isNull();
  }

  private Delegation counted(Kind kind) {
    return new Delegation(kind, HOLDER, hasChanged -> recalls.incrementAndGet());
  }

  private FileOffset at(InodeId id) {
    return new FileOffset(id, 0);
  }
}
