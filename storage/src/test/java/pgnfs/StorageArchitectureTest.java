package pgnfs;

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
import pgnfs.fs.FileSystem;
import pgnfs.testing.ClassCycles;

/** Keeps the arrows between the packages of storage that docs/architecture.md describes. */
class StorageArchitectureTest {
  /** A package may use those after its arrow, and whatever those may use. */
  private static final String ARROWS =
      """
      base.pem    -> base
      fs          -> base
      model       -> fs
      posix       -> model
      cache       -> model
      db.url      -> base.pem
      db          -> db.url
      store       -> db model
      leader      -> db fs
      read        -> store cache posix leader
      write       -> read
      maintenance -> store
      admin       -> store
      transfer    -> posix store admin
      replica     -> store
      engine      -> write maintenance admin
      volume      -> engine
      embedded    -> db.url
      """;

  private static final JavaClasses MAIN =
      new ClassFileImporter()
          .importUrl(FileSystem.class.getProtectionDomain().getCodeSource().getLocation());

  @Test
  void packageUsesOnlyWhatFollowsItsArrow() {
    MutableGraph<String> arrows = GraphBuilder.directed().build();
    for (String line : ARROWS.lines().toList()) {
      List<String> words = Splitter.on(' ').omitEmptyStrings().splitToList(line);
      words
          .subList(2, words.size())
          .forEach(used -> arrows.putEdge("pgnfs." + words.get(0), "pgnfs." + used));
    }
    assertThat(MAIN).map(JavaClass::getPackageName).hasSameElementsAs(arrows.nodes());

    Set<String> wrong = new TreeSet<>();
    for (JavaClass user : MAIN) {
      Set<String> allowed = Graphs.reachableNodes(arrows, user.getPackageName());
      for (Dependency use : user.getDirectDependenciesFromSelf()) {
        JavaClass used = use.getTargetClass().getBaseComponentType();
        if (used.getPackageName().startsWith("pgnfs") && !allowed.contains(used.getPackageName())) {
          wrong.add(user.getName() + " -> " + used.getName());
        }
      }
    }
    assertThat(wrong).isEmpty();
  }

  /** A cycle of classes that spanned two packages would be a cycle of those packages too. */
  @Test
  void noCycleSpansTwoPackages() {
    slices().matching("pgnfs.(**)").should().beFreeOfCycles().check(MAIN);
  }

  /** The largest are a file's permissions, the caches, and a server's maintenance. */
  @Test
  void cyclesOfClassesStaySmall() {
    assertThat(ClassCycles.largerThan(4, MAIN)).isEmpty();
  }
}
