package pgnfs.cli;

import java.nio.file.Path;
import org.jspecify.annotations.Nullable;
import pgnfs.base.UserError;
import pgnfs.db.url.DatabaseAddress;
import picocli.CommandLine.Option;

/** The flags that name a database which is not the embedded one. */
public class ExternalDatabaseOptions {
  @Option(
      names = "--database",
      paramLabel = "URL",
      description =
          "An existing database, as postgres://... or jdbc:postgresql://... The PG* variables and ~/.pgpass give what it leaves out.")
  @Nullable String url;

  @Option(
      names = "--password-file",
      paramLabel = "FILE",
      description = "A file that holds the password for --database. It is read at each login.")
  @Nullable Path passwordFile;

  public DatabaseAddress externalAddress() {
    if (url == null) {
      throw new UserError("This command needs a database: give --database or PGNFS_DATABASE.");
    }
    var address = DatabaseAddress.parse(url, System.getenv());
    return passwordFile == null ? address : address.withPasswordIn(passwordFile);
  }
}
