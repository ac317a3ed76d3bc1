package pgnfs.nfs4;

import static org.assertj.core.api.Assertions.assertThat;
import static pgnfs.wire.Fattr.MODE;
import static pgnfs.wire.Fattr.attribute;
import static pgnfs.wire.FileOps.PUTROOTFH;
import static pgnfs.wire.FileOps.access;
import static pgnfs.wire.FileOps.create;
import static pgnfs.wire.FileOps.lookup;
import static pgnfs.wire.FileOps.setattr;
import static pgnfs.wire.Nfs4Status.ACCESS;
import static pgnfs.wire.Op.xdr;
import static pgnfs.wire.Stateid.ANONYMOUS;

import java.io.IOException;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import pgnfs.base.Bytes;
import pgnfs.wire.Nfs3Client;
import pgnfs.wire.Nfs4Client;

/** What the export rules allow is the same on every version. */
class AccessTest extends Nfs4Fixture {
  @ParameterizedTest
  @CsvSource({
    "file,      0x2d, 0x2d, 0x21",
    "directory, 0x1f, 0x1f, 0x03",
    "symlink,   0x2d, 0x2d, 0x21",
    "block,     0x2d, 0x2d, 0x2d",
    "character, 0x2d, 0x2d, 0x2d",
    "socket,    0x2d, 0x2d, 0x2d",
    "fifo,      0x2d, 0x2d, 0x2d"
  })
  void readOnlyExportForbidsOnlyWritesThatWouldReachTheVolume(
      String type, int supported, int writable, int readOnly) throws IOException {
    Nfs4Client client = client(1);
    Bytes file = make(client, type);
    try (var old = new Nfs3Client(service.address())) {
      assertThat(old.access(file, 0x1ff)).isEqualTo(writable);
      assertThat(client.on(file, access(0x1ff))).isEqualTo(xdr(supported, writable));

      export("/ 127.0.0.1(ro,no_root_squash)");
      assertThat(old.access(file, 0x1ff)).isEqualTo(readOnly);
      assertThat(client.on(file, access(0x1ff))).isEqualTo(xdr(supported, readOnly));
      assertThat(client(2).on(file, access(0x80))).isEqualTo(xdr(0x80, 0));
    }
  }

  @Test
  void refusedClientCannotTellWhichVolumesExist() {
    export("/ 127.0.0.1(rw,xprtsec=tls)");

    assertStatus(ACCESS, connect(0).send(PUTROOTFH, lookup(volume)));
    assertStatus(ACCESS, connect(0).send(PUTROOTFH, lookup("missing")));
  }

  private Bytes make(Nfs4Client client, String type) {
    if (type.equals("file")) {
      Bytes file = openFile(client).handle();
      client.on(file, setattr(ANONYMOUS, attribute(MODE, 0777)));
      return file;
    }
    Bytes what =
        switch (type) {
          case "directory" -> xdr(2);
          case "block" -> xdr(3, 1, 1);
          case "character" -> xdr(4, 1, 3);
          case "symlink" -> xdr(5, "target");
          case "socket" -> xdr(6);
          default -> xdr(7);
        };
    return client.follow(root, create(what, type, attribute(MODE, 0777)));
  }
}
