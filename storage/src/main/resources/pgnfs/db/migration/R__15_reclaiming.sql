-- Maintenance. Each call is one short transaction that waits for no client, and is safe beside a
-- server, beside SQL writers and beside another call of its own kind. So any process can make it.

-- What shows whether a volume needs attention. It is inlined, so a caller pays only for what it reads.
CREATE OR REPLACE FUNCTION signs_of(p_volume bigint)
RETURNS TABLE (last bigint, last_time bigint, outside bigint, periods bigint[], has_pin boolean, has_expiry boolean,
               has_remnants boolean)
LANGUAGE sql STABLE AS $$
  SELECT (SELECT max(position) FROM log WHERE volume_id = p_volume),
         (SELECT time FROM log WHERE volume_id = p_volume ORDER BY position DESC LIMIT 1),
         (SELECT outside FROM log WHERE volume_id = p_volume ORDER BY position DESC LIMIT 1),
         ARRAY(SELECT every FROM schedule WHERE volume_id = p_volume ORDER BY every),
         (SELECT true FROM snapshot WHERE volume_id = p_volume AND holder IS NOT NULL LIMIT 1),
         (SELECT true FROM expiry WHERE volume_id = p_volume LIMIT 1),
         (SELECT true FROM remnant WHERE volume_id = p_volume LIMIT 1)
$$;

-- Each blob with the bytes that it takes, and what refers to it. The limits keep those look-ups by key.
CREATE OR REPLACE VIEW blob_use AS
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
CREATE OR REPLACE FUNCTION abandon_uploads(p_volume bigint, p_patience interval DEFAULT '10 minutes') RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  oldest timestamptz := now() - CASE WHEN is_served(p_volume) THEN p_patience ELSE '0' END;
  newest timestamptz := now() + interval '10 minutes'; -- A later time came from a wrong clock.
BEGIN
  DELETE FROM upload WHERE in_shard(volume_id, p_volume) AND ctid = ANY (ARRAY(
    SELECT ctid FROM upload WHERE volume_id = p_volume AND (time < oldest OR time > newest) FOR UPDATE SKIP LOCKED));
END
$$;

-- Goes through some blobs after an id, drops those that nothing refers to, and measures the rest.
CREATE OR REPLACE FUNCTION sweep_blobs(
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
      SELECT place FROM unnest(unindexed) number, LATERAL (
        SELECT ctid AS place FROM blob WHERE volume_id = p_volume AND id = number FOR NO KEY UPDATE SKIP LOCKED) one));
  END IF;
  IF unused <> '{}' THEN
    -- Whoever adds a reference locks the blob. So once we have the lock, a new look is final. It sees the tail
    -- and the tables in one snapshot, so a reference cannot pass from one to the other unseen.
    unused := ARRAY(SELECT unnest(unused) EXCEPT SELECT unnest(blob_ids) FROM tail(p_volume));
    unused := ARRAY(SELECT id FROM unnest(unused) number, LATERAL (
      SELECT id FROM blob WHERE volume_id = p_volume AND id = number FOR UPDATE SKIP LOCKED) one);
    SELECT array_agg(id), coalesce(sum(size), 0) INTO unused, freed
      FROM blob_use
     WHERE volume_id = p_volume AND id > p_after AND id <= last AND id = ANY (unused) AND used_by IS NULL
       AND id NOT IN (SELECT unnest(blob_ids) FROM tail(p_volume));
    DELETE FROM blob WHERE in_shard(volume_id, p_volume) AND ctid = ANY (ARRAY(
      SELECT (SELECT ctid FROM blob WHERE volume_id = p_volume AND id = number) FROM unnest(unused) number));
    stored := stored - freed;
    PERFORM pg_stat_force_next_flush(); -- The next VACUUM is due by these counts.
  END IF;
END
$$;

-- Drops the pins of sessions that have ended, and moves the window of history on.
CREATE OR REPLACE FUNCTION release_history(p_volume bigint, p_now bigint) RETURNS void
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
  start := window_start(p_volume);
  IF start > was THEN
    UPDATE volume SET history_from = start WHERE id = p_volume;
    PERFORM queue_expiry(p_volume, was, start);
  END IF;
END
$$;

-- Deletes some rows of history that nothing can see. Returns how many, or null if none are queued.
CREATE OR REPLACE FUNCTION expire_history(p_volume bigint) RETURNS bigint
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
  -- The tail has yet to add its rows to history, so a range is gone through only up to there.
  last := before_tail(p_volume);
  SELECT * INTO e FROM expiry WHERE volume_id = p_volume AND (after < last OR upto <= last) IS NOT FALSE LIMIT 1 FOR UPDATE;
  IF NOT FOUND THEN
    RETURN NULL;
  END IF;
  last := least(e.upto, greatest(e.after, coalesce(before_tail(p_volume), latest()))); -- It may have grown.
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

-- Deletes some extents of a file that has gone, and returns how many. Null is no limit.
CREATE OR REPLACE FUNCTION clear_remnant(r remnant, p_limit integer) RETURNS integer
LANGUAGE plpgsql AS $$
DECLARE
  -- Only what is older than the deletion can see them. A batch may have given history another extent with the same key.
  keep bigint := coalesce((SELECT latest() FROM volume WHERE id = r.volume_id AND history IS NOT NULL AND history_from < r.position),
                          (SELECT max(position) FROM snapshot WHERE volume_id = r.volume_id AND position < r.position), 0);
  count integer;
  last bigint;
BEGIN
  SELECT count(*), max(start) INTO count, last
    FROM (SELECT start FROM extent WHERE volume_id = r.volume_id AND inode_id = r.inode_id ORDER BY start LIMIT p_limit) few;
  PERFORM delete_extents(r.volume_id, ARRAY[(r.inode_id, 0, last)::erased_range], r.position, keep);
  IF (count < p_limit) IS NOT FALSE THEN
    DELETE FROM remnant WHERE volume_id = r.volume_id AND inode_id = r.inode_id;
    -- Whatever saw them may have gone while they were not yet in history.
    PERFORM queue_expiry(r.volume_id, r.position - 1, r.position);
  END IF;
  RETURN count;
END
$$;

-- Deletes some extents of deleted files. Returns how many, or null if there is nothing to do for now.
CREATE OR REPLACE FUNCTION clear_remnants(p_volume bigint) RETURNS bigint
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
CREATE OR REPLACE FUNCTION delete_orphans(p_volume bigint, p_now bigint) RETURNS bigint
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
  PERFORM suspend_journal(v);
  numbers := ARRAY(SELECT inode_id FROM orphan WHERE volume_id = v LIMIT 1000);
  numbers := ARRAY(SELECT id FROM unnest(numbers) number, LATERAL (
    SELECT id FROM inode WHERE volume_id = v AND id = number AND links = 0 FOR UPDATE SKIP LOCKED) one);
  IF numbers = '{}' THEN
    RETURN NULL;
  END IF;
  added := append_log(v, 'r', p_now);
  bytes := delete_files(v, numbers, added.position, added.keep);
  UPDATE log SET used_bytes = used_bytes - bytes, used_files = used_files - cardinality(numbers)
   WHERE volume_id = v AND position = added.position;
  RETURN cardinality(numbers);
END
$$;
