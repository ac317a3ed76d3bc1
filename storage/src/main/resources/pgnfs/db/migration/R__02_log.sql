-- Adding to a volume's log from outside its writer, fencing the volume, and pruning the log.

-- Takes the log's next position for a transaction that is not the server's writer, and returns the
-- new row, which has so many more bytes and files. Nobody else can commit to the volume until this transaction ends.
CREATE OR REPLACE FUNCTION append_log(p_volume bigint, p_origin "char", p_time bigint, p_bytes bigint DEFAULT 0, p_files bigint DEFAULT 0)
RETURNS log
LANGUAGE plpgsql AS $$
DECLARE
  added log;
  inserted integer;
  drawn record := drawn_ids();
  key bigint := random_bigint();
  ignored text;
BEGIN
  -- Only a queue, so that no writer starves. The primary key is what keeps the order.
  ignored := pg_advisory_xact_lock(p_volume);
  LOOP
    -- The last row that we see may be old, and the place after it free because it has been pruned. Then so has that
    -- row, which only locking it shows.
    SELECT volume_id, position + 1, key, greatest(time, p_time), used_bytes + p_bytes, used_files + p_files, keep, position + 1, cursor, feed,
           p_origin, greatest(last_inode, drawn.inode), greatest(last_cookie, drawn.cookie), greatest(last_blob, drawn.blob)
      INTO added FROM log WHERE volume_id = p_volume ORDER BY position DESC LIMIT 1 FOR KEY SHARE;
    IF NOT FOUND THEN
      CONTINUE WHEN EXISTS (SELECT FROM log WHERE volume_id = p_volume);
      RAISE undefined_object USING MESSAGE = 'the volume has been deleted';
    END IF;
    -- On Citus an INSERT from a SELECT asks for a two-phase commit, which binds the coordinator's tables
    -- to it. But it sets FOUND even after a conflict, so the rows are counted.
    WITH taken AS (INSERT INTO log SELECT (added).* ON CONFLICT DO NOTHING RETURNING position)
    SELECT count(*) INTO inserted FROM taken;
    EXIT WHEN inserted = 1;
  END LOOP;
  ignored := pg_notify('pgnfs_log', p_volume::text);
  RETURN added;
END
$$;

-- Returns the server's name if the token is that of its active process, which it then remains until
-- the transaction ends. With a plain read, a process could commit just after its successor started.
CREATE OR REPLACE FUNCTION active_server(p_server text, p_token bigint) RETURNS text
LANGUAGE plpgsql AS $$
BEGIN
  PERFORM FROM server WHERE name = p_server AND token = p_token FOR KEY SHARE;
  IF NOT FOUND THEN
    RAISE 'another process is active for server %', p_server USING ERRCODE = 'PN001';
  END IF;
  RETURN p_server;
END
$$;

-- Fences a volume for the active process of the server that owns it. Returns no row if that server
-- has no such volume. It gives up on a log that is held, and the server then reads without a fence.
CREATE OR REPLACE FUNCTION claim_volume(
  p_volume bigint, p_server text, p_token bigint, p_time bigint)
RETURNS SETOF log
LANGUAGE plpgsql SET lock_timeout = '500ms' AS $$
BEGIN
  PERFORM active_server(p_server, p_token);
  -- A move or a deletion takes this lock too. So it has ended, or its row in the log will follow ours.
  PERFORM pg_advisory_xact_lock(p_volume);
  PERFORM FROM volume WHERE id = p_volume AND server = p_server AND name IS NOT NULL;
  IF FOUND THEN
    RETURN NEXT append_log(p_volume, 'r', p_time);
    -- No commit will refer to what was uploaded before the claim.
    DELETE FROM upload WHERE in_shard(volume_id, p_volume) AND ctid = ANY (ARRAY(
      SELECT ctid FROM upload WHERE volume_id = p_volume FOR UPDATE SKIP LOCKED));
  END IF;
END
$$;

-- Tells whether some process is connected as the active one for a volume's server.
CREATE OR REPLACE FUNCTION is_served(p_volume bigint) RETURNS boolean LANGUAGE sql AS $$
  SELECT EXISTS (SELECT FROM server
                  WHERE name = (SELECT server FROM the_volume(p_volume))
                    AND NOT pg_try_advisory_xact_lock_shared(token))
$$;

-- Notes that a server shows the commits from outside up to p_outside, and drops the keys that it needed for that.
-- It does nothing if the database has lost the server's last row.
CREATE OR REPLACE FUNCTION acknowledge(p_volume bigint, p_outside bigint, p_last bigint, p_change_set bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  -- Beside an old transaction, the keys that were dropped before would take time to pass.
  earlier bigint := coalesce((SELECT position FROM seen WHERE volume_id = p_volume), 0);
BEGIN
  PERFORM set_config('synchronous_commit', 'off', true);
  IF EXISTS (SELECT FROM log WHERE volume_id = p_volume AND position = p_last AND change_set = p_change_set) THEN
    DELETE FROM touch WHERE volume_id = p_volume AND position > earlier AND position <= p_outside;
    INSERT INTO seen SELECT id, p_outside FROM the_volume(p_volume) WHERE name IS NOT NULL
        ON CONFLICT (volume_id) DO UPDATE SET position = excluded.position;
  END IF;
END
$$;

-- Deletes the log's rows before a position, except those that the window of history or the tail needs. It does
-- nothing if the database has lost the caller's last row, as it might then delete them all. Returns
-- where to start next time: beside an old transaction, deleted rows still take time to pass.
CREATE OR REPLACE FUNCTION prune_log(
  p_volume bigint, p_from bigint, p_before bigint, p_last bigint, p_change_set bigint)
RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
  first bigint := least(p_before, window_start(p_volume), before_tail(p_volume));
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

-- Does some of a server's pruning of the log and the feed, if that has given up its name: one that
-- is only cut off may yet need an old row. Returns how many rows went, or null for none.
CREATE OR REPLACE FUNCTION prune_for_server(p_volume bigint) RETURNS bigint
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
  pruned := prune_log(p_volume, first, tip.position - 5000, tip.position, tip.change_set) - first;
  -- A server that starts from now on will not look back.
  DELETE FROM touch WHERE volume_id = p_volume AND position <= tip.position;
  PERFORM expire_changes(p_volume);
  RETURN nullif(greatest(pruned, 0) + (SELECT feed_from - feed_was FROM volume WHERE id = p_volume), 0);
END
$$;
