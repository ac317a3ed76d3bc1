package pgnfs.engine;

import com.google.common.base.Ticker;
import java.util.concurrent.Executor;
import java.util.concurrent.atomic.AtomicLong;
import pgnfs.cache.Caches;
import pgnfs.db.Database;
import pgnfs.leader.Lease;
import pgnfs.maintenance.WriteThrottle;
import pgnfs.write.DiskFull;
import pgnfs.write.GracePeriod;

/**
 * What the volumes of one process share.
 *
 * @param buffered the bytes of heap that all buffered writes hold
 * @param background runs uploads and flushes that no client waits for
 * @param readers reads ahead, and drops what it has no room for
 * @param followers runs maintenance, and at most one catch-up and one tending of each volume
 */
public record Services(
    Database database,
    StorageSettings settings,
    Lease lease,
    Caches caches,
    AtomicLong buffered,
    GracePeriod retention,
    Executor background,
    Executor followers,
    Executor readers,
    Ticker ticker,
    DiskFull diskFull,
    WriteThrottle throttle,
    StorageMeters meters) {}
