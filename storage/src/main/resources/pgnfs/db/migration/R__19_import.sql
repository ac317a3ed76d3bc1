-- Importing: an SQL writer that adds many files to a short transaction.
--
-- It locks names and directories as any SQL writer does. But it then finishes the transaction itself,
-- and so knows its position in the log while it writes the rows that nobody could have locked: those
-- of new files. They are written once and as a set, with no step for each.

CREATE OR REPLACE FUNCTION split_path(p_path bytea) RETURNS bytea[] LANGUAGE sql IMMUTABLE AS $$
  SELECT ARRAY(SELECT decode(part, 'escape')
                 FROM string_to_table(encode(p_path, 'escape'), '/') part WHERE part <> '')
$$;

-- Returns a blob's checksum if its bytes still have it. A damaged blob gets none, and so equals nothing.
CREATE OR REPLACE FUNCTION import_checksum(v bigint, p_blob bigint) RETURNS bytea
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN coalesce((SELECT checksum FROM blob
                    WHERE volume_id = v AND id = p_blob AND sha256(coalesce(plain, packed)) = checksum), '');
EXCEPTION WHEN data_corrupted THEN
  RETURN '';
END
$$;

-- Stands for the contents that start within a range. Equal digests mean equal bytes and holes.
CREATE OR REPLACE FUNCTION import_digest(v bigint, p_inode bigint, p_from bigint, p_to bigint) RETURNS bytea
LANGUAGE sql STABLE AS $$
  SELECT sha256(coalesce(string_agg(
           int8send(x.start) || int4send(x.length) || int4send(x.blob_offset) || import_checksum(v, x.blob_id),
           '' ORDER BY x.start), ''))
    FROM extent x
   WHERE volume_id = v AND inode_id = p_inode AND start >= p_from AND start < p_to
$$;

CREATE OR REPLACE FUNCTION import_xattr_digest(v bigint, p_inode bigint) RETURNS bytea
LANGUAGE sql STABLE AS $$
  SELECT sha256(coalesce(string_agg(sha256(name) || sha256(value), '' ORDER BY name), ''))
    FROM xattr WHERE volume_id = v AND inode_id = p_inode
$$;

-- The ACL that a file gets in a directory.
CREATE OR REPLACE FUNCTION import_acl(f import_file, p_directory_acl bytea) RETURNS bytea LANGUAGE sql IMMUTABLE
RETURN CASE WHEN f.inherits THEN inherited_acl(p_directory_acl, f.type, f.mode) ELSE f.acl END;

CREATE OR REPLACE FUNCTION import_acl_of(v bigint, p_directory bigint) RETURNS bytea
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT acl FROM inode WHERE volume_id = v AND id = p_directory);
END
$$;

-- Tells whether a file that is no directory is as described, leaving its contents aside. One with
-- several names can be so only under the name that its inode records. So no two files of the source
-- can both keep it, if its names have been parted there.
CREATE OR REPLACE FUNCTION import_resembles(i inode, f import_file) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF (i.type, i.size, i.mode, i.uid, i.gid, i.mtime, i.device, i.target, i.xattrs)
     IS DISTINCT FROM (f.type, f.size, f.mode, f.uid, f.gid, f.mtime, f.device, f.target, f.xattrs) THEN
    RETURN false;
  ELSIF i.links <> 1 AND (i.parent, i.name) IS DISTINCT FROM
        ((find_file(i.volume_id, latest(), trim_array(split_path(f.path), 1))).id, f.name) THEN
    RETURN false;
  ELSIF i.acl IS DISTINCT FROM import_acl(f, import_acl_of(i.volume_id, i.parent)) THEN
    RETURN false;
  END IF;
  RETURN i.xattrs = 0 OR import_xattr_digest(i.volume_id, i.id) = f.xattr_digest;
END
$$;

-- Returns the inode number of the file at a path, if it resembles the description.
CREATE OR REPLACE FUNCTION import_twin(v bigint, f import_file) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
DECLARE
  number bigint := (find_file(v, latest(), split_path(f.path))).id;
  i inode;
