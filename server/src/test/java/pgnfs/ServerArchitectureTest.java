package pgnfs;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;
import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.base.Splitter;
import com.google.common.graph.GraphBuilder;
import com.google.common.graph.Graphs;
import com.google.common.graph.MutableGraph;
import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.junit.jupiter.api.Test;
import pgnfs.testing.ClassCycles;

/** Keeps the arrows between the packages of the server that docs/architecture.md describes. */
class ServerArchitectureTest {
  /**
   * A package may use those after its arrow, and whatever those may use. A package that is not
   * named counts as the one that it lies in. The parts of access are export and handle. Of the
   * protocols, observe wants only the names of their statuses.
   */
  private static final String ARROWS =
      """
      fs              -> base
      net             -> base
      watch           -> base
      tls             -> watch
      xdr             -> fs
      kerberos        -> watch fs
      access.identity -> fs
      handle          -> fs
      export          -> access.identity watch
      access          -> export handle
      rpc             -> net tls xdr access
      rpc.gss         -> rpc kerberos
      lock            -> access
      state           -> lock
      portmap         -> rpc
      mount           -> rpc
      nfs3            -> rpc state
      nfs4            -> rpc state
      nlm             -> portmap state
      observe         -> nfs3 nfs4 nlm volume engine admin maintenance store db
      """;

  /** These wire the others together, so they may use any, and none may use them. */
  private static final List<String> WIRING = List.of("cli", "nfs4j");

  private static final JavaClasses MAIN =
      new ClassFileImporter()
          .importUrl(Main.class.getProtectionDomain().getCodeSource().getLocation());

  @Test
  void packageUsesOnlyWhatFollowsItsArrow() {
    MutableGraph<String> arrows = GraphBuilder.directed().build();
    WIRING.forEach(arrows::addNode);
    for (String line : ARROWS.lines().toList()) {
      List<String> words = Splitter.on(' ').omitEmptyStrings().splitToList(line);
      words.subList(2, words.size()).forEach(used -> arrows.putEdge(words.get(0), used));
    }

    Set<String> wrong = new TreeSet<>();
    for (JavaClass user : MAIN) {
      String from = nodeOf(user, arrows.nodes());
      if (WIRING.contains(from) || user.getPackageName().equals("pgnfs")) {
        continue;
      }
      assertThat(arrows.nodes()).as("the packages that have an arrow").contains(from);
      Set<String> allowed = Graphs.reachableNodes(arrows, from);
      for (Dependency use : user.getDirectDependenciesFromSelf()) {
        JavaClass used = use.getTargetClass().getBaseComponentType();
        if (used.getName().startsWith("pgnfs.")
            && !allowed.contains(nodeOf(used, arrows.nodes()))) {
          wrong.add(user.getName() + " -> " + used.getName());
        }
      }
    }
    assertThat(MAIN.contain(Main.class)).isTrue();
    assertThat(wrong).isEmpty();
  }

  /** A cycle of classes that spanned two packages would be a cycle of those packages too. */
  @Test
  void noCycleSpansTwoPackages() {
    slices().matching("pgnfs.(**)").should().beFreeOfCycles().check(MAIN);
  }

  /** The largest is the record of an NFSv4 client: its sessions, owners, opens and locks. */
  @Test
  void cyclesOfClassesStaySmall() {
    assertThat(ClassCycles.largerThan(6, MAIN)).isEmpty();
  }

  @Test
  void noProtocolSeesTheDatabase() {
    noClasses()
        .that()
        .resideOutsideOfPackages("pgnfs.cli..", "pgnfs.observe..")
        .should()
        .dependOnClassesThat()
        .resideInAnyPackage("pgnfs.db..", "pgnfs.store..", "java.sql..", "org.postgresql..")
        .check(MAIN);
  }

  @Test
  void onlyTheTransportSeesNetty() {
    noClasses()
        .that()
        .resideOutsideOfPackage("pgnfs.net")
        .should()
        .dependOnClassesThat()
        .resideInAPackage("io.netty..")
        .check(MAIN);
  }

  /** Returns the innermost of a class's packages that has a node, or else the outermost. */
  private static String nodeOf(JavaClass type, Set<String> nodes) {
    String name = type.getPackageName().replaceFirst("^pgnfs\\.", "");
    while (!nodes.contains(name) && name.contains(".")) {
      name = name.substring(0, name.lastIndexOf('.'));
    }
    return name;
  }
}
