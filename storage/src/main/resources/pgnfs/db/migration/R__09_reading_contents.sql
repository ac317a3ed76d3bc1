-- The API's readers of contents.

CREATE OR REPLACE FUNCTION zeros(p_count bigint) RETURNS bytea LANGUAGE sql IMMUTABLE
RETURN decode(repeat('00', least(p_count, 1048576)::integer), 'hex');

-- Tells whether a blob's stored bytes are its contents, and undamaged.
CREATE OR REPLACE FUNCTION is_intact(p_stored bytea, p_codec smallint, p_length integer, p_checksum bytea) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN p_codec <> 1 AND length(p_stored) = p_length AND sha256(p_stored) = p_checksum;

CREATE OR REPLACE FUNCTION blob_bytes(p_pool bigint, p_blob bigint) RETURNS bytea
LANGUAGE plpgsql STABLE AS $$
DECLARE
  b record;
  bytes bytea;
BEGIN
  SELECT coalesce(plain, packed) AS stored, checksum, codec, length INTO b FROM blob WHERE pool_id = p_pool AND id = p_blob;
  bytes := substr(b.stored, 1); -- It is fetched once, for all its uses.
  IF is_intact(bytes, b.codec, b.length, b.checksum) THEN
    RETURN bytes;
  ELSIF b.codec = 1 THEN
    RAISE feature_not_supported USING
      MESSAGE = 'the file is compressed with zstd, which SQL cannot decode',
      HINT = 'Read it through NFS, or set the volume to --compression auto and write it again.';
  END IF;
  RAISE data_corrupted USING MESSAGE = format('blob %s is damaged', p_blob);
END
$$;

-- A range of a file that lies within its size, in order, as pieces of at most 1 MiB. Each chunk fetches a blob
-- once, however many of its extents refer to that.
CREATE OR REPLACE FUNCTION pieces(p_file inode_version, p_position bigint, p_from bigint, p_to bigint)
RETURNS SETOF bytea
LANGUAGE plpgsql STABLE AS $$
DECLARE
  pool bigint := pool_of(p_file.volume_id);
  at bigint := p_from;
  chunk record;
  x record;
  fetched bigint;
  bytes bytea;
  parts bytea[];
BEGIN
  -- The last row stands for the end, so that a hole before it is filled like any other.
  FOR chunk IN
    SELECT min(first) AS first, max(upto) AS upto, array_agg(first) AS firsts, array_agg(upto) AS uptos, array_agg(blob_id) AS blobs,
           array_agg(first - start + blob_offset) AS offsets
      FROM (SELECT *, greatest(start, p_from) AS first, least(start + length, p_to) AS upto
              FROM extents_at(p_file.volume_id, p_position, p_file.id, p_from, p_to, NULL)) e
     GROUP BY start >> 20
    UNION ALL SELECT p_to, p_to, NULL, NULL, NULL, NULL
    ORDER BY 1
  LOOP
    WHILE at < chunk.first LOOP
      RETURN NEXT zeros(chunk.first - at);
      at := at + least(chunk.first - at, 1048576);
    END LOOP;
    EXIT WHEN chunk.blobs IS NULL;
    parts := array_fill(''::bytea, ARRAY[cardinality(chunk.blobs)]);
    FOR x IN
      SELECT *, row_number() OVER place AS n, first - lag(upto, 1, first) OVER place AS hole
        FROM unnest(chunk.firsts, chunk.uptos, chunk.blobs, chunk.offsets) e (first, upto, blob_id, skipped)
      WINDOW place AS (ORDER BY first) ORDER BY blob_id
    LOOP
      IF x.blob_id IS DISTINCT FROM fetched THEN
        bytes := blob_bytes(pool, x.blob_id);
        fetched := x.blob_id;
      END IF;
      parts[x.n] := zeros(x.hole) || substr(bytes, x.skipped::integer + 1, (x.upto - x.first)::integer);
    END LOOP;
    RETURN QUERY SELECT unnest(parts);
    at := chunk.upto;
  END LOOP;
END
$$;

CREATE OR REPLACE FUNCTION read_range(p_file inode_version, p_position bigint, p_from bigint, p_to bigint)
RETURNS bytea
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT coalesce(string_agg(piece, ''), '') FROM pieces(p_file, p_position, p_from, p_to) piece);
END
$$;

CREATE OR REPLACE FUNCTION read_file_at(v bigint, p bigint, p_names bytea[], p_start bigint, p_length bigint) RETURNS bytea
LANGUAGE plpgsql STABLE AS $$
DECLARE
  file inode_version := file_of_type(v, p, p_names, 'f');
  first bigint := least(p_start, file.size);
  count bigint := least(p_length, file.size - greatest(first, 0));
BEGIN
  IF p_start IS NULL OR p_start < 0 OR p_length < 0 THEN
    RAISE invalid_parameter_value USING MESSAGE = 'the start and the length cannot be negative';
  ELSIF count > 1000000000 THEN
    PERFORM refuse('program_limit_exceeded', p_names, 'is too large for one value: read a range, or its lines');
  END IF;
  RETURN read_range(file, p, first, first + count);
