package pgnfs.bench.rig;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.ArrayList;
import java.util.List;
import pgnfs.testing.Relay;

/** A volume of some NFS server on this machine, under the name that tables give it. */
public record Endpoint(String name, int port, int mountPort, String volume) {
  public Mount mount() throws IOException {
    return new Mount(address(port), root());
  }

  public Clients clients(int count) throws IOException {
    Handle root = root();
    List<Mount> mounts = new ArrayList<>();
    for (int i = 0; i < count; i++) {
      mounts.add(new Mount(address(port), root));
    }
    return new Clients(mounts);
  }

  public Endpoint named(String other) {
    return new Endpoint(other, port, mountPort, volume);
  }

  /** The same volume, with its NFS calls passing through a relay. */
  Endpoint behind(Relay relay) {
    return new Endpoint(name, relay.port(), mountPort, volume);
  }

  @Override
  public String toString() {
    return name;
  }

  private Handle root() throws IOException {
    return Mount.findRoot(address(mountPort), volume);
  }

  private static InetSocketAddress address(int port) {
    return new InetSocketAddress(InetAddress.getLoopbackAddress(), port);
  }
}
