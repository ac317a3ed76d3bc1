-- The schema "pgnfs" is the SQL API. Its functions run with their owner's rights, and each starts
-- by checking the caller's grant. The last migration of the API pins their settings.
CREATE SCHEMA IF NOT EXISTS pgnfs;

CREATE TYPE pgnfs.file AS (
  volume text, path text, name text, type text, size bigint, mode text, uid bigint, gid bigint,
  mtime timestamptz, ctime timestamptz, inode bigint, xattrs jsonb);

-- Within the API, current_user is the owner. This is the role of the session, after any SET ROLE.
CREATE FUNCTION caller() RETURNS name LANGUAGE sql STABLE
RETURN coalesce(nullif(current_setting('role'), 'none')::name, session_user);

CREATE FUNCTION may_use(p_volume bigint, p_writes boolean) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
DECLARE
  roles text[];
BEGIN
  IF pg_has_role(caller(), current_user, 'USAGE') THEN
    RETURN true;
  END IF;
  -- In two steps, since on a worker of Citus the caller would be the owner.
  roles := ARRAY(SELECT role FROM volume_grant WHERE volume_id = p_volume AND (may_write OR NOT p_writes));
  RETURN EXISTS (
    SELECT FROM unnest(roles) role WHERE pg_has_role(caller(), to_regrole(quote_ident(role))::oid, 'USAGE'));
END
$$;

-- Returns the id of a volume that the caller may read, or write.
CREATE FUNCTION volume_for(p_name text, p_writes boolean) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
DECLARE
  v bigint := (SELECT id FROM volume WHERE name = p_name COLLATE "C");
BEGIN
  IF v IS NULL THEN
    RAISE undefined_object USING MESSAGE = format('there is no volume named %s%s', p_name,
      CASE WHEN NOT EXISTS (SELECT FROM installation) THEN ': the first start of pgnfs serve creates "data"' END);
  END IF;
  IF NOT may_use(v, p_writes) THEN
    RAISE insufficient_privilege USING MESSAGE = format('role %s may not %s volume %s',
      caller(), CASE WHEN p_writes THEN 'write to' ELSE 'read' END, p_name);
  END IF;
  RETURN v;
END
$$;

-- Returns the position of a snapshot, of "@" and an instant, or for null of the present.
CREATE FUNCTION position_of(p_volume bigint, p_as_of text) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
DECLARE
  answer bigint;
BEGIN
  IF p_as_of IS NULL THEN
    RETURN latest();
  ELSIF left(p_as_of, 1) <> '@' THEN
    RETURN (existing_snapshot(p_volume, p_as_of COLLATE "C")).position;
  END IF;
  answer := position_of_instant(
    p_volume, to_nanos(substr(p_as_of, 2)::timestamptz), to_nanos(clock_timestamp()));
  IF answer IS NULL THEN
    RAISE undefined_object USING MESSAGE = format('the volume''s history does not cover %s', p_as_of);
  END IF;
  RETURN answer;
END
$$;

-- Bytes as text. If they are not valid UTF-8, every byte that is zero or not ASCII is written \xNN.
CREATE FUNCTION to_text(p_bytes bytea) RETURNS text
LANGUAGE plpgsql STABLE STRICT AS $$
BEGIN
  RETURN convert_from(p_bytes, 'UTF8');
EXCEPTION WHEN character_not_in_repertoire OR untranslatable_character THEN
  RETURN (
    SELECT string_agg(CASE WHEN b BETWEEN 1 AND 127 THEN chr(b) ELSE E'\\x' || lpad(to_hex(b), 2, '0') END, '' ORDER BY n)
      FROM generate_series(0, length(p_bytes) - 1) n, get_byte(p_bytes, n) b);
END
$$;

-- A name as text that parse_name turns back into the same bytes: a backslash is doubled.
CREATE FUNCTION show_name(p_name bytea) RETURNS text LANGUAGE sql STABLE
RETURN CASE WHEN strpos(encode(p_name, 'escape'), E'\\') = 0 THEN encode(p_name, 'escape')
            ELSE to_text(decode(replace(encode(p_name, 'escape'), E'\\\\', E'\\\\\\\\'), 'escape')) END;

CREATE FUNCTION show_path(p_path bytea) RETURNS text LANGUAGE sql STABLE STRICT AS $$
  SELECT string_agg(show_name(decode(part, 'escape')), '/' ORDER BY n)
    FROM string_to_table(encode(p_path, 'escape'), '/') WITH ORDINALITY parts (part, n)
$$;

-- Reads \\ and \xNN. Any other backslash stands for itself.
CREATE FUNCTION parse_name(p_text text) RETURNS bytea
LANGUAGE plpgsql STABLE AS $$
DECLARE
  bytes bytea := convert_to(p_text, 'UTF8');
