package pgnfs.testing;

import com.google.common.collect.Sets;
import com.google.common.graph.GraphBuilder;
import com.google.common.graph.Graphs;
import com.google.common.graph.MutableGraph;
import com.tngtech.archunit.core.domain.Dependency;
import com.tngtech.archunit.core.domain.JavaClass;
import com.tngtech.archunit.core.domain.JavaClasses;
import java.util.HashSet;
import java.util.Set;

/**
 * Finds the classes that depend on each other. A nested class counts as the one that it lies in.
 */
public final class ClassCycles {
  private ClassCycles() {}

  /** Returns the names in each strongly connected component that has more than so many classes. */
  public static Set<Set<String>> largerThan(int size, JavaClasses classes) {
    MutableGraph<String> uses = GraphBuilder.directed().allowsSelfLoops(true).build();
    for (JavaClass user : classes) {
      for (Dependency use : user.getDirectDependenciesFromSelf()) {
        uses.putEdge(topLevel(user), topLevel(use.getTargetClass().getBaseComponentType()));
      }
    }
    Set<Set<String>> cycles = new HashSet<>();
    for (String name : uses.nodes()) {
      Set<String> used = Graphs.reachableNodes(uses, name);
      Set<String> users = Graphs.reachableNodes(Graphs.transpose(uses), name);
      cycles.add(Set.copyOf(Sets.intersection(used, users)));
    }
    cycles.removeIf(cycle -> cycle.size() <= size);
    return cycles;
  }

  private static String topLevel(JavaClass type) {
    return type.getName().replaceFirst("\\$.*", "");
  }
}
