-- Snapshots, pins and schedules.

-- Gives the snapshots that this transaction has added their position, which is that of a row of its.
CREATE OR REPLACE FUNCTION place_snapshots(p_row log) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  UPDATE snapshot
     SET position = p_row.position, change_set = p_row.change_set, time = p_row.time,
         used_bytes = p_row.used_bytes, used_files = p_row.used_files
   WHERE volume_id = p_row.volume_id AND position IS NULL;
  PERFORM apply_settings(p_row);
END
$$;

-- A server keeps the list in memory.
CREATE OR REPLACE FUNCTION max_snapshots() RETURNS integer LANGUAGE sql IMMUTABLE RETURN 10000;

CREATE OR REPLACE FUNCTION add_snapshot(p_volume bigint, p_name text, p_schedule bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  IF p_name IS NULL OR p_name COLLATE "C" !~ '^[A-Za-z0-9][A-Za-z0-9._:+-]{0,127}$' THEN
    RAISE invalid_name USING MESSAGE = 'a snapshot''s name has 1 to 128 letters, digits or any of'
      ' . _ : + - and starts with a letter or digit';
  END IF;
  -- A schedule had room when it was made, and snapshots that were taken by hand since must not stop it.
  IF (SELECT count(*) FROM snapshot
       WHERE volume_id = p_volume AND holder IS NULL AND (p_schedule IS NULL OR schedule = p_schedule)) >= max_snapshots()
  THEN
    RAISE program_limit_exceeded USING MESSAGE = 'a volume can have at most 10,000 snapshots';
  END IF;
  PERFORM catch_up_sequences(p_volume);
  INSERT INTO snapshot (volume_id, name, schedule) VALUES (p_volume, p_name, p_schedule)
      ON CONFLICT DO NOTHING;
  IF NOT FOUND THEN
    RAISE duplicate_object USING MESSAGE = format('a snapshot named %s exists already', p_name);
  END IF;
END
$$;

CREATE OR REPLACE FUNCTION take_snapshot(p_volume bigint, p_name text, p_schedule bigint, p_now bigint)
RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  PERFORM add_snapshot(p_volume, p_name, p_schedule);
  PERFORM place_snapshots(append_log(p_volume, 's', p_now));
END
$$;

-- Gives a snapshot that this transaction has added the place of a point, or for null of the present. The caller has appended p_row to the log.
CREATE OR REPLACE FUNCTION place_snapshot_at(p_row log, p_name text, p_point text, p_now bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  s snapshot;
BEGIN
  IF p_point IS NULL THEN
    PERFORM place_snapshots(p_row);
    RETURN;
  END IF;
  s := hold_point(p_row.volume_id, p_point, p_now);
  UPDATE snapshot
     SET position = s.position, change_set = s.change_set, time = s.time, used_bytes = s.used_bytes, used_files = s.used_files
   WHERE volume_id = p_row.volume_id AND name = p_name;
  PERFORM apply_settings(p_row);
END
$$;

CREATE OR REPLACE FUNCTION take_snapshot_at(p_volume bigint, p_name text, p_point text, p_now bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  PERFORM add_snapshot(p_volume, p_name, NULL);
  PERFORM place_snapshot_at(append_log(p_volume, 's', p_now), p_name, p_point, p_now);
END
$$;

-- What only this snapshot saw had ended by the next one. The caller has appended to the log.
CREATE OR REPLACE FUNCTION forget_snapshot(p_volume bigint, p_name text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  was bigint;
  following bigint;
BEGIN
  DELETE FROM snapshot WHERE volume_id = p_volume AND name = p_name RETURNING position INTO was;
  IF FOUND THEN
    SELECT min(position) INTO following FROM snapshot WHERE volume_id = p_volume AND position > was;
    PERFORM queue_expiry(p_volume, was, coalesce(following, (SELECT position FROM log_end(p_volume))));
  END IF;
END
$$;

-- Keeps a point, or for null the present, readable for as long as this session lasts.
CREATE OR REPLACE FUNCTION take_pin(p_volume bigint, p_point text, p_now bigint) RETURNS snapshot
LANGUAGE plpgsql AS $$
DECLARE
  added log := append_log(p_volume, 's', p_now);
  key bigint := random_bigint();
  label text := '.' || key;
  pin snapshot;
BEGIN
  INSERT INTO snapshot (volume_id, name, cookie, holder) VALUES (p_volume, label, 0, key);
  PERFORM place_snapshot_at(added, label, p_point, p_now);
  PERFORM pg_advisory_lock(key);
  SELECT * INTO pin FROM snapshot WHERE volume_id = p_volume AND name = label;
  RETURN pin;
END
$$;

CREATE OR REPLACE FUNCTION drop_pin(p_volume bigint, p_holder bigint, p_now bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  added log := append_log(p_volume, 's', p_now);
BEGIN
  PERFORM forget_snapshot(p_volume, '.' || p_holder);
  PERFORM apply_settings(added);
END
$$;

-- Returns a snapshot that is to be deleted by its name. Kubernetes would go on offering one that it had asked for.
CREATE OR REPLACE FUNCTION deletable_snapshot(p_volume bigint, p_name text) RETURNS snapshot
LANGUAGE plpgsql AS $$
DECLARE
  s snapshot := existing_snapshot(p_volume, p_name);
BEGIN
  IF s.request IS NOT NULL THEN
    RAISE object_not_in_prerequisite_state USING MESSAGE = format('the snapshot %s belongs to a VolumeSnapshot: delete that in Kubernetes', p_name);
  END IF;
  RETURN s;
END
$$;

CREATE OR REPLACE FUNCTION delete_snapshot(p_volume bigint, p_name text, p_now bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  added log := append_log(p_volume, 's', p_now);
BEGIN
  PERFORM deletable_snapshot(p_volume, p_name);
  PERFORM forget_snapshot(p_volume, p_name);
  PERFORM apply_settings(added);
END
$$;

-- Adds a schedule, or replaces the one with the same period, if the volume has room for all that it will keep.
CREATE OR REPLACE FUNCTION set_schedule(p_volume bigint, p_every bigint, p_keep bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  needed numeric;
BEGIN
  PERFORM pg_advisory_xact_lock(p_volume); -- So that two schedules do not count on the same room.
  INSERT INTO schedule (volume_id, every, keep) VALUES (p_volume, p_every, p_keep)
      ON CONFLICT (volume_id, every) DO UPDATE SET keep = excluded.keep;
  -- A schedule's next snapshot may come just before its oldest goes.
  needed := (SELECT sum(ceil(keep::numeric / every) + 1) FROM schedule WHERE volume_id = p_volume);
  needed := needed + (
    SELECT count(*) FROM snapshot s
     WHERE volume_id = p_volume AND holder IS NULL
       AND NOT EXISTS (SELECT FROM schedule WHERE volume_id = p_volume AND every = s.schedule));
  PERFORM pg_notify('pgnfs_log', p_volume::text); -- The server keeps the periods in memory.
  IF needed > max_snapshots() THEN
    RAISE program_limit_exceeded USING MESSAGE = format(
      'with this schedule the volume would come to have %s snapshots, and it can have at most 10,000:'
      ' take them less often, keep them for less long, or delete others', to_char(needed, 'FM999,999,999,999'));
  END IF;
END
$$;

-- Takes a schedule's snapshot if that is due. Periods are counted from 1970, so a daily snapshot is taken at
-- midnight UTC, or at the first chance after it.
CREATE OR REPLACE FUNCTION take_scheduled(p_volume bigint, p_every bigint, p_now bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  seconds bigint := p_every / 1000000000;
  label text := format('every-%s-%s',
    CASE 0 WHEN seconds % 86400 THEN seconds / 86400 || 'd'
           WHEN seconds % 3600 THEN seconds / 3600 || 'h'
           WHEN seconds % 60 THEN seconds / 60 || 'm'
           ELSE seconds || 's' END,
    to_char(to_time(p_now - p_now % p_every) AT TIME ZONE 'UTC', 'YYYYMMDD"T"HH24MISS"Z"'));
  old record;
  namesakes text[];
  is_due boolean;
  candidate text := label;
  copies integer := 1;
BEGIN
  PERFORM lock_clock(p_volume);
  -- One that is older than a period has this period's name only because a clock was wrong.
  SELECT * INTO old FROM moment_of_age(p_volume, p_every + clock_tolerance());
  SELECT array_agg(name),
         bool_and((position < old.first_position OR (position <= old.last_position AND time <= old.moment)) IS TRUE)
    INTO namesakes, is_due
    FROM snapshot WHERE volume_id = p_volume AND name >= label AND name < label || '.';
  IF is_due IS NOT FALSE THEN
    WHILE candidate = ANY (namesakes) LOOP
      copies := copies + 1;
      candidate := label || '-' || copies;
    END LOOP;
    PERFORM take_snapshot(p_volume, candidate, p_every, p_now);
  END IF;
END
$$;

-- Deletes some of a schedule's snapshots that have had their time, but never its newest.
CREATE OR REPLACE FUNCTION expire_scheduled(p_volume bigint, p_every bigint, p_now bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  age bigint := (SELECT keep FROM schedule WHERE volume_id = p_volume AND every = p_every);
  newest bigint := (SELECT position FROM snapshot WHERE volume_id = p_volume AND schedule = p_every
                       AND position IS NOT NULL ORDER BY position DESC LIMIT 1);
  old record;
  expired text[];
  added log;
BEGIN
  SELECT * INTO old FROM moment_of_age(p_volume, age);
  expired := ARRAY(
    SELECT name
      FROM (SELECT * FROM snapshot WHERE volume_id = p_volume AND schedule = p_every AND position < newest
             ORDER BY position LIMIT 100) oldest
     WHERE position < old.first_position OR (position <= old.last_position AND time <= old.moment));
  IF expired = '{}' THEN
    RETURN;
  END IF;
  added := append_log(p_volume, 's', p_now);
  PERFORM forget_snapshot(p_volume, name) FROM unnest(expired) name;
  PERFORM apply_settings(added);
END
$$;
