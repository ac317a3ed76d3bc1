-- How a ChangeSet is stored, and how rows move to history.
--
-- A null array is an empty one. Rows are found by key, one look-up each, and then changed by their ctids,
-- since the plan for a join on a key depends on statistics that a fast-growing table does not have yet. So does
-- that for "key = ANY (array)": one that was cached while the table was small goes through the whole volume.

-- An inode is looked up by "id BETWEEN n AND n ORDER BY id DESC LIMIT 1" where it may be busy. Its newest version is then
-- met first as a rule, and not after all those that an old transaction, or this one, keeps.

-- Fails an append to the journal, which is one plain statement. The argument only gives the type.
CREATE OR REPLACE FUNCTION out_of_step(anyelement) RETURNS anyelement
LANGUAGE plpgsql AS $$
BEGIN
  RAISE serialization_failure USING MESSAGE = 'the log does not end where the writer expected';
END
$$;

-- The next four functions are the only ones that move a stored row to history, one for each table. Each copies those of
-- its rows that were written at or before p_keep, as visible up to p_until.

-- The caller then updates or deletes the inodes. p_hints may say where each row probably is.
CREATE OR REPLACE FUNCTION keep_inodes(v bigint, p_ids bigint[], p_until bigint, p_keep bigint, p_hints tid[] DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO inode_history (
    volume_id, id, generation, type, mode, links, uid, gid, size, used, device, atime, mtime, ctime, birth_time,
    change, parent, entries, layout, xattr_bytes, verifier, target, name, acl, since, author, until)
  SELECT *, p_until FROM inode
   WHERE since <= p_keep AND in_shard(volume_id, v) AND ctid = ANY (ARRAY(
     SELECT coalesce((SELECT ctid FROM inode WHERE ctid = hint AND (volume_id = v AND id = number) IS TRUE AND in_shard(volume_id, v)),
                     (SELECT ctid FROM inode WHERE volume_id = v AND id BETWEEN number AND number ORDER BY id DESC LIMIT 1))
       FROM unnest(p_ids, p_hints) k (number, hint)));
END
$$;

-- A name that is given to another file has no remover.
CREATE OR REPLACE FUNCTION delete_entries(
  v bigint, p_directories bigint[], p_names bytea[], p_removers bytea[], p_until bigint, p_keep bigint)
RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  IF p_keep > 0 THEN
    INSERT INTO entry_history
    SELECT e.*, p_until, remover FROM unnest(p_directories, p_names, p_removers) k (directory, key, remover), LATERAL (
      SELECT * FROM entry WHERE volume_id = v AND directory_id = k.directory AND name = k.key AND since <= p_keep LIMIT 1) e;
  END IF;
  DELETE FROM entry WHERE in_shard(volume_id, v) AND ctid = ANY (ARRAY(
    SELECT (SELECT ctid FROM entry WHERE volume_id = v AND directory_id = k.directory AND name = k.key)
      FROM unnest(p_directories, p_names) k (directory, key)));
END
$$;

-- Deletes the extents that start within the ranges.
CREATE OR REPLACE FUNCTION delete_extents(v bigint, p_ranges erased_range[], p_until bigint, p_keep bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  WITH gone AS (
    DELETE FROM extent WHERE in_shard(volume_id, v) AND ctid = ANY (ARRAY(
      SELECT x.ctid FROM unnest(p_ranges) r, LATERAL (
        SELECT ctid FROM extent
         WHERE volume_id = v AND inode_id = r.inode_id AND start BETWEEN r.first AND r.last OFFSET 0) x))
    RETURNING *)
  INSERT INTO extent_history SELECT *, p_until FROM gone WHERE since <= p_keep;
END
$$;

-- A null name stands for all of the file's.
CREATE OR REPLACE FUNCTION delete_xattrs(v bigint, p_inodes bigint[], p_names bytea[], p_until bigint, p_keep bigint)
RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  WITH gone AS (
    DELETE FROM xattr WHERE in_shard(volume_id, v) AND ctid = ANY (ARRAY(
      SELECT a.ctid FROM unnest(p_inodes, p_names) k (number, key), LATERAL (
        SELECT ctid FROM xattr WHERE volume_id = v AND inode_id = k.number AND (name = k.key) IS NOT FALSE OFFSET 0) a))
    RETURNING *)
  INSERT INTO xattr_history SELECT *, p_until FROM gone WHERE since <= p_keep;
END
$$;

-- Deletes files with all that is theirs, and returns the bytes that they used. The extents of a file of more
-- than 16 MiB are left for maintenance.
CREATE OR REPLACE FUNCTION delete_files(v bigint, p_ids bigint[], p_until bigint, p_keep bigint) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
  gone record;
  bare bigint;
BEGIN
  IF p_keep > 0 THEN
    PERFORM keep_inodes(v, p_ids, p_until, p_keep);
  END IF;
  -- Files that own no other rows go by a statement that is much cheaper to start.
  DELETE FROM inode WHERE in_shard(volume_id, v) AND used = 0 AND xattr_bytes = 0 AND links > 0 AND ctid = ANY (ARRAY(
    SELECT (SELECT ctid FROM inode WHERE volume_id = v AND id = number) FROM unnest(p_ids) number));
  GET DIAGNOSTICS bare = ROW_COUNT;
  IF bare = cardinality(p_ids) THEN
    RETURN 0;
  END IF;
  WITH deleted AS (
    DELETE FROM inode WHERE in_shard(volume_id, v) AND ctid = ANY (ARRAY(
      SELECT (SELECT ctid FROM inode WHERE volume_id = v AND id = number) FROM unnest(p_ids) number))
    RETURNING id, used, links, xattr_bytes)
  SELECT sum(used + xattr_bytes)::bigint AS bytes, bool_or(xattr_bytes > 0) AS has_xattrs, bool_or(links = 0) AS has_orphans,
         array_agg((id, 0, latest())::erased_range) FILTER (WHERE used BETWEEN 1 AND 16777216) AS small,
         array_agg(id) FILTER (WHERE used > 16777216) AS large
    INTO gone FROM deleted;
  IF gone.small IS NOT NULL THEN
    PERFORM delete_extents(v, gone.small, p_until, p_keep);
  END IF;
  IF gone.large IS NOT NULL THEN
    INSERT INTO remnant SELECT v, unnest(gone.large), p_until;
  END IF;
  IF gone.has_xattrs THEN
    PERFORM delete_xattrs(v, p_ids, NULL, p_until, p_keep);
  END IF;
  IF gone.has_orphans THEN
    DELETE FROM orphan WHERE in_shard(volume_id, v) AND ctid = ANY (ARRAY(
      SELECT (SELECT ctid FROM orphan WHERE volume_id = v AND inode_id = number) FROM unnest(p_ids) number));
  END IF;
  RETURN gone.bytes;
END
$$;

-- p_hints says where each inode was last written, if that is known. Going straight there avoids the chain of dead
-- versions that a busy row grows while any old transaction is open. The result has the id and the new ctid of
-- each, as in "7(0,1)8(0,2)".
CREATE OR REPLACE FUNCTION update_inodes(v bigint, p_inodes inode[], p_hints tid[]) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
  places text[];
BEGIN
  -- At a hint, the key is compared in a form that no index serves.
  WITH updated AS (
    UPDATE inode t
       SET mode = i.mode, links = i.links, uid = i.uid, gid = i.gid, size = i.size, used = i.used,
           atime = i.atime, mtime = i.mtime, ctime = i.ctime, birth_time = i.birth_time,
           change = i.change, parent = i.parent, entries = i.entries, layout = i.layout, xattr_bytes = i.xattr_bytes,
           verifier = i.verifier, name = i.name, acl = i.acl, since = i.since, author = i.author
      FROM ROWS FROM (unnest(p_inodes), unnest(p_hints)) i
     WHERE in_shard(t.volume_id, v) AND t.ctid = coalesce(
             (SELECT ctid FROM inode WHERE ctid = i.unnest AND (volume_id = v AND id = i.id) IS TRUE AND in_shard(volume_id, v)),
             (SELECT ctid FROM inode WHERE volume_id = v AND id = i.id))
    RETURNING t.id::text || t.ctid::text)
  SELECT ARRAY(TABLE updated) INTO places;
  IF cardinality(places) < cardinality(p_inodes) THEN
    RAISE no_data_found USING MESSAGE = 'an inode that the writer changed has no row';
  END IF;
  RETURN array_to_string(places, '');
END
$$;

-- An access time makes no new version, and is not worth waiting for an SQL writer, who is about to replace the row.
CREATE OR REPLACE FUNCTION update_access_times(v bigint, p_inodes bigint[], p_atimes bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  UPDATE inode t SET atime = k.atime FROM unnest(p_inodes, p_atimes) k (number, atime)
   WHERE in_shard(t.volume_id, v) AND t.ctid = (
     SELECT ctid FROM inode WHERE volume_id = v AND id BETWEEN number AND number ORDER BY id DESC LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED);
END
$$;

-- The server's commit of nothing else. It adds no row to the log, which would fail every SQL writer above READ COMMITTED.
-- The log's lock keeps out those who change a row by its ctid.
CREATE OR REPLACE FUNCTION commit_access_times(v bigint, p_previous bigint, p_inodes bigint[], p_atimes bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  IF NOT pg_try_advisory_xact_lock(v) THEN
    RAISE lock_not_available USING MESSAGE = 'a transaction holds the log';
  ELSIF (SELECT change_set FROM log_end(v)) IS DISTINCT FROM p_previous OR has_tail(v) THEN
    PERFORM out_of_step(v);
  END IF;
  PERFORM set_config('synchronous_commit', 'off', true), update_access_times(v, p_inodes, p_atimes);
END
$$;

-- Returns some path of a file.
CREATE OR REPLACE FUNCTION find_path(p_volume bigint, p_inode bigint) RETURNS bytea
LANGUAGE sql STABLE AS $$
  WITH RECURSIVE up (parent, path) AS (
    (SELECT directory_id, '/'::bytea || name FROM entry
      WHERE volume_id = p_volume AND inode_id = p_inode LIMIT 1)
    UNION ALL
    SELECT i.parent, '/'::bytea || i.name || up.path
      FROM up, LATERAL (SELECT * FROM inode WHERE volume_id = p_volume AND id = up.parent LIMIT 1) i
     WHERE up.parent <> 1)
  SELECT path FROM up WHERE parent = 1
$$;

-- Stores a ChangeSet, as arrays of rows, with its row of the log. A deleted inode takes its extents and extended
-- attributes with it. Rows that go are deleted before the new ones are inserted. The arrays are no composite type,
-- since Citus cannot send one that is made of tables' rows in the transaction that distributes them.
--
-- The server's writer adds the row here, provided that the log still ends with the row of p_previous. So it still
-- owns the volume, and nothing that it read has changed. Any other caller has taken its row by append_log.
-- The journal's tail must be empty. The hints and the result are those of update_inodes.
CREATE OR REPLACE FUNCTION commit_changes(
  p_log log, p_previous bigint, p_durable boolean,
  p_new_inodes inode[], p_changed_inodes inode[], p_gone_inodes bigint[], p_orphans bigint[],
  p_gone_entry_directories bigint[], p_gone_entry_names bytea[], p_gone_entry_authors bytea[], p_new_entries entry[],
  p_gone_xattr_inodes bigint[], p_gone_xattr_names bytea[], p_new_xattrs xattr[],
  p_erased erased_range[], p_changed_extents extent[], p_new_extents extent[], p_events change[], p_blobs new_blob[],
  p_borrowed_blobs bigint[], p_ended_uploads bigint[], p_accessed bigint[], p_atimes bigint[],
  p_hints tid[], p_blob_data bytea, p_compresses boolean)
RETURNS text
-- The clause ends the short timeout with the function. The commit must wait for NOTIFY's lock, which every
-- program on the server shares, and which is held until the disk has flushed.
LANGUAGE plpgsql SET lock_timeout = 0 AS $$
DECLARE
  v bigint := p_log.volume_id;
  places text := '';
  ignored text;
BEGIN
  IF p_blobs IS NOT NULL THEN
    ignored := insert_blobs(v, p_blobs, p_blob_data, p_compresses);
  END IF;
  IF p_borrowed_blobs IS NOT NULL OR p_ended_uploads IS NOT NULL THEN
    ignored := hold_blobs(v, p_borrowed_blobs, p_ended_uploads);
  END IF;

  -- From here on a lock may belong to a transaction that stays open for long.
  ignored := set_config('lock_timeout', '2ms', true)
    || CASE WHEN NOT p_durable THEN set_config('synchronous_commit', 'off', true) END;
  IF p_log.origin = 'w' THEN
    INSERT INTO log SELECT (p_log).*;
    -- Checked after the insert, which also succeeds in a position that has been pruned.
    PERFORM FROM log WHERE volume_id = v AND position = p_log.position - 1 AND change_set = p_previous;
    IF NOT FOUND OR has_tail(v) THEN
      RAISE serialization_failure USING MESSAGE = 'the log does not end where the writer expected';
    END IF;
  ELSE
    UPDATE log
       SET used_bytes = p_log.used_bytes, used_files = p_log.used_files, cursor = p_log.cursor,
           last_inode = p_log.last_inode, last_cookie = p_log.last_cookie, last_blob = p_log.last_blob
     WHERE volume_id = v AND position = p_log.position;
    INSERT INTO touch
    SELECT v, p_log.position, *
      FROM (SELECT id, ''::bytea FROM unnest(p_changed_inodes)
            UNION SELECT unnest(p_gone_inodes), ''
            UNION SELECT directory_id, name FROM unnest(p_new_entries)
            UNION SELECT * FROM unnest(p_gone_entry_directories, p_gone_entry_names)) keys;
  END IF;

  IF p_changed_inodes IS NOT NULL THEN
    IF p_log.keep > 0 THEN
      PERFORM keep_inodes(v, ARRAY(SELECT id FROM unnest(p_changed_inodes)), p_log.position, p_log.keep, p_hints);
    END IF;
    places := update_inodes(v, p_changed_inodes, p_hints);
  END IF;
  IF p_accessed IS NOT NULL THEN
    PERFORM update_access_times(v, p_accessed, p_atimes);
  END IF;
  IF p_new_inodes IS NOT NULL THEN
    INSERT INTO inode SELECT * FROM unnest(p_new_inodes);
  END IF;
  IF p_gone_inodes IS NOT NULL THEN
    PERFORM delete_files(v, p_gone_inodes, p_log.position, p_log.keep);
  END IF;
  IF p_orphans IS NOT NULL THEN
    INSERT INTO orphan SELECT v, unnest(p_orphans) ON CONFLICT DO NOTHING;
  END IF;
  IF p_gone_entry_names IS NOT NULL THEN
    PERFORM delete_entries(v, p_gone_entry_directories, p_gone_entry_names, p_gone_entry_authors, p_log.position, p_log.keep);
  END IF;
  IF p_new_entries IS NOT NULL AND p_log.origin = 'w' THEN
    INSERT INTO entry SELECT * FROM unnest(p_new_entries);
  ELSIF p_new_entries IS NOT NULL THEN
    -- Without RETURNING, a coordinator of Citus would use COPY, and report a name that is locked as a lost worker.
    WITH added AS (INSERT INTO entry SELECT * FROM unnest(p_new_entries) RETURNING cookie)
    SELECT count(*) INTO ignored FROM added;
  END IF;
  IF p_gone_xattr_names IS NOT NULL THEN
    PERFORM delete_xattrs(v, p_gone_xattr_inodes, p_gone_xattr_names, p_log.position, p_log.keep);
  END IF;
  IF p_new_xattrs IS NOT NULL THEN
    INSERT INTO xattr SELECT v, inode_id, name, coalesce(value, ''), since FROM unnest(p_new_xattrs);
  END IF;
  IF p_erased IS NOT NULL THEN
    PERFORM delete_extents(v, p_erased, p_log.position, p_log.keep);
  END IF;
  IF p_changed_extents IS NOT NULL THEN
    UPDATE extent t SET blob_id = x.blob_id, length = x.length, blob_offset = x.blob_offset, since = x.since
      FROM unnest(p_changed_extents) x
     WHERE in_shard(t.volume_id, v)
       AND t.ctid = (SELECT ctid FROM extent WHERE volume_id = v AND inode_id = x.inode_id AND start = x.start);
  END IF;
  IF p_new_extents IS NOT NULL THEN
    INSERT INTO extent SELECT * FROM unnest(p_new_extents);
  END IF;
  IF p_events IS NOT NULL THEN
    INSERT INTO change
    SELECT v, cursor, time, inode_id, kind, type, coalesce(path, find_path(v, inode_id)), old_path, author FROM unnest(p_events);
    PERFORM announce_changes(v);
  END IF;
  RETURN places;
END
$$;
