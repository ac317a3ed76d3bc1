package pgnfs.system;

import com.google.common.base.Splitter;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import pgnfs.launch.Child;
import pgnfs.launch.Outcome;

/**
 * Runs an {@link Image} as an engine would, on a {@link PrivateMachine}'s network: as process 1,
 * with no capabilities and only its own variables, and able to write only where something is
 * mounted.
 */
final class Container {
  /** The root is put together on /mnt, in a mount namespace that ends with the container. */
  private static final String SETUP =
      """
      PATH=/usr/sbin:/usr/bin:/sbin:/bin
      mount --rbind / /mnt
      mount -t proc proc /mnt/proc
      for hidden in tmp run var/lib; do mount -t tmpfs -o mode=755 none /mnt/$hidden; done
      for own in usr/local/bin usr/local/lib etc/passwd; do mount --bind "$0/$own" /mnt/$own; done
      %s
      mount -o remount,bind,ro /mnt
      exec chroot /mnt setpriv --no-new-privs --bounding-set=-all --pdeathsig=keep "$@"
      """;

  private final Sandbox sandbox;
  private final PrivateMachine machine;
  private final Image image;
  private final Map<String, String> variables;
  private final List<String> mounts = new ArrayList<>();
  private List<String> entryPoint;
  private List<String> arguments;
  private String user;
  private String groups = "--clear-groups";

  Container(Sandbox sandbox, PrivateMachine machine, Image image) {
    Needs.programs("chroot", "setpriv");
    this.sandbox = sandbox;
    this.machine = machine;
    this.image = image;
    variables = new HashMap<>(image.variables());
    entryPoint = image.entryPoint();
    arguments = image.arguments();
    user = image.user();
  }

  Container with(String variable, String value) {
    variables.put(variable, value);
    return this;
  }

  /** An empty list leaves the image's own, here and for {@link #arguments}. */
  Container entryPoint(List<String> words) {
    entryPoint = words.isEmpty() ? entryPoint : words;
    return this;
  }

  Container arguments(List<String> words) {
    arguments = words.isEmpty() ? arguments : words;
    return this;
  }

  Container user(String uidAndGid) {
    user = uidAndGid;
    return this;
  }

  Container alsoInGroup(int gid) {
    groups = "--groups=" + gid;
    return this;
  }

  /** The JVM takes this for what it would read from the container's control group. */
  Container memoryLimit(String size) {
    return with("JAVA_OPTS", "-XX:MaxRAM=" + size);
  }

  Container volume(Path directory, String target) {
    return mount("--bind '" + directory + "'", target);
  }

  /** As in Docker, nothing there can be executed unless the options say so. */
  Container tmpfs(String target, String options) {
    return mount("-t tmpfs -o noexec," + options + " none", target);
  }

  Container knowsHost(String name, String address) throws IOException {
    Path hosts = Files.writeString(image.files().resolve("etc/hosts"), address + " " + name + "\n");
    mounts.add("mount --bind '" + hosts + "' /mnt/etc/hosts");
    return this;
  }

  private Container mount(String what, String target) {
    // /var/run is an absolute link, which would lead out of the new root.
    String place = "/mnt" + target.replaceFirst("^/var/run/", "/run/");
    mounts.add("mkdir -p '%2$s'; mount %1$s '%2$s'".formatted(what, place));
    return this;
  }

  Child start() throws IOException {
    List<String> command = new ArrayList<>(entryPoint);
    command.addAll(arguments);
    return start(command);
  }

  /** Runs another command with the same variables and volumes. */
  Outcome exec(String... command) throws Exception {
    return start(List.of(command)).finish();
  }

  private Child start(List<String> command) throws IOException {
    List<String> ids = Splitter.on(':').splitToList(user);
    List<String> line = new ArrayList<>(List.of(machine.entry()));
    line.addAll(List.of("unshare", "--mount", "--pid", "--ipc", "--kill-child", "sh", "-ec"));
    line.addAll(List.of(SETUP.formatted(String.join("\n", mounts)), image.files().toString()));
    line.addAll(List.of("--reuid=" + ids.get(0), "--regid=" + ids.get(1), groups, "env", "-i"));
    variables.forEach((name, value) -> line.add(name + "=" + value));
    line.addAll(command);
    return sandbox.start(line, Map.of());
  }

  /** Sends SIGTERM to a started container's process 1, and waits for it. */
  static Outcome stop(Child started) throws Exception {
    ProcessHandle.of(started.pid()).orElseThrow().children().forEach(ProcessHandle::destroy);
    return started.finish();
  }
}
