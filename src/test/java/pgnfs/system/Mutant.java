package pgnfs.system;

import static org.assertj.core.api.Assertions.assertThat;

import java.io.IOException;
import java.nio.file.FileSystem;
import java.nio.file.FileSystems;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.util.Map;
import java.util.stream.Stream;
import javax.tools.ToolProvider;

/** Builds a jar with a fault put in, to show that a test would find it. */
final class Mutant {
  private Mutant() {}

  /** Replaces text, which must be there, in one source file of the project. */
  static Path of(Sandbox sandbox, String source, Map<String, String> replacements)
      throws IOException {
    Path original = Dockerfile.PROJECT.resolve(source);
    String text = Files.readString(original);
    for (var replacement : replacements.entrySet()) {
      assertThat(text).contains(replacement.getKey());
      text = text.replace(replacement.getKey(), replacement.getValue());
    }
    Path changed = Files.writeString(sandbox.path(original.getFileName().toString()), text);
    Path jar = Files.copy(Pgnfs.JAR, sandbox.path("mutant.jar"));
    Path classes = Files.createDirectory(sandbox.path("classes"));
    String libraries = jar + ":" + System.getProperty("java.class.path");
    assertThat(
            ToolProvider.getSystemJavaCompiler()
                .run(
                    null,
                    null,
                    null,
                    "-proc:none",
                    "-cp",
                    libraries,
                    "-d",
                    classes.toString(),
                    changed.toString()))
        .isZero();
    try (FileSystem zip = FileSystems.newFileSystem(jar);
        Stream<Path> files = Files.walk(classes)) {
      for (Path file : files.filter(Files::isRegularFile).toList()) {
        Files.copy(
            file,
            zip.getPath(classes.relativize(file).toString()),
            StandardCopyOption.REPLACE_EXISTING);
      }
    }
    return jar;
  }
}
