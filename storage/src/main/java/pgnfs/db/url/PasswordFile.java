package pgnfs.db.url;

import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.AccessDeniedException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;
import java.util.List;
import java.util.Properties;
import org.postgresql.plugin.AuthenticationPlugin;
import org.postgresql.plugin.AuthenticationRequestType;
import org.postgresql.util.PSQLException;
import org.postgresql.util.PSQLState;
import pgnfs.base.UserError;

/**
 * Gives the driver a file's password at each login, so that a rotated secret needs no restart. It
 * is public because the driver constructs it.
 */
public final class PasswordFile implements AuthenticationPlugin {
  private final Path file;

  public PasswordFile(Properties properties) {
    file = Path.of(properties.getProperty(OwnProperties.PASSWORD_FILE));
  }

  @Override
  public char[] getPassword(AuthenticationRequestType type) throws PSQLException {
    try {
      return passwordIn(file).toCharArray();
    } catch (UserError e) {
      throw new PSQLException(e.getMessage(), PSQLState.CONNECTION_REJECTED, e);
    }
  }

  /** Spaces are part of a password, but blank lines after it are not. */
  static String passwordIn(Path file) {
    List<String> lines =
        read(file, "password file").lines().filter(line -> !line.isBlank()).toList();
    if (lines.size() != 1) {
      throw new UserError(
          "The password file %s must hold just the password, but has %d lines."
              .formatted(file, lines.size()));
    }
    return lines.get(0);
  }

  /** Returns a file's text without the byte order mark that some editors add. */
  static String read(Path file, String kind) {
    String reason;
    try {
      return Files.readString(file).replaceFirst("^\uFEFF", "");
    } catch (NoSuchFileException e) {
      reason = "it does not exist";
    } catch (AccessDeniedException e) {
      reason = "no permission";
    } catch (CharacterCodingException e) {
      reason = "it is not UTF-8";
    } catch (IOException e) {
      reason = e.getMessage();
    }
    throw new UserError("Cannot read the " + kind + " " + file + " (" + reason + ").");
  }
}
