package pgnfs.fs;

import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.fs.Caller.ROOT;
import static pgnfs.fs.FsError.INVALID;
import static pgnfs.fs.FsError.NOT_EMPTY;
import static pgnfs.fs.FsError.NOT_FOUND;
import static pgnfs.fs.FsError.STALE;

import java.util.ArrayList;
import java.util.Arrays;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import java.util.concurrent.ConcurrentLinkedQueue;
import java.util.concurrent.atomic.AtomicBoolean;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.IntConsumer;
import java.util.function.IntSupplier;
import java.util.stream.IntStream;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.params.AfterParameterizedClassInvocation;
import org.junit.jupiter.params.BeforeParameterizedClassInvocation;
import org.junit.jupiter.params.Parameter;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.EnumSource;
import pgnfs.base.Bytes;
import pgnfs.testing.StorageVariant;
import pgnfs.testing.TestStorage;

/** Calls from many threads behave as if they ran one at a time. */
@ParameterizedClass
@EnumSource(
    value = StorageVariant.class,
    names = {"ALL_CACHES", "TINY_CACHES", "NO_CACHES", "TINY_WRITE_BUFFER"})
@Timeout(300)
class ConcurrencyTest {
  private static final int THREADS = 8;
  private static final Name NAME = Name.of("name");
  private static final AtomicInteger VOLUMES = new AtomicInteger();
  private static TestStorage storage;

  @Parameter StorageVariant variant;
  private FileSystem fs;

  @BeforeParameterizedClassInvocation
  static void startStorage(StorageVariant variant) {
    storage = TestStorage.start(variant::apply);
  }

  @AfterParameterizedClassInvocation
  static void stopStorage() {
    storage.close();
  }

  @BeforeEach
  void createVolume() {
    fs = storage.createVolume("v" + VOLUMES.incrementAndGet());
  }

  @Test
  void crossingRenamesNeverDetachASubtree() throws Exception {
    List<InodeId> directories =
        IntStream.range(0, THREADS)
            .mapToObj(i -> create(Name.of("d" + i), NewFile.DIRECTORY).file().id())
            .toList();
    var cyclesRefused = new AtomicInteger();

    // Each thread moves its own directory into the others', so only a cycle can refuse a move.
    Threads.run(
        THREADS,
        thread -> {
          var random = new Random(thread);
          Name name = Name.of("d" + thread);
          InodeId parent = fs.root();
          for (int i = 0; i < 60; i++) {
            int other = (thread + 1 + random.nextInt(THREADS - 1)) % THREADS;
            InodeId target = i % 4 == 0 ? fs.root() : directories.get(other);
            try {
              fs.rename(ROOT, parent, name, target, name);
              parent = target;
            } catch (FsException e) {
              assertThat(e.error()).isEqualTo(INVALID);
              cyclesRefused.incrementAndGet();
            }
          }
        });

    assertThat(cyclesRefused).hasPositiveValue();
    assertThat(descendants(fs.root())).containsExactlyInAnyOrderElementsOf(directories);
  }

  private List<InodeId> descendants(InodeId directory) {
    List<Page.Item> children = Listings.all(fs, directory);
    assertThat(fs.attributes(directory).links()).isEqualTo(2 + children.size());
    var found = new ArrayList<InodeId>();
    for (Page.Item child : children) {
      assertThat(fs.parent(ROOT, child.file().id()).file().id()).isEqualTo(directory);
      found.add(child.file().id());
      found.addAll(descendants(child.file().id()));
    }
    return found;
  }

  @Test
  void createsInOneDirectoryGiveAnUnbrokenChainOfAttributes() throws Exception {
    Attributes first = fs.attributes(fs.root());
    var changes = new ConcurrentLinkedQueue<Changed>();
    Threads.run(
        THREADS,
        thread -> {
          for (int i = 0; i < 50; i++) {
            changes.add(create(Name.of(thread + "-" + i), NewFile.DIRECTORY).directory());
          }
        });

    Attributes expected = first;
    for (Changed change :
        changes.stream().sorted(Comparator.comparingLong(it -> it.after().change())).toList()) {
      assertThat(change.before()).isEqualTo(expected);
      assertThat(change.after().links()).isEqualTo(expected.links() + 1);
      expected = change.after();
    }
    assertThat(fs.attributes(fs.root())).isEqualTo(expected);
    assertThat(Listings.all(fs, fs.root())).hasSize(changes.size());
  }

  @Test
  void ofThoseWhoRaceForANameOneCreatesItAndAllGetThatFile() throws Exception {
    int names = 40;
    var results = new ConcurrentLinkedQueue<Created>();
    Threads.run(
        THREADS,
        thread -> {
          for (int i = 0; i < names; i++) {
            results.add(create(Name.of("f" + i), NewFile.REGULAR_OR_EXISTING));
          }
        });
    assertThat(results.stream().filter(Created::isNew)).hasSize(names);
    assertThat(results.stream().map(it -> it.file().id()).distinct()).hasSize(names);
  }

