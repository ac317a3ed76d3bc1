package pgnfs.system;

import java.io.IOException;
import pgnfs.launch.Server;

/** What gets SIGKILL in a crash test. */
enum Victim {
  PGNFS,
  POSTGRES,
  BOTH;

  void kill(Server server, DataDirectory directory) throws IOException {
    if (this != POSTGRES) {
      server.kill();
    }
    if (this != PGNFS) {
      directory.killPostgres();
    }
  }

  /** Does what an operator would. A server that is still running needs no help. */
  void recover(Server server) throws Exception {
    if (this != POSTGRES) {
      server.start();
    }
  }
}
