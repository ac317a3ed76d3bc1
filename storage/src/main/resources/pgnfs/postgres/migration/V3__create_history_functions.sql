-- Reading a volume as of a position, and the snapshots and settings that keep positions readable.

CREATE FUNCTION to_nanos(p_time timestamptz) RETURNS bigint LANGUAGE sql STABLE
RETURN greatest(least(extract(epoch FROM p_time) * 1e9, latest()), -latest())::bigint;

CREATE FUNCTION to_time(p_nanos bigint) RETURNS timestamptz LANGUAGE sql STABLE
RETURN to_timestamp(p_nanos / 1000000000) + (p_nanos % 1000000000 / 1000) * interval '1 microsecond';

-- The tables with their history. They are views, since Citus does not see a table that a function inlines.
CREATE VIEW inode_version AS
SELECT *, latest() AS until, true AS is_live FROM inode UNION ALL SELECT *, false FROM inode_history;

CREATE VIEW entry_version AS
SELECT *, latest() AS until, true AS is_live FROM entry UNION ALL SELECT *, false FROM entry_history;

CREATE VIEW extent_version AS
SELECT *, latest() AS until, true AS is_live FROM extent UNION ALL SELECT *, false FROM extent_history;

CREATE VIEW xattr_version AS
SELECT *, latest() AS until, true AS is_live FROM xattr UNION ALL SELECT *, false FROM xattr_history;

-- Picks the versions at a position. It is inlined, and so reaches the index of the history.
CREATE FUNCTION is_at(p bigint, since bigint, until bigint, is_live boolean) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN since <= p AND (is_live OR until > p);

-- Returns the log's last position at a time, or null if the log starts later. It bisects, since an
-- index on the time would cost every commit.
CREATE FUNCTION position_at(p_volume bigint, p_time bigint) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
DECLARE
  low bigint := (SELECT min(position) FROM log WHERE volume_id = p_volume);
  high bigint := (SELECT max(position) FROM log WHERE volume_id = p_volume);
  middle bigint;
  answer bigint;
BEGIN
  WHILE low <= high LOOP
    middle := low + (high - low) / 2;
    IF (SELECT time <= p_time FROM log WHERE volume_id = p_volume AND position = middle) THEN
      answer := middle;
      low := middle + 1;
    ELSE
      high := middle - 1;
    END IF;
  END LOOP;
  RETURN answer;
END
$$;

-- Returns the oldest position that the volume's window of history covers, or null if it has none.
CREATE FUNCTION window_start(p_volume bigint, p_now bigint) RETURNS bigint
LANGUAGE sql STABLE AS $$
  SELECT greatest(history_from, position_at(id, p_now - history))
    FROM the_volume(p_volume) WHERE history IS NOT NULL
$$;

-- Returns the position that an instant stands for, or null if it lies outside the window. SQL shows
-- times to the microsecond, so a whole one stands for its end.
CREATE FUNCTION position_of_instant(p_volume bigint, p_time bigint, p_now bigint) RETURNS bigint
LANGUAGE sql STABLE AS $$
  SELECT position
    FROM the_volume(p_volume),
         position_at(id, CASE WHEN p_time % 1000 = 0 THEN p_time + 999 ELSE p_time END) position
   WHERE p_time BETWEEN p_now - history AND p_now AND position >= history_from
$$;

-- Tells whether history is whole at a position. Ask in the statement that reads it.
CREATE FUNCTION is_kept(p_volume bigint, p_position bigint) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN EXISTS (SELECT FROM snapshot WHERE volume_id = p_volume AND position = p_position)
      OR EXISTS (SELECT FROM volume WHERE id = p_volume AND history IS NOT NULL AND history_from <= p_position);
END
$$;

CREATE FUNCTION queue_expiry(p_volume bigint, p_after bigint, p_upto bigint) RETURNS void
LANGUAGE sql AS $$ INSERT INTO expiry VALUES (p_volume, random_bigint(), p_after, p_upto) $$;

-- Gives a log row what follows from the volume's settings and snapshots.
CREATE FUNCTION apply_settings(p_row log) RETURNS void
LANGUAGE sql AS $$
  UPDATE log
     SET feed = v.feed IS NOT NULL,
         cursor = greatest(cursor, v.feed_from),
         keep = CASE WHEN v.history IS NOT NULL THEN latest()
                     ELSE (SELECT coalesce(max(position), 0) FROM snapshot WHERE volume_id = p_row.volume_id) END
    FROM volume v
   WHERE v.id = p_row.volume_id AND volume_id = p_row.volume_id AND position = p_row.position
