package pgnfs.system;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import pgnfs.launch.Child;
import pgnfs.launch.Launcher;
import pgnfs.launch.Outcome;
import pgnfs.launch.Server;
import pgnfs.testing.TestDatabase;

/** Runs the built jar: on which Java, as which user and with which variables. */
final class Pgnfs implements Launcher {
  static final Path JAR = Path.of(System.getProperty("pgnfs.jar"));
  static final Path JAVA = Path.of(System.getProperty("java.home"), "bin", "java");
  static final String HEAP = "-Xmx512m";

  private final Sandbox sandbox;
  private final Map<String, String> variables = new HashMap<>();
  private List<String> prefix = List.of();
  private Path java = JAVA;
  private Path jar = JAR;

  private Pgnfs(Sandbox sandbox) {
    this.sandbox = sandbox;
    variables.put("PGNFS_ENGINE", Needs.ENGINE);
    variables.put("PGNFS_HTTP_PORT", "0");
  }

  static Pgnfs on(Sandbox sandbox, TestDatabase database) {
    return on(sandbox, database.url());
  }

  static Pgnfs on(Sandbox sandbox, String url) {
    return new Pgnfs(sandbox).with("PGNFS_DATABASE", url);
  }

  static Pgnfs on(Sandbox sandbox, DataDirectory directory) {
    return new Pgnfs(sandbox).with("PGNFS_DATA_DIR", directory.toString());
  }

  /** As a user other than root, with no settings and an empty home directory. */
  static Pgnfs asOrdinaryUser(Sandbox sandbox, Path home) throws IOException {
    var pgnfs = new Pgnfs(sandbox).with("HOME", Files.createDirectory(home).toString());
    pgnfs.jar =
        Files.copy(pgnfs.jar, sandbox.path("pgnfs.jar"), StandardCopyOption.REPLACE_EXISTING);
    Files.setPosixFilePermissions(pgnfs.jar, PosixFilePermissions.fromString("rw-r--r--"));
    Needs.giveAway(home);
    pgnfs.prefix = Needs.unprivileged();
    return pgnfs;
  }

  Pgnfs with(String variable, String value) {
    variables.put(variable, value);
    return this;
  }

  Pgnfs fromJar(Path other) {
    jar = other;
    return this;
  }

  Pgnfs onJava(Path program) {
    java = program;
    return this;
  }

  /** Runs Java through another program, such as setsid. */
  Pgnfs through(String... command) {
    prefix = List.of(command);
    return this;
  }

  private List<String> command() {
    List<String> command = new ArrayList<>(prefix);
    // These processes are short-lived, so the optimizing compiler would only cost time.
    command.addAll(List.of(java.toString(), HEAP, "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"));
    if (java.equals(JAVA) && jar.equals(JAR)) {
      command.addAll(ClassArchive.options());
    }
    command.addAll(List.of("-jar", jar.toString()));
    return command;
  }

  Child start(String... arguments) throws IOException {
    return start(List.of(arguments));
  }

  @Override
  public Child start(List<String> arguments) throws IOException {
    List<String> command = command();
    command.addAll(arguments);
    return sandbox.start(command, variables);
  }

  /** Runs a bash script, in which and below which {@code pgnfs} is this command. */
  Outcome shell(String script) throws Exception {
    return startShell(script).finish();
  }

  Child startShell(String script) throws IOException {
    String prelude = "pgnfs() { %s \"$@\"; }; export -f pgnfs\n".formatted(commandLine());
    Map<String, String> all = new HashMap<>(variables);
    all.put("SHELL", "/bin/bash");
    return sandbox.start(List.of("/bin/bash", "-euo", "pipefail", "-c", prelude + script), all);
  }

  /** Returns this command as words for a shell. */
  String commandLine() {
    return "'" + String.join("' '", command()) + "'";
  }

  Outcome run(String... arguments) throws Exception {
    return start(arguments).finish();
  }

  /** Starts a server on a free port, and waits until it serves. */
  Server serve(String... flags) throws Exception {
    return new Server(this, List.of(flags));
  }
}
