-- All of pgnfs's advisory locks. Whoever waits for two takes them in this order; v is the volume.
--
--   1. the migration  "pgnfs" in ASCII           exclusive to upgrade, shared to rely on the schema
--   2. an import      a hash of v and its path   only ever tried, and held by the session
--      a snapshot's id  a hash of it             whoever takes a snapshot of a claim
--   3. the clock      (hash of v, 0)             whoever follows the clock or takes a scheduled snapshot
--   4. the writers    ~v                         shared by SQL writers, maintenance and a fork's maker; exclusive to restore or purge
--   5. the journal    journal_lock               shared by SQL writers; an append only tries for it
--   6. the sequences  (0, 0)                     whoever finds them behind a volume
--   7. a gate         gate_lock                  held by the server, and only looked at by SQL writers
--      then the rows of names and files
--   8. equal bytes    (hash of v, hash of them)  an upload to a volume with dedup, which takes no other
--   9. the log        v                          whoever adds a row, in the order of v; also the writer's turn
--
-- A server's token, a pin's holder and the measurer of the disk (set_disk_limit) are locks too. They
-- show that a session is alive, and nobody waits for them. Nor does anybody for waiters_lock, which
-- shows the server that an SQL writer is waiting for its tail.
--
-- The server holds a gate and the writer's turn on connections that do nothing else, so PostgreSQL
-- cannot see a deadlock through them. Hence both end by a timeout, the commit under them waits 2 ms at
-- most, and the writer ends its turn before it fences the volume, which needs the log's lock.

CREATE OR REPLACE FUNCTION journal_lock(p_volume bigint) RETURNS bigint LANGUAGE sql IMMUTABLE RETURN p_volume # 1;

-- Shared by a transaction that forks a volume of the pool. Blob GC only tries for it.
CREATE OR REPLACE FUNCTION pool_lock(p_pool bigint) RETURNS bigint LANGUAGE sql IMMUTABLE RETURN p_pool # 3;

-- Held by the session that replicates to a volume, before any other. Maintenance only tries for it.
CREATE OR REPLACE FUNCTION copy_lock(p_volume bigint) RETURNS bigint LANGUAGE sql IMMUTABLE RETURN p_volume # 4;

CREATE OR REPLACE FUNCTION waiters_lock(p_volume bigint) RETURNS bigint LANGUAGE sql IMMUTABLE RETURN p_volume # 2;

-- The key of a file's gate, or with a name, of the gate of that name in a directory. The server
-- closes both when busy SQL writers keep one of its changes from the file.
CREATE OR REPLACE FUNCTION gate_lock(p_volume bigint, p_inode bigint, p_name bytea) RETURNS bigint
LANGUAGE sql IMMUTABLE
RETURN hashtextextended('gate ' || p_inode::text || ' ' || encode(p_name, 'hex'), p_volume);

-- Tells whether nobody holds an advisory lock exclusively, and keeps no hold on it.
CREATE OR REPLACE FUNCTION is_unlocked(p_key bigint) RETURNS boolean LANGUAGE sql
RETURN CASE WHEN pg_try_advisory_lock_shared(p_key) THEN pg_advisory_unlock_shared(p_key) ELSE false END;

-- Waits until the gates of a name and its file are open. A transaction that has changed either
-- already goes on, since it is what the server is waiting for.
CREATE OR REPLACE FUNCTION await_gates(e entry) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  WHILE NOT (is_unlocked(gate_lock(e.volume_id, e.inode_id, ''))
             AND is_unlocked(gate_lock(e.volume_id, e.directory_id, e.name))) LOOP
    EXIT WHEN e.since > committed();
    PERFORM FROM inode WHERE volume_id = e.volume_id AND id = e.inode_id AND since > committed();
    EXIT WHEN FOUND;
    PERFORM pg_sleep(0.002);
  END LOOP;
END
$$;
