-- Paths as text, and the files that they lead to.

-- Bytes as text. If they are not valid UTF-8, every byte that is zero or not ASCII is written \xNN.
CREATE OR REPLACE FUNCTION to_text(p_bytes bytea) RETURNS text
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
CREATE OR REPLACE FUNCTION show_name(p_name bytea) RETURNS text LANGUAGE sql STABLE
RETURN CASE WHEN strpos(encode(p_name, 'escape'), E'\\') = 0 THEN encode(p_name, 'escape')
            ELSE to_text(decode(replace(encode(p_name, 'escape'), E'\\\\', E'\\\\\\\\'), 'escape')) END;

CREATE OR REPLACE FUNCTION show_path(p_path bytea) RETURNS text LANGUAGE sql STABLE STRICT AS $$
  SELECT string_agg(show_name(decode(part, 'escape')), '/' ORDER BY n)
    FROM string_to_table(encode(p_path, 'escape'), '/') WITH ORDINALITY parts (part, n)
$$;

-- Reads a name as show_name prints it. Any other text is the name itself, backslashes and all.
CREATE OR REPLACE FUNCTION parse_name(p_text text) RETURNS bytea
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
      bytes := decoded;
    END IF;
  END IF;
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

CREATE OR REPLACE FUNCTION join_path(p_names bytea[]) RETURNS bytea LANGUAGE sql IMMUTABLE AS $$
  SELECT '/'::bytea || coalesce(string_agg(name, '/' ORDER BY n), '')
    FROM unnest(p_names) WITH ORDINALITY parts (name, n)
$$;

-- Raises an error about a path.
CREATE OR REPLACE FUNCTION refuse(p_state text, p_names bytea[], p_problem text) RETURNS void
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RAISE USING ERRCODE = p_state, MESSAGE = format('%s %s', show_path(join_path(p_names)), p_problem);
END
$$;

-- Returns the file at a path, or a null row if there is none. It follows no symbolic link.
CREATE OR REPLACE FUNCTION find_file(p_volume bigint, p_position bigint, p_names bytea[]) RETURNS inode_version
LANGUAGE plpgsql STABLE AS $$
DECLARE
  with_tail boolean := has_tail(p_volume);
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
      CASE p_wanted WHEN 'd' THEN 'is not a directory' ELSE 'is not a regular file' END);
  END IF;
END
$$;

CREATE OR REPLACE FUNCTION file_of_type(p_volume bigint, p_position bigint, p_names bytea[], p_type "char")
RETURNS inode_version
LANGUAGE plpgsql STABLE AS $$
DECLARE
  file inode_version := find_file(p_volume, p_position, p_names);
BEGIN
  PERFORM require_type(file.type, p_type, p_names);
  RETURN file;
END
$$;
