-- The API's readers.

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

CREATE OR REPLACE FUNCTION zeros(p_count bigint) RETURNS bytea LANGUAGE sql IMMUTABLE
RETURN decode(repeat('00', least(p_count, 1048576)::integer), 'hex');

CREATE OR REPLACE FUNCTION blob_bytes(p_pool bigint, p_blob bigint) RETURNS bytea
LANGUAGE plpgsql STABLE AS $$
DECLARE
  b record;
BEGIN
  -- The concatenation fetches the bytes once, for all their uses.
  SELECT coalesce(plain, packed) || '' AS bytes, checksum, codec, length INTO b
    FROM blob WHERE pool_id = p_pool AND id = p_blob;
  IF b.codec = 1 THEN
    RAISE feature_not_supported USING
      MESSAGE = 'the file is compressed with zstd, which SQL cannot decode',
      HINT = 'Read it through NFS, or set the volume to --compression auto and write it again.';
  END IF;
  IF (sha256(b.bytes) = b.checksum AND length(b.bytes) = b.length) IS NOT TRUE THEN
    RAISE data_corrupted USING MESSAGE = format('blob %s is damaged', p_blob);
  END IF;
  RETURN b.bytes;
END
$$;

-- A range of a file that lies within its size, in order, as pieces of at most 1 MiB.
CREATE OR REPLACE FUNCTION pieces(p_file inode_version, p_position bigint, p_from bigint, p_to bigint)
RETURNS SETOF bytea
LANGUAGE plpgsql STABLE AS $$
DECLARE
  pool bigint := pool_of(p_file.volume_id);
  at bigint := p_from;
  x record;
  upto bigint;
BEGIN
  -- The last row stands for the end, so that a hole before it is filled like any other.
  FOR x IN
    SELECT * FROM extents_at(p_file.volume_id, p_position, p_file.id, p_from, p_to, NULL)
    UNION ALL SELECT p_to, 0, NULL, 0
    ORDER BY start
  LOOP
    WHILE at < x.start LOOP
      RETURN NEXT zeros(x.start - at);
      at := at + least(x.start - at, 1048576);
    END LOOP;
    upto := least(x.start + x.length, p_to);
    IF at < upto THEN
      RETURN NEXT substr(blob_bytes(pool, x.blob_id),
                         (at - x.start + x.blob_offset + 1)::integer, (upto - at)::integer);
      at := upto;
    END IF;
  END LOOP;
END
$$;

CREATE OR REPLACE FUNCTION read_range(p_file inode_version, p_position bigint, p_from bigint, p_to bigint)
RETURNS bytea
LANGUAGE sql STABLE AS $$
  SELECT coalesce(string_agg(piece, ''), '') FROM pieces(p_file, p_position, p_from, p_to) piece
$$;

CREATE OR REPLACE FUNCTION pgnfs.read_file(
  volume text, path text, start bigint DEFAULT 0, length bigint DEFAULT NULL, as_of text DEFAULT NULL)
RETURNS bytea
LANGUAGE plpgsql STABLE SECURITY DEFINER AS $$
DECLARE
  v bigint := volume_for(volume, false);
  p bigint := position_of(v, as_of);
  names bytea[] := parse_path(path);
  file inode_version := file_of_type(v, p, names, 'f');
  first bigint := least(start, file.size);
  count bigint;
BEGIN
  IF start IS NULL OR start < 0 OR length < 0 THEN
    RAISE invalid_parameter_value USING MESSAGE = 'the start and the length cannot be negative';
  END IF;
  count := least(length, file.size - first);
  IF count > 1000000000 THEN
    PERFORM refuse('program_limit_exceeded', names, 'is too large for one value: read a range, or its lines');
  END IF;
  RETURN read_range(file, p, first, first + count);
END
$$;

-- Splits bytes that end at the end of a line, without its line feed.
CREATE OR REPLACE FUNCTION split_lines(p_bytes bytea) RETURNS SETOF text
LANGUAGE plpgsql STABLE AS $$
DECLARE
  whole text;
BEGIN
  BEGIN
    whole := convert_from(p_bytes, 'UTF8');
  EXCEPTION WHEN character_not_in_repertoire OR untranslatable_character THEN
    -- Only the lines at fault are escaped. The escape format leaves line feeds as they are.
    SELECT string_agg(to_text(decode(line, 'escape')), E'\n' ORDER BY n) INTO whole
      FROM string_to_table(encode(p_bytes, 'escape'), E'\n') WITH ORDINALITY lines (line, n);
  END;
  IF whole = '' THEN
    RETURN NEXT '';
  END IF;
  RETURN QUERY
  SELECT CASE WHEN right(line, 1) = E'\r' THEN left(line, -1) ELSE line END
    FROM string_to_table(whole COLLATE "C", E'\n') line;
END
$$;

CREATE OR REPLACE FUNCTION pgnfs.read_lines(volume text, path text, as_of text DEFAULT NULL)
RETURNS TABLE (line text)
LANGUAGE plpgsql STABLE SECURITY DEFINER AS $$
DECLARE
  v bigint := volume_for(volume, false);
  p bigint := position_of(v, as_of);
  names bytea[] := parse_path(path);
  file inode_version := file_of_type(v, p, names, 'f');
  at bigint := 0;
  chunk bytea;
  cut integer;
  -- The start of a line whose end has not been read yet.
  rest bytea := '';
BEGIN
  WHILE at < file.size LOOP
    chunk := read_range(file, p, at, at + least(file.size - at, 1048576));
    IF at = 0 AND substr(chunk, 1, 3) = decode('efbbbf', 'hex') THEN
      chunk := substr(chunk, 4);
    END IF;
    at := at + least(file.size - at, 1048576);
    cut := CASE WHEN position(decode('0a', 'hex') IN chunk) > 0 THEN length(chunk) ELSE 0 END;
    WHILE cut > 0 AND get_byte(chunk, cut - 1) <> 10 LOOP
      cut := cut - 1;
    END LOOP;
    IF cut > 0 THEN
      RETURN QUERY SELECT * FROM split_lines(rest || substr(chunk, 1, cut - 1));
      rest := '';
    END IF;
    rest := rest || substr(chunk, cut + 1);
    IF length(rest) > 67108864 THEN
      PERFORM refuse('program_limit_exceeded', names, 'has a line of more than 64 MiB');
    END IF;
  END LOOP;
  IF rest <> '' THEN
    RETURN QUERY SELECT * FROM split_lines(rest);
  END IF;
END
$$;
