-- The copy's side of replication. A step's rows gather in the table "incoming", and its contents among the blobs, over any number of
-- transactions. One more puts them all in place. Files keep their inode numbers, and blobs are known by their checksums.

-- Makes a new volume a copy that is still empty. It may join the pool of another, whose contents then need not be sent.
CREATE OR REPLACE FUNCTION begin_copy(v bigint, p_mark text, p_pool bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  UPDATE volume SET pool_id = p_pool, read_only = true WHERE id = v;
  PERFORM take_snapshot(v, p_mark, NULL, now_nanos());
END
$$;

-- Returns why a copy can take no step from its mark, or null if it can.
CREATE OR REPLACE FUNCTION copy_problem(v bigint, p_mark text) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
  p bigint := (SELECT position FROM snapshot WHERE volume_id = v AND name = p_mark);
  o volume := (SELECT t FROM the_volume(v) t);
BEGIN
  RETURN CASE WHEN o.name IS NULL THEN 'has been deleted'
              WHEN p IS NULL THEN 'is no copy, or has lost the snapshot that marks it as one'
              WHEN EXISTS (SELECT FROM changed_files(v, p, latest())) THEN 'has changed on its own'
              WHEN NOT o.read_only THEN 'has been made writable' END;
END
$$;

-- The source's inode numbers and cookies are ahead of the sequences as a rule. Catching up in every round would use up numbers
-- fast where two databases copy to each other, so it is left to the first writer, unless replication itself would draw a used id.
CREATE OR REPLACE FUNCTION catch_up_for_copy(v bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  used_blob bigint := last_blob_in_pool(v);
  used_cookie bigint := (SELECT max(cookie) FROM snapshot WHERE volume_id = v);
  drawn record := drawn_ids();
BEGIN
  IF used_blob > drawn.blob OR used_cookie > drawn.cookie THEN
    PERFORM catch_up_sequences(v);
  END IF;
END
$$;

-- Keeps what has arrived if it is for this mark.
CREATE OR REPLACE FUNCTION begin_step(v bigint, p_mark text) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  label bytea := convert_to(p_mark, 'UTF8');
BEGIN
  IF NOT EXISTS (SELECT FROM incoming WHERE volume_id = v AND kind = 0 AND name = label) THEN
    DELETE FROM incoming WHERE volume_id = v;
    INSERT INTO incoming VALUES (v, 0, 0, 0, label);
  END IF;
END
$$;

-- Frees what has arrived for a copy that has been made writable, unless a round is running.
CREATE OR REPLACE FUNCTION abandon_step(v bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  IF EXISTS (SELECT FROM incoming WHERE volume_id = v) AND NOT (SELECT read_only FROM the_volume(v))
     AND pg_try_advisory_xact_lock(copy_lock(v)) THEN
    DELETE FROM incoming WHERE volume_id = v;
  END IF;
END
$$;

-- Returns a sound blob with these bytes, which no sweep can drop before this transaction ends, or null if there is none.
CREATE OR REPLACE FUNCTION blob_with(p_pool bigint, p_checksum bytea, p_codec integer) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
  b record;
BEGIN
  FOR b IN SELECT id, coalesce(plain, packed) AS data FROM blob
            WHERE pool_id = p_pool AND indexed AND checksum = p_checksum AND codec = p_codec ORDER BY id + 0 LOOP
    BEGIN
      CONTINUE WHEN sha256(b.data) <> p_checksum;
    EXCEPTION WHEN data_corrupted THEN
      CONTINUE;
    END;
    PERFORM FROM blob WHERE pool_id = p_pool AND id = b.id FOR KEY SHARE;
    IF FOUND THEN
      RETURN b.id;
    END IF;
  END LOOP;
  RETURN NULL;
END
$$;

CREATE OR REPLACE FUNCTION take_blob(v bigint, p_length integer, p_codec integer, p_checksum bytea, p_sums bytea, p_data bytea)
RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
  number bigint := nextval('blob_ids');
  compresses boolean := p_codec = 0 AND (SELECT compression <> 'off' FROM the_volume(v));
BEGIN
  PERFORM insert_blobs(v, ARRAY[(number, p_length, p_codec, true, p_checksum, nullif(p_sums, ''), 1, length(p_data))::new_blob], p_data, compresses);
  RETURN number;
END
$$;

-- Moves to history the rows that a step replaces. They go in batches, since the size of an array is limited.
CREATE OR REPLACE FUNCTION retire_replaced(INOUT p_row log)
LANGUAGE plpgsql AS $$
DECLARE
  v bigint := p_row.volume_id;
  batch record;
BEGIN
  FOR batch IN
    SELECT kind, array_agg(inode_id) AS ids, array_agg(name) AS names, array_agg(inode_id) FILTER (WHERE is_gone) AS gone,
           array_agg((inode_id, CASE kind WHEN 4 THEN start >> 20 << 20 ELSE 0 END, CASE kind WHEN 4 THEN start | 1048575 ELSE latest() END)::erased_range)
             FILTER (WHERE CASE kind WHEN 4 THEN is_chunks_first ELSE is_gone END) AS ranges
      FROM (SELECT kind, inode_id, start, name, version IS NULL AS is_gone, row_number() OVER keys AS n,
                   (kind, inode_id, start >> 20) IS DISTINCT FROM (lag(kind) OVER keys, lag(inode_id) OVER keys, lag(start >> 20) OVER keys) AS is_chunks_first
              FROM incoming WHERE volume_id = v AND kind > 0 WINDOW keys AS (ORDER BY kind, inode_id, start)) i
     GROUP BY kind, n >> 13
  LOOP
    IF batch.kind = 1 THEN
      p_row := (retire_inodes(p_row, batch.ids)).p_row;
      PERFORM delete_xattrs(v, batch.gone, NULL, p_row.position, latest()), delete_extents(v, batch.ranges, p_row.position, latest());
    ELSIF batch.kind = 2 THEN
      PERFORM delete_entries(v, batch.ids, batch.names, NULL, p_row.position, latest());
    ELSIF batch.kind = 3 THEN
      PERFORM delete_xattrs(v, batch.ids, batch.names, p_row.position, latest());
    ELSE
      PERFORM delete_extents(v, batch.ranges, p_row.position, latest());
    END IF;
  END LOOP;
END
$$;

-- A server's cache knows chunks by their file's layout, so each step gives that a value which it has never had. A root's generation is its volume's id.
CREATE OR REPLACE FUNCTION insert_incoming(INOUT p_row log)
LANGUAGE plpgsql AS $$
DECLARE
  v bigint := p_row.volume_id;
  p bigint := p_row.position;
BEGIN
  WITH added AS (
    INSERT INTO inode
    SELECT v, id, CASE id WHEN 1 THEN v ELSE generation END, type, mode, links, uid, gid, size, used, device, atime, mtime,
           ctime, birth_time, change, parent, entries, p, xattr_bytes, NULL, target, name, acl, p, author
      FROM (SELECT (r).* FROM (SELECT version::inode_version AS r FROM incoming WHERE volume_id = v AND kind = 1 AND version IS NOT NULL OFFSET 0) t) i
    RETURNING id, used, xattr_bytes)
  SELECT p_row.used_bytes + coalesce(sum(used + xattr_bytes), 0), p_row.used_files + count(*), greatest(p_row.last_inode, max(id))
    INTO p_row.used_bytes, p_row.used_files, p_row.last_inode FROM added;
  WITH added AS (
    INSERT INTO entry
    SELECT v, (r).directory_id, (r).cookie, (r).inode_id, (r).name, p
      FROM (SELECT version::entry_version AS r FROM incoming WHERE volume_id = v AND kind = 2 AND version IS NOT NULL OFFSET 0) t
    RETURNING cookie)
  SELECT greatest(p_row.last_cookie, max(cookie)) INTO p_row.last_cookie FROM added;
  INSERT INTO xattr
  SELECT v, inode_id, name, (version::xattr_version).value, p FROM incoming WHERE volume_id = v AND kind = 3 AND version IS NOT NULL;
  INSERT INTO extent
  SELECT v, (r).inode_id, (r).start, blob_id, (r).length, (r).blob_offset, p
    FROM (SELECT version::extent_version AS r, blob_id FROM incoming WHERE volume_id = v AND kind = 4 AND version IS NOT NULL OFFSET 0) t;
END
$$;

-- Puts a step in place, and moves the copy's mark. The snapshots, of which the first is the new mark, are those that the source has at that point.
CREATE OR REPLACE FUNCTION finish_step(
  v bigint, p_old_mark text, p_names text[], p_sources bigint[], p_times bigint[], p_schedules bigint[])
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  -- A server follows up to 10,000 keys, and after more starts with empty caches.
  keys bigint := (SELECT count(*) FROM (SELECT FROM incoming WHERE volume_id = v AND kind IN (1, 2) LIMIT 10001) few);
  added log := append_log(v, CASE WHEN keys > 10000 THEN 'r' ELSE 's' END::"char", now_nanos());
  problem text;
BEGIN
  PERFORM apply_journal(v);
  problem := copy_problem(v, p_old_mark);
  IF problem IS NOT NULL THEN
    RAISE object_not_in_prerequisite_state USING MESSAGE = format('the copy %s', problem);
  END IF;
  -- An empty copy has only its root to give up.
  added := CASE WHEN added.used_files = 1 AND keys > 10000 AND (SELECT xattr_bytes = 0 FROM inode WHERE volume_id = v AND id = 1)
                THEN (retire_inodes(added, '{1}')).p_row ELSE retire_replaced(added) END;
  added := insert_incoming(added);
  IF added.origin = 's' THEN
    INSERT INTO touch SELECT v, added.position, inode_id, name FROM incoming WHERE volume_id = v AND kind IN (1, 2);
  END IF;
  DELETE FROM incoming WHERE volume_id = v;
  IF added.feed AND keys > 0 THEN
    added.cursor := added.cursor + 1;
    INSERT INTO change VALUES (v, added.cursor, added.time, 1, 'restore', 'd', '/', NULL, role_author());
    PERFORM announce_changes(v);
  END IF;
  UPDATE log
     SET used_bytes = added.used_bytes, used_files = added.used_files, cursor = added.cursor,
         last_inode = added.last_inode, last_cookie = added.last_cookie
   WHERE volume_id = v AND position = added.position;
  INSERT INTO snapshot (volume_id, name, schedule, position, change_set, time, used_bytes, used_files, source)
  SELECT v, name, nullif(schedule, 0), added.position, added.change_set, time, added.used_bytes, added.used_files, source
    FROM unnest(p_names, p_sources, p_times, p_schedules) s (name, source, time, schedule)
      ON CONFLICT DO NOTHING;
  PERFORM forget_snapshot(v, p_old_mark);
  PERFORM apply_settings(added);
END
$$;
