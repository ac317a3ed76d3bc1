package pgnfs.wire;

import com.google.common.collect.Lists;
import com.sun.security.auth.module.Krb5LoginModule;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import javax.security.auth.Subject;
import javax.security.auth.login.LoginException;
import pgnfs.testing.Eventually;

/** An MIT key distribution center for one realm, on a free port of loopback. */
public final class Kdc implements AutoCloseable {
  public static final String REALM = "PGNFS.TEST";

  /** The guests of kernel-client know the server by this name. */
  public static final String SERVICE = "nfs/nfs-server";

  private final Path directory;
  private final int port;
  private final Process process;
  private final Map<String, Subject> logins = new ConcurrentHashMap<>();

  /** Makes the service's principal and the given ones, each with a keytab. */
  public Kdc(Path directory, String... principals) throws IOException {
    this.directory = Files.createDirectories(directory);
    try (var free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = free.getLocalPort();
    }
    Files.writeString(
        directory.resolve("kdc.conf"),
        """
        [realms]
          %1$s = {
            database_name = %2$s/principals
            key_stash_file = %2$s/stash
            kdc_listen = 127.0.0.1:%3$s
            kdc_tcp_listen = 127.0.0.1:%3$s
          }
        """
            .formatted(REALM, directory, port));
    Programs.run(command("kdb5_util", "create -s -P secret"));
    for (String principal : Lists.asList(SERVICE, principals)) {
      Programs.run(command("kadmin.local", "addprinc -randkey " + principal));
      newKey(principal);
    }
    process =
        command("krb5kdc", "-n").redirectOutput(directory.resolve("kdc.log").toFile()).start();
    Eventually.await("the KDC listens", this::listens);
  }

  public int port() {
    return port;
  }

  public Path keytab(String principal) {
    return directory.resolve(principal.replace('/', '-') + ".keytab");
  }

  /** Gives a principal another key, and adds that to its keytab. */
  public void newKey(String principal) throws IOException {
    Programs.run(command("kadmin.local", "ktadd -k " + keytab(principal) + " " + principal));
    logins.clear();
  }

  /** Returns a krb5.conf for a client that knows this machine by the given name. */
  public Path configuration(String host) throws IOException {
    return Files.writeString(
        directory.resolve(host + ".conf"),
        """
        [libdefaults]
          default_realm = %1$s
          udp_preference_limit = 1
          dns_lookup_kdc = false
          dns_canonicalize_hostname = false
          rdns = false
        [realms]
          %1$s = {
            kdc = %2$s:%3$s
          }
        """
            .formatted(REALM, host, port));
  }

  /** Returns the tickets of a principal, for clients in this process. */
  Subject login(String principal) throws IOException, LoginException {
    if (!logins.containsKey(principal)) {
      System.setProperty("java.security.krb5.conf", configuration("127.0.0.1").toString());
      var subject = new Subject();
      var module = new Krb5LoginModule();
      module.initialize(
          subject,
          null,
          new HashMap<>(),
          Map.of(
              "refreshKrb5Config", "true",
              "useKeyTab", "true",
              "doNotPrompt", "true",
              "keyTab", keytab(principal).toString(),
              "principal", principal));
      module.login();
      module.commit();
      logins.put(principal, subject);
    }
    return logins.get(principal);
  }

  @Override
  public void close() {
    process.destroyForcibly().onExit().join();
  }

  private ProcessBuilder command(String program, String arguments) throws IOException {
    ProcessBuilder command = Programs.command(directory, program, arguments);
    command.environment().put("KRB5_CONFIG", configuration("127.0.0.1").toString());
    command.environment().put("KRB5_KDC_PROFILE", directory.resolve("kdc.conf").toString());
    return command;
  }

  private boolean listens() {
    try (var probe = new Socket(InetAddress.getLoopbackAddress(), port)) {
      return probe.isConnected();
    } catch (IOException e) {
      return false;
    }
  }
}
