-- The server's commit: commit_changes and its parts. In all of them a null array is an empty one. Each
-- transaction pays for every expression that it reaches, so what few commits need is kept out of the way.
-- Rows are changed one at a time or by their places, since the plan for a join on a key depends on
-- statistics that a fast-growing table does not have yet.

-- Fails a commit that the server has written as one statement. The argument only gives the type.
CREATE OR REPLACE FUNCTION out_of_step(anyelement) RETURNS anyelement
LANGUAGE plpgsql AS $$
BEGIN
  RAISE serialization_failure USING MESSAGE = 'a row is not as the writer expected';
END
$$;

-- Updates inodes, and returns the id and the new place of each, as in "7(0,1)8(0,2)".
CREATE OR REPLACE FUNCTION update_inodes(p_log log, p_inodes inode[], p_places tid[]) RETURNS text
LANGUAGE plpgsql AS $$
DECLARE
  v bigint := p_log.volume_id;
  missing integer := cardinality(p_inodes);
  places text := '';
BEGIN
  LOOP
    -- The key is compared in a form that no index serves, so each row is fetched by its place.
    IF p_log.keep > 0 THEN
      INSERT INTO inode_history
      SELECT t.*, p_log.position FROM ROWS FROM (unnest(p_inodes), unnest(p_places)) i, inode t
       WHERE t.ctid = coalesce(i.unnest, (SELECT ctid FROM inode WHERE volume_id = v AND id = i.id))
         AND (t.volume_id = v AND t.id = i.id AND t.since <= p_log.keep AND t.since <> i.since) IS TRUE
         AND in_shard(t.volume_id, v);
    END IF;
    WITH updated AS (
      UPDATE inode t
         SET mode = i.mode, links = i.links, uid = i.uid, gid = i.gid, size = i.size, used = i.used,
             atime = i.atime, mtime = i.mtime, ctime = i.ctime, birth_time = i.birth_time,
             change = i.change, parent = i.parent,
             entries = i.entries, layout = i.layout, xattrs = i.xattrs, verifier = i.verifier,
             name = i.name, acl = i.acl, since = i.since
        FROM ROWS FROM (unnest(p_inodes), unnest(p_places)) i
       WHERE t.ctid = coalesce(i.unnest, (SELECT ctid FROM inode WHERE volume_id = v AND id = i.id))
         AND (t.volume_id = v AND t.id = i.id AND t.since <> i.since) IS TRUE AND in_shard(t.volume_id, v)
      RETURNING t.id::text || t.ctid::text AS place)
    SELECT missing - count(*), concat(places, string_agg(place, '')) INTO missing, places FROM updated;
    IF missing = 0 THEN
      RETURN places;
    ELSIF p_places IS NULL THEN
      RAISE no_data_found USING MESSAGE = 'an inode that the writer changed has no row';
    END IF;
    p_places := NULL; -- Somebody else has moved a row.
  END LOOP;
END
$$;

