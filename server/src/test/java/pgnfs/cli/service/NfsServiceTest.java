package pgnfs.cli.service;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.junit.jupiter.api.Assumptions.assumeTrue;

import java.io.IOException;
import java.net.BindException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.NetworkInterface;
import org.junit.jupiter.api.Test;
import pgnfs.base.Bytes;
import pgnfs.wire.Nfs3Client;
import pgnfs.wire.RpcClient;

class NfsServiceTest extends ServiceFixture {
  @Test
  void takenPortIsABindException() {
    assertThatThrownBy(() -> serve(service.address())).isInstanceOf(BindException.class);
  }

  @Test
  void portCanBeUsedAgainAtOnce() throws IOException {
    service.close();
    assertThat(client.rpc().awaitClose()).isZero();
    for (int i = 0; i < 50; i++) {
      serve(service.address()).close();
    }
    try (NfsService next = serve(service.address());
        var again = new Nfs3Client(next.address())) {
      assertThat(again.getattr(root).type()).isEqualTo(2);
    }
  }

  @Test
  void ipv6ClientIsJudgedByItsOwnAddress() throws IOException {
    InetAddress loopback = InetAddress.getByName("::1");
    assumeTrue(NetworkInterface.getByInetAddress(loopback) != null, "this host has no IPv6");
    export("/ ::1(rw) 127.0.0.1(ro)");
    try (NfsService six = serve(new InetSocketAddress(loopback, 0));
        var sixClient = new Nfs3Client(six.address())) {
      Bytes file = sixClient.create(sixClient.mount("/" + volume.name()), "a");
      assertThat(client.lookup(root, "a")).isEqualTo(file);
      assertFails(ROFS, () -> client.create(root, "b"));
    }
  }

  @Test
  void handlesAndFsidSurviveARestart() throws IOException {
    Bytes file = client.create(root, "a");
    Nfs3Client.Wrote wrote = client.write(file, 0, Bytes.utf8("kept"), 2);
    restart();
    assertThat(client.getattr(file)).isEqualTo(wrote.change().after());
    assertThat(client.getattr(file).fsid()).isEqualTo(volume.id().value());
    assertThat(client.read(file, 0, 10).data()).isEqualTo(Bytes.utf8("kept"));
    assertThat(client.commit(file)).isNotEqualTo(wrote.verifier());
  }

  @Test
  void stoppedStorageGivesNoAnswer() throws IOException {
    storage.restart();
    RpcClient rpc = client.rpc();
    rpc.send(rpc.message(1, Nfs3Client.NFS, 3, 1, out -> out.writeOpaque(root)));
    assertThat(rpc.awaitClose()).isZero();
  }
}
