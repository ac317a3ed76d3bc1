package pgnfs.observe;

import java.util.List;
import org.jspecify.annotations.Nullable;
import pgnfs.observe.inspect.Eviction;
import pgnfs.observe.inspect.Holdings;
import pgnfs.observe.inspect.LockView;
import pgnfs.observe.inspect.OpenView;
import pgnfs.observe.inspect.TopView;

/**
 * The answer to a {@link Question}: the part for its verb, or else a sentence that says why not.
 */
record Answer(
    @Nullable String refusal,
    @Nullable TopView top,
    Holdings.@Nullable Listing<LockView> locks,
    Holdings.@Nullable Listing<OpenView> opens,
    @Nullable List<String> machines,
    @Nullable List<Eviction> evicted) {
  static Answer refusing(String sentence) {
    return new Answer(sentence, null, null, null, null, null);
  }

  static Answer ofTop(TopView top) {
    return new Answer(null, top, null, null, null, null);
  }

  static Answer ofLocks(Holdings.Listing<LockView> locks) {
    return new Answer(null, null, locks, null, null, null);
  }

  static Answer ofOpens(Holdings.Listing<OpenView> opens) {
    return new Answer(null, null, null, opens, null, null);
  }

  static Answer ofMachines(List<String> machines) {
    return new Answer(null, null, null, null, machines, null);
  }

  static Answer ofEvicted(List<Eviction> evicted) {
    return new Answer(null, null, null, null, null, evicted);
  }
}
