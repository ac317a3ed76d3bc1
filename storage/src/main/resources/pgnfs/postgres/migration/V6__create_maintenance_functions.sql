-- Maintenance. Each call is one short transaction that waits for no client, and is safe beside a
-- server, beside SQL writers and beside another call of its own kind. So any process can make it.

-- Adds a volume with its root, unless the name is taken.
CREATE FUNCTION create_volume(p_volume bigint, p_name text, p_server text, p_now bigint, p_root inode)
RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO volume (id, name, server, created) VALUES (p_volume, p_name, p_server, p_now)
      ON CONFLICT (name) DO NOTHING;
  IF NOT FOUND THEN
    RETURN false;
  END IF;
  -- On Citus the nodes commit one after another, and a claim must wait for the last.
  PERFORM pg_advisory_xact_lock(p_volume);
  INSERT INTO inode SELECT (p_root).*;
  INSERT INTO log (volume_id, position, change_set, time, used_bytes, used_files, origin)
  VALUES (p_volume, 1, p_volume, p_now, 0, 1, 'r');
  RETURN true;
END
$$;

-- Takes a volume's name away, and tells whether it had one. The row in the log ends its commits.
CREATE FUNCTION delete_volume(p_name text, p_now bigint) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
  v bigint;
BEGIN
  UPDATE volume SET name = NULL WHERE name = p_name RETURNING id INTO v;
  IF NOT FOUND THEN
    RETURN false;
  END IF;
  PERFORM append_log(v, 'r', p_now);
  RETURN true;
END
$$;

-- What shows whether a volume needs attention. It is inlined, so a caller pays only for what it reads.
CREATE FUNCTION signs_of(p_volume bigint)
RETURNS TABLE (last bigint, outside bigint, has_schedule boolean, has_pin boolean, has_expiry boolean, has_remnants boolean)
LANGUAGE sql STABLE AS $$
  SELECT (SELECT max(position) FROM log WHERE volume_id = p_volume),
         (SELECT outside FROM log WHERE volume_id = p_volume ORDER BY position DESC LIMIT 1),
         (SELECT true FROM schedule WHERE volume_id = p_volume LIMIT 1),
         (SELECT true FROM snapshot WHERE volume_id = p_volume AND holder IS NOT NULL LIMIT 1),
         (SELECT true FROM expiry WHERE volume_id = p_volume LIMIT 1),
         (SELECT true FROM remnant WHERE volume_id = p_volume LIMIT 1)
$$;

CREATE TYPE table_count AS (
  name text, live bigint, dead bigint, toast_live bigint, toast_dead bigint, changed bigint, bytes bigint);

-- PostgreSQL's estimates for the tables on this server.
CREATE FUNCTION table_counts(p_with_sizes boolean) RETURNS SETOF table_count
LANGUAGE sql AS $$
  SELECT quote_ident(relname), pg_stat_get_live_tuples(oid), pg_stat_get_dead_tuples(oid),
         pg_stat_get_live_tuples(reltoastrelid), pg_stat_get_dead_tuples(reltoastrelid),
         pg_stat_get_mod_since_analyze(oid), CASE WHEN p_with_sizes THEN pg_total_relation_size(oid) END
    FROM pg_class
   WHERE relkind = 'r' AND relname <> 'reserve' AND oid = ANY (ARRAY(
         SELECT objid FROM pg_depend
          WHERE refclassid = 'pg_namespace'::regclass AND refobjid = 'pgnfs_store'::regnamespace
            AND classid = 'pg_class'::regclass))
$$;

-- Changes those of a volume's settings that are not null. The row in the log tells the server.
CREATE FUNCTION set_policy(
  p_volume bigint, p_max_bytes bigint, p_max_files bigint, p_compression text, p_dedup boolean,
  p_now bigint)
RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  PERFORM append_log(p_volume, 's', p_now);
  UPDATE volume
     SET max_bytes = coalesce(p_max_bytes, max_bytes), max_files = coalesce(p_max_files, max_files),
         compression = coalesce(p_compression, compression), dedup = coalesce(p_dedup, dedup)
   WHERE id = p_volume;
