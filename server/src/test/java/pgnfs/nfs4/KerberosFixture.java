package pgnfs.nfs4;

import static pgnfs.wire.GssSession.KRB5;
import static pgnfs.wire.GssSession.KRB5I;
import static pgnfs.wire.GssSession.KRB5P;

import com.google.common.base.Ticker;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.io.TempDir;
import pgnfs.cli.service.ServiceSettings;
import pgnfs.fs.Caller;
import pgnfs.kerberos.Kerberos;
import pgnfs.rpc.RpcSecurity;
import pgnfs.rpc.gss.GssAuthenticator;
import pgnfs.wire.Kdc;
import pgnfs.wire.KerberosRelay;
import pgnfs.wire.KerberosRelay.Ticket;
import pgnfs.wire.Nfs4Client;
import pgnfs.wire.Nfs4Connection;

/** The service with a keytab. Calls through the relay have the ticket of the user they are "as". */
abstract class KerberosFixture extends Nfs4Fixture {
  static final Caller MACHINE = Caller.of(1, 1);
  static final Caller MACHINE_UNSIGNED = Caller.of(2, 2);
  static final Caller ALICE = Caller.of(3, 3);
  static final Caller BOB = Caller.of(4, 4);

  /** Has no ticket, and claims the uid that the table gives to alice. */
  static final Caller IMPOSTOR = Caller.of(1000, 1000);

  private static Kdc kdc;
  private static RpcSecurity security;

  KerberosRelay tickets;
  volatile boolean areNewConnectionsPrivileged = true;

  @BeforeAll
  static void startKdc(@TempDir Path directory) throws IOException {
    kdc = new Kdc(directory, "nfs/client", "alice", "bob");
    Path table =
        Files.writeString(
            directory.resolve("table"), "alice@PGNFS.TEST 1000 1000\nbob@PGNFS.TEST 1001 1001");
    var kerberos = new Kerberos(kdc.keytab(Kdc.SERVICE), table);
    security = new RpcSecurity(new GssAuthenticator(kerberos, Ticker.systemTicker()), null);
  }

  @AfterAll
  static void stopKdc() {
    if (kdc != null) {
      security.close();
      kdc.close();
    }
  }

  @BeforeEach
  void startRelay() throws IOException {
    tickets =
        new KerberosRelay(
            kdc,
            () -> service.address(),
            Map.of(
                MACHINE.uid(), new Ticket("nfs/client", KRB5I),
                MACHINE_UNSIGNED.uid(), new Ticket("nfs/client", KRB5),
                ALICE.uid(), new Ticket("alice", KRB5P),
                BOB.uid(), new Ticket("bob", KRB5P)));
  }

  @AfterEach
  void stopRelay() throws IOException {
    tickets.close();
  }

  @Override
  ServiceSettings settings(Duration lease, long heapBytes) {
    ServiceSettings plain = super.settings(lease, heapBytes);
    return new ServiceSettings(
        plain.address(),
        plain.serverName(),
        plain.exports(),
        lease,
        plain.delegations(),
        heapBytes,
        plain.portmap(),
        plain.meters(),
        new RpcSecurity(security.gss(), null, uid -> areNewConnectionsPrivileged));
  }

  Nfs4Connection connect(int minorVersion, Caller user) {
    return connect(tickets.address(), minorVersion).as(user);
  }

  /** Returns a client that its machine's principal has established. */
  Nfs4Client machine(int minorVersion) {
    return new Nfs4Client(connect(minorVersion, MACHINE), minorVersion, "machine")
        .establish(1)
        .finishReclaims();
  }

  static Nfs4Client as(Caller user, Nfs4Client client) {
    client.connection().as(user);
    return client;
  }
}
