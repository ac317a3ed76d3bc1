-- Returning a volume, or one path in it, to a point. Each function runs while its caller has the log, and adds to the row
-- that it is given what it changes of the usage. A snapshot has just been taken, so every row that goes is kept in history.

-- Stores files as they were at a position, each under the number that is paired with it. The caller has deleted what had
-- those numbers. The change time and attribute move on, or clients would keep what they have cached.
CREATE OR REPLACE FUNCTION revive_files(INOUT p_row log, p bigint, p_sources bigint[], p_ids bigint[], p_change bigint)
LANGUAGE plpgsql AS $$
DECLARE
  v bigint := p_row.volume_id;
  who bytea := role_author();
BEGIN
  WITH added AS (
    INSERT INTO inode
    SELECT v, k.number, generation, type, mode, links, uid, gid, size, used, device, atime, mtime, p_row.time, birth_time,
           greatest(p_change, p_row.time, change + 1), parent, entries, layout, xattr_bytes, NULL, target, name, acl, p_row.position, who
      FROM unnest(p_sources, p_ids) k (source, number),
           LATERAL (SELECT * FROM inode_version WHERE volume_id = v AND id = k.source AND is_at(p, since, until, is_live) LIMIT 1) i
    RETURNING used, xattr_bytes)
  SELECT p_row.used_bytes + coalesce(sum(used + xattr_bytes), 0), p_row.used_files + count(*) INTO p_row.used_bytes, p_row.used_files FROM added;
END
$$;

-- Deletes inodes and nothing else of theirs. It also returns a change attribute that is above theirs.
CREATE OR REPLACE FUNCTION retire_inodes(INOUT p_row log, p_ids bigint[], OUT next_change bigint)
LANGUAGE plpgsql AS $$
DECLARE
  v bigint := p_row.volume_id;
BEGIN
  PERFORM keep_inodes(v, p_ids, p_row.position, latest());
  WITH gone AS (
    DELETE FROM inode WHERE in_shard(volume_id, v) AND ctid = ANY (ARRAY(
      SELECT (SELECT ctid FROM inode WHERE volume_id = v AND id = number) FROM unnest(p_ids) number))
    RETURNING used, xattr_bytes, change)
  SELECT p_row.used_bytes - coalesce(sum(used + xattr_bytes), 0), p_row.used_files - count(*), max(change) + 1
    INTO p_row.used_bytes, p_row.used_files, next_change FROM gone;
END
$$;

-- A row that is older than the position is the same on both sides.
CREATE OR REPLACE FUNCTION restore_volume(INOUT p_row log, p bigint)
LANGUAGE plpgsql AS $$
DECLARE
  v bigint := p_row.volume_id;
  ids bigint[] := ARRAY(SELECT id FROM inode WHERE volume_id = v AND since > p);
  retired record := retire_inodes(p_row, ids);
  who bytea := role_author();
  batch record;
BEGIN
  -- These go in batches, since the size of an array is limited.
  FOR batch IN SELECT array_agg(directory_id) AS ids, array_agg(name) AS names, array_agg(who) AS removers
                 FROM entry WHERE volume_id = v AND since > p GROUP BY cookie >> 14 LOOP
    PERFORM delete_entries(v, batch.ids, batch.names, batch.removers, p_row.position, latest());
  END LOOP;
  FOR batch IN SELECT array_agg((inode_id, start, start)::erased_range) AS ranges
                 FROM (SELECT *, row_number() OVER () AS n FROM extent WHERE volume_id = v AND since > p) x
                GROUP BY n >> 14 LOOP
    PERFORM delete_extents(v, batch.ranges, p_row.position, latest());
  END LOOP;
  FOR batch IN SELECT array_agg(inode_id) AS ids, array_agg(name) AS names
                 FROM xattr WHERE volume_id = v AND since > p GROUP BY inode_id >> 10 LOOP
    PERFORM delete_xattrs(v, batch.ids, batch.names, p_row.position, latest());
  END LOOP;

  ids := ARRAY(SELECT id FROM inode_history WHERE volume_id = v AND since <= p AND until > p);
  p_row := revive_files(retired.p_row, p, ids, ids, retired.next_change);
  INSERT INTO entry
  SELECT v, directory_id, cookie, inode_id, name, p_row.position FROM entry_history WHERE volume_id = v AND since <= p AND until > p;
  INSERT INTO extent
  SELECT v, inode_id, start, blob_id, length, blob_offset, p_row.position FROM extent_history WHERE volume_id = v AND since <= p AND until > p;
  INSERT INTO xattr
  SELECT v, inode_id, name, value, p_row.position FROM xattr_history WHERE volume_id = v AND since <= p AND until > p;
  DELETE FROM orphan WHERE volume_id = v;
  INSERT INTO orphan SELECT v, id FROM inode WHERE volume_id = v AND links = 0;
