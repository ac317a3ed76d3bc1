-- The API's readers of names and attributes.

CREATE OR REPLACE FUNCTION type_name(p_type "char") RETURNS text LANGUAGE sql IMMUTABLE
RETURN CASE p_type WHEN 'f' THEN 'file' WHEN 'd' THEN 'directory' WHEN 'l' THEN 'symlink'
                   WHEN 'b' THEN 'block device' WHEN 'c' THEN 'character device'
                   WHEN 'p' THEN 'fifo' WHEN 's' THEN 'socket' END;

CREATE OR REPLACE FUNCTION show_mode(p_mode smallint) RETURNS text LANGUAGE sql STABLE
RETURN concat(p_mode >> 9, (p_mode >> 6) & 7, (p_mode >> 3) & 7, p_mode & 7);

CREATE OR REPLACE FUNCTION show_xattrs(p_volume bigint, p_position bigint, p_inode bigint) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT jsonb_object_agg('user.' || show_name(name), show_name(value)) FROM xattrs_at(p_volume, p_position, p_inode));
END
$$;

-- One row of the API for an inode. It is a set, so that it is inlined.
CREATE OR REPLACE FUNCTION describe(p_volume text, p_position bigint, p_path text, p_name text, i inode_version)
RETURNS SETOF pgnfs.file
LANGUAGE sql STABLE AS $$
  SELECT p_volume, p_path, p_name, type_name(i.type), i.size, show_mode(i.mode),
         i.uid, i.gid, to_time(i.mtime), to_time(i.ctime), i.id,
         CASE WHEN i.xattr_bytes = 0 THEN '{}' ELSE show_xattrs(i.volume_id, p_position, i.id) END
$$;

-- A directory's entries with their inodes.
CREATE OR REPLACE FUNCTION children(p_volume bigint, p_position bigint, p_directory bigint, p_journaled jsonb)
RETURNS TABLE (name text, file inode_version)
LANGUAGE sql STABLE AS $$
  SELECT show_name(name), file FROM entries_at(p_volume, p_position, p_directory, 0, NULL, p_journaled) WHERE (file).id IS NOT NULL
$$;

CREATE OR REPLACE FUNCTION pgnfs.stat(volume text, path text, as_of text DEFAULT NULL) RETURNS SETOF pgnfs.file
LANGUAGE plpgsql STABLE SECURITY DEFINER ROWS 1 AS $$
DECLARE
  v bigint := volume_for(volume, false);
  p bigint := position_of(v, as_of);
  names bytea[] := parse_path(path);
  file inode_version := find_file(v, p, names);
  shown text := show_path(join_path(names));
BEGIN
  IF file.id IS NOT NULL THEN
    RETURN QUERY SELECT * FROM describe(volume, p, shown, split_part(shown, '/', -1), file);
  END IF;
END
$$;

CREATE OR REPLACE FUNCTION pgnfs.list(volume text, path text, as_of text DEFAULT NULL) RETURNS SETOF pgnfs.file
LANGUAGE plpgsql STABLE SECURITY DEFINER AS $$
DECLARE
  v bigint := volume_for(volume, false);
  p bigint := position_of(v, as_of);
  names bytea[] := parse_path(path);
  directory bigint := (file_of_type(v, p, names, 'd')).id;
  prefix text := rtrim(show_path(join_path(names)), '/') || '/';
  journaled jsonb := journaled_inodes(v, p);
BEGIN
  RETURN QUERY
  SELECT d.* FROM children(v, p, directory, journaled) c, describe(list.volume, p, prefix || c.name, c.name, c.file) d
   ORDER BY c.name COLLATE "C";
END
$$;

-- A file, and all that lies below it.
CREATE OR REPLACE FUNCTION pgnfs.tree(volume text, path text DEFAULT '/', as_of text DEFAULT NULL)
RETURNS SETOF pgnfs.file
LANGUAGE plpgsql STABLE SECURITY DEFINER AS $$
DECLARE
  v bigint := volume_for(volume, false);
  p bigint := position_of(v, as_of);
  names bytea[] := parse_path(path);
  top inode_version := find_file(v, p, names);
  shown text := show_path(join_path(names));
  journaled jsonb := journaled_inodes(v, p);
BEGIN
  PERFORM require_type(top.type, top.type, names);
  RETURN QUERY
  WITH RECURSIVE walk (whole, name, file) AS (
    SELECT shown COLLATE "C", split_part(shown, '/', -1) COLLATE "C", top
    UNION ALL
    SELECT rtrim(w.whole, '/') || '/' || c.name COLLATE "C", c.name COLLATE "C", c.file
      FROM walk w, children(v, p, (w.file).id, journaled) c
     WHERE (w.file).type = 'd')
  SELECT d.* FROM walk w, describe(tree.volume, p, w.whole, w.name, w.file) d;