  @Test
  void directoryIsEitherRemovedOrFilledButNeverBoth() throws Exception {
    for (int round = 0; round < 40; round++) {
      Name name = Name.of("d" + round);
      InodeId directory = create(name, NewFile.DIRECTORY).file().id();
      var refusals = new ConcurrentLinkedQueue<FsError>();
      Threads.run(
          2,
          thread -> {
            try {
              if (thread == 0) {
                fs.remove(ROOT, fs.root(), name, Removal.DIRECTORY);
              } else {
                fs.create(ROOT, directory, NAME, NewFile.REGULAR, AttributeUpdate.NONE);
              }
            } catch (FsException e) {
              refusals.add(e.error());
            }
          });
      assertThat(refusals).singleElement().isIn(STALE, NOT_EMPTY);
    }
  }

  @Test
  void writersOfOneFileLoseNoneOfEachOthersBytes() throws Exception {
    InodeId file = create(NAME, NewFile.REGULAR).file().id();
    int length = 3000;
    int blocks = THREADS * 30;
    Threads.run(
        THREADS,
        thread -> {
          for (int block = thread; block < blocks; block += THREADS) {
            write(file, (long) block * length, filled(length, block), block);
          }
        });
    assertThat(fs.commit(file).file().after().used()).isEqualTo(blocks * length);
    for (int block = 0; block < blocks; block++) {
      assertThat(fs.read(ROOT, file, (long) block * length, length).bytes())
          .isEqualTo(filled(length, block));
    }
  }

  @Test
  void readersSeeWholeWritesWithTheirAttributesAndNeverAnOlderOne() throws Exception {
    InodeId file = create(NAME, NewFile.REGULAR).file().id();
    // Each version crosses a border between blobs, and has its number in its bytes and its length.
    long offset = (1 << 20) - 5000;
    int length = 10_000;
    write(file, offset, filled(length, 0), 0);
    watch(
        version -> write(file, offset, filled(length + version, version), version),
        () -> {
          Data data = fs.read(ROOT, file, offset, 2 * length);
          int version = (int) (data.file().size() - offset - length);
          assertThat(data.bytes().crc32c()).isEqualTo(filled(length + version, version).crc32c());
          return version;
        },
        () -> (int) (fs.attributes(file).size() - offset - length),
        () -> (int) (fs.lookup(ROOT, fs.root(), NAME).file().size() - offset - length),
        () -> (int) (Listings.all(fs, fs.root()).get(0).file().size() - offset - length));
  }

  @Test
  void nameThatIsBeingReplacedIsAlwaysThereAndNeverAnOlderFile() throws Exception {
    create(NAME, NewFile.REGULAR);
    Name draft = Name.of("draft");
    watch(
        version -> {
          fs.create(
              ROOT, fs.root(), draft, NewFile.REGULAR, AttributeUpdate.NONE.withSize(version));
          fs.rename(ROOT, fs.root(), draft, fs.root(), NAME);
        },
        () -> (int) fs.lookup(ROOT, fs.root(), NAME).file().size(),
        () ->
            Listings.all(fs, fs.root()).stream()
                .filter(item -> item.name().equals(NAME))
                .mapToInt(item -> (int) item.file().size())
                .max()
                .orElseThrow());
  }

  @Test
  void nameThatWasFoundAbsentShowsOnceItIsCreated() throws Exception {
    var found = new AtomicInteger();
    IntSupplier newestName =
        () -> {
          int version = found.get();
          while (exists(Name.of("f" + (version + 1)))) {
            version++;
          }
          found.set(version);
          return version;
        };
    watch(version -> create(Name.of("f" + version), NewFile.REGULAR), newestName, newestName);
  }

  private boolean exists(Name name) {
    try {
      fs.lookup(ROOT, fs.root(), name);
      return true;
    } catch (FsException e) {
      assertThat(e.error()).isEqualTo(NOT_FOUND);
      return false;
    }
  }

  /**
   * Makes versions 1, 2, 3 and so on, while each reader keeps telling which version it sees. None
   * may see one older than any that was acknowledged or seen before it began to look.
   */
  private static void watch(IntConsumer writer, IntSupplier... readers) throws Exception {
    var newest = new AtomicInteger();
    var done = new AtomicBoolean();
    Threads.run(
        1 + readers.length,
        thread -> {
          if (thread < readers.length) {
            do {
              int known = newest.get();
              int seen = readers[thread].getAsInt();
              assertThat(seen)
                  .as("version seen by reader %d", thread)
                  .isGreaterThanOrEqualTo(known);
              newest.accumulateAndGet(seen, Math::max);
              Thread.yield();
            } while (!done.get());
            return;
          }
          try {
            for (int version = 1; version <= 150; version++) {
              writer.accept(version);
              newest.accumulateAndGet(version, Math::max);
            }
          } finally {
            done.set(true);
          }
        });
  }

  private Created create(Name name, NewFile kind) {
    return fs.create(ROOT, fs.root(), name, kind, AttributeUpdate.NONE);
  }

  /** Takes turns at stable, unstable and committed writes. */
  private void write(InodeId file, long offset, Bytes data, int turn) {
    fs.write(ROOT, file, offset, data, turn % 3 == 0 ? Stability.STABLE : Stability.UNSTABLE);
    if (turn % 5 == 0) {
      fs.commit(file);
    }
  }

  private static Bytes filled(int length, int value) {
    byte[] bytes = new byte[length];
    Arrays.fill(bytes, (byte) value);
    return Bytes.wrap(bytes);
  }
}
