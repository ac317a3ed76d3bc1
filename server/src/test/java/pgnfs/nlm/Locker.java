package pgnfs.nlm;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.function.Consumer;
import pgnfs.base.Bytes;
import pgnfs.wire.RpcClient;
import pgnfs.xdr.XdrReader;
import pgnfs.xdr.XdrWriter;

/** A process that locks one file by NLM. */
record Locker(RpcClient rpc, String host, int process, Bytes file, long offset, long length) {
  static final int NLM = 100_021;
  static final Bytes COOKIE = Bytes.utf8("cookie");

  Locker range(long first, long count) {
    return new Locker(rpc, host, process, file, first, count);
  }

  int lock() {
    return lockInState(1);
  }

  int lockInState(int state) {
    return status(2, lockArguments(false, true, false, state));
  }

  int share() {
    return status(2, lockArguments(false, false, false, 1));
  }

  int await() {
    return status(2, lockArguments(true, true, false, 1));
  }

  /** Sends no state, like Linux. */
  int reclaim() {
    return status(2, lockArguments(false, true, true, 0));
  }

  int cancel() {
    return status(3, out -> write(out.writeOpaque(COOKIE).writeBoolean(true).writeBoolean(true)));
  }

  int unlock() {
    return status(4, out -> write(out.writeOpaque(COOKIE)));
  }

  /** Returns the results after the cookie. */
  XdrReader test() {
    return results(1, out -> write(out.writeOpaque(COOKIE).writeBoolean(true)));
  }

  Consumer<XdrWriter> lockArguments(boolean waits, boolean exclusive, boolean reclaims, int state) {
    return out ->
        write(out.writeOpaque(COOKIE).writeBoolean(waits).writeBoolean(exclusive))
            .writeBoolean(reclaims)
            .writeInt(state);
  }

  XdrWriter write(XdrWriter out) {
    return out.writeString(host)
        .writeOpaque(file)
        .writeString(process + "@" + host)
        .writeInt(process)
        .writeLong(offset)
        .writeLong(length);
  }

  int status(int procedure, Consumer<XdrWriter> arguments) {
    return results(procedure, arguments).readInt();
  }

  XdrReader call(int procedure, Consumer<XdrWriter> arguments) {
    try {
      return rpc.call(NLM, 4, procedure, arguments);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private XdrReader results(int procedure, Consumer<XdrWriter> arguments) {
    XdrReader results = call(procedure, arguments);
    assertThat(results.readOpaque()).isEqualTo(COOKIE);
    return results;
  }
}
