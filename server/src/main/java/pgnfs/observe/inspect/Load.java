package pgnfs.observe.inspect;

import pgnfs.observe.metrics.CallTally;

/** The calls that were answered for one client, user, volume or file. Bytes include headers. */
public record Load(
    double callsPerSecond,
    double meanCallSeconds,
    double receivedBytesPerSecond,
    double sentBytesPerSecond) {
  static Load of(CallTally.Sum sum, double seconds) {
    return new Load(
        sum.calls() / seconds,
        sum.nanos() / 1e9 / sum.calls(),
        sum.receivedBytes() / seconds,
        sum.sentBytes() / seconds);
  }
}
