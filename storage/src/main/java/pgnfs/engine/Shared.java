package pgnfs.engine;

import java.util.concurrent.Executor;
import java.util.concurrent.ScheduledExecutorService;
import pgnfs.cache.Caches;
import pgnfs.db.Database;
import pgnfs.leader.Lease;
import pgnfs.write.AnsweredRequests;
import pgnfs.write.Delegations;
import pgnfs.write.DiskFull;
import pgnfs.write.GracePeriod;
import pgnfs.write.GroupCommit;
import pgnfs.write.LockWaits;
import pgnfs.write.WriteBuffer;
import pgnfs.write.WritePath;

/** What all the volumes of a process share. */
public record Shared(
    Database database,
    StorageSettings settings,
    Lease lease,
    Caches caches,
    WriteBuffer.Budget budget,
    LockWaits.Limits waiters,
    AnsweredRequests.Loaded answers,
    GracePeriod grace,
    Delegations.All delegations,
    DiskFull diskFull,
    WritePath.Throttle throttle,
    GroupCommit.Observer observer,
    ScheduledExecutorService appliers,
    Executor uploaders,
    Executor readers,
    Executor followers,
    Executor recoverers) {}
