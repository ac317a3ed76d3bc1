package pgnfs.system;

import java.nio.file.Files;
import java.nio.file.Path;
import pgnfs.launch.Outcome;

/** The user-space NFSv3 client of libnfs-utils. Paths start with the volume's name. */
record Libnfs(Sandbox sandbox, int port) {
  Libnfs {
    Needs.programs("nfs-cp", "nfs-ls", "nfs-cat");
  }

  Outcome put(Path local, String path) throws Exception {
    return sandbox.run("nfs-cp", local.toString(), url(path));
  }

  Outcome write(String path, String text) throws Exception {
    return put(Files.writeString(sandbox.path("upload"), text), path);
  }

  Outcome get(String path, Path local) throws Exception {
    return sandbox.run("nfs-cp", url(path), local.toString());
  }

  Outcome cat(String path) throws Exception {
    return sandbox.run("nfs-cat", url(path));
  }

  Outcome list(String path) throws Exception {
    return sandbox.run("nfs-ls", url(path));
  }

  private String url(String path) {
    return "nfs://127.0.0.1/" + path + "?version=3&nfsport=" + port + "&mountport=" + port;
  }
}
