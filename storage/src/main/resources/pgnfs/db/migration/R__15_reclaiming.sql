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