-- Copies to history those of the rows about to go that a snapshot or the window can see.
CREATE OR REPLACE FUNCTION keep_rows(p_log log, p_inodes bigint[], p_entries entry[], p_extents extent[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  number bigint;
  e entry;
  x extent;
BEGIN
  FOREACH number IN ARRAY coalesce(p_inodes, '{}') LOOP
    INSERT INTO inode_history SELECT *, p_log.position FROM inode
     WHERE volume_id = p_log.volume_id AND id = number AND since <= p_log.keep;
  END LOOP;
  FOREACH e IN ARRAY coalesce(p_entries, '{}') LOOP
    INSERT INTO entry_history SELECT *, p_log.position FROM entry
     WHERE volume_id = e.volume_id AND directory_id = e.directory_id AND name = e.name AND since <= p_log.keep;
  END LOOP;
  FOREACH x IN ARRAY coalesce(p_extents, '{}') LOOP
    INSERT INTO extent_history SELECT *, p_log.position FROM extent
     WHERE volume_id = x.volume_id AND inode_id = x.inode_id AND start = x.start AND since <= p_log.keep;
  END LOOP;
END
$$;

CREATE OR REPLACE FUNCTION erase_extents(p_log log, p_inode bigint, p_first bigint, p_last bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  IF p_log.keep > 0 THEN
    INSERT INTO extent_history SELECT *, p_log.position FROM extent
     WHERE volume_id = p_log.volume_id AND inode_id = p_inode AND start BETWEEN p_first AND p_last
       AND since <= p_log.keep;
  END IF;
  DELETE FROM extent WHERE volume_id = p_log.volume_id AND inode_id = p_inode AND start BETWEEN p_first AND p_last;
END
$$;

-- Deletes what a deleted file leaves. If it is large, its extents are left for maintenance.
CREATE OR REPLACE FUNCTION clear_file(p_log log, p_inode bigint, p_links integer, p_used bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  IF p_used > 16777216 THEN
    INSERT INTO remnant VALUES (p_log.volume_id, p_inode, p_log.position);
  ELSIF p_used > 0 THEN
    PERFORM erase_extents(p_log, p_inode, 0, latest());
  END IF;
  IF p_links = 0 THEN
    DELETE FROM orphan WHERE volume_id = p_log.volume_id AND inode_id = p_inode;
  END IF;
END
$$;

-- Returns some path of a file, which takes a scan of the volume's names.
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

CREATE OR REPLACE FUNCTION commit_seldom_changes(
  p_log log, p_orphans bigint[], p_gone_xattrs xattr[], p_new_xattrs xattr[], p_erased erased_range[],
  p_changes change[])
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  v bigint := p_log.volume_id;
  a xattr;
  r erased_range;
BEGIN
  IF p_orphans IS NOT NULL THEN
    INSERT INTO orphan SELECT v, unnest(p_orphans) ON CONFLICT DO NOTHING;
  END IF;
  FOREACH a IN ARRAY coalesce(p_gone_xattrs, '{}') LOOP
    WITH gone AS (DELETE FROM xattr WHERE volume_id = v AND inode_id = a.inode_id AND name = a.name RETURNING *)
    INSERT INTO xattr_history SELECT *, p_log.position FROM gone WHERE since <= p_log.keep;
  END LOOP;
  IF p_new_xattrs IS NOT NULL THEN
    INSERT INTO xattr SELECT v, inode_id, name, coalesce(value, ''), since FROM unnest(p_new_xattrs);
  END IF;
  FOREACH r IN ARRAY coalesce(p_erased, '{}') LOOP
    PERFORM erase_extents(p_log, r.inode_id, r.first, r.last);
  END LOOP;
  IF p_changes IS NOT NULL THEN
    INSERT INTO change
    SELECT v, cursor, time, inode_id, kind, type, coalesce(path, find_path(v, inode_id)), old_path
      FROM unnest(p_changes);
    PERFORM announce_changes(v);
  END IF;
END
$$;

-- Stores one group of changes, provided that the log still ends with the row of p_previous. So the
-- caller still owns the volume, and nothing that it read has changed.
--
-- p_places says where each of p_changed_inodes was last written, if that is known, and the result is
-- that of update_inodes. Going straight there avoids the chain of dead versions that a busy row grows
-- while any old transaction is open.
CREATE OR REPLACE FUNCTION commit_changes(
  p_log log,
  p_previous bigint,
  p_durable boolean,
  p_new_inodes inode[],
  p_changed_inodes inode[],
  p_places tid[],
  p_gone_inodes bigint[],
  p_orphans bigint[],
  p_gone_entries entry[],
  p_new_entries entry[],
  p_gone_xattrs xattr[],
  p_new_xattrs xattr[],
  p_erased erased_range[],
  p_gone_extents extent[],
  p_changed_extents extent[],
  p_new_extents extent[],
  p_changes change[],
  p_blobs new_blob[],
  p_blob_data bytea,
  p_compresses boolean,
  p_uploads bigint[])
RETURNS text
-- The clause ends the short timeout with the function. The commit must wait for NOTIFY's lock, which every
-- program on the server shares, and which is held until the disk has flushed.
LANGUAGE plpgsql SET lock_timeout = 0 AS $$
DECLARE
  ignored text;
  places text;
  place tid;
  gone bigint;
  links_had integer;
  used_had bigint;
  packs boolean;
  i inode;
  e entry;
  x extent;
BEGIN
  IF p_blobs IS NOT NULL THEN
    packs := p_compresses AND current_setting('default_toast_compression') = 'lz4';
    INSERT INTO blob
    SELECT p_log.volume_id, id, length, codec, indexed, checksum, sums,
           CASE WHEN NOT packs THEN substr(p_blob_data, first, count) END,
           CASE WHEN packs THEN substr(p_blob_data, first, count) END
      FROM unnest(p_blobs);
  END IF;
  IF p_uploads IS NOT NULL THEN
    PERFORM end_uploads(p_log.volume_id, p_uploads);
  END IF;

  -- From here on a lock may belong to a transaction that stays open for long.
  ignored := set_config('lock_timeout', '2ms', true)
    || CASE WHEN NOT p_durable THEN set_config('synchronous_commit', 'off', true) END;
  INSERT INTO log SELECT (p_log).*;
  -- Checked after the insert, which also succeeds in a position that has been pruned.
  PERFORM FROM log WHERE volume_id = p_log.volume_id AND position = p_log.position - 1 AND change_set = p_previous;
  IF NOT FOUND THEN
    RAISE serialization_failure USING MESSAGE = 'the log does not end where the writer expected';
  END IF;

  IF p_log.keep > 0 THEN
    PERFORM keep_rows(p_log, p_gone_inodes, p_gone_entries, p_gone_extents || p_changed_extents);
  ELSIF cardinality(p_changed_inodes) = 1 THEN
    -- Setting up a join would cost a lone client more than the update.
    i := p_changed_inodes[1];
    place := p_places[1];
    IF place IS NULL THEN
      SELECT ctid INTO place FROM inode WHERE volume_id = i.volume_id AND id = i.id;
    END IF;
    UPDATE inode
       SET mode = i.mode, links = i.links, uid = i.uid, gid = i.gid, size = i.size, used = i.used,
           atime = i.atime, mtime = i.mtime, ctime = i.ctime, birth_time = i.birth_time,
           change = i.change, parent = i.parent,
           entries = i.entries, layout = i.layout, xattrs = i.xattrs, verifier = i.verifier,
           name = i.name, acl = i.acl, since = i.since
     WHERE ctid = place AND (volume_id = i.volume_id AND id = i.id) IS TRUE AND in_shard(volume_id, i.volume_id)
    RETURNING id::text || ctid::text INTO places;
  END IF;
  IF places IS NULL AND p_changed_inodes IS NOT NULL THEN
    places := update_inodes(p_log, p_changed_inodes, p_places);
  END IF;
  IF p_new_inodes IS NOT NULL THEN
    INSERT INTO inode SELECT * FROM unnest(p_new_inodes);
  END IF;
  IF p_gone_inodes IS NOT NULL THEN
    FOREACH gone IN ARRAY p_gone_inodes LOOP
      DELETE FROM inode WHERE volume_id = p_log.volume_id AND id = gone RETURNING links, used INTO links_had, used_had;
      IF used_had > 0 OR links_had = 0 THEN
        PERFORM clear_file(p_log, gone, links_had, used_had);
      END IF;
    END LOOP;
  END IF;

  IF p_gone_entries IS NOT NULL THEN
    FOREACH e IN ARRAY p_gone_entries LOOP
      DELETE FROM entry WHERE volume_id = e.volume_id AND directory_id = e.directory_id AND name = e.name;
    END LOOP;
  END IF;
  IF p_new_entries IS NOT NULL THEN
    INSERT INTO entry SELECT * FROM unnest(p_new_entries);
  END IF;

  IF num_nonnulls(p_orphans, p_gone_xattrs, p_new_xattrs, p_erased, p_changes) > 0 THEN
    PERFORM commit_seldom_changes(p_log, p_orphans, p_gone_xattrs, p_new_xattrs, p_erased, p_changes);
  END IF;

  IF p_gone_extents IS NOT NULL THEN
    FOREACH x IN ARRAY p_gone_extents LOOP
      DELETE FROM extent WHERE volume_id = x.volume_id AND inode_id = x.inode_id AND start = x.start;
    END LOOP;
  END IF;
  IF p_changed_extents IS NOT NULL THEN
    FOREACH x IN ARRAY p_changed_extents LOOP
      UPDATE extent
         SET blob_id = x.blob_id, length = x.length, blob_offset = x.blob_offset, since = x.since
       WHERE volume_id = x.volume_id AND inode_id = x.inode_id AND start = x.start;
    END LOOP;
  END IF;
  IF p_new_extents IS NOT NULL THEN
    INSERT INTO extent SELECT * FROM unnest(p_new_extents);
  END IF;
  RETURN places;
END
$$;
