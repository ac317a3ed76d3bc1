-- Paths as text, and the files that they lead to.

-- Bytes as text. If they are not valid UTF-8, every byte that is zero or not ASCII is written \xNN.
CREATE OR REPLACE FUNCTION to_text(p_bytes bytea) RETURNS text
LANGUAGE plpgsql STABLE STRICT AS $$
DECLARE
  shown text COLLATE "C";
BEGIN
  RETURN convert_from(p_bytes, 'UTF8');
EXCEPTION WHEN character_not_in_repertoire OR untranslatable_character THEN
  -- The escape format has just those bytes in octal, and doubles a backslash.
  shown := replace(replace(encode(p_bytes, 'escape'), E'\\\\', E'\\134'), E'\\000', E'\\x00');
  FOR high IN 16..31 LOOP
    CONTINUE WHEN strpos(shown, E'\\' || high / 8 || high % 8) = 0;
    FOR low IN 0..7 LOOP
      shown := replace(shown, E'\\' || high / 8 || high % 8 || low, E'\\x' || to_hex(8 * high + low));
    END LOOP;
  END LOOP;
  RETURN replace(shown, E'\\134', E'\\');
END
$$;

-- A name as text that parse_name turns back into the same bytes: a backslash is doubled.
CREATE OR REPLACE FUNCTION show_name(p_name bytea) RETURNS text LANGUAGE sql STABLE
RETURN CASE WHEN strpos(encode(p_name, 'escape'), E'\\') = 0 THEN encode(p_name, 'escape')
            ELSE to_text(decode(replace(encode(p_name, 'escape'), E'\\\\', E'\\\\\\\\'), 'escape')) END;

CREATE OR REPLACE FUNCTION show_path(p_path bytea) RETURNS text
LANGUAGE plpgsql STABLE STRICT AS $$
DECLARE
  escaped text COLLATE "C" := encode(p_path, 'escape');
BEGIN
  IF strpos(escaped, E'\\') = 0 THEN
    RETURN escaped;
  END IF;
  RETURN (SELECT string_agg(show_name(decode(part, 'escape')), '/' ORDER BY n) FROM string_to_table(escaped, '/') WITH ORDINALITY parts (part, n));
END
$$;

-- Reads a name as show_name prints it. Any other text is the name itself, backslashes and all.
CREATE OR REPLACE FUNCTION unescape_name(p_text text) RETURNS bytea
LANGUAGE plpgsql STABLE AS $$
DECLARE
  bytes bytea := convert_to(p_text, 'UTF8');
  decoded bytea;
BEGIN
  -- An escape has at most four characters for a byte, so a longer text is too long either way.
  IF strpos(p_text, E'\\') > 0 AND length(bytes) <= 4 * 255 THEN
    SELECT string_agg(CASE WHEN m[1] IS NOT NULL THEN decode(m[1], 'hex')
                           ELSE convert_to(coalesce(m[2], m[3]), 'UTF8') END, '' ORDER BY n)
      INTO decoded
      FROM regexp_matches(p_text, E'\\\\x([89a-f][0-9a-f])|\\\\(\\\\)|(.)', 'g') WITH ORDINALITY parts (m, n);
    IF show_name(decoded) = p_text THEN
      RETURN decoded;
    END IF;
  END IF;
  RETURN bytes;
END
$$;

CREATE OR REPLACE FUNCTION parse_name(p_text text) RETURNS bytea
LANGUAGE plpgsql STABLE AS $$
DECLARE
  bytes bytea := unescape_name(p_text);
BEGIN
  IF length(bytes) > 255 THEN
    RAISE name_too_long USING MESSAGE = 'a name can have at most 255 bytes';
  END IF;
  IF bytes IN ('.', '..') OR position('/' IN bytes) > 0 THEN
    RAISE invalid_name USING MESSAGE = format('a path cannot contain the name "%s"', p_text);
  END IF;
  RETURN bytes;
END
$$;

