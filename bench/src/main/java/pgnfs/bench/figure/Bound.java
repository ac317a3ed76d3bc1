package pgnfs.bench.figure;

/** The range in which a figure should lie. */
public record Bound(double limit, boolean isUpper) {
  public static Bound under(double limit) {
    return new Bound(limit, true);
  }

  public static Bound atLeast(double limit) {
    return new Bound(limit, false);
  }

  boolean admits(double value) {
    return isUpper ? value < limit : value >= limit;
  }

  @Override
  public String toString() {
    return (isUpper ? "under " : "at least ") + Report.format(limit);
  }
}
