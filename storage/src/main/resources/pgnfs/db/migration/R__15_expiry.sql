-- Moving the window of history on, by its age and by its size, and deleting what nothing can see any more.

CREATE OR REPLACE FUNCTION history_tables() RETURNS text[] LANGUAGE sql IMMUTABLE
RETURN '{inode_history, entry_history, extent_history, xattr_history}'::text[];

-- Returns the position by which a table of history has so many rows that ended within a range, or null if none has.
CREATE OR REPLACE FUNCTION history_border(p_volume bigint, p_after bigint, p_upto bigint, p_rows integer) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
  t text;
  border bigint;
  first bigint;
BEGIN
  FOREACH t IN ARRAY history_tables() LOOP
    EXECUTE format('SELECT until FROM %I WHERE volume_id = $1 AND until + 0 > $2 AND until + 0 <= $3 ORDER BY until + 0 OFFSET $4 LIMIT 1', t)
       INTO border USING p_volume, p_after, least(p_upto, first), p_rows;
    first := least(first, border);
  END LOOP;
  RETURN first;
END
$$;

-- The most bytes that a volume's window may keep, or null if it has no window or no limit.
CREATE OR REPLACE FUNCTION history_limit(p_volume bigint) RETURNS bigint
LANGUAGE sql STABLE AS $$
  SELECT nullif(CASE WHEN history_size < 0 THEN max_bytes ELSE history_size END, 0) FROM volume WHERE id = p_volume AND history IS NOT NULL
$$;

-- What went to history within a range: about what its rows take with their indexes, and the stored size of its contents.
-- Of an extent that was cut, only the part counts that no new extent has taken over. A blob's last extents count for all of it.
CREATE OR REPLACE FUNCTION history_bytes(v bigint, p_after bigint, p_upto bigint) RETURNS TABLE (until bigint, contents bigint, metadata bigint)
LANGUAGE sql STABLE AS $$
  WITH extents AS (SELECT blob_id, length, until FROM extent_history WHERE volume_id = v AND until + 0 > p_after AND until + 0 <= p_upto),
       lengths AS (
         SELECT * FROM extents
         UNION ALL
         SELECT blob_id, -length, since FROM (SELECT DISTINCT blob_id FROM extents) b, LATERAL (
           SELECT length, since FROM extent_version e WHERE volume_id = v AND e.blob_id = b.blob_id AND since + 0 BETWEEN p_after + 1 AND p_upto OFFSET 0) e)
  SELECT until, 0, 300 + coalesce(length(target), 0) + coalesce(length(acl), 0)
    FROM inode_history WHERE volume_id = v AND until + 0 > p_after AND until + 0 <= p_upto
  UNION ALL
  SELECT until, 0, 250 + 2 * length(name) FROM entry_history WHERE volume_id = v AND until + 0 > p_after AND until + 0 <= p_upto
  UNION ALL
  SELECT until, length(name) + length(value), 150 FROM xattr_history WHERE volume_id = v AND until + 0 > p_after AND until + 0 <= p_upto
  UNION ALL
  SELECT until, 0, 350 FROM extents
  UNION ALL
  SELECT until, (SELECT coalesce((SELECT lost FROM extent_version e WHERE volume_id = v AND blob_id = x.blob_id AND e.until <> x.until LIMIT 1), b.length)
                        * least(b.length, coalesce(pg_column_size(plain), pg_column_size(packed), 0)) / b.length
                   FROM blob b WHERE pool_id = (SELECT pool_id FROM volume WHERE id = v) AND in_shard(pool_id, v) AND id = x.blob_id), 0
    FROM (SELECT blob_id, until, sum(length) AS lost FROM lengths GROUP BY 1, 2) x WHERE lost > 0
$$;