BEGIN
  SELECT * INTO i FROM inode WHERE volume_id = v AND id = number;
  RETURN CASE WHEN import_resembles(i, f) THEN number END;
END
$$;

-- Returns a file that then cannot be removed.
CREATE OR REPLACE FUNCTION import_hold(v bigint, p_inode bigint) RETURNS inode
LANGUAGE plpgsql AS $$
DECLARE
  i inode;
BEGIN
  SELECT * INTO i FROM inode WHERE volume_id = v AND id = p_inode FOR KEY SHARE;
  IF NOT FOUND THEN
    RAISE serialization_failure USING MESSAGE = 'others keep changing the directories that are imported';
  END IF;
  RETURN i;
END
$$;

-- Returns the directory at a path, held and made as needed, or else the file that is in the way.
-- So no path leads through a symbolic link.
CREATE OR REPLACE FUNCTION import_directory(v bigint, p_names bytea[]) RETURNS inode
LANGUAGE plpgsql AS $$
DECLARE
  number bigint := 1;
  child bigint;
  i inode;
BEGIN
  FOR depth IN 1..cardinality(p_names) LOOP
    SELECT inode_id INTO child FROM entry WHERE volume_id = v AND directory_id = number AND name = p_names[depth];
    IF NOT FOUND THEN
      i := import_hold(v, number);
      IF i.type <> 'd' THEN
        RETURN i;
      END IF;
      i := add_file(i, p_names[1:depth], 'd', '0755', NULL, NULL);
      child := i.id;
    END IF;
    number := child;
  END LOOP;
  RETURN import_hold(v, number);
END
$$;

-- Frees a name for a file that is no directory. Returns null, or what is in the way.
CREATE OR REPLACE FUNCTION import_clear(p_directory inode, p_names bytea[]) RETURNS "char"
LANGUAGE plpgsql AS $$
DECLARE
  e entry := lock_entry(p_directory, p_names[cardinality(p_names)]);
  i inode;
BEGIN
  IF e.name IS NOT NULL THEN
    i := lock_file(e);
    IF i.type = 'd' THEN
      RETURN 'd';
    END IF;
    PERFORM unlink(e, i, p_names);
    PERFORM note_change(i, 'remove', p_names);
  END IF;
  RETURN NULL;
END
$$;

-- Makes the directories and frees the names. Each file gets a row: with its directory if it is to be
-- stored, with the type of the file that is in its way, or with neither if it is there already.
CREATE OR REPLACE FUNCTION import_prepare(v bigint, p_files import_file[])
RETURNS TABLE (directory bigint, obstacle "char")
LANGUAGE plpgsql AS $$
DECLARE
  f import_file;
  wanted bytea;
  known bytea;
  d inode;
  i inode;
BEGIN
  FOREACH f IN ARRAY p_files LOOP
    directory := NULL;
    obstacle := NULL;
    wanted := coalesce(substr(f.path, 1, length(f.path) - CASE f.type WHEN 'd' THEN 0 ELSE length(f.name) + 1 END), '');
    IF wanted IS DISTINCT FROM known THEN
      d := import_directory(v, split_path(wanted));
      known := wanted;
    END IF;
    IF d.type <> 'd' THEN
      obstacle := d.type;
    ELSIF f.type = 'd' THEN
      directory := d.id;
    ELSE
      SELECT * INTO i FROM inode
       WHERE volume_id = v
         AND id = (SELECT inode_id FROM entry WHERE volume_id = v AND directory_id = d.id AND name = f.name);
      IF NOT FOUND THEN
        directory := d.id;
      ELSIF NOT (import_resembles(i, f) AND i.used = f.used AND import_digest(v, i.id, 0, latest()) = f.digest) THEN
        obstacle := import_clear(d, split_path(f.path));
        directory := CASE WHEN obstacle IS NULL THEN d.id END;
      END IF;
    END IF;
    RETURN NEXT;
  END LOOP;
END
$$;

-- Finishes the transaction's steps now, and returns its row of the log. Nobody else can commit from
-- here on, so what follows must wait for no lock.
CREATE OR REPLACE FUNCTION import_finish(v bigint, p_bytes bigint, p_files integer) RETURNS log
LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO step (volume_id, inode_id, kind, bytes, files) VALUES (v, 1, 'import', p_bytes, p_files);
  PERFORM finish_volume(v, pg_current_xact_id());
  RETURN (SELECT l FROM log_end(v) l);
