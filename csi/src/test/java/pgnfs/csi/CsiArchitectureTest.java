package pgnfs.csi;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import org.junit.jupiter.api.Test;

/** Keeps the borders between the driver's packages that docs/architecture.md describes. */
class CsiArchitectureTest {
  private static final JavaClasses MAIN =
      new ClassFileImporter()
          .withImportOption(location -> !location.contains("/csi/v1/"))
          .importUrl(Main.class.getProtectionDomain().getCodeSource().getLocation());

  @Test
  void pluginsKnowNothingOfEachOther() {
    slices()
        .matching("pgnfs.csi.(controller|node|endpoint)")
        .should()
        .notDependOnEachOther()
        .check(MAIN);
  }

  @Test
  void nodeNeverSeesTheDatabase() {
    noClasses()
        .that()
        .resideInAnyPackage("pgnfs.csi.node", "pgnfs.csi.rpc")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("pgnfs.admin", "pgnfs.db..", "pgnfs.store", "java.sql")
        .check(MAIN);
  }
}