$$;

-- Gives the snapshots that this transaction has added their position, which is that of a row of its.
CREATE FUNCTION place_snapshots(p_row log) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  UPDATE snapshot
     SET position = p_row.position, change_set = p_row.change_set, time = p_row.time,
         used_bytes = p_row.used_bytes, used_files = p_row.used_files
   WHERE volume_id = p_row.volume_id AND position IS NULL;
  PERFORM apply_settings(p_row);
END
$$;

CREATE FUNCTION add_snapshot(p_volume bigint, p_name text, p_schedule bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  IF p_name IS NULL OR p_name COLLATE "C" !~ '^[A-Za-z0-9][A-Za-z0-9._:+-]{0,127}$' THEN
    RAISE invalid_name USING MESSAGE = 'a snapshot''s name has 1 to 128 letters, digits or any of'
      ' . _ : + - and starts with a letter or digit';
  END IF;
  -- A server keeps the list in memory.
  IF (SELECT count(*) FROM snapshot WHERE volume_id = p_volume) >= 10000 THEN
    RAISE program_limit_exceeded USING MESSAGE = 'a volume can have at most 10,000 snapshots';
  END IF;
  INSERT INTO snapshot (volume_id, name, schedule) VALUES (p_volume, p_name, p_schedule)
      ON CONFLICT DO NOTHING;
  IF NOT FOUND THEN
    RAISE duplicate_object USING MESSAGE = format('a snapshot named %s exists already', p_name);
  END IF;
END
$$;

CREATE FUNCTION take_snapshot(p_volume bigint, p_name text, p_schedule bigint, p_now bigint)
RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  PERFORM add_snapshot(p_volume, p_name, p_schedule);
  PERFORM place_snapshots(append_log(p_volume, 's', p_now));
END
$$;

CREATE FUNCTION existing_snapshot(p_volume bigint, p_name text) RETURNS snapshot
LANGUAGE plpgsql STABLE AS $$
DECLARE
  wanted snapshot;
BEGIN
  SELECT * INTO wanted FROM snapshot
   WHERE volume_id = p_volume AND name = p_name AND position IS NOT NULL AND holder IS NULL;
  IF NOT FOUND THEN
    RAISE undefined_object USING MESSAGE = format('there is no snapshot named %s', p_name);
  END IF;
  RETURN wanted;
END
$$;

-- What only this snapshot saw had ended by the next one. The caller appends to the log.
CREATE FUNCTION forget_snapshot(p_volume bigint, p_name text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  was bigint;
  following bigint;
BEGIN
  DELETE FROM snapshot WHERE volume_id = p_volume AND name = p_name RETURNING position INTO was;
  IF FOUND THEN
    SELECT min(position) INTO following FROM snapshot WHERE volume_id = p_volume AND position > was;
    PERFORM queue_expiry(p_volume, was, coalesce(following, latest() - 1));
  END IF;
END
$$;

-- Keeps the present, or a snapshot, readable for as long as this session lasts.
CREATE FUNCTION take_pin(p_volume bigint, p_snapshot text, p_now bigint) RETURNS snapshot
LANGUAGE plpgsql AS $$
DECLARE
  added log := append_log(p_volume, 's', p_now);
  pin snapshot;
BEGIN
  IF p_snapshot IS NOT NULL THEN
    pin := existing_snapshot(p_volume, p_snapshot);
  END IF;
  pin.volume_id := p_volume;
  pin.holder := random_bigint();
  pin.name := '.' || pin.holder;
  pin.cookie := 0;
  pin.schedule := NULL;
  PERFORM pg_advisory_lock(pin.holder);
  INSERT INTO snapshot SELECT (pin).*;
  PERFORM place_snapshots(added);
  SELECT * INTO pin FROM snapshot WHERE volume_id = p_volume AND name = pin.name;
  RETURN pin;
END
$$;

CREATE FUNCTION drop_pin(p_volume bigint, p_holder bigint, p_now bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  added log := append_log(p_volume, 's', p_now);
BEGIN
  PERFORM forget_snapshot(p_volume, '.' || p_holder);
  PERFORM apply_settings(added);
END
$$;

CREATE FUNCTION delete_snapshot(p_volume bigint, p_name text, p_now bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  added log := append_log(p_volume, 's', p_now);
BEGIN
  PERFORM existing_snapshot(p_volume, p_name);
  PERFORM forget_snapshot(p_volume, p_name);
  PERFORM apply_settings(added);
END
$$;

-- Sets how long history and the feed are kept. Null leaves a setting, and zero switches it off.
CREATE FUNCTION set_retention(p_volume bigint, p_history bigint, p_feed bigint, p_now bigint)
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  added log := append_log(p_volume, 's', p_now);
  was bigint;
BEGIN
  SELECT history_from INTO was
    FROM volume WHERE id = p_volume AND history IS NOT NULL AND p_history = 0 FOR NO KEY UPDATE;
  IF FOUND THEN
    PERFORM queue_expiry(p_volume, was, added.position);
  END IF;
  UPDATE volume
     SET history = nullif(coalesce(p_history, history), 0),
         history_from = CASE WHEN history IS NULL THEN added.position ELSE history_from END,
         feed = nullif(coalesce(p_feed, feed), 0),
         -- The changes from here on go unrecorded, so no cursor that was given out may go on.
         feed_from = CASE WHEN p_feed = 0 AND feed IS NOT NULL THEN added.cursor + 1 ELSE feed_from END
   WHERE id = p_volume;
  IF p_feed = 0 THEN
    DELETE FROM change WHERE volume_id = p_volume;
  END IF;
  PERFORM apply_settings(added);
END
$$;

-- Deletes some extents of a file that has gone, and returns how many. Null is no limit.
CREATE FUNCTION clear_remnant(r remnant, p_limit integer) RETURNS integer
LANGUAGE plpgsql AS $$
DECLARE
  keep bigint := (SELECT keep FROM log WHERE volume_id = r.volume_id ORDER BY position DESC LIMIT 1);
  count integer;
BEGIN
  WITH gone AS (
         DELETE FROM extent
          WHERE in_shard(volume_id, r.volume_id) AND ctid = ANY (ARRAY(
                SELECT ctid FROM extent WHERE volume_id = r.volume_id AND inode_id = r.inode_id LIMIT p_limit))
         RETURNING *),
       kept AS (INSERT INTO extent_history SELECT *, r.position FROM gone WHERE since <= keep)
  SELECT count(*) INTO count FROM gone;
  IF (count < p_limit) IS NOT FALSE THEN
    DELETE FROM remnant WHERE volume_id = r.volume_id AND inode_id = r.inode_id;
    -- Whatever saw them may have gone while they were not yet in history.
    PERFORM queue_expiry(r.volume_id, r.position - 1, r.position);
  END IF;
  RETURN count;
END
$$;

-- Returns a volume to a snapshot, having saved its present state as the snapshot p_backup.
CREATE FUNCTION restore_snapshot(p_volume bigint, p_name text, p_backup text, p_now bigint)
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  v bigint := p_volume;
  s snapshot;
  added log;
  r remnant;
  next_change bigint;
BEGIN
  -- Open SQL writers end first. Waiting for them later, with the log held, would stop NFS too.
  -- New ones queue behind us, so we soon give up, and the caller tries again.
  PERFORM set_config('lock_timeout', '250ms', true);
  PERFORM pg_advisory_xact_lock(~v);
  PERFORM set_config('lock_timeout', '0', true);
  PERFORM take_snapshot(v, p_backup, NULL, p_now);
  s := existing_snapshot(v, p_name);
  added := append_log(v, 'r', p_now);
  FOR r IN SELECT * FROM remnant WHERE volume_id = v LOOP
    PERFORM clear_remnant(r, NULL);
  END LOOP;

  -- A row that is older than the snapshot is the same on both sides.
  WITH gone AS (DELETE FROM inode WHERE volume_id = v AND since > s.position RETURNING *),
       kept AS (INSERT INTO inode_history SELECT *, added.position FROM gone)
  SELECT greatest(max(change) + 1, added.time) INTO next_change FROM gone;
  WITH gone AS (DELETE FROM entry WHERE volume_id = v AND since > s.position RETURNING *)
  INSERT INTO entry_history SELECT *, added.position FROM gone;
  WITH gone AS (DELETE FROM extent WHERE volume_id = v AND since > s.position RETURNING *)
  INSERT INTO extent_history SELECT *, added.position FROM gone;
  WITH gone AS (DELETE FROM xattr WHERE volume_id = v AND since > s.position RETURNING *)
  INSERT INTO xattr_history SELECT *, added.position FROM gone;

  -- The change time and attribute move on, or clients would keep what they have cached.
  INSERT INTO inode
  SELECT v, id, generation, type, mode, links, uid, gid, size, used, device, atime, mtime,
         added.time, birth_time, greatest(next_change, change + 1), parent, entries, layout, xattrs,
         NULL, target, name, acl, added.position
    FROM inode_history WHERE volume_id = v AND since <= s.position AND until > s.position;
  INSERT INTO entry
  SELECT v, directory_id, cookie, inode_id, name, added.position
    FROM entry_history WHERE volume_id = v AND since <= s.position AND until > s.position;
  INSERT INTO extent
  SELECT v, inode_id, start, blob_id, length, blob_offset, added.position
    FROM extent_history WHERE volume_id = v AND since <= s.position AND until > s.position;
  INSERT INTO xattr
  SELECT v, inode_id, name, value, added.position
    FROM xattr_history WHERE volume_id = v AND since <= s.position AND until > s.position;
  DELETE FROM orphan WHERE volume_id = v;
  INSERT INTO orphan SELECT v, id FROM inode WHERE volume_id = v AND links = 0;

  IF added.feed THEN
    added.cursor := added.cursor + 1;
    INSERT INTO change VALUES (v, added.cursor, added.time, 1, 'restore', 'd', '/', NULL);
    PERFORM announce_changes(v);
  END IF;
  UPDATE log SET used_bytes = s.used_bytes, used_files = s.used_files, cursor = added.cursor
   WHERE volume_id = v AND position = added.position;
END
$$;

-- Takes the snapshots that are due, and deletes those that have had their time. Periods are counted
-- from 1970, so a daily snapshot is taken at midnight UTC, or at the first chance after it.
CREATE FUNCTION follow_schedules(p_volume bigint, p_now bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  s schedule;
  seconds bigint;
  label text;
  expired text;
BEGIN
  FOR s IN SELECT * FROM schedule WHERE volume_id = p_volume LOOP
    seconds := s.every / 1000000000;
    label := format('every-%s-%s',
      CASE 0 WHEN seconds % 86400 THEN seconds / 86400 || 'd'
             WHEN seconds % 3600 THEN seconds / 3600 || 'h'
             WHEN seconds % 60 THEN seconds / 60 || 'm'
             ELSE seconds || 's' END,
      to_char(to_time(p_now - p_now % s.every) AT TIME ZONE 'UTC', 'YYYYMMDD"T"HH24MISS"Z"'));
    CONTINUE WHEN EXISTS (SELECT FROM snapshot WHERE volume_id = p_volume AND name = label);
    -- Old ones go only as a new one comes, so that the last is never lost.
    FOR expired IN SELECT name FROM snapshot
                    WHERE volume_id = p_volume AND schedule = s.every
                      AND time - time % s.every <= p_now - p_now % s.every - s.keep LOOP
      PERFORM forget_snapshot(p_volume, expired);
    END LOOP;
    PERFORM take_snapshot(p_volume, label, s.every, p_now);
  END LOOP;
END
$$;

-- Deletes some of the changes that the feed need no longer keep.
CREATE FUNCTION expire_changes(p_volume bigint, p_now bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  oldest bigint := (SELECT p_now - feed FROM volume WHERE id = p_volume);
  last bigint;
BEGIN
  IF (SELECT time < oldest FROM change WHERE volume_id = p_volume ORDER BY cursor LIMIT 1) THEN
    SELECT max(cursor) INTO last
      FROM (SELECT * FROM change WHERE volume_id = p_volume ORDER BY cursor LIMIT 50000) first
     WHERE time < oldest;
    UPDATE volume SET feed_from = greatest(feed_from, last) WHERE id = p_volume;
    DELETE FROM change WHERE volume_id = p_volume AND cursor <= last;
  END IF;
END
$$;

-- Deletes the log's rows before a position, except those that the window of history needs. It does
-- nothing if the database has lost the caller's last row, as it might then delete them all. Returns
-- where to start next time: beside an old transaction, deleted rows still take time to pass.
CREATE FUNCTION prune_log(
  p_volume bigint, p_from bigint, p_before bigint, p_last bigint, p_change_set bigint, p_now bigint)
RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
  first bigint := least(p_before, window_start(p_volume, p_now));
BEGIN
  PERFORM FROM log WHERE volume_id = p_volume AND position = p_last AND change_set = p_change_set;
  IF NOT FOUND THEN
    RETURN 0;
  END IF;
  -- A window that was shortened may leave millions, which take several calls.
  first := least(first, 100000 + (SELECT min(position) FROM log WHERE volume_id = p_volume AND position >= p_from));
  DELETE FROM log WHERE volume_id = p_volume AND position >= p_from AND position < first;
  DELETE FROM touch WHERE volume_id = p_volume AND position >= p_from AND position < p_before;
  RETURN first;
END
$$;