END
$$;

-- A condition on the volume applies before any tree is walked.
CREATE OR REPLACE VIEW pgnfs.files AS
SELECT v.volume, f.path, f.name, f.type, f.size, f.mode, f.uid, f.gid, f.mtime, f.ctime, f.inode, f.xattrs
  FROM pgnfs.volumes() v, pgnfs.tree(v.volume) f;

CREATE OR REPLACE FUNCTION pgnfs.snapshots(volume text)
RETURNS TABLE (name text, taken timestamptz, size bigint, files bigint)
LANGUAGE plpgsql STABLE SECURITY DEFINER AS $$
DECLARE
  v bigint := volume_for(volume, false);
BEGIN
  RETURN QUERY
  SELECT s.name, to_time(s.time), s.used_bytes, s.used_files
    FROM snapshot s WHERE s.volume_id = v AND s.position IS NOT NULL AND s.holder IS NULL
   ORDER BY s.position, s.cookie;
END
$$;

CREATE OR REPLACE FUNCTION pgnfs.read_link(volume text, path text, as_of text DEFAULT NULL) RETURNS text
LANGUAGE plpgsql STABLE SECURITY DEFINER AS $$
DECLARE
  v bigint := volume_for(volume, false);
BEGIN
  RETURN to_text((file_of_type(v, position_of(v, as_of), parse_path(path), 'l')).target);
END
$$;

-- Takes the name of an extended attribute as Linux shows it, and returns it as it is stored.
CREATE OR REPLACE FUNCTION parse_xattr_name(p_name text) RETURNS bytea
LANGUAGE plpgsql STABLE AS $$
DECLARE
  bytes bytea := unescape_name(p_name);
BEGIN
  IF (substr(bytes, 1, 5) = 'user.' AND length(bytes) > 5) IS NOT TRUE THEN
    RAISE invalid_name USING MESSAGE = format('an extended attribute has a name such as user.comment, not %s', quote_nullable(p_name));
  ELSIF length(bytes) > 255 THEN
    RAISE name_too_long USING MESSAGE = 'the name of an extended attribute can have at most 255 bytes';
  END IF;
  RETURN substr(bytes, 6);
END
$$;

-- Returns null if the file has no such attribute.
CREATE OR REPLACE FUNCTION pgnfs.read_xattr(volume text, path text, name text, as_of text DEFAULT NULL) RETURNS bytea
LANGUAGE plpgsql STABLE SECURITY DEFINER AS $$
DECLARE
  v bigint := volume_for(volume, false);
  p bigint := position_of(v, as_of);
  names bytea[] := parse_path(path);
  key bytea := parse_xattr_name(name);
  file inode_version := find_file(v, p, names);
BEGIN
  PERFORM require_type(file.type, file.type, names);
  RETURN (SELECT a.value FROM xattrs_at(v, p, file.id) a WHERE a.name = key);
END
$$;

-- Returns null if no file with a name has that number.
CREATE OR REPLACE FUNCTION pgnfs.path_of(volume text, inode bigint, as_of text DEFAULT NULL) RETURNS text
LANGUAGE plpgsql STABLE SECURITY DEFINER AS $$
DECLARE
  v bigint := volume_for(volume, false);
  p bigint := position_of(v, as_of);
BEGIN
  RETURN CASE WHEN (inode_at(v, p, inode)).links > 0 THEN path_at(v, p, inode) END;
END
$$;

-- What a file and all below it count towards the quotas.
CREATE OR REPLACE FUNCTION pgnfs.usage(volume text, path text DEFAULT '/', as_of text DEFAULT NULL)
RETURNS TABLE (bytes bigint, files bigint)
LANGUAGE plpgsql STABLE SECURITY DEFINER ROWS 1 AS $$
DECLARE
  v bigint := volume_for(volume, false);
  p bigint := position_of(v, as_of);
  names bytea[] := parse_path(path);
  top inode_version := find_file(v, p, names);
  journaled jsonb := journaled_inodes(v, p);
BEGIN
  PERFORM require_type(top.type, top.type, names);
  RETURN QUERY
  WITH RECURSIVE walk (id, type, charged) AS (
    SELECT top.id, top.type, top.used + top.xattr_bytes
    UNION
    SELECT (e.file).id, (e.file).type, (e.file).used + (e.file).xattr_bytes
      FROM walk w, entries_at(v, p, w.id, 0, NULL, journaled) e WHERE w.type = 'd')
  SELECT sum(charged)::bigint, count(id) FROM walk;
END
$$;
