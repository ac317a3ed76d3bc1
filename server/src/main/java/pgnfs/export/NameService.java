package pgnfs.export;

import java.net.InetAddress;
import java.net.UnknownHostException;
import java.util.List;

/** Looks up hosts. A call may take as long as it likes. */
public interface NameService {
  /** The machine's own resolver. */
  NameService SYSTEM =
      new NameService() {
        @Override
        public List<InetAddress> addressesOf(String name) throws UnknownHostException {
          return List.of(InetAddress.getAllByName(name));
        }

        @Override
        public String nameOf(InetAddress address) throws UnknownHostException {
          // A new object, since each keeps the first name that it has found.
          return InetAddress.getByAddress(address.getAddress()).getCanonicalHostName();
        }
      };

  List<InetAddress> addressesOf(String name) throws UnknownHostException;

  /** Returns what an address claims to be called, or the address as text. */
  String nameOf(InetAddress address) throws UnknownHostException;
}
