package pgnfs.replica;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Random;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Attributes;
import pgnfs.fs.Caller;
import pgnfs.fs.FileOffset;
import pgnfs.fs.FileSystem;
import pgnfs.fs.FileType;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.NewFile;
import pgnfs.fs.Removal;
import pgnfs.fs.Stability;
import pgnfs.fs.XattrMode;
import pgnfs.fs.XattrName;
import pgnfs.testing.Acls;
import pgnfs.testing.AsRoot;

/**
 * Changes a volume in every way that a client can. Most names exist or not by chance, so many calls
 * are refused.
 */
final class RandomWriter {
  private static final int MIB = 1 << 20;

  private final FileSystem fs;
  private final Random random;

  RandomWriter(FileSystem fs, long seed) {
    this.fs = fs;
    random = new Random(seed);
  }

  void change() {
    try {
      InodeId directory = directory();
      Name name = name();
      switch (random.nextInt(12)) {
        case 0 -> fs.create(Caller.ROOT, directory, name, NewFile.DIRECTORY, AttributeUpdate.NONE);
        case 1, 2 ->
            write(
                fs.create(Caller.ROOT, directory, name, NewFile.REGULAR, AttributeUpdate.NONE)
                    .file()
                    .id());
        case 3 -> fs.remove(Caller.ROOT, directory, name, Removal.ANY);
        case 4 -> fs.rename(Caller.ROOT, directory, name, directory(), name());
        case 5 -> fs.link(Caller.ROOT, find(directory, name), directory(), name());
        default -> change(find(directory, name));
      }
    } catch (FsException refusal) {
      assertThat(refusal.error()).isNotEqualTo(FsError.IO);
    }
  }

  private void change(InodeId file) {
    switch (random.nextInt(7)) {
      case 0 -> fs.setAttributes(Caller.ROOT, file, AttributeUpdate.NONE.withSize(offset()));
      case 1 ->
          fs.setAttributes(
              Caller.ROOT,
              file,
              AttributeUpdate.NONE.withAcl(
                  Acls.parse("A::OWNER@:rwax A::%d:r".formatted(random.nextInt(9)))));
      case 2 ->
          fs.setXattr(
              Caller.ROOT,
              file,
              XattrName.of("k" + random.nextInt(2)),
              AsRoot.noise(random.nextLong(), random.nextInt(40)),
              XattrMode.EITHER);
      case 3 -> fs.removeXattr(Caller.ROOT, file, XattrName.of("k" + random.nextInt(2)));
      case 4 -> fs.allocate(Caller.ROOT, new FileOffset(file, offset()), 1 + random.nextInt(9000));
      default -> write(file);
    }
  }

  private void write(InodeId file) {
    new AsRoot(fs)
        .write(
            file,
            offset(),
            AsRoot.noise(random.nextLong(), 1 + random.nextInt(9000)),
            Stability.STABLE);
  }

  /** Near the border of a chunk, and sometimes far out. */
  private long offset() {
    return Math.max(
        0,
        (random.nextInt(8) == 0 ? 1L << 40 : 0)
            + (long) MIB * random.nextInt(3)
            + random.nextInt(12_000)
            - 6000);
  }

  private InodeId directory() {
    InodeId directory = fs.root();
    for (int depth = random.nextInt(3); depth > 0; depth--) {
      try {
        Attributes found = fs.attributes(find(directory, name()));
        directory = found.type() == FileType.DIRECTORY ? found.id() : directory;
      } catch (FsException missing) {
        break;
      }
    }
    return directory;
  }

  private InodeId find(InodeId directory, Name name) {
    return fs.lookup(Caller.ROOT, directory, name).file().id();
  }

  private Name name() {
    return Name.of("n\"\\," + random.nextInt(6));
  }
}