END
$$;

-- Stores the next version of a directory that is held, after import_finish.
CREATE OR REPLACE FUNCTION import_save_directory(added log, i inode) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO inode_history SELECT *, added.position FROM inode
   WHERE volume_id = i.volume_id AND id = i.id AND since <= least(added.keep, added.position - 1);
  UPDATE inode
     SET mode = i.mode, uid = i.uid, gid = i.gid, atime = i.atime, mtime = i.mtime, xattrs = i.xattrs,
         acl = i.acl, ctime = added.time, change = greatest(change + 1, added.time), since = added.position
   WHERE volume_id = i.volume_id AND id = i.id;
  INSERT INTO touch VALUES (i.volume_id, added.position, i.id, '') ON CONFLICT DO NOTHING;
END
$$;

-- Gives a directory that is held its owner, mode and attributes, after import_finish. It keeps the
-- attributes that it has under other names, and its ACL unless the source speaks of that.
CREATE OR REPLACE FUNCTION import_merge_directory(
  added log, f import_file, p_is_new boolean, p_xattrs xattr[], p_max_xattrs integer, p_max_xattr_bytes integer)
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  i inode;
  stored integer := 0;
  bytes bigint;
  next_acl bytea;
BEGIN
  SELECT * INTO STRICT i FROM inode WHERE volume_id = added.volume_id AND id = f.directory_id;
  next_acl := CASE WHEN p_is_new OR NOT f.inherits THEN import_acl(f, import_acl_of(i.volume_id, i.parent))
                   WHEN i.mode & 511 = f.mode & 511 THEN i.acl
                   ELSE acl_after_chmod(i.acl, f.mode) END;
  IF f.xattrs > 0 THEN
    WITH gone AS (
      DELETE FROM xattr x USING unnest(p_xattrs) n
       WHERE x.volume_id = i.volume_id AND x.inode_id = i.id
         AND n.inode_id = f.number AND n.name = x.name AND coalesce(n.value, '') <> x.value
      RETURNING x.*)
    INSERT INTO xattr_history SELECT *, added.position FROM gone WHERE since <= added.keep;
    WITH fresh AS (
      INSERT INTO xattr
      SELECT i.volume_id, i.id, name, coalesce(value, ''), added.position FROM unnest(p_xattrs) WHERE inode_id = f.number
          ON CONFLICT DO NOTHING
      RETURNING since)
    SELECT count(*) INTO stored FROM fresh;
    SELECT count(*), sum(length(name) + length(value)) INTO i.xattrs, bytes
      FROM xattr WHERE volume_id = i.volume_id AND inode_id = i.id;
    IF i.xattrs > p_max_xattrs OR bytes > p_max_xattr_bytes THEN
      PERFORM refuse('program_limit_exceeded', split_path(f.path),
                     'has no room for the imported extended attributes beside its own');
    END IF;
  END IF;
  IF stored > 0 OR (i.mode, i.uid, i.gid, i.acl) IS DISTINCT FROM (f.mode, f.uid, f.gid, next_acl) THEN
    SELECT f.mode, f.uid, f.gid, next_acl INTO i.mode, i.uid, i.gid, i.acl;
    PERFORM import_save_directory(added, i);
  END IF;
END
$$;

-- Stores what import_prepare made room for, and ends the transaction's work. Extents and attributes
-- have their file's place in p_files for an inode number. Returns the real numbers.
--
-- A directory's times are left to import_times, because adding names must move them: some clients
-- trust their listing for as long as the time stands.
CREATE OR REPLACE FUNCTION import_store(
  v bigint, p_files import_file[], p_extents extent[], p_xattrs xattr[],
  p_max_xattrs integer, p_max_xattr_bytes integer)