BEGIN
  IF strpos(p_text, E'\\') > 0 THEN
    SELECT string_agg(CASE WHEN m[1] IS NOT NULL THEN decode(m[1], 'hex')
                           ELSE convert_to(coalesce(m[2], m[3]), 'UTF8') END, '' ORDER BY n)
      INTO bytes
      FROM regexp_matches(p_text, E'\\\\x([0-9a-fA-F]{2})|\\\\(\\\\)|(.)', 'g') WITH ORDINALITY parts (m, n);
  END IF;
  IF length(bytes) > 255 THEN
    RAISE name_too_long USING MESSAGE = 'a name can have at most 255 bytes';
  END IF;
  IF bytes IN ('.', '..') OR position('/' IN bytes) > 0 OR position(decode('00', 'hex') IN bytes) > 0 THEN
    RAISE invalid_name USING MESSAGE = format('a path cannot contain the name "%s"', p_text);
  END IF;
  RETURN bytes;
END
$$;

-- Returns a path's names. Paths start at the volume's root, with or without a slash.
CREATE FUNCTION parse_path(p_path text) RETURNS bytea[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
  names bytea[] := '{}';
  part text;
BEGIN
  IF p_path IS NULL THEN
    RAISE null_value_not_allowed USING MESSAGE = 'a path cannot be null';
  END IF;
  FOREACH part IN ARRAY string_to_array(p_path COLLATE "C", '/') LOOP
    IF part <> '' THEN
      names := names || parse_name(part);
    END IF;
  END LOOP;
  RETURN names;
END
$$;

CREATE FUNCTION join_path(p_names bytea[]) RETURNS bytea LANGUAGE sql IMMUTABLE AS $$
  SELECT '/'::bytea || coalesce(string_agg(name, '/' ORDER BY n), '')
    FROM unnest(p_names) WITH ORDINALITY parts (name, n)
$$;

-- Raises an error about a path.
CREATE FUNCTION refuse(p_state text, p_names bytea[], p_problem text) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RAISE USING ERRCODE = p_state, MESSAGE = format('%s %s', show_path(join_path(p_names)), p_problem);
END
$$;

-- Returns the file at a path, or a null row if there is none. It follows no symbolic link.
CREATE FUNCTION find_file(p_volume bigint, p_position bigint, p_names bytea[]) RETURNS inode_version
LANGUAGE plpgsql STABLE AS $$
DECLARE
  number bigint := 1;
  part bytea;
  file inode_version;
BEGIN
  FOREACH part IN ARRAY p_names LOOP
    SELECT inode_id INTO number FROM entry_version
     WHERE volume_id = p_volume AND directory_id = number AND name = part
       AND is_at(p_position, since, until, is_live) LIMIT 1;
    EXIT WHEN NOT FOUND;
  END LOOP;
  SELECT * INTO file FROM inode_version
   WHERE volume_id = p_volume AND id = number AND is_at(p_position, since, until, is_live) LIMIT 1;
  RETURN file;
END
$$;

CREATE FUNCTION require_type(p_type "char", p_wanted "char", p_names bytea[]) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF p_type IS NULL THEN
    PERFORM refuse('undefined_file', p_names, 'does not exist');
  ELSIF p_type <> p_wanted THEN
    PERFORM refuse('wrong_object_type', p_names,
      CASE p_wanted WHEN 'd' THEN 'is not a directory' ELSE 'is not a regular file' END);
  END IF;
END
$$;

CREATE FUNCTION file_of_type(p_volume bigint, p_position bigint, p_names bytea[], p_type "char")
RETURNS inode_version
LANGUAGE plpgsql STABLE AS $$
DECLARE
  file inode_version := find_file(p_volume, p_position, p_names);
BEGIN
  PERFORM require_type(file.type, p_type, p_names);
  RETURN file;
END
$$;

CREATE FUNCTION type_name(p_type "char") RETURNS text LANGUAGE sql IMMUTABLE
RETURN CASE p_type WHEN 'f' THEN 'file' WHEN 'd' THEN 'directory' WHEN 'l' THEN 'symlink'
                   WHEN 'b' THEN 'block device' WHEN 'c' THEN 'character device'
                   WHEN 'p' THEN 'fifo' WHEN 's' THEN 'socket' END;

CREATE FUNCTION show_xattrs(p_volume bigint, p_position bigint, p_inode bigint) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT jsonb_object_agg('user.' || show_name(name), show_name(value)) FROM xattr_version
           WHERE volume_id = p_volume AND inode_id = p_inode AND is_at(p_position, since, until, is_live));