END
$$;

-- Gives a volume to another server. The row in the log keeps the old one from committing, and the
-- count ends its answers from memory at its next beat.
CREATE FUNCTION move_volume(p_volume bigint, p_server text, p_now bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  added log;
  was text;
BEGIN
  IF p_server = (SELECT server FROM volume WHERE id = p_volume) THEN
    RETURN;
  ELSIF NOT EXISTS (SELECT FROM server WHERE name = p_server) THEN
    RAISE undefined_object USING MESSAGE = format(
      'no server named %s has run on this database: start pgnfs serve --name %1$s first', p_server);
  END IF;
  added := append_log(p_volume, 'r', p_now);
  was := (SELECT server FROM volume WHERE id = p_volume);
  UPDATE volume SET server = p_server, arrival = added.position WHERE id = p_volume;
  -- Last, since that server's beats wait for this row.
  UPDATE server SET departures = departures + 1 WHERE name = was;
END
$$;

-- Pages with no rows, which are given up when VACUUM finds the disk full. The column has a fixed
-- width, since a TOAST table's index would need a page in order to be truncated.
CREATE TABLE reserve (filler name) WITH (autovacuum_enabled = off);

CREATE FUNCTION release_reserve() RETURNS void
LANGUAGE sql SET lock_timeout = '1s' AS 'TRUNCATE reserve';

-- Tells whether some process is connected as the active one for a volume's server.
CREATE FUNCTION is_served(p_volume bigint) RETURNS boolean LANGUAGE sql AS $$
  SELECT EXISTS (SELECT FROM server
                  WHERE name = (SELECT server FROM the_volume(p_volume))
                    AND NOT pg_try_advisory_xact_lock_shared(token))
$$;

-- Each blob with the bytes that it takes, and what refers to it. The limits keep those look-ups by key.
CREATE VIEW blob_use AS
SELECT volume_id, id, indexed, coalesce(pg_column_size(plain), pg_column_size(packed), 0) AS size,
       CASE WHEN (SELECT true FROM extent WHERE volume_id = b.volume_id AND blob_id = b.id LIMIT 1)
            THEN 'file'
            WHEN (SELECT true FROM extent_history WHERE volume_id = b.volume_id AND blob_id = b.id LIMIT 1)
            THEN 'history'
            WHEN (SELECT true FROM upload WHERE volume_id = b.volume_id AND blob_id = b.id LIMIT 1)
            THEN 'upload' END AS used_by
  FROM blob b;

-- Ends the uploads whose commit is long overdue, or has nobody left to make it. Should one come
-- after all, the foreign key refuses it, and the server sends the bytes again.
CREATE FUNCTION abandon_uploads(p_volume bigint, p_patience interval DEFAULT '10 minutes') RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  oldest timestamptz := now() - CASE WHEN is_served(p_volume) THEN p_patience ELSE '0' END;
BEGIN
  DELETE FROM upload WHERE in_shard(volume_id, p_volume) AND ctid = ANY (ARRAY(
    SELECT ctid FROM upload WHERE volume_id = p_volume AND time < oldest FOR UPDATE SKIP LOCKED));
END
$$;

-- Goes through some blobs after an id, drops those that nothing refers to, and measures the rest.
CREATE FUNCTION sweep_blobs(
  p_volume bigint, p_after bigint,
  OUT last bigint, OUT has_more boolean, OUT seen bigint, OUT stored bigint, OUT held bigint, OUT freed bigint)
LANGUAGE plpgsql AS $$
DECLARE
  dedups boolean := (SELECT dedup FROM volume WHERE id = p_volume);
  b blob_use;
  unused bigint[] := '{}';
  unindexed bigint[] := '{}';
  garbage bigint := 0;
BEGIN
  PERFORM set_config('synchronous_commit', 'off', true);
  SELECT 0, 0, 0, 0 INTO seen, stored, held, freed;
  FOR b IN SELECT * FROM blob_use WHERE volume_id = p_volume AND id > p_after ORDER BY id LIMIT 2000 LOOP
    last := b.id;
    seen := seen + 1;
    stored := stored + b.size;
    IF b.used_by IS NULL THEN
      unused := unused || b.id;
      garbage := garbage + b.size;
      EXIT WHEN garbage > 33554432;
    ELSIF b.used_by = 'history' THEN
      held := held + b.size;
    ELSIF dedups AND NOT b.indexed THEN
      unindexed := unindexed || b.id;
    END IF;
  END LOOP;
  -- A short batch ends the pass, or it would follow a writer for ever.
  has_more := seen = 2000 OR garbage > 33554432;
  IF unindexed <> '{}' THEN
    UPDATE blob SET indexed = true WHERE in_shard(volume_id, p_volume) AND ctid = ANY (ARRAY(
      SELECT ctid FROM blob WHERE volume_id = p_volume AND id = ANY (unindexed) FOR NO KEY UPDATE SKIP LOCKED));
  END IF;
  IF unused <> '{}' THEN
    -- Whoever adds a reference locks the blob. So once we have the lock, a new look is final.
    unused := ARRAY(SELECT id FROM blob WHERE volume_id = p_volume AND id = ANY (unused) FOR UPDATE SKIP LOCKED);
    SELECT array_agg(id), coalesce(sum(size), 0) INTO unused, freed
      FROM blob_use WHERE volume_id = p_volume AND id = ANY (unused) AND used_by IS NULL;
    DELETE FROM blob WHERE volume_id = p_volume AND id = ANY (unused);
    stored := stored - freed;
    PERFORM pg_stat_force_next_flush(); -- The next VACUUM is due by these counts.
  END IF;
END
$$;

-- Drops the pins of sessions that have ended, and moves the window of history on.
CREATE FUNCTION release_history(p_volume bigint, p_now bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  was bigint;
  start bigint;
  pin bigint;
BEGIN
  FOR pin IN SELECT holder FROM snapshot WHERE volume_id = p_volume AND holder IS NOT NULL LOOP
    IF pg_try_advisory_xact_lock_shared(pin) THEN
      PERFORM drop_pin(p_volume, pin, p_now);
    END IF;
  END LOOP;
  SELECT history_from INTO was FROM volume WHERE id = p_volume AND history IS NOT NULL
     FOR NO KEY UPDATE SKIP LOCKED;
  start := window_start(p_volume, p_now);
  IF start > was THEN
    UPDATE volume SET history_from = start WHERE id = p_volume;
    PERFORM queue_expiry(p_volume, was, start);
  END IF;
END
$$;

-- Deletes some rows of history that nothing can see. Returns how many, or null if none are queued.
CREATE FUNCTION expire_history(p_volume bigint) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
  batch CONSTANT integer := 2000;
  tables CONSTANT text[] := '{inode_history, entry_history, extent_history, xattr_history}';
  -- Read by each statement that deletes, as history may be switched on at any moment.
  floor CONSTANT text := 'coalesce((SELECT history_from FROM volume WHERE id = $1 AND history IS NOT NULL), latest())';
  e expiry;
  t text;
  last bigint;
  border bigint;
  count bigint;
  total bigint := 0;
  is_clear boolean := true;
BEGIN
  PERFORM set_config('synchronous_commit', 'off', true);
  SELECT * INTO e FROM expiry WHERE volume_id = p_volume LIMIT 1 FOR UPDATE;
  IF NOT FOUND THEN
    RETURN NULL;
  END IF;
  last := e.upto;
  FOREACH t IN ARRAY tables LOOP
    EXECUTE format('SELECT until FROM %I WHERE volume_id = $1 AND until + 0 > $2 AND until + 0 <= least($3, %s)'
                   ' ORDER BY until + 0 OFFSET $4 LIMIT 1', t, floor)
       INTO border USING p_volume, e.after, last, batch;
    last := least(last, border);
  END LOOP;
  FOREACH t IN ARRAY tables LOOP
    EXECUTE format($delete$
      DELETE FROM %1$I WHERE in_shard(volume_id, $1) AND ctid = ANY (ARRAY(
        SELECT ctid FROM %1$I h
         WHERE volume_id = $1 AND until + 0 > $2 AND until + 0 <= least($3, %2$s)
           AND (SELECT true FROM snapshot
                 WHERE volume_id = $1 AND position >= h.since AND position < h.until LIMIT 1) IS NULL
         LIMIT $4))$delete$, t, floor)
      USING p_volume, e.after, last, 2 * batch;
    GET DIAGNOSTICS count = ROW_COUNT;
    total := total + count;
    is_clear := is_clear AND count < 2 * batch;
  END LOOP;
  IF is_clear AND last = e.upto THEN
    DELETE FROM expiry WHERE volume_id = p_volume AND id = e.id;
  ELSIF is_clear THEN
    UPDATE expiry SET after = last WHERE volume_id = p_volume AND id = e.id;
  END IF;
  RETURN total;
END
$$;

-- Deletes some extents of deleted files. Returns how many, or null if there is nothing to do for now.
CREATE FUNCTION clear_remnants(p_volume bigint) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
  r remnant;
BEGIN
  PERFORM set_config('synchronous_commit', 'off', true);
  IF pg_try_advisory_xact_lock_shared(~p_volume) THEN -- A restore clears them itself.
    SELECT * INTO r FROM remnant WHERE volume_id = p_volume LIMIT 1 FOR UPDATE;
  END IF;
  RETURN CASE WHEN r.inode_id IS NOT NULL THEN clear_remnant(r, 2000) END;
END
$$;

-- Deletes some files that have no name, if there is no server to do it and no client that could come
-- back for them. Returns how many, or null for none.
CREATE FUNCTION delete_orphans(p_volume bigint, p_now bigint) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
  v bigint := p_volume;
  numbers bigint[];
  added log;
  bytes bigint;
BEGIN
  IF is_served(v) OR EXISTS (SELECT FROM the_volume(v) JOIN client USING (server))
     OR NOT pg_try_advisory_xact_lock_shared(~v) THEN
    RETURN NULL;
  END IF;
  numbers := ARRAY(SELECT inode_id FROM orphan WHERE volume_id = v LIMIT 1000);
  numbers := ARRAY(SELECT id FROM inode WHERE volume_id = v AND id = ANY (numbers) AND links = 0
                      FOR UPDATE SKIP LOCKED);
  IF numbers = '{}' THEN
    RETURN NULL;
  END IF;
  added := append_log(v, 'r', p_now);
  WITH gone AS (DELETE FROM inode WHERE volume_id = v AND id = ANY (numbers) RETURNING *),
       kept AS (INSERT INTO inode_history SELECT *, added.position FROM gone WHERE since <= added.keep),
       rest AS (INSERT INTO remnant SELECT v, id, added.position FROM gone WHERE used > 0)
  SELECT sum(used) INTO bytes FROM gone;
  WITH gone AS (DELETE FROM xattr WHERE volume_id = v AND inode_id = ANY (numbers) RETURNING *)
  INSERT INTO xattr_history SELECT *, added.position FROM gone WHERE since <= added.keep;
  DELETE FROM orphan WHERE volume_id = v AND inode_id = ANY (numbers);
  UPDATE log SET used_bytes = used_bytes - bytes, used_files = used_files - cardinality(numbers)
   WHERE volume_id = v AND position = added.position;
  RETURN cardinality(numbers);
END
$$;

-- Does some of a server's pruning of the log and the feed, if that has given up its name: one that
-- is only cut off may yet need an old row. Returns how many rows went, or null for none.
CREATE FUNCTION prune_for_server(p_volume bigint, p_now bigint) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
  tip log := (SELECT l FROM log_end(p_volume) l);
  first bigint := (SELECT min(position) FROM log WHERE volume_id = p_volume);
  feed_was bigint := (SELECT feed_from FROM volume WHERE id = p_volume);
  pruned bigint;
BEGIN
  IF EXISTS (SELECT FROM the_volume(p_volume) v JOIN server s ON s.name = v.server WHERE token IS NOT NULL) THEN
    RETURN NULL;
  END IF;
  pruned := prune_log(p_volume, first, tip.position - 5000, tip.position, tip.change_set, p_now) - first;
  PERFORM expire_changes(p_volume, p_now);
  RETURN nullif(greatest(pruned, 0) + (SELECT feed_from - feed_was FROM volume WHERE id = p_volume), 0);
END
$$;

-- Deletes some rows of a deleted volume, and at last its own. Returns the bytes of contents that went,
-- or null if there is nothing to do for now.
CREATE FUNCTION purge_volume(p_volume bigint) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
  t regclass;
  count bigint;
  bytes bigint;
BEGIN
  PERFORM set_config('synchronous_commit', 'off', true);
  PERFORM FROM volume WHERE id = p_volume AND name IS NULL FOR UPDATE;
  -- An SQL transaction that is still open may have locked any of the rows.
  IF NOT FOUND OR NOT pg_try_advisory_xact_lock(~p_volume) THEN
    RETURN NULL;
  END IF;
  -- The log goes first, so that nobody takes what is left for a volume.
  FOR t IN SELECT attrelid FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
            WHERE attname = 'volume_id' AND relkind = 'r' AND relname <> 'blob'
              AND relnamespace = 'pgnfs_store'::regnamespace
            ORDER BY relname <> 'log' LOOP
    EXECUTE format('DELETE FROM %1$s WHERE in_shard(volume_id, $1)'
                   ' AND ctid = ANY (ARRAY(SELECT ctid FROM %1$s WHERE volume_id = $1 LIMIT 10000))', t)
      USING p_volume;
    GET DIAGNOSTICS count = ROW_COUNT;
    IF count = 10000 THEN
      RETURN 0;
    END IF;
  END LOOP;
  WITH first AS (
         SELECT id, size, sum(size) OVER (ORDER BY id) - size AS before
           FROM (SELECT id, size FROM blob_use WHERE volume_id = p_volume ORDER BY id LIMIT 5000) few),
       gone AS (DELETE FROM blob
                 WHERE volume_id = p_volume AND id <= (SELECT max(id) FROM first WHERE before < 33554432))
  SELECT sum(size) INTO bytes FROM first WHERE before < 33554432;
  IF bytes IS NULL THEN
    DELETE FROM volume WHERE id = p_volume;
  END IF;
  PERFORM pg_stat_force_next_flush();
  RETURN bytes;
END
$$;

-- Tells whether a stripe's blobs would outlive its being rewritten, and not just until a schedule's
-- snapshots expire.
CREATE FUNCTION is_shared(p_volume bigint, p_inode bigint, p_stripe bigint, p_blobs bigint[], p_since bigint)
RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN EXISTS (SELECT FROM snapshot WHERE volume_id = p_volume AND position >= p_since AND schedule IS NULL)
      OR EXISTS (SELECT FROM extent_history WHERE volume_id = p_volume AND blob_id = ANY (p_blobs))
      OR EXISTS (SELECT FROM extent WHERE volume_id = p_volume AND blob_id = ANY (p_blobs)
                    AND (inode_id, start >> 20) <> (p_inode, p_stripe));
END
$$;

-- Returns the stripes within a range of extents that have not changed since a position, and are worth
-- rewriting. A seam is where one extent goes on from another, and costs a read one more blob.
CREATE FUNCTION untidy_stripes(
  p_volume bigint, p_after_inode bigint, p_after_start bigint, p_last_inode bigint, p_last_start bigint,
  p_settled bigint)
RETURNS TABLE (inode bigint, stripe bigint)
LANGUAGE sql STABLE AS $$
  SELECT inode_id, index
    FROM (SELECT inode_id, start >> 20 AS index, blob_id, sum(length) AS used, min(since) AS oldest,
                 max(since) AS newest, count(*) FILTER (WHERE start = last_end AND start % 1048576 > 0) AS seams
            FROM (SELECT *, lag(start + length) OVER (PARTITION BY inode_id ORDER BY start) AS last_end
                    -- In two parts, since only the first column of a row's bound ends an index scan.
                    FROM (SELECT * FROM extent
                           WHERE volume_id = p_volume AND (inode_id, start) > (p_after_inode, p_after_start)
                             AND inode_id < p_last_inode
                          UNION ALL
                          SELECT * FROM extent
                           WHERE volume_id = p_volume AND inode_id = p_last_inode AND start <= p_last_start
                             AND start > CASE WHEN p_after_inode = p_last_inode THEN p_after_start ELSE -1 END) r) x
           GROUP BY inode_id, index, blob_id) uses,
         (SELECT dedup FROM volume WHERE id = p_volume LIMIT 1) v,
         LATERAL (SELECT length, dedup AND used = length AND (
                           SELECT true FROM blob
                            WHERE volume_id = p_volume AND indexed AND checksum = b.checksum AND id + 0 < b.id
                            LIMIT 1) AS is_copy
                    FROM blob b WHERE volume_id = p_volume AND id = blob_id LIMIT 1) b
   GROUP BY inode_id, index, dedup
  HAVING CASE WHEN max(newest) > p_settled THEN false
              WHEN sum(seams) >= 128 OR bool_or(is_copy) THEN true
              -- Equal files give equal blobs only once both have no seam.
              WHEN sum(seams) >= CASE WHEN dedup THEN 1 ELSE 8 END OR sum(length) > 1.125 * sum(used) + 4096
              THEN NOT is_shared(p_volume, inode_id, index, array_agg(blob_id), min(oldest)) END
$$;

-- Maps a stripe onto uploaded blobs that have the same bytes, unless it has changed from p_count
-- extents with p_newest as their last position, or is about to. Clients see no change to the file.
CREATE FUNCTION replace_stripe(p_extents extent[], p_count integer, p_newest bigint, p_now bigint)
RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
  v bigint := p_extents[1].volume_id;
  number bigint := p_extents[1].inode_id;
  first bigint := p_extents[1].start & ~1048575::bigint;
  last bigint := first | 1048575;
  added log;
BEGIN
  PERFORM end_uploads(v, ARRAY(SELECT blob_id FROM unnest(p_extents)));
  IF NOT pg_try_advisory_xact_lock_shared(~v) THEN
    RETURN false;
  END IF;
  PERFORM FROM inode WHERE volume_id = v AND id = number FOR NO KEY UPDATE SKIP LOCKED;
  IF NOT FOUND OR NOT (
    SELECT count(*) = p_count AND max(since) = p_newest
      FROM extent WHERE volume_id = v AND inode_id = number AND start BETWEEN first AND last)
  THEN
    RETURN false;
  END IF;
  -- Nobody can commit to the volume while we hold the log, so better to fail than to queue for long.
  PERFORM set_config('lock_timeout', '100ms', true);
  added := append_log(v, 's', p_now);
  WITH gone AS (DELETE FROM extent WHERE volume_id = v AND inode_id = number AND start BETWEEN first AND last
                RETURNING *)
  INSERT INTO extent_history SELECT *, added.position FROM gone WHERE since <= added.keep;
  INSERT INTO extent SELECT v, number, start, blob_id, length, 0, added.position FROM unnest(p_extents);
  UPDATE inode SET layout = layout + 1 WHERE volume_id = v AND id = number;
  INSERT INTO touch VALUES (v, added.position, number, '');
  RETURN true;
END
$$;

REVOKE ALL ON ALL FUNCTIONS IN SCHEMA pgnfs_store FROM PUBLIC;
