package pgnfs.system;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.Pattern;

/** A page of the manual, whose commands a test runs. */
record Page(String name) {
  /** Returns its blocks of code in one language, in their order. */
  List<String> blocks(String language) throws IOException {
    return Pattern.compile("(?s)```" + language + "\n(.*?)```")
        .matcher(Files.readString(Path.of("../../docs", name)))
        .results()
        .map(block -> block.group(1))
        .toList();
  }
}
