-- Creating, changing, moving and deleting volumes.

CREATE OR REPLACE FUNCTION require_room_for_volume() RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  IF (SELECT count(*) FROM volume WHERE name IS NOT NULL) > 12000 THEN
    RAISE program_limit_exceeded USING MESSAGE = 'a database can have at most 12,000 volumes: delete some, or use another database';
  END IF;
END
$$;

-- Adds a volume with its root, unless the name is taken.
CREATE OR REPLACE FUNCTION create_volume(p_volume bigint, p_name text, p_server text, p_now bigint, p_root inode)
RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO volume (id, name, server, created, pool_id) VALUES (p_volume, p_name, p_server, p_now, p_volume)
      ON CONFLICT (name) DO NOTHING;
  IF NOT FOUND THEN
    RETURN false;
  END IF;
  PERFORM require_room_for_volume();
  -- On Citus the nodes commit one after another, and a claim must wait for the last.
  PERFORM pg_advisory_xact_lock(p_volume);
  INSERT INTO inode SELECT (p_root).*;
  INSERT INTO log (volume_id, position, change_set, time, used_bytes, used_files, origin)
  VALUES (p_volume, 1, p_volume, p_now, 0, 1, 'r');
  RETURN true;
END
$$;

CREATE OR REPLACE FUNCTION name_volume(p_volume bigint, p_name text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  UPDATE volume SET name = p_name WHERE id = p_volume;
EXCEPTION WHEN unique_violation THEN
  RAISE duplicate_object USING MESSAGE = format('a volume named %s exists already', p_name);
END
$$;

-- The row in the log tells the server.
CREATE OR REPLACE FUNCTION rename_volume(p_name text, p_new_name text, p_now bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  v bigint := volume_for(p_name, true);
BEGIN
  PERFORM append_log(v, 's', p_now);
  -- It may have been renamed or deleted while we waited for the log.
  IF volume_for(p_name, true) <> v THEN
    RAISE serialization_failure USING MESSAGE = format('the name %s has gone to another volume meanwhile', p_name);
  END IF;
  PERFORM name_volume(v, p_new_name);
END
$$;

-- Changes those of a volume's settings that are not null. The row in the log tells the server.
CREATE OR REPLACE FUNCTION set_policy(
  p_volume bigint, p_max_bytes bigint, p_max_files bigint, p_compression text, p_dedup boolean,
  p_history_size bigint, p_read_only boolean, p_relatime boolean, p_snapshot_dir text, p_now bigint)
RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  PERFORM append_log(p_volume, 's', p_now);
  UPDATE volume
     SET max_bytes = coalesce(p_max_bytes, max_bytes), max_files = coalesce(p_max_files, max_files),
         compression = coalesce(p_compression, compression), dedup = coalesce(p_dedup, dedup),
         history_size = coalesce(p_history_size, history_size), read_only = coalesce(p_read_only, read_only),
         relatime = coalesce(p_relatime, relatime), snapshot_dir = coalesce(p_snapshot_dir, snapshot_dir)
   WHERE id = p_volume;
END
$$;

-- Gives a volume to another server. The row in the log keeps the old one from committing, and the
-- count ends its answers from memory at its next beat.
CREATE OR REPLACE FUNCTION move_volume(p_volume bigint, p_server text, p_now bigint) RETURNS void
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

-- Takes a volume's name and key away, and tells whether it had one. The row in the log ends its commits.
CREATE OR REPLACE FUNCTION delete_volume(p_name text, p_now bigint) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
  v bigint := (SELECT id FROM volume WHERE name = p_name);
BEGIN
  -- The log comes before the volume's row, as for a change of settings, or the two would deadlock.
  PERFORM pg_advisory_xact_lock(v);
  UPDATE volume SET name = NULL, mount_key = NULL WHERE id = v AND name = p_name;
  IF NOT FOUND THEN
    RETURN false;
  END IF;
  PERFORM append_log(v, 'r', p_now);
  RETURN true;
END
$$;

-- Deletes some rows of a deleted volume, and at last its own. Returns the bytes of contents that went,
-- or null if there is nothing to do for now.
CREATE OR REPLACE FUNCTION purge_volume(p_volume bigint) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
  t regclass;
  count bigint;
  after bigint;
  swept record;
BEGIN
  PERFORM set_config('synchronous_commit', 'off', true);
  SELECT coalesce(purged, -latest()) INTO after FROM volume WHERE id = p_volume AND name IS NULL FOR UPDATE;
  -- An SQL transaction that is still open may have locked any of the rows. A fork has no name while it is being made.
  IF NOT FOUND OR NOT pg_try_advisory_xact_lock(~p_volume) THEN
    RETURN NULL;
  END IF;
  -- The log goes first, so that nobody takes what is left for a volume. Then goes the journal, which could add rows.
  FOR t IN SELECT attrelid FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
            WHERE attname = 'volume_id' AND relkind = 'r'
              AND relnamespace = 'pgnfs_store'::regnamespace
            ORDER BY relname <> 'log', relname <> 'journal' LOOP
    EXECUTE format('DELETE FROM %1$s WHERE in_shard(volume_id, $1)'
                   ' AND ctid = ANY (ARRAY(SELECT ctid FROM %1$s WHERE volume_id = $1 LIMIT 10000))', t)
      USING p_volume;
    GET DIAGNOSTICS count = ROW_COUNT;
    IF count = 10000 THEN
      RETURN 0;
    END IF;
  END LOOP;
  -- The blobs that its forks or its origin still use pass to those.
  swept := sweep_blobs(p_volume, after);
  IF swept.seen > 0 OR EXISTS (SELECT FROM owned_blobs(p_volume, -latest(), 1)) THEN
    UPDATE volume SET purged = swept.last WHERE id = p_volume;
  ELSE
    DELETE FROM volume WHERE id = p_volume;
  END IF;
  RETURN CASE WHEN swept.seen > 0 THEN swept.freed END;
END
$$;
