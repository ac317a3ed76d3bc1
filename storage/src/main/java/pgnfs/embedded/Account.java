package pgnfs.embedded;

import com.sun.security.auth.module.UnixSystem;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import pgnfs.base.UserError;

/**
 * The operating-system user that PostgreSQL runs as: the caller, unless that is root, whom
 * PostgreSQL refuses.
 *
 * <p>Root's data directory may lie below one that only root can enter, such as /root. Rather than
 * loosen that, root opens the directory and hands the descriptor down. PostgreSQL then reaches it
 * through /proc, which asks for no permission on the directories above.
 *
 * @param other null when programs run as the caller
 */
record Account(@Nullable Ids other) {
  private static final String INHERITED_DIRECTORY = "/proc/self/fd/9";
  private static final List<String> STAND_INS = List.of("postgres", "nobody");

  record Ids(int uid, int gid) {}

  /** How a program ended, and its standard output and error together. */
  record Result(boolean succeeded, String output) {}

  static boolean isRoot() {
    // UnixSystem reports uid 0 for a user that the password file lacks, so ask for the name too.
    var system = new UnixSystem();
    return system.getUid() == 0 && system.getUsername() != null;
  }

  /** The account for a cluster, which need not exist yet. Root uses its owner if it has one. */
  static Account forCluster(Path cluster) throws IOException {
    if (!isRoot()) {
      return new Account(null);
    }
    if (!execute(List.of("sh", "-c", "setpriv --reuid=0 true"), "").succeeded()) {
      throw new UserError(
          "PostgreSQL does not run as root: install setpriv (in util-linux), run pgnfs as an"
              + " ordinary user, or give --database.");
    }
    if (Files.exists(cluster) && owner(cluster).uid() != 0) {
      return new Account(owner(cluster));
    }
    for (String name : STAND_INS) {
      Result uid = execute(List.of("id", "-u", name), "");
      if (uid.succeeded()) {
        return new Account(new Ids(number(uid), number(execute(List.of("id", "-g", name), ""))));
      }
    }
    throw new UserError(
        "PostgreSQL does not run as root, and there is no user called postgres or nobody.");
  }

  private static int number(Result result) {
    return Integer.parseUnsignedInt(result.output().strip());
  }

  private static Ids owner(Path path) throws IOException {
    return new Ids(
        (int) Files.getAttribute(path, "unix:uid"), (int) Files.getAttribute(path, "unix:gid"));
  }

  /** Gives a tree to this account, unless it has it. */
  void own(Path tree) throws IOException {
    if (other == null || owner(tree).uid() == other.uid()) {
      return;
    }
    try (Stream<Path> paths = Files.walk(tree)) {
      // The top comes last, so that work which was cut short is done again.
      for (Path path : paths.sorted(Comparator.reverseOrder()).toList()) {
        Files.setAttribute(path, "unix:gid", other.gid(), LinkOption.NOFOLLOW_LINKS);
        Files.setAttribute(path, "unix:uid", other.uid(), LinkOption.NOFOLLOW_LINKS);
      }
    }
  }

  /** How a program that is {@linkplain #run run} on a directory must name it. */
  String nameOf(Path directory) {
    return other == null ? directory.toString() : INHERITED_DIRECTORY;
  }

  /** Runs a program as this account, with a directory that it may reach by {@link #nameOf}. */
  Result run(Path directory, List<String> command, String input) throws IOException {
    // What the program leaves running inherits the lock. A system without flock has no containers.
    String locked = "exec 8<\"$0\"; flock --shared 8 2>/dev/null; exec \"$@\"";
    List<String> line = new ArrayList<>(List.of("sh", "-c", locked, directory.toString()));
    if (other != null) {
      line.addAll(List.of("sh", "-c", "exec \"$@\" 9<\"$0\"", directory.toString(), "setpriv"));
      line.add("--reuid=" + Integer.toUnsignedString(other.uid()));
      line.add("--regid=" + Integer.toUnsignedString(other.gid()));
      line.addAll(List.of("--clear-groups", "--no-new-privs"));
    }
    line.addAll(command);
    return execute(line, input);
  }

  /** Tells whether anything that was {@linkplain #run run} on the directory is still running. */
  static boolean isLocked(Path directory) throws IOException {
    String script = "flock --nonblock --conflict-exit-code 75 \"$0\" true; [ $? = 75 ]";
    return execute(List.of("sh", "-c", script, directory.toString()), "").succeeded();
  }

  private static Result execute(List<String> command, String input) throws IOException {
    var builder = new ProcessBuilder(command).directory(new File("/")).redirectErrorStream(true);
    // PGPORT, PGDATA and the like are meant for some other server.
    builder.environment().keySet().removeIf(name -> name.startsWith("PG"));
    builder.environment().put("LC_ALL", "C");
    Process process = builder.start();
    try (var stdin = process.getOutputStream()) {
      stdin.write(input.getBytes(StandardCharsets.UTF_8));
    }
    try (var stdout = process.getInputStream()) {
      String output = new String(stdout.readAllBytes(), StandardCharsets.UTF_8);
      return new Result(process.onExit().join().exitValue() == 0, output);
    }
  }
}