RETURNS bigint[]
LANGUAGE plpgsql AS $$
DECLARE
  ids bigint[] := ARRAY(SELECT CASE type WHEN 'd' THEN directory_id ELSE nextval('inode_ids') END FROM unnest(p_files));
  made bigint[] := ARRAY(SELECT inode_id FROM step WHERE volume_id = v AND xact = pg_current_xact_id() AND files > 0);
  places tid[];
  acls bytea[];
  added log;
  f import_file;
BEGIN
  WITH named AS (
    INSERT INTO entry
    SELECT v, directory_id, nextval('cookies'), ids[number], name, latest() FROM unnest(p_files) WHERE type <> 'd'
    RETURNING ctid AS place)
  SELECT array_agg(place) INTO places FROM named;
  INSERT INTO step (volume_id, inode_id, name, entries)
  SELECT v, directory_id, (array_agg(name))[1], count(*) FROM unnest(p_files) WHERE type <> 'd' GROUP BY directory_id;
  -- The feed may be switched on at any moment before the log is taken.
  INSERT INTO step (volume_id, inode_id, seen, kind, type, path)
  SELECT v, ids[number], (SELECT cursor FROM log_end(v)), kind, type, path
    FROM unnest(p_files), unnest(CASE WHEN used > 0 THEN '{create,write}' ELSE '{create}' END::text[]) kind
   WHERE type <> 'd';

  added := import_finish(v, (SELECT coalesce(sum(used), 0)::bigint FROM unnest(p_files)), coalesce(cardinality(places), 0));

  -- From the top down, and before the files, so that each inherits from an ACL that is in place.
  FOR f IN SELECT * FROM unnest(p_files) WHERE type = 'd' ORDER BY path NULLS FIRST LOOP
    PERFORM import_merge_directory(added, f, f.directory_id = ANY (made), p_xattrs, p_max_xattrs, p_max_xattr_bytes);
  END LOOP;

  UPDATE entry SET since = added.position WHERE in_shard(volume_id, v) AND ctid = ANY (places);
  INSERT INTO touch SELECT v, added.position, directory_id, name FROM unnest(p_files) WHERE type <> 'd'
      ON CONFLICT DO NOTHING;
  -- Citus cannot ask a worker for one thing while it sends it the rows of another.
  acls := ARRAY(SELECT import_acl(n, import_acl_of(v, directory_id)) FROM unnest(p_files) n);
  INSERT INTO inode
  SELECT v, ids[number], random_bigint(), type, mode, 1, uid, gid, size, used, device, atime, mtime,
         added.time, added.time, added.time, directory_id, 0, 0, xattrs, NULL, target, name,
         acls[number], added.position
    FROM unnest(p_files) WHERE type <> 'd';
  INSERT INTO extent
  SELECT v, ids[inode_id], start, blob_id, length, blob_offset, added.position FROM unnest(p_extents);
  INSERT INTO xattr
  SELECT v, ids[inode_id], name, coalesce(value, ''), added.position FROM unnest(p_xattrs)
   WHERE (p_files[inode_id]).type <> 'd';
  RETURN ids;
END
$$;

