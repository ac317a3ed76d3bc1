package pgnfs.nfs3;

import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.wire.RpcClient.words;

import java.io.IOException;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.cli.service.ServiceFixture;
import pgnfs.wire.Nfs3Client;
import pgnfs.wire.Nfs3Client.Change;
import pgnfs.wire.Nfs3Client.Procedure;
import pgnfs.wire.Nfs3Client.Read;
import pgnfs.wire.Nfs3Client.Stat;
import pgnfs.wire.Nfs3Client.Wrote;
import pgnfs.wire.RpcClient;
import pgnfs.xdr.XdrReader;

class FileProceduresTest extends ServiceFixture {
  private static final int MIB = 1 << 20;

  @Test
  void largestTransferIsOneMebibyte() throws IOException {
    byte[] random = new byte[MIB + 3];
    new Random(1).nextBytes(random);
    Bytes data = Bytes.wrap(random);
    Bytes file = client.create(root, "a");
    assertThat(client.write(file, 0, data, 0).count()).isEqualTo(MIB);
    client.write(file, MIB, data.slice(MIB, 3), 0);

    for (int pass = 0; pass < 2; pass++) {
      Read first = client.read(file, 0, -1);
      assertThat(first.data().crc32c()).isEqualTo(data.slice(0, MIB).crc32c());
      assertThat(first.eof()).isFalse();
      assertThat(client.read(file, MIB, MIB))
          .isEqualTo(new Read(first.file(), 3, true, data.slice(MIB, 3)));
      restart();
    }
  }

  @Test
  void writeTellsWhatItChangedAndHowStableItIs() throws IOException {
    Bytes file = client.create(root, "a");
    Wrote unstable = client.write(file, 0, Bytes.utf8("abc"), 0);
    Wrote stable = client.write(file, 3, Bytes.utf8("de"), 1);
    Stat between = unstable.change().after();
    assertThat(stable.change())
        .isEqualTo(new Change(3, between.mtime(), between.ctime(), client.getattr(file)));
    assertThat(List.of(unstable.committed(), stable.committed())).containsExactly(0, 2);
    assertThat(client.commit(file)).isEqualTo(unstable.verifier());
  }

  @Test
  void writeWhoseCountIsNotItsLengthIsGarbage() throws IOException {
    Bytes file = client.create(root, "a");
    RpcClient rpc = client.rpc();
    Bytes rest = words(0, 0, 8, 2, 4, 0);
    rpc.send(rpc.message(1, Nfs3Client.NFS, 3, 7, out -> out.writeOpaque(file).writeFixed(rest)));
    assertThat(rpc.receive()).isEqualTo(words(1, 1, 0, 0, 0, 4));
    assertThat(client.getattr(file).size()).isZero();
  }

  @Test
  void offsetsAreUnsigned() throws IOException {
    Bytes file = client.create(root, "a");
    client.write(file, 5L << 32, Bytes.utf8("x"), 2);
    assertThat(client.read(file, (5L << 32) - 1, 9).data()).isEqualTo(Bytes.utf8("\0x"));
    assertThat(client.read(file, -1, 9))
        .isEqualTo(new Read(client.getattr(file), 0, true, Bytes.EMPTY));
    assertFails(FBIG, () -> client.write(file, -8, Bytes.utf8("x"), 2));
  }

  @Test
  void setattrKeepsEveryBitOfIdsAndTimes() throws IOException {
    Bytes sattr = words(1, 0100640, 1, -2, 1, 1 << 31, 1, 1, 0, 2, 7, 8, 2, -1, 999_999_999);
    assertThat(client.setattr(client.create(root, "a"), sattr).after())
        .extracting(Stat::mode, Stat::uid, Stat::gid, Stat::size, Stat::atime, Stat::mtime)
        .containsExactly(0640, -2, 1 << 31, 1L << 32, (7L << 32) | 8, (-1L << 32) | 999_999_999);
  }

  @Test
  void guardedSetattrAppliesOnlyToAnUnchangedFile() throws IOException {
    Bytes file = client.create(root, "a");
    long ctime = client.getattr(file).ctime();
    assertFails(NOT_SYNC, () -> client.setattr(file, Nfs3Client.mode(0600), ctime ^ 1));
    assertThat(client.setattr(file, Nfs3Client.mode(0600), ctime).after().mode()).isEqualTo(0600);
  }

  @Test
  void accessGrantsOnlyWhatWasAskedAndFitsTheType() throws IOException {
    Bytes file = client.create(root, "a");
    client.setattr(file, Nfs3Client.mode(0755));
    Bytes unsearchable = client.mkdir(root, "d", 0776);
    assertThat(client.access(file, 0x3f)).isEqualTo(0x2d);
    assertThat(client.access(root, 0x3f)).isEqualTo(0x1f);
    assertThat(client.access(root, 0x02)).isEqualTo(0x02);
    assertThat(client.as(USER).access(file, 0x3f)).isEqualTo(0x21);
    assertThat(client.access(unsearchable, 0x3f)).isEqualTo(0x01);
  }

  @Test
  void fileOfTheWrongTypeIsRefused() {
    assertFails(ISDIR, () -> client.read(root, 0, 1));
    assertFails(INVAL, () -> client.readlink(root));
  }

  @Test
  void volumeStatesItsLimits() throws IOException {
    assertThat(client.describe(Procedure.FSINFO, root))
        .isEqualTo(
            words(MIB, MIB, 4096, MIB, MIB, 4096, 128 << 10, Integer.MAX_VALUE, -1, 0, 1, 0x1b));
    assertThat(client.describe(Procedure.PATHCONF, root)).isEqualTo(words(65_000, 255, 1, 1, 0, 1));
  }

  @Test
  void fsstatShowsWhatIsUsed() throws IOException {
    client.write(client.create(root, "a"), 0, Bytes.wrap(new byte[5000]), 2);
    var in = new XdrReader(client.describe(Procedure.FSSTAT, root));
    for (long used : List.of(volume.usage().usedBytes(), volume.usage().usedFiles())) {
      long free = in.readLong() - used;
      assertThat(used).isPositive();
      assertThat(List.of(in.readLong(), in.readLong())).containsOnly(free);
    }
    assertThat(in.rest()).isEqualTo(words(0));
  }
}