-- Returns a path's names. Paths start at the volume's root, with or without a slash.
CREATE OR REPLACE FUNCTION parse_path(p_path text) RETURNS bytea[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
  names bytea[] := '{}';
  part text COLLATE "C";
BEGIN
  IF p_path IS NULL THEN
    RAISE null_value_not_allowed USING MESSAGE = 'a path cannot be null';
  END IF;
  FOREACH part IN ARRAY string_to_array(p_path COLLATE "C", '/') LOOP
    CONTINUE WHEN part = '';
    names := names || CASE WHEN octet_length(part) < 64 AND part NOT IN ('.', '..') AND strpos(part, E'\\') = 0
                           THEN convert_to(part, 'UTF8') ELSE parse_name(part) END;
  END LOOP;
  RETURN names;
END
$$;

CREATE OR REPLACE FUNCTION join_path(p_names bytea[]) RETURNS bytea
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
  path bytea := '';
  part bytea;
BEGIN
  FOREACH part IN ARRAY p_names LOOP
    path := path || '/'::bytea || part;
  END LOOP;
  RETURN coalesce(nullif(path, ''), '/');
END
$$;

-- Raises an error about a path.
CREATE OR REPLACE FUNCTION refuse(p_state text, p_names bytea[], p_problem text) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RAISE USING ERRCODE = p_state, MESSAGE = format('%s %s', show_path(join_path(p_names)), p_problem);
END
$$;

-- Returns the file at a path, or a null row if there is none. It follows no symbolic link.
CREATE OR REPLACE FUNCTION find_file(p_volume bigint, p_position bigint, p_names bytea[], p_has_tail boolean DEFAULT NULL)
RETURNS inode_version
LANGUAGE plpgsql STABLE AS $$
DECLARE
  with_tail boolean := coalesce(p_has_tail, has_tail(p_volume));
  number bigint := 1;
  part bytea;
BEGIN
  FOREACH part IN ARRAY p_names LOOP
    number := (entry_at(p_volume, p_position, number, part, with_tail)).inode_id;
    IF number IS NULL THEN
      RETURN NULL;
    END IF;
  END LOOP;
  RETURN inode_at(p_volume, p_position, number, with_tail);
END
$$;

CREATE OR REPLACE FUNCTION require_type(p_type "char", p_wanted "char", p_names bytea[]) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF p_type IS NULL THEN
    PERFORM refuse('undefined_file', p_names, 'does not exist');
  ELSIF p_type <> p_wanted THEN
    PERFORM refuse('wrong_object_type', p_names,
      CASE p_wanted WHEN 'd' THEN 'is not a directory' WHEN 'l' THEN 'is not a symbolic link' ELSE 'is not a regular file' END);
  END IF;
END
$$;

CREATE OR REPLACE FUNCTION file_of_type(p_volume bigint, p_position bigint, p_names bytea[], p_type "char")
RETURNS inode_version
LANGUAGE plpgsql STABLE AS $$
DECLARE
  file inode_version := find_file(p_volume, p_position, p_names);
BEGIN
  IF file.type IS DISTINCT FROM p_type THEN
    PERFORM require_type(file.type, p_type, p_names);
  END IF;
  RETURN file;
END
$$;

-- Returns some path that a file has at a position, or null if none leads to it.
CREATE OR REPLACE FUNCTION path_at(v bigint, p bigint, p_inode bigint) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
  with_tail boolean := has_tail(v);
  path bytea := '';
  number bigint := p_inode;
  file inode_version;
  e record;
  -- In a damaged tree the way up may be a circle, which leads back to the file that was met at the last power of two.
  steps integer := 0;
  met bigint;
BEGIN
  WHILE number <> 1 LOOP
    file := inode_at(v, p, number, with_tail);
    IF number = met OR file.links = 0 OR (file.id IS NULL AND p = latest()) THEN
      RETURN NULL;
    END IF;
    e := entry_at(v, p, file.parent, file.name, with_tail);
    -- A directory that this transaction has moved records its new name only at the commit.
    IF e.inode_id IS DISTINCT FROM number THEN
      SELECT * INTO e FROM names_of(v, p, ARRAY[number]) LIMIT 1;
      IF NOT FOUND THEN
        RETURN NULL;
      END IF;
    END IF;
    steps := steps + 1;
    met := CASE WHEN steps & (steps - 1) = 0 THEN number ELSE met END;
    path := '/'::bytea || e.name || path;
    number := e.directory_id;
  END LOOP;
  RETURN CASE WHEN p_inode IS NOT NULL THEN show_path(coalesce(nullif(path, ''), '/')) END;
END
$$;