END
$$;

CREATE OR REPLACE FUNCTION pgnfs.read_file(
  volume text, path text, start bigint DEFAULT 0, length bigint DEFAULT NULL, as_of text DEFAULT NULL)
RETURNS bytea
LANGUAGE plpgsql STABLE SECURITY DEFINER AS $$
DECLARE
  v bigint;
  pool bigint;
  part text;
  number bigint := 1;
  count integer;
  stored bytea;
BEGIN
  -- Most calls want all of a file that is one blob, and their time is that of starting these few statements. The
  -- value stays a TOAST pointer, so no copy is kept. Whatever is unusual or wrong finds no row here.
  SELECT id, pool_id INTO v, pool FROM pgnfs_store.volume o WHERE name = volume COLLATE "C" AND NOT EXISTS (SELECT FROM tail(o.id));
  IF FOUND AND start = 0 AND length IS NULL AND as_of IS NULL AND strpos(path COLLATE "C", E'\\') = 0 AND may_use(v, false) THEN
    FOREACH part IN ARRAY array_remove(string_to_array(path COLLATE "C", '/'), '') LOOP
      SELECT inode_id INTO number FROM entry WHERE volume_id = v AND directory_id = number AND name = convert_to(part, 'UTF8');
    END LOOP;
    SELECT blob_id, e.length INTO number, count FROM extent e
     WHERE volume_id = v AND inode_id = number AND e.start = 0
       AND e.length = (SELECT size FROM inode WHERE volume_id = v AND id BETWEEN number AND number ORDER BY id DESC LIMIT 1);
    SELECT coalesce(plain, packed) INTO stored FROM blob
     WHERE pool_id = pool AND id = number AND is_intact(coalesce(plain, packed), codec, count, checksum);
    IF FOUND THEN
      RETURN stored;
    END IF;
  END IF;
  v := volume_for(volume, false);
  RETURN read_file_at(v, position_of(v, as_of), parse_path(path), start, length);
END
$$;

CREATE OR REPLACE FUNCTION without_bom(p_bytes bytea) RETURNS bytea LANGUAGE sql IMMUTABLE
RETURN CASE WHEN substr(p_bytes, 1, 3) = decode('efbbbf', 'hex') THEN substr(p_bytes, 4) ELSE p_bytes END;

CREATE OR REPLACE FUNCTION pgnfs.read_text(volume text, path text, as_of text DEFAULT NULL) RETURNS text
LANGUAGE plpgsql STABLE SECURITY DEFINER AS $$
DECLARE
  bytes bytea := pgnfs.read_file(volume, path, as_of => as_of);
BEGIN
  RETURN convert_from(without_bom(bytes), 'UTF8');
EXCEPTION WHEN character_not_in_repertoire THEN
  PERFORM refuse('character_not_in_repertoire', parse_path(path), CASE
    WHEN encode(substr(bytes, 1, 2), 'hex') IN ('fffe', 'feff') THEN 'is in UTF-16: save it as UTF-8, or use read_file'
    ELSE 'is not text in UTF-8: use read_file or read_lines' END);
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
  longest CONSTANT integer := 67108864;
  line_feed CONSTANT bytea := decode('0a', 'hex');
  v bigint := volume_for(volume, false);
  p bigint := position_of(v, as_of);
  file inode_version := file_of_type(v, p, parse_path(path), 'f');
  at bigint := 0;
  chunk bytea;
  cut integer;
  -- The start of a line whose end has not been read yet.
  rest bytea[] := '{}';
  pending integer := 0;
BEGIN
  WHILE at < file.size LOOP
    chunk := read_range(file, p, at, at + least(file.size - at, 1048576));
    chunk := CASE WHEN at = 0 THEN without_bom(chunk) ELSE chunk END;
    at := at + least(file.size - at, 1048576);
    cut := position(line_feed IN chunk);
    IF cut > 0 THEN
      -- Halving finds the last line feed.
      FOR step IN REVERSE 19..0 LOOP
        cut := cut + coalesce((1 << step) - 1 + nullif(position(line_feed IN substr(chunk, cut + (1 << step))), 0), 0);
      END LOOP;
      RETURN QUERY SELECT * FROM split_lines((SELECT string_agg(part, '') FROM unnest(rest || substr(chunk, 1, cut - 1)) part));
      rest := '{}';
      pending := 0;
    ELSIF pending >= longest THEN
      -- A longer line comes in parts, which end between two characters.
      WHILE cut < least(3, length(chunk)) AND get_byte(chunk, cut) & 192 = 128 LOOP
        cut := cut + 1;
      END LOOP;
      RETURN QUERY SELECT to_text(string_agg(part, '')) FROM unnest(rest || substr(chunk, 1, cut)) part;
      rest := '{}';
      pending := 0;
    END IF;
    rest := rest || substr(chunk, cut + 1);
    pending := pending + length(chunk) - cut;
  END LOOP;
  IF pending > 0 THEN
    RETURN QUERY SELECT * FROM split_lines((SELECT string_agg(part, '') FROM unnest(rest) part));
  END IF;
END
$$;