END
$$;

-- A name and all names below it at a position, with the directory 0 for the first. At each of the first levels
-- below, it follows only the name that p_chain has for that.
CREATE OR REPLACE FUNCTION subtree(v bigint, p bigint, p_name bytea, p_inode bigint, p_chain bytea[]) RETURNS entry[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN ARRAY(
    WITH RECURSIVE walk (directory, key, number, depth) AS (
      SELECT 0::bigint, p_name, p_inode, 1 WHERE p_inode IS NOT NULL
      UNION ALL
      SELECT w.number, e.name, e.inode_id, w.depth + 1
        FROM walk w, LATERAL (SELECT * FROM entry_version
                               WHERE volume_id = v AND directory_id = w.number AND is_at(p, since, until, is_live)
                                 AND (name = p_chain[w.depth]) IS NOT FALSE OFFSET 0) e)
    SELECT (v, directory, NULL, number, key, NULL)::entry FROM walk);
END
$$;

-- The files of p_wanted that must come back as copies, because they now have a name outside p_present, where nothing may
-- change. One that is as it was at the position, with the same names inside, can stay.
CREATE OR REPLACE FUNCTION files_to_copy(v bigint, p bigint, p_wanted entry[], p_present entry[]) RETURNS bigint[]
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN ARRAY(
    SELECT inode_id
      FROM (SELECT inode_id, count(*) FILTER (WHERE is_present) AS inside, bool_and(is_present AND is_wanted) AS has_same_names
              FROM (SELECT inode_id, bool_or(side) AS is_wanted, bool_or(NOT side) AS is_present
                      FROM (SELECT *, true AS side FROM unnest(p_wanted) UNION ALL SELECT *, false FROM unnest(p_present)) e
                     GROUP BY inode_id, directory_id, name) names
             GROUP BY inode_id HAVING bool_or(is_wanted)) files,
           LATERAL (SELECT * FROM inode WHERE volume_id = v AND id = inode_id LIMIT 1) i
     WHERE inside < CASE type WHEN 'd' THEN 1 ELSE links END AND NOT (has_same_names AND since <= p));
END
$$;

-- Takes some names from files that are not to be revived, and deletes those that have no other.
CREATE OR REPLACE FUNCTION unlink_files(INOUT p_row log, p_names entry[])
LANGUAGE plpgsql AS $$
DECLARE
  v bigint := p_row.volume_id;
  who bytea := role_author();
  gone bigint[];
  linked inode[];
BEGIN
  SELECT array_agg(id) FILTER (WHERE type = 'd' OR links = lost),
         array_agg((v, id, generation, type, mode, links - least(lost, links), uid, gid, size, used, device, atime, mtime, p_row.time, birth_time,
                    greatest(change + 1, p_row.time), parent, entries, layout, xattr_bytes, verifier, target,
                    CASE WHEN NOT name = ANY (names) THEN name END, acl, p_row.position, who)::inode)
           FILTER (WHERE type <> 'd' AND links > lost)
    INTO gone, linked
    FROM (SELECT inode_id, count(*) AS lost, array_agg(name) AS names FROM unnest(p_names) GROUP BY inode_id) files,
         LATERAL (SELECT * FROM inode WHERE volume_id = v AND id = inode_id LIMIT 1) i;
  IF gone IS NOT NULL THEN
    p_row.used_bytes := p_row.used_bytes - delete_files(v, gone, p_row.position, latest());
    p_row.used_files := p_row.used_files - cardinality(gone);
  END IF;
  IF linked IS NOT NULL THEN
    PERFORM keep_inodes(v, ARRAY(SELECT id FROM unnest(linked)), p_row.position, latest()), update_inodes(v, linked, NULL);
  END IF;
END
$$;

-- Counts the names that some directories and other files have in p_names, which are all of theirs, and records one of those.
CREATE OR REPLACE FUNCTION settle_names(v bigint, p_ids bigint[], p_names entry[], p_parent bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  UPDATE inode t
     SET parent = coalesce(nullif(c.parent, 0), p_parent), name = c.name, entries = c.children,
         links = CASE t.type WHEN 'd' THEN 2 + c.directories ELSE c.names END
    FROM (SELECT number, count(key) AS names, count(is_directory) AS children, count(*) FILTER (WHERE is_directory) AS directories,
                 (array_agg(holder) FILTER (WHERE key IS NOT NULL))[1] AS parent, (array_agg(key) FILTER (WHERE key IS NOT NULL))[1] AS name
            FROM (SELECT inode_id AS number, directory_id AS holder, name AS key, NULL::boolean AS is_directory FROM unnest(p_names)
                  UNION ALL
                  SELECT directory_id, NULL, NULL, (SELECT type = 'd' FROM inode WHERE volume_id = v AND id = inode_id) FROM unnest(p_names)) roles
           WHERE number IN (SELECT unnest(p_ids)) GROUP BY number) c
   WHERE in_shard(t.volume_id, v) AND t.ctid = (SELECT ctid FROM inode WHERE volume_id = v AND id = c.number);
END
$$;

-- Returns a name in a directory, with all below it, to what p_source was at a position. Files keep their numbers
-- where they can, and those that have not changed are left alone.
CREATE OR REPLACE FUNCTION restore_subtree(INOUT p_row log, p bigint, p_parent bigint, p_name bytea, p_source bigint, p_chain bytea[])
LANGUAGE plpgsql AS $$
DECLARE
  v bigint := p_row.volume_id;
  old_top bigint := (entry_at(v, latest(), p_parent, p_name)).inode_id;
  present entry[] := subtree(v, latest(), p_name, old_top, '{}');
  wanted entry[] := subtree(v, p, p_name, p_source, p_chain);
  copied bigint[] := files_to_copy(v, p, wanted, present);
  -- A map from each of those to its new number.
  copies jsonb := (SELECT coalesce(jsonb_object_agg(id, nextval('inode_ids')), '{}') FROM unnest(copied) id);
  originals jsonb := (SELECT coalesce(jsonb_object_agg(value, key), '{}') FROM jsonb_each_text(copies));
  who bytea := role_author();
  gone entry[];
  added entry[];
  ids bigint[];
  sources bigint[];
  retired record;
  parent inode;
BEGIN
  wanted := ARRAY(SELECT (v, coalesce((copies ->> directory_id::text)::bigint, directory_id), NULL,
                          coalesce((copies ->> inode_id::text)::bigint, inode_id), name, NULL)::entry FROM unnest(wanted));
  gone := ARRAY(SELECT unnest(present) EXCEPT SELECT unnest(wanted));
  added := ARRAY(SELECT unnest(wanted) EXCEPT SELECT unnest(present));
  ids := ARRAY(SELECT inode_id FROM unnest(wanted) WHERE (SELECT since <= p FROM inode WHERE volume_id = v AND id = inode_id) IS NOT TRUE);
  ids := ARRAY(SELECT unnest(ids) UNION (SELECT unnest(ARRAY[directory_id, inode_id]) FROM unnest(gone || added) INTERSECT SELECT inode_id FROM unnest(wanted)));
  sources := ARRAY(SELECT coalesce((originals ->> id::text)::bigint, id) FROM unnest(ids) id);

  IF EXISTS (SELECT FROM unnest(added) WHERE directory_id = 0) THEN
    SELECT * INTO parent FROM inode WHERE volume_id = v AND id = p_parent;
    parent.entries := parent.entries + (old_top IS NULL)::integer;
    parent.links := parent.links + ((inode_at(v, p, p_source)).type = 'd')::integer - ((inode_at(v, latest(), old_top)).type = 'd' IS TRUE)::integer;
    SELECT p_row.time, p_row.time, greatest(parent.change + 1, p_row.time), p_row.position, who
      INTO parent.mtime, parent.ctime, parent.change, parent.since, parent.author;
    PERFORM keep_inodes(v, ARRAY[p_parent], p_row.position, latest()), update_inodes(v, ARRAY[parent], NULL);
  END IF;
  PERFORM delete_entries(v, array_agg(coalesce(nullif(directory_id, 0), p_parent)), array_agg(name), array_agg(who), p_row.position, latest())
     FROM unnest(gone);
  p_row := unlink_files(p_row, ARRAY(SELECT ROW(g.*)::entry FROM unnest(gone) g WHERE inode_id NOT IN (SELECT unnest(ids))));
  retired := retire_inodes(p_row, ids);
  PERFORM delete_extents(v, ARRAY(SELECT (id, 0, latest())::erased_range FROM unnest(ids) id), p_row.position, latest()),
          delete_xattrs(v, ids, NULL, p_row.position, latest());
  DELETE FROM orphan WHERE volume_id = v AND inode_id IN (SELECT unnest(ids));

  p_row := revive_files(retired.p_row, p, sources, ids, retired.next_change);
  PERFORM settle_names(v, ids, wanted, p_parent);
  added := ARRAY(SELECT (v, coalesce(nullif(directory_id, 0), p_parent), nextval('cookies'), inode_id, name, p_row.position)::entry FROM unnest(added));
  INSERT INTO entry SELECT * FROM unnest(added);
  INSERT INTO extent
  SELECT v, k.number, start, blob_id, length, blob_offset, p_row.position FROM unnest(sources, ids) k (source, number),
         LATERAL (SELECT * FROM extent_version WHERE volume_id = v AND inode_id = k.source AND is_at(p, since, until, is_live) OFFSET 0) x;
  INSERT INTO xattr
  SELECT v, k.number, name, value, p_row.position FROM unnest(sources, ids) k (source, number),
         LATERAL (SELECT * FROM xattr_version WHERE volume_id = v AND inode_id = k.source AND is_at(p, since, until, is_live) OFFSET 0) a;
END
$$;

-- Directories on the way that have gone come back as they were, with nothing else in them.
CREATE OR REPLACE FUNCTION restore_path(INOUT p_row log, p bigint, p_names bytea[])
LANGUAGE plpgsql AS $$
DECLARE
  v bigint := p_row.volume_id;
  before log := p_row;
  depth integer := 1;
  parent bigint := 1;
  file inode_version;
BEGIN
  WHILE depth < cardinality(p_names) LOOP
    file := inode_at(v, latest(), (entry_at(v, latest(), parent, p_names[depth])).inode_id);
    EXIT WHEN file.id IS NULL;
    PERFORM require_type(file.type, 'd', p_names[1:depth]);
    parent := file.id;
    depth := depth + 1;
  END LOOP;
  p_row := restore_subtree(p_row, p, parent, p_names[depth], (find_file(v, p, p_names[1:depth])).id, p_names[depth + 1:]);
  WHILE p_row.feed AND depth < cardinality(p_names) LOOP
    parent := (entry_at(v, latest(), parent, p_names[depth])).inode_id;
    p_row.cursor := p_row.cursor + 1;
    INSERT INTO change VALUES (v, p_row.cursor, p_row.time, parent, 'create', 'd', join_path(p_names[1:depth]), NULL, role_author());
    depth := depth + 1;
  END LOOP;
  PERFORM require_room(v, before.used_bytes, before.used_files, p_row.used_bytes - before.used_bytes, p_row.used_files - before.used_files);
END
$$;

-- Returns the file at a path, and so for the root the whole volume, to a point. It first saves the present
-- as a snapshot, and returns the name of that.
CREATE OR REPLACE FUNCTION restore_point(v bigint, p_point text, p_path text, p_now bigint) RETURNS text
LANGUAGE plpgsql SET lock_timeout = 0 AS $$
DECLARE
  stem text := 'before-restore-' || to_char(to_time(p_now) AT TIME ZONE 'UTC', 'YYYYMMDD"T"HH24MISS.MS"Z"');
  backup text := stem;
  tries integer := 1;
  names bytea[] := parse_path(p_path);
  p bigint;
  top inode_version;
  added log;
  r remnant;
  drawn record;
BEGIN
  -- Open SQL writers end first. Waiting for them later, with the log held, would stop NFS too.
  -- New ones queue behind us, so we soon give up, and the caller tries again.
  PERFORM set_config('lock_timeout', '250ms', true);
  BEGIN
    PERFORM pg_advisory_xact_lock(~v);
  EXCEPTION WHEN lock_not_available THEN
    RAISE lock_not_available USING MESSAGE = 'an open transaction has written to the volume', HINT = 'Try again.';
  END;
  PERFORM catch_up_sequences(v);
  PERFORM set_config('lock_timeout', '0', true);
  WHILE EXISTS (SELECT FROM snapshot WHERE volume_id = v AND name = backup COLLATE "C") LOOP
    tries := tries + 1;
    backup := stem || '-' || tries;
  END LOOP;
  -- The limit on snapshots does not apply, or a volume that has reached it could not be restored.
  INSERT INTO snapshot (volume_id, name) VALUES (v, backup);
  PERFORM place_snapshots(append_log(v, 's', p_now));
  PERFORM require_writable(v), apply_journal(v);
  p := (hold_point(v, p_point, p_now)).position;
  top := find_file(v, p, names);
  IF top.id IS NULL THEN
    PERFORM refuse('undefined_object', names, format('did not exist at %s', p_point));
  END IF;
  added := append_log(v, 'r', p_now);
  FOR r IN SELECT * FROM remnant WHERE volume_id = v LOOP
    PERFORM clear_remnant(r, NULL);
  END LOOP;
  added := CASE WHEN names = '{}' THEN restore_volume(added, p) ELSE restore_path(added, p, names) END;

  IF added.feed THEN
    added.cursor := added.cursor + 1;
    top := find_file(v, latest(), names);
    INSERT INTO change VALUES (v, added.cursor, added.time, top.id, 'restore', top.type, join_path(names), NULL, role_author());
    PERFORM announce_changes(v);
  END IF;
  drawn := drawn_ids();
  UPDATE log
     SET used_bytes = added.used_bytes, used_files = added.used_files, cursor = added.cursor,
         last_inode = greatest(last_inode, drawn.inode), last_cookie = greatest(last_cookie, drawn.cookie)
   WHERE volume_id = v AND position = added.position;
  RETURN backup;
END
$$;
