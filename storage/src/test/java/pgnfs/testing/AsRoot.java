package pgnfs.testing;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.ArrayList;
import java.util.List;
import java.util.SplittableRandom;
import pgnfs.base.Bytes;
import pgnfs.fs.AttributeUpdate;
import pgnfs.fs.Caller;
import pgnfs.fs.Changed;
import pgnfs.fs.FileSystem;
import pgnfs.fs.FsError;
import pgnfs.fs.FsException;
import pgnfs.fs.InodeId;
import pgnfs.fs.Name;
import pgnfs.fs.NewFile;
import pgnfs.fs.Stability;
import pgnfs.fs.Written;

/** Everyday calls on a volume's top directory, made as root. */
public record AsRoot(FileSystem fs) {
  public static Bytes noise(long seed, int length) {
    byte[] bytes = new byte[length];
    new SplittableRandom(seed).nextBytes(bytes);
    return Bytes.wrap(bytes);
  }

  public static void assertRefused(FsError error, Runnable call) {
    assertThatThrownBy(call::run)
        .isInstanceOfSatisfying(FsException.class, e -> assertThat(e.error()).isEqualTo(error));
  }

  public InodeId create(String name) {
    return fs.create(Caller.ROOT, fs.root(), Name.of(name), NewFile.REGULAR, AttributeUpdate.NONE)
        .file()
        .id();
  }

  public Written write(InodeId file, long offset, Bytes data, Stability stability) {
    return fs.write(Caller.ROOT, file, offset, data, stability);
  }

  public Bytes read(InodeId file, long offset) {
    return fs.read(Caller.ROOT, file, offset, FileSystem.MAX_TRANSFER).bytes();
  }

  public Bytes readAll(InodeId file) {
    List<Bytes> parts = new ArrayList<>();
    for (long at = 0; at < fs.attributes(file).size(); at += FileSystem.MAX_TRANSFER) {
      parts.add(read(file, at));
    }
    return Bytes.concat(parts);
  }

  public Changed chmod(InodeId file, int mode) {
    return fs.setAttributes(Caller.ROOT, file, AttributeUpdate.NONE.withMode(mode));
  }

  public List<String> names() {
    return fs.list(Caller.ROOT, fs.root(), 0, 10_000).items().stream()
        .map(item -> item.name().toString())
        .toList();
  }
}