-- Sets the times of those directories that still exist, and ends the transaction's work.
CREATE OR REPLACE FUNCTION import_times(v bigint, p_ids bigint[], p_atimes bigint[], p_mtimes bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  added log;
  i inode;
BEGIN
  PERFORM FROM inode WHERE volume_id = v AND id = ANY (p_ids) FOR KEY SHARE;
  added := import_finish(v, 0, 0);
  FOR n IN 1..cardinality(p_ids) LOOP
    SELECT * INTO i FROM inode WHERE volume_id = v AND id = p_ids[n];
    IF FOUND AND i.mtime <> p_mtimes[n] THEN
      i.atime := p_atimes[n];
      i.mtime := p_mtimes[n];
      PERFORM import_save_directory(added, i);
    END IF;
  END LOOP;
END
$$;

-- Adds a further name for a file. Returns null, the type of the file that is in the way, or "?" if
-- there is no file that can take another name.
CREATE OR REPLACE FUNCTION import_link(v bigint, p_path bytea, p_existing bytea, p_max_links integer) RETURNS "char"
LANGUAGE plpgsql AS $$
DECLARE
  names bytea[] := split_path(p_path);
  number bigint := (find_file(v, latest(), split_path(p_existing))).id;
  d inode;
  i inode;
BEGIN
  SELECT * INTO i FROM inode WHERE volume_id = v AND id = number AND type <> 'd' AND links > 0 FOR NO KEY UPDATE;
  IF i.id = (find_file(v, latest(), names)).id THEN
    RETURN NULL;
  ELSIF i.id IS NULL OR i.links >= p_max_links THEN
    RETURN '?';
  END IF;
  d := import_directory(v, names[1:cardinality(names) - 1]);
  IF d.type <> 'd' THEN
    RETURN d.type;
  ELSIF import_clear(d, names) IS NOT NULL THEN
    RETURN 'd';
  END IF;
  i.links := i.links + 1;
  -- It goes on recording its first name, under which the next run will look for it.
  IF i.name IS NULL THEN
    i.parent := d.id;
    i.name := names[cardinality(names)];
  END IF;
  IF NOT add_entry(d, names[cardinality(names)], nextval('cookies'), i) THEN
    RAISE serialization_failure USING MESSAGE = 'others keep taking the names that are imported';
  END IF;
  PERFORM save_inode(i);
  PERFORM note_change(i, 'create', names);
  RETURN NULL;
END
$$;

-- A file that is too large for one transaction grows under another name. This returns it, locked,
-- or a null row if somebody has changed it.
CREATE OR REPLACE FUNCTION import_lock_partial(v bigint, f import_file, p_inode bigint) RETURNS inode
LANGUAGE plpgsql AS $$
DECLARE
  i inode;
BEGIN
  SELECT * INTO i FROM inode WHERE volume_id = v AND id = p_inode FOR NO KEY UPDATE;
  RETURN CASE WHEN import_twin(v, f) = p_inode THEN i END;
END
$$;

-- Replaces a locked file's extents from an offset on. No extent crosses that offset.
CREATE OR REPLACE FUNCTION import_replace_extents(i inode, p_from bigint, p_extents extent[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  growth bigint;
BEGIN
  WITH gone AS (DELETE FROM extent WHERE volume_id = i.volume_id AND inode_id = i.id AND start >= p_from RETURNING *),
       kept AS (INSERT INTO extent_history SELECT *, latest() FROM gone WHERE since < latest())
  SELECT (SELECT coalesce(sum(length), 0) FROM unnest(p_extents)) - coalesce(sum(length), 0) INTO growth FROM gone;
  INSERT INTO extent SELECT i.volume_id, i.id, start, blob_id, length, blob_offset, latest() FROM unnest(p_extents);
  INSERT INTO step (volume_id, inode_id, bytes, start) VALUES (i.volume_id, i.id, growth, p_from);
  i.used := i.used + growth;
  i.layout := i.layout + 1;
  PERFORM save_inode(i);
END
$$;

-- Gives a partial file its mode, its ACL and its name. Returns null, or the type of the file that is in the way.
CREATE OR REPLACE FUNCTION import_publish(p_volume text, i inode, p_partial bytea, f import_file)
RETURNS "char"
LANGUAGE plpgsql AS $$
BEGIN
  IF (find_file(i.volume_id, latest(), split_path(f.path))).type = 'd' THEN
    RETURN 'd';
  END IF;
  i.mode := f.mode;
  i.acl := import_acl(f, import_acl_of(i.volume_id, i.parent));
  PERFORM save_inode(i);
  PERFORM pgnfs.rename(p_volume, show_path(p_partial), show_path(f.path));
  PERFORM note_change(i, 'write', split_path(f.path));
  RETURN NULL;
END
$$;

-- Removes a partial file, if there is one. Emptying it first gives its space back at once.
CREATE OR REPLACE FUNCTION import_discard(v bigint, p_path bytea) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  names bytea[] := split_path(p_path);
  e entry;
  i inode;
BEGIN
  IF (find_file(v, latest(), names)).type = 'f' THEN
    e := lock_entry(lock_parent(v, names, false), names[cardinality(names)]);
    i := lock_file(e);
    IF i.links = 1 THEN
      PERFORM import_replace_extents(i, 0, NULL);
    END IF;
    PERFORM remove_tree(e, names, false);
  END IF;
END
$$;
