package pgnfs.testing;

import com.google.common.base.Suppliers;
import java.util.function.Supplier;
import pgnfs.db.Database;

/**
 * A database that has pgnfs's tables, on a server with no Citus. Copying it takes a fraction of the
 * time that the migrations do.
 */
final class Template {
  private static final Supplier<String> NAME = Suppliers.memoize(Template::make);

  private Template() {}

  /** Makes a database in which all belongs to the role of the same name. */
  static void copyTo(String name) {
    String template = NAME.get();
    TestDatabase.administer(
        "CREATE DATABASE %1$s OWNER %1$s TEMPLATE %2$s".formatted(name, template));
    TestCluster.run(
        TestServer.administratorOf(name),
        // Unless a superuser gives it, a table goes only to a role that may create in its schema.
        "ALTER SCHEMA pgnfs_store OWNER TO " + name,
        "ALTER SCHEMA pgnfs OWNER TO " + name,
        "REASSIGN OWNED BY %s TO %s".formatted(template, name));
  }

  private static String make() {
    TestDatabase template = TestDatabase.createEmpty();
    TestServer.atExit(template::close);
    Database.open(template.address(), 1).close();
    // Or it would be reassigned with the first copy's tables.
    TestDatabase.administer("ALTER DATABASE %s OWNER TO CURRENT_USER".formatted(template.name()));
    return template.name();
  }
}
