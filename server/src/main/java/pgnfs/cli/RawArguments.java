package pgnfs.cli;

import com.google.common.base.Splitter;
import java.io.IOException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.stream.Stream;
import pgnfs.base.Bytes;
import pgnfs.fs.FsException;
import pgnfs.transfer.Exclusion;
import pgnfs.transfer.Place;
import pgnfs.transfer.TreePath;
import picocli.CommandLine.TypeConversionException;

/**
 * Recovers the bytes of a path on the command line. Java decodes arguments by the locale, so with
 * LANG=C all that is not ASCII is lost before {@code main}. Linux still has the original.
 */
final class RawArguments {
  private static final Path COMMAND_LINE = Path.of("/proc/self/cmdline");

  private RawArguments() {}

  static Place place(String argument) {
    if (argument.isEmpty()) {
      throw new TypeConversionException("expected a path or -, not an empty word");
    }
    return new Place(bytesOf(argument));
  }

  static TreePath treePath(String argument) {
    try {
      return TreePath.parse(bytesOf(argument));
    } catch (FsException e) {
      throw new TypeConversionException(
          "expected a path with no .. and no name of more than 255 bytes");
    }
  }

  static Exclusion exclusion(String argument) {
    try {
      return Exclusion.parse(bytesOf(argument));
    } catch (IllegalArgumentException e) {
      throw new TypeConversionException(
          "expected a pattern such as '*.tmp' or '/logs/[0-9]*', not '" + argument + "'");
    }
  }

  private static Bytes bytesOf(String argument) {
    Charset locale = Charset.forName(System.getProperty("sun.jnu.encoding", "UTF-8"));
    if (argument.indexOf('\uFFFD') < 0) {
      return locale.newEncoder().canEncode(argument)
          ? Bytes.wrap(argument.getBytes(locale))
          : Bytes.utf8(argument);
    }
    List<Bytes> candidates =
        typed()
            .map(word -> word.replaceFirst("^--[a-z-]+=", "").getBytes(StandardCharsets.ISO_8859_1))
            .filter(word -> new String(word, locale).equals(argument))
            .map(Bytes::wrap)
            .distinct()
            .toList();
    if (candidates.size() != 1) {
      throw new TypeConversionException("the locale cannot decode this path: set LC_ALL=C.UTF-8");
    }
    return candidates.get(0);
  }

  private static Stream<String> typed() {
    try {
      return Splitter.on('\0')
          .splitToStream(Files.readString(COMMAND_LINE, StandardCharsets.ISO_8859_1));
    } catch (IOException e) {
      return Stream.empty();
    }
  }
}