END
$$;

-- One row of the API for an inode. It is a set, so that it is inlined.
CREATE FUNCTION describe(p_volume text, p_position bigint, p_path text, p_name text, i inode_version)
RETURNS SETOF pgnfs.file
LANGUAGE sql STABLE AS $$
  SELECT p_volume, p_path, p_name, type_name(i.type), i.size,
         concat(i.mode >> 9, (i.mode >> 6) & 7, (i.mode >> 3) & 7, i.mode & 7),
         i.uid, i.gid, to_time(i.mtime), to_time(i.ctime), i.id,
         CASE WHEN i.xattrs = 0 THEN '{}' ELSE show_xattrs(i.volume_id, p_position, i.id) END
$$;

-- A directory's entries with their inodes. The offsets keep these fetches by key.
CREATE FUNCTION children(p_volume bigint, p_position bigint, p_directory bigint)
RETURNS TABLE (name text, file inode_version)
LANGUAGE sql STABLE AS $$
  SELECT show_name(e.name), i.file
    FROM (SELECT * FROM entry_version
           WHERE volume_id = p_volume AND directory_id = p_directory AND is_at(p_position, since, until, is_live)
          OFFSET 0) e,
         LATERAL (SELECT ROW(i.*)::inode_version AS file FROM inode_version i
                   WHERE volume_id = p_volume AND id = e.inode_id AND is_at(p_position, since, until, is_live)
                   LIMIT 1) i
$$;

CREATE FUNCTION pgnfs.stat(volume text, path text, as_of text DEFAULT NULL) RETURNS SETOF pgnfs.file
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

CREATE FUNCTION pgnfs.list(volume text, path text, as_of text DEFAULT NULL) RETURNS SETOF pgnfs.file
LANGUAGE plpgsql STABLE SECURITY DEFINER AS $$
DECLARE
  v bigint := volume_for(volume, false);
  p bigint := position_of(v, as_of);
  names bytea[] := parse_path(path);
  directory bigint := (file_of_type(v, p, names, 'd')).id;
  prefix text := rtrim(show_path(join_path(names)), '/') || '/';
BEGIN
  RETURN QUERY
  SELECT d.* FROM children(v, p, directory) c, describe(list.volume, p, prefix || c.name, c.name, c.file) d
   ORDER BY c.name COLLATE "C";
END
$$;

-- A file, and all that lies below it.
CREATE FUNCTION pgnfs.tree(volume text, path text DEFAULT '/', as_of text DEFAULT NULL)
RETURNS SETOF pgnfs.file
LANGUAGE plpgsql STABLE SECURITY DEFINER AS $$
DECLARE
  v bigint := volume_for(volume, false);
  p bigint := position_of(v, as_of);
  names bytea[] := parse_path(path);
  top inode_version := find_file(v, p, names);
  shown text := show_path(join_path(names));
BEGIN
  PERFORM require_type(top.type, top.type, names);
  RETURN QUERY
  WITH RECURSIVE walk (whole, name, file) AS (
    SELECT shown COLLATE "C", split_part(shown, '/', -1) COLLATE "C", top
    UNION ALL
    SELECT rtrim(w.whole, '/') || '/' || c.name COLLATE "C", c.name COLLATE "C", c.file
      FROM walk w, children(v, p, (w.file).id) c
     WHERE (w.file).type = 'd')
  SELECT d.* FROM walk w, describe(tree.volume, p, w.whole, w.name, w.file) d;
END
$$;

-- The volumes that the caller may read.
CREATE FUNCTION pgnfs.volumes() RETURNS TABLE (volume text, writable boolean)
LANGUAGE sql STABLE SECURITY DEFINER AS $$
  SELECT name, may_use(id, true) FROM all_volumes() WHERE name IS NOT NULL AND may_use(id, false) ORDER BY name
$$;

-- A condition on the volume applies before any tree is walked.
CREATE VIEW pgnfs.files AS
SELECT v.volume, f.path, f.name, f.type, f.size, f.mode, f.uid, f.gid, f.mtime, f.ctime, f.inode, f.xattrs
  FROM pgnfs.volumes() v, pgnfs.tree(v.volume) f;

CREATE FUNCTION pgnfs.snapshots(volume text)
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

CREATE FUNCTION zeros(p_count bigint) RETURNS bytea LANGUAGE sql IMMUTABLE
RETURN decode(repeat('00', least(p_count, 1048576)::integer), 'hex');

CREATE FUNCTION blob_bytes(p_volume bigint, p_blob bigint) RETURNS bytea
LANGUAGE plpgsql STABLE AS $$
DECLARE
  b record;
