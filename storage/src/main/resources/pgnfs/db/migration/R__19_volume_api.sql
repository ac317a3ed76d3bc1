-- The API's functions on whole volumes.

CREATE OR REPLACE FUNCTION has_steps(v bigint) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
  x xid8 := pg_current_xact_id();
BEGIN
  RETURN EXISTS (SELECT FROM step WHERE volume_id = v AND xact = x);
END
$$;

-- The rows of an open transaction have no positions yet, and its directories do not count their new names.
CREATE OR REPLACE FUNCTION require_no_steps(o volume, p_action text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  IF has_steps(o.id) THEN
    RAISE object_not_in_prerequisite_state USING MESSAGE = format('a transaction that has changed the files or snapshots of volume %s cannot %s it', o.name, p_action);
  END IF;
END
$$;

-- Forks within this transaction. A pin would hold the origin's log until the commit, so this reads in one statement instead.
CREATE OR REPLACE FUNCTION fork_at_once(p_fork bigint, p_name text, o volume, p_as_of text, p_server text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  now bigint := now_nanos();
  s snapshot;
  copied record;
BEGIN
  PERFORM require_no_steps(o, 'fork'), join_volume(o), pg_advisory_xact_lock_shared(pool_lock(o.pool_id));
  IF p_as_of IS NOT NULL THEN
    s := find_point(o.id, p_as_of, now);
  ELSIF NOT in_shard(p_fork, o.id) THEN
    RAISE feature_not_supported USING MESSAGE = 'on Citus, SQL can fork only a snapshot or an instant';
  END IF;
  PERFORM begin_fork(p_fork, o.id, coalesce(s.time, now), p_server, now);
  copied := copy_files(o.id, coalesce(s.position, latest()), p_fork, 0, latest());
  IF current_setting('transaction_isolation') IN ('repeatable read', 'serializable') THEN
    PERFORM share_blobs(p_fork, ARRAY(SELECT DISTINCT blob_id FROM extent WHERE volume_id = p_fork));
  ELSIF s.position IS NOT NULL AND NOT is_kept(o.id, s.position) THEN
    RAISE serialization_failure USING MESSAGE = format('%s has gone meanwhile', p_as_of);
  END IF;
  PERFORM finish_fork(p_fork, o.id, p_name, copied.bytes, copied.files, now);
END
$$;

-- Only roles that are granted EXECUTE may call this. The caller may then manage the new volume.
CREATE OR REPLACE FUNCTION pgnfs.create_volume(
  name text, size bigint DEFAULT NULL, from_volume text DEFAULT NULL, as_of text DEFAULT NULL, files bigint DEFAULT NULL,
  server text DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
  v bigint := random_bigint();
  now bigint := now_nanos();
  origin pgnfs_store.volume;
  servers text[] := ARRAY(SELECT s.name FROM pgnfs_store.server s);
  root inode;
BEGIN
  IF (name COLLATE "C" ~ '^[A-Za-z0-9][A-Za-z0-9._-]{0,127}$') IS NOT TRUE THEN
    RAISE invalid_name USING MESSAGE = 'a volume''s name has 1 to 128 letters, digits, dots, dashes or underscores, and starts with a letter or digit';
  ELSIF size < 0 OR files < 0 OR (as_of IS NOT NULL AND from_volume IS NULL) THEN
    RAISE invalid_parameter_value USING MESSAGE = 'a quota cannot be negative, and as_of needs from_volume';
  ELSIF server IS NOT NULL AND server <> ALL (servers) THEN
    RAISE undefined_object USING MESSAGE = format('no server named %s has run on this database', server);
  ELSIF EXISTS (SELECT FROM pgnfs_store.volume o WHERE o.name = create_volume.name COLLATE "C") THEN
    RAISE duplicate_object USING MESSAGE = format('a volume named %s exists already', name);
  ELSIF from_volume IS NOT NULL THEN
    origin := volume_named(from_volume, false);
    PERFORM fork_at_once(v, name, origin, as_of, coalesce(server, origin.server));
  ELSE
    -- Its root is open to all, as that of pgnfs volume create is.
    root := ROW(v, 1, v, 'd', 511, 2, 0, 0, 4096, 0, 0, now, now, now, now, now, 1, 0, 0, 0, NULL, NULL, NULL, NULL, 1, role_author());
    IF NOT pgnfs_store.create_volume(v, name, coalesce(server, CASE WHEN cardinality(servers) = 1 THEN servers[1] END, 'default'), now, root) THEN
      RAISE duplicate_object USING MESSAGE = format('a volume named %s exists already', name);
    END IF;
  END IF;
  UPDATE pgnfs_store.volume SET max_bytes = coalesce(size, max_bytes), max_files = coalesce(files, max_files) WHERE id = v;
  PERFORM grant_volume(v, caller(), true, true) WHERE NOT may_use(v, true, true);
END
$$;

CREATE OR REPLACE FUNCTION pgnfs.drop_volume(name text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
  v bigint := (volume_named(name, true, true)).id;
  x xid8 := pg_current_xact_id();
BEGIN
  -- What this transaction has written to it goes with the rest.
  DELETE FROM step WHERE volume_id = v AND xact = x;
  PERFORM pg_advisory_xact_lock(v);
  IF volume_for(name, true) <> v OR NOT delete_volume(name, now_nanos()) THEN
    RAISE serialization_failure USING MESSAGE = format('the name %s has gone to another volume meanwhile', name);
  END IF;
END
$$;

-- The snapshot is taken as the transaction commits, and so includes the transaction's own changes.
CREATE OR REPLACE FUNCTION pgnfs.create_snapshot(volume text, name text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
  v bigint := (join_volume(volume_named(volume, true))).volume_id;
BEGIN
  PERFORM add_snapshot(v, name, NULL);
  INSERT INTO step (volume_id, inode_id, snapshots) VALUES (v, 1, true);
END
$$;

-- It is deleted as the transaction commits.
CREATE OR REPLACE FUNCTION pgnfs.drop_snapshot(volume text, name text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
  v bigint := (join_volume(volume_named(volume, true, true))).volume_id;
  s snapshot := deletable_snapshot(v, name COLLATE "C");
BEGIN
  INSERT INTO step (volume_id, inode_id, snapshots, drops, drops_at) VALUES (v, 1, true, name, s.position);
END
$$;

-- Returns the name of the snapshot that has what it replaced.
CREATE OR REPLACE FUNCTION pgnfs.restore(volume text, point text, path text DEFAULT '/') RETURNS text
LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
  o pgnfs_store.volume := volume_named(volume, true, true);
BEGIN
  PERFORM require_no_steps(o, 'restore');
  RETURN restore_point(o.id, point, path, now_nanos());
END
$$;

-- Returns once NFS shows all that was committed before the call, and the feed's listeners have been told of it.
CREATE OR REPLACE FUNCTION pgnfs.sync(volume text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
  v bigint := volume_for(volume, false);
  wanted bigint := (SELECT outside FROM log WHERE volume_id = v ORDER BY position DESC LIMIT 1);
  unannounced bigint := (SELECT max(position) FROM tail(v) WHERE events IS NOT NULL);
  started timestamptz := clock_timestamp();
  holder bigint;
BEGIN
  IF current_setting('transaction_isolation') <> 'read committed' THEN
    RAISE feature_not_supported USING
      MESSAGE = 'pgnfs.sync must see the server''s progress, so it needs the isolation level READ COMMITTED';
  END IF;
  -- This transaction's own rows are not committed, and so are not waited for.
  IF EXISTS (SELECT FROM pg_locks WHERE pid = pg_backend_pid() AND locktype = 'advisory' AND objsubid = 1
                AND ((classid::bigint << 32) | objid::bigint) = v) THEN
    RAISE object_not_in_prerequisite_state USING
      MESSAGE = 'pgnfs.sync cannot run while this transaction holds up the volume: commit first';
  END IF;
  WHILE wanted > coalesce((SELECT position FROM seen WHERE volume_id = v), 0)
        -- A full disk can keep the tail from being applied, and must not hang the commands that would make room.
        OR (clock_timestamp() - started < interval '5 s' AND EXISTS (SELECT FROM tail(v) WHERE position <= unannounced))
  LOOP
    SELECT token INTO holder FROM the_volume(v) o JOIN server s ON s.name = o.server WHERE o.name IS NOT NULL;
    -- A server that starts later reads the log afresh, and one that is cut off stops answering
    -- when its lease ends.
    EXIT WHEN holder IS NULL;
    IF clock_timestamp() - started > interval '1.7 s' AND pg_try_advisory_lock_shared(holder) THEN
      PERFORM pg_advisory_unlock_shared(holder);
      EXIT;
    END IF;
    PERFORM pg_sleep(0.001);
  END LOOP;
END
$$;
