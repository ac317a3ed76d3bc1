package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Iterables;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.time.Duration;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.SplittableRandom;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;
import pgnfs.base.Bytes;
import pgnfs.testing.AsRoot;
import pgnfs.wire.Nfs3Client;
import pgnfs.wire.RpcClient;

/**
 * A client that works in a directory of its own, and remembers all that was acknowledged. It sends
 * a call again until it is answered, so it knows exactly what the directory must hold.
 */
final class Witness {
  private static final int UNSTABLE = 0;
  private static final int FILE_SYNC = 2;
  private static final int MOST_NAMES = 24;
  private static final List<Integer> SIZES = List.of(100, 4096, 4096, 20_000, 200_000);

  /** A file, or with null contents a directory. */
  private record Kept(Bytes handle, @Nullable Bytes contents) {}

  private final Nfs3Client client;
  private final SplittableRandom dice;
  private final Bytes directory;
  private final Map<String, Kept> kept = new TreeMap<>();
  private int names;

  Witness(InetSocketAddress server, String name, long seed) throws IOException {
    client = hardMount(server);
    dice = new SplittableRandom(seed);
    directory = client.mkdir(client.mount("/data"), name, 0755);
  }

  static Nfs3Client hardMount(InetSocketAddress server) throws IOException {
    return new Nfs3Client(new RpcClient(server).within(Duration.ofSeconds(5)).resending());
  }

  /** Makes one change, or checks one file. */
  void step() throws IOException {
    if (kept.size() < 2 || (kept.size() < MOST_NAMES && dice.nextInt(4) == 0)) {
      add();
      return;
    }
    String name = anyName();
    Kept file = kept.get(name);
    int choice = dice.nextInt(10);
    if (choice == 0) {
      remove(name, file);
    } else if (choice <= 2 || file.contents() == null) {
      rename(name, file);
    } else if (choice <= 7) {
      overwrite(name, file, choice <= 5);
    } else {
      check(name, file);
    }
  }

  void checkAll() throws IOException {
    assertThat(client.readdir(directory, 0, 1 << 16).entries())
        .extracting(Nfs3Client.Entry::name)
        .as("the acknowledged names")
        .filteredOn(name -> !name.startsWith("."))
        .containsExactlyInAnyOrderElementsOf(kept.keySet());
    for (var each : kept.entrySet()) {
      check(each.getKey(), each.getValue());
    }
  }

  private void add() throws IOException {
    String name = "n" + ++names;
    boolean isDirectory = dice.nextInt(5) == 0;
    Bytes handle =
        isDirectory ? client.mkdir(directory, name, 0755) : client.create(directory, name);
    kept.put(name, new Kept(handle, isDirectory ? null : Bytes.EMPTY));
  }

  private void remove(String name, Kept file) throws IOException {
    if (file.contents() == null) {
      client.rmdir(directory, name);
    } else {
      client.remove(directory, name);
    }
    kept.remove(name);
  }

  private void rename(String name, Kept file) throws IOException {
    String other = anyName();
    boolean replaces =
        !other.equals(name)
            && file.contents() != null
            && kept.get(other).contents() != null
            && dice.nextInt(3) == 0;
    String target = replaces ? other : "n" + ++names;
    client.rename(directory, name, directory, target);
    kept.put(target, kept.remove(name));
  }

  private void overwrite(String name, Kept file, boolean isStable) throws IOException {
    byte[] old = file.contents().toArray();
    int offset = dice.nextInt(Math.min(old.length, 100_000) + 1);
    Bytes data = AsRoot.noise(dice.nextLong(), SIZES.get(dice.nextInt(SIZES.size())));
    if (isStable) {
      assertThat(client.write(file.handle(), offset, data, FILE_SYNC).committed())
          .isEqualTo(FILE_SYNC);
    } else {
      long verifier;
      do {
        verifier = client.write(file.handle(), offset, data, UNSTABLE).verifier();
      } while (client.commit(file.handle()) != verifier);
    }
    byte[] next = Arrays.copyOf(old, Math.max(old.length, offset + data.length()));
    data.copyTo(next, offset);
    kept.put(name, new Kept(file.handle(), Bytes.wrap(next)));
  }

  private void check(String name, Kept file) throws IOException {
    assertThat(client.lookup(directory, name)).as("the handle of " + name).isEqualTo(file.handle());
    if (file.contents() != null) {
      assertThat(client.read(file.handle(), 0, 1 << 20).data().sha256())
          .as("the acknowledged contents of " + name)
          .isEqualTo(file.contents().sha256());
    }
  }

  private String anyName() {
    return Iterables.get(kept.keySet(), dice.nextInt(kept.size()));
  }
}