BEGIN
  -- The concatenation fetches the bytes once, for all their uses.
  SELECT coalesce(plain, packed) || '' AS bytes, checksum, codec, length INTO b
    FROM blob WHERE volume_id = p_volume AND id = p_blob;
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
CREATE FUNCTION pieces(p_file inode_version, p_position bigint, p_from bigint, p_to bigint)
RETURNS SETOF bytea
LANGUAGE plpgsql STABLE AS $$
DECLARE
  at bigint := p_from;
  x record;
  upto bigint;
BEGIN
  -- The last row stands for the end, so that a hole before it is filled like any other.
  FOR x IN
    SELECT start, length, blob_id, blob_offset FROM extent_version
     WHERE volume_id = p_file.volume_id AND inode_id = p_file.id AND is_at(p_position, since, until, is_live)
       AND start >= p_from - p_from % 1048576 AND start < p_to AND start + length > p_from
    UNION ALL SELECT p_to, 0, NULL, 0
    ORDER BY start
  LOOP
    WHILE at < x.start LOOP
      RETURN NEXT zeros(x.start - at);
      at := at + least(x.start - at, 1048576);
    END LOOP;
    upto := least(x.start + x.length, p_to);
    IF at < upto THEN
      RETURN NEXT substr(blob_bytes(p_file.volume_id, x.blob_id),
                         (x.blob_offset + at - x.start + 1)::integer, (upto - at)::integer);
      at := upto;
    END IF;
  END LOOP;
END
$$;

CREATE FUNCTION read_range(p_file inode_version, p_position bigint, p_from bigint, p_to bigint)
RETURNS bytea
LANGUAGE sql STABLE AS $$
  SELECT coalesce(string_agg(piece, ''), '') FROM pieces(p_file, p_position, p_from, p_to) piece
$$;

CREATE FUNCTION pgnfs.read_file(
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
CREATE FUNCTION split_lines(p_bytes bytea) RETURNS SETOF text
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

CREATE FUNCTION pgnfs.read_lines(volume text, path text, as_of text DEFAULT NULL)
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

CREATE FUNCTION feed_end(p_volume bigint, p_name text) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
DECLARE
  tip log := (SELECT l FROM log_end(p_volume) l);
BEGIN
  IF NOT tip.feed THEN
    RAISE object_not_in_prerequisite_state USING
      MESSAGE = format('volume %s has no change feed', p_name),
      HINT = format('Switch it on with: pgnfs volume set %s --feed 7d', p_name);
  END IF;
  RETURN tip.cursor;
END
$$;

-- Returns the feed's last cursor, which is where to start if only what comes next matters.
CREATE FUNCTION pgnfs.last_change(volume text) RETURNS bigint
LANGUAGE plpgsql STABLE SECURITY DEFINER AS $$
BEGIN
  RETURN feed_end(volume_for(volume, false), volume);
END
$$;

CREATE TYPE pgnfs.change AS (
  cursor bigint, time timestamptz, kind text, path text, old_path text, type text, inode bigint);

-- The changes after a cursor, or for null from the oldest that is kept.
CREATE FUNCTION pgnfs.changes(volume text, cursor bigint DEFAULT NULL, max_rows integer DEFAULT 10000)
RETURNS SETOF pgnfs.change
LANGUAGE plpgsql STABLE SECURITY DEFINER AS $$
DECLARE
  v bigint := volume_for(volume, false);
  last bigint := feed_end(v, volume);
  first bigint := (SELECT feed_from FROM pgnfs_store.volume WHERE id = v);
  after bigint := coalesce(cursor, first);
BEGIN
  -- One beyond the end comes from before the database went back in time.
  IF after NOT BETWEEN first AND last THEN
    RAISE USING ERRCODE = '72000',
      MESSAGE = format('cursor %s has expired: the feed can go on from %s to %s', after, first, last);
  END IF;
  RETURN QUERY
  SELECT c.cursor, to_time(c.time), c.kind, show_path(c.path), show_path(c.old_path),
         type_name(c.type), c.inode_id
    FROM pgnfs_store.change c WHERE c.volume_id = v AND c.cursor > after ORDER BY c.cursor LIMIT max_rows;
END
$$;

-- Returns once NFS shows all that was committed before the call.
CREATE FUNCTION pgnfs.sync(volume text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
  v bigint := volume_for(volume, false);
  wanted bigint := (SELECT outside FROM log WHERE volume_id = v ORDER BY position DESC LIMIT 1);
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
      MESSAGE = 'pgnfs.sync cannot follow SET CONSTRAINTS in a transaction that wrote to the volume';
  END IF;
  WHILE wanted > coalesce((SELECT position FROM seen WHERE volume_id = v), 0) LOOP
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
