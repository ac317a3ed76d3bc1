package pgnfs.nfs4;

import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.wire.FileOps.allocate;
import static pgnfs.wire.FileOps.cloneRange;
import static pgnfs.wire.FileOps.commit;
import static pgnfs.wire.FileOps.copy;
import static pgnfs.wire.FileOps.deallocate;
import static pgnfs.wire.FileOps.read;
import static pgnfs.wire.FileOps.seek;
import static pgnfs.wire.FileOps.write;
import static pgnfs.wire.Nfs4Status.INVAL;
import static pgnfs.wire.Nfs4Status.ISDIR;
import static pgnfs.wire.Nfs4Status.NXIO;
import static pgnfs.wire.Nfs4Status.OPENMODE;
import static pgnfs.wire.Nfs4Status.UNION_NOTSUPP;
import static pgnfs.wire.Op.xdr;
import static pgnfs.wire.StateOps.NONE;
import static pgnfs.wire.StateOps.READ;
import static pgnfs.wire.Stateid.ANONYMOUS;

import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import pgnfs.wire.FileOps.Content;
import pgnfs.wire.Nfs4Client;
import pgnfs.wire.Op;
import pgnfs.wire.OpenFile;
import pgnfs.wire.Stateid;

/** Reading and writing, and the operations of RFC 7862 on ranges. */
class ContentTest extends Nfs4Fixture {
  private static final int DATA = 0;
  private static final int HOLE = 1;
  private static final long FAR = 1L << 30;

  private Nfs4Client client;
  private OpenFile file;

  @BeforeEach
  void createFile() {
    client = client(2);
    file = openFile(client).write(0, "abcdef");
  }

  @Test
  void readTellsWhenItReachesTheEnd() {
    assertThat(onFile(read(file.id(), 1, 4))).isEqualTo(new Content(false, "bcde"));
    assertThat(onFile(read(file.id(), 1, 5))).isEqualTo(new Content(true, "bcdef"));
    assertThat(onFile(read(file.id(), -1, -1))).isEqualTo(new Content(true, ""));
    assertFails(ISDIR, () -> client.on(root, read(ANONYMOUS, 0, 1)));
  }

  @Test
  void writeVerifierChangesOnlyWithARestart() throws IOException {
    long verifier = onFile(write(file.id(), 0, "a"));
    assertThat(onFile(commit())).isEqualTo(verifier);
    restart();
    assertThat(client(2).on(file.handle(), commit())).isNotEqualTo(verifier);
  }

  @Test
  void seekFindsDataAndHoles() {
    file.write(FAR, "z");
    assertThat(onFile(seek(file.id(), 2, DATA))).isEqualTo(xdr(false, 2L));
    assertThat(onFile(seek(file.id(), FAR / 2, HOLE))).isEqualTo(xdr(false, FAR / 2));
    assertThat(onFile(seek(file.id(), FAR / 2, DATA))).isEqualTo(xdr(false, FAR));
    assertThat(onFile(seek(file.id(), FAR, HOLE))).isEqualTo(xdr(true, FAR + 1));
    assertFails(NXIO, () -> onFile(seek(file.id(), FAR + 2, HOLE)));
    assertFails(UNION_NOTSUPP, () -> onFile(seek(file.id(), 0, 2)));
  }

  @Test
  void allocationOnlyExtendsAndDeallocationOnlyZeroes() {
    onFile(allocate(file.id(), 0, 2));
    onFile(allocate(file.id(), 4, 4));
    assertThat(file.read()).isEqualTo("abcdef\0\0");
    onFile(deallocate(file.id(), 1, 2));
    onFile(deallocate(file.id(), 5, 100));
    assertThat(file.read()).isEqualTo("a\0\0de\0\0\0");
  }

  @Test
  void copyTakesARangeOrAllThatIsLeft() {
    OpenFile target = openFile(client, "b");
    assertThat(onto(target, copy(file.id(), target.id(), 1, 1, 2))).isEqualTo(2);
    assertThat(onto(target, copy(file.id(), target.id(), 4, 3, 0))).isEqualTo(2);
    assertThat(onto(target, copy(file.id(), target.id(), 6, 0, 0))).isZero();
    assertFails(INVAL, () -> onto(target, copy(file.id(), target.id(), 4, 0, 3)));
    assertFails(INVAL, () -> onto(target, copy(file.id(), target.id(), 7, 0, 0)));
    assertThat(target.read()).isEqualTo("\0bcef");
  }

  @Test
  void cloneOfAHugeSparseFileIsWholeAndIndependent() {
    file.write(40 * FAR, "z");
    OpenFile target = openFile(client, "b");
    onto(target, cloneRange(file.id(), target.id(), 0, 0, 0));
    file.write(0, "X");
    assertThat(target.read()).startsWith("abcdef\0");
    assertThat(client.on(target.handle(), read(target.id(), 40 * FAR, 9)))
        .isEqualTo(new Content(true, "z"));
    assertFails(INVAL, () -> onto(file, cloneRange(file.id(), file.id(), 0, 2, 4)));
  }

  @Test
  void changeToARangeNeedsAnOpenForWriting() {
    Stateid reader = openFile(client, READ, NONE).id();
    for (Op<?> op :
        List.of(
            allocate(reader, 0, 9),
            deallocate(reader, 0, 1),
            copy(reader, reader, 0, 6, 1),
            cloneRange(reader, reader, 0, 6, 1))) {
      assertFails(OPENMODE, () -> onto(file, op));
    }
  }

  private <T> T onFile(Op<T> op) {
    return client.on(file.handle(), op);
  }

  private <T> T onto(OpenFile target, Op<T> op) {
    return client.on(file.handle(), target.handle(), op);
  }
}
