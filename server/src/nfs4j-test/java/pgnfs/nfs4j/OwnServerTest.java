package pgnfs.nfs4j;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.util.List;
import org.dcache.nfs.v3.NfsServerV3;
import org.dcache.oncrpc4j.rpc.OncRpcProgram;
import org.dcache.oncrpc4j.rpc.OncRpcSvc;
import org.dcache.oncrpc4j.rpc.OncRpcSvcBuilder;
import org.dcache.oncrpc4j.rpc.net.IpProtocolType;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.export.Exports;
import pgnfs.export.Gatekeeper;
import pgnfs.handle.Handles;
import pgnfs.wire.Nfs3Client;
import pgnfs.xdr.XdrReader;

/** The file system under nfs4j's unchanged programs, on oncrpc4j's own server. */
class OwnServerTest extends EngineFixture {
  @Test
  void callerIsKnownAndEveryWriteIsStable() throws IOException {
    // On another server's transport only the port counts, and this client's is not reserved.
    Exports exports =
        Exports.parse(List.of(new Exports.Source("the test", "/ *(rw,no_root_squash,insecure)")));
    var files =
        new StorageFileSystem(
            storage.volumes(), new Handles(storage.handleKey()), new Gatekeeper(() -> exports));
    OncRpcSvc server =
        new OncRpcSvcBuilder()
            .withBindAddress("127.0.0.1")
            .withPort(0)
            .withTCP()
            .withoutAutoPublish()
            .withWorkerThreadIoStrategy()
            .withRpcService(
                new OncRpcProgram(Nfs3Client.NFS, 3),
                StorageFileSystem.serving(new NfsServerV3(files.exportTable(), files)))
            .build();
    Bytes file = create("file", 0644);
    client.close();
    server.start();
    try {
      client = new Nfs3Client(server.getInetSocketAddress(IpProtocolType.TCP));
      XdrReader write =
          call3(7, file, out -> out.writeLong(0).writeInt(1).writeInt(0).writeString("x"));
      assertThat(write.readInt()).isZero();
      write.readFixed(write.remaining() - 12);
      assertThat(write.readInt()).as("FILE_SYNC").isEqualTo(2);

      client.as(USER);
      assertThat(write(file, Bytes.utf8("y"))).isEqualTo(ACCES);
    } finally {
      server.stop();
    }
  }
}
