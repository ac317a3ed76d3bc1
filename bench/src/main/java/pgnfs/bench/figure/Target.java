package pgnfs.bench.figure;

import org.jspecify.annotations.Nullable;

/** The least that a figure should be, and what it is hoped to be. */
public record Target(double floor, @Nullable Double goal) {
  public static Target floor(double floor) {
    return new Target(floor, null);
  }

  String verdict(double value) {
    if (value < floor) {
      return "**below the floor**";
    }
    return goal != null && value >= goal ? "goal met" : "floor met";
  }
}
