package pgnfs.observe;

/** What happened in about a second, by the second. */
public record Rates(
    double callsPerSecond, double receivedBytesPerSecond, double sentBytesPerSecond) {
  static final Rates NONE = new Rates(0, 0, 0);

  static Rates of(long calls, long receivedBytes, long sentBytes, double seconds) {
    return new Rates(calls / seconds, receivedBytes / seconds, sentBytes / seconds);
  }

  Rates plus(Rates other) {
    return new Rates(
        callsPerSecond + other.callsPerSecond,
        receivedBytesPerSecond + other.receivedBytesPerSecond,
        sentBytesPerSecond + other.sentBytesPerSecond);
  }
}