-- Adds up some of the history that has come since the last mark, and tells whether there is more.
CREATE OR REPLACE FUNCTION measure_history(p_volume bigint) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
  log_row_bytes CONSTANT integer := 200;
  -- The window is shortened from mark to mark.
  grain bigint := history_limit(p_volume) / 256 + 1;
  start bigint := (SELECT history_from FROM volume WHERE id = p_volume);
  newest history_mark;
  last bigint;
  border bigint;
  marks history_mark[];
BEGIN
  IF grain IS NULL OR NOT pg_try_advisory_xact_lock(hashint8(p_volume), 1) THEN
    RETURN false;
  END IF;
  PERFORM set_config('synchronous_commit', 'off', true);
  SELECT * INTO newest FROM history_mark WHERE volume_id = p_volume ORDER BY position DESC LIMIT 1;
  IF (newest.position >= start) IS NOT TRUE THEN
    DELETE FROM history_mark WHERE volume_id = p_volume;
    INSERT INTO history_mark VALUES (p_volume, start, 0, 0) RETURNING * INTO newest;
  END IF;
  -- The tail, and then the remnants that it leaves, have yet to add their rows to history.
  last := (SELECT position FROM log_end(p_volume));
  last := least(last, before_tail(p_volume));
  last := least(last, (SELECT min(position) - 1 FROM remnant WHERE volume_id = p_volume));
  border := history_border(p_volume, newest.position, last, 2000);
  last := least(last, border);
  IF last > newest.position THEN
    marks := ARRAY(
      SELECT (p_volume, max(until), max(contents), max(metadata))::history_mark
        FROM (SELECT until, (newest.contents + sum(contents) OVER since_mark)::bigint AS contents,
                     (newest.metadata + sum(metadata) OVER since_mark + (until - newest.position) * log_row_bytes)::bigint AS metadata
                FROM (SELECT * FROM history_bytes(p_volume, newest.position, last) UNION ALL SELECT last, 0, 0) ended
              WINDOW since_mark AS (ORDER BY until)) summed
       GROUP BY (contents + metadata) / grain);
    INSERT INTO history_mark SELECT * FROM unnest(marks);
  END IF;
  RETURN border IS NOT NULL;
END
$$;

-- Returns the oldest position from which the history that has been measured fits its limit, or null if there is none. Its
-- rows have a limit of their own, since a volume's size does not count those, and all that a volume holds must fit.
CREATE OR REPLACE FUNCTION start_within_size(p_volume bigint) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
DECLARE
  most bigint := history_limit(p_volume);
  newest history_mark;
BEGIN
  SELECT * INTO newest FROM history_mark WHERE volume_id = p_volume ORDER BY position DESC LIMIT 1;
  RETURN (SELECT position FROM history_mark
           WHERE volume_id = p_volume AND most IS NOT NULL AND contents >= newest.contents - most AND metadata >= newest.metadata - most
           ORDER BY position LIMIT 1);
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
  start := greatest(window_start(p_volume), start_within_size(p_volume));
  IF start > was THEN
    UPDATE volume SET history_from = start WHERE id = p_volume;
    PERFORM queue_expiry(p_volume, was, start);
    DELETE FROM history_mark
     WHERE volume_id = p_volume AND position < (SELECT max(position) FROM history_mark WHERE volume_id = p_volume AND position <= start);
  END IF;
END
$$;

-- Deletes some rows of history that nothing can see. Returns how many, or null if none are queued.
CREATE OR REPLACE FUNCTION expire_history(p_volume bigint) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
  batch CONSTANT integer := 2000;
  -- Read by each statement that deletes, as history may be switched on at any moment.
  floor CONSTANT text := 'coalesce((SELECT history_from FROM volume WHERE id = $1 AND history IS NOT NULL), latest())';
  e expiry;
  t text;
  last bigint;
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
  last := least(last, history_border(p_volume, e.after, least(last, (SELECT history_from FROM volume WHERE id = p_volume AND history IS NOT NULL)), batch));
  FOREACH t IN ARRAY history_tables() LOOP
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
