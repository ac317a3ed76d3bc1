package pgnfs.cli.service;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;
import pgnfs.observe.log.Addresses;
import pgnfs.portmap.Endpoint;
import pgnfs.portmap.Portmapper;
import pgnfs.portmap.Registration;
import pgnfs.rpc.DatagramServer;
import pgnfs.rpc.RpcProgram;

/** Makes the programs findable through a portmapper, for as long as it is open. */
public final class Advertisement implements AutoCloseable {
  private final List<String> sentences = new ArrayList<>();
  private @Nullable DatagramServer notices;
  private @Nullable Portmapper portmapper;
  private @Nullable Registration registration;

  /**
   * Advertises programs that are served at the address, and serves the monitor there by UDP too.
   */
  Advertisement(
      InetSocketAddress address,
      List<RpcProgram> programs,
      @Nullable RpcProgram monitor,
      PortmapSettings settings) {
    if (settings.port() == null && settings.rpcbind() == null) {
      return;
    }
    List<Endpoint> endpoints = new ArrayList<>();
    programs.forEach(program -> endpoints.add(Endpoint.tcp(program, address.getPort())));
    if (monitor != null) {
      endpoints.add(Endpoint.udp(monitor, address.getPort()));
      try {
        notices = new DatagramServer(address, List.of(monitor));
      } catch (IOException e) {
        throw Addresses.unavailable("on UDP port " + address.getPort(), e, "--port");
      }
    }
    if (settings.port() != null) {
      answerLookups(new InetSocketAddress(address.getAddress(), settings.port()), endpoints);
    }
    if (settings.rpcbind() != null) {
      register(settings.rpcbind(), address.getAddress(), endpoints);
    }
  }

  /** Tells whether NFSv3 clients can find the lock manager. */
  public boolean hasPortmapper() {
    return notices != null && (portmapper != null || registration != null);
  }

  /** Returns a sentence for each way of being found that was asked for. */
  public List<String> describe() {
    return List.copyOf(sentences);
  }

  @Override
  public void close() {
    if (registration != null) {
      registration.close();
    }
    if (portmapper != null) {
      portmapper.close();
    }
    if (notices != null) {
      notices.close();
    }
  }

  private void answerLookups(InetSocketAddress address, List<Endpoint> endpoints) {
    try {
      portmapper = new Portmapper(address, endpoints);
      sentences.add("Answering portmapper look-ups on port " + portmapper.port() + ".");
    } catch (IOException e) {
      close();
      throw Addresses.unavailable("on port " + address.getPort(), e, "--portmap-port");
    }
  }

  private void register(Path socket, InetAddress bound, List<Endpoint> endpoints) {
    try {
      registration = new Registration(socket, bound, endpoints);
      sentences.add("Registered with rpcbind.");
    } catch (IOException e) {
      sentences.add("Not registered with rpcbind at " + socket + ": " + e.getMessage() + ".");
    }
  }
}
