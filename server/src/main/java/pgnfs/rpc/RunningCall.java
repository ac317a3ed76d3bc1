package pgnfs.rpc;

import org.jspecify.annotations.Nullable;

/**
 * A call that has gone to the workers, as all do that have to wait.
 *
 * @param arrival by the observer's clock
 * @param thread null while all workers are busy
 */
public record RunningCall(RpcCall call, long arrival, @Nullable Thread thread) {}
