-- The API's writers of contents.

CREATE OR REPLACE FUNCTION add_extent(w writer, p_inode bigint, p_start bigint, p_bytes bytea) RETURNS integer
LANGUAGE plpgsql AS $$
DECLARE
  new_blob bigint := store_blob(w.volume_id, 0, length(p_bytes), sha256(p_bytes), p_bytes);
BEGIN
  INSERT INTO extent VALUES (w.volume_id, p_inode, p_start, new_blob, length(p_bytes), 0, w.pending);
  RETURN length(p_bytes);
END
$$;

-- Stores bytes at an offset where the file has no extents. It holds a mebibyte at a time beside the value.
CREATE OR REPLACE FUNCTION add_extents(w writer, p_inode bigint, p_start bigint, p_contents bytea) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  done integer := 0;
  room integer := 1048576 - p_start % 1048576;
BEGIN
  IF pg_column_compression(p_contents) IS NOT NULL THEN
    -- Each piece of a value that PostgreSQL has compressed would decompress all that is before it.
    PERFORM add_extents(w, p_inode, p_start, substr(p_contents, 1));
    RETURN;
  END IF;
  WHILE done < octet_length(p_contents) LOOP
    -- A variable or a needless substr would each copy the piece, which takes as long as its checksum.
    done := done + add_extent(w, p_inode, p_start + done,
                              CASE WHEN done = 0 AND octet_length(p_contents) <= room THEN p_contents ELSE substr(p_contents, done + 1, room) END);
    room := 1048576;
  END LOOP;
END
$$;

-- Makes a hole of a range of a locked file, and returns the bytes that were in it.
CREATE OR REPLACE FUNCTION erase_range(w writer, p_inode bigint, p_from bigint, p_to bigint) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
  v bigint := w.volume_id;
  first bigint := coalesce((SELECT start FROM extent
                             WHERE volume_id = v AND inode_id = p_inode AND start >= p_from - p_from % 1048576 AND start < p_from
                             ORDER BY start DESC LIMIT 1), p_from);
  erased bigint;
  -- What is left of the two extents that the range's ends may cut.
  rests extent[];
BEGIN
  SELECT sum(least(start + length, p_to) - greatest(start, p_from)), min(start),
         array_agg((v, p_inode, start, blob_id, p_from - start, blob_offset, w.pending)::extent) FILTER (WHERE start < p_from)
         || array_agg((v, p_inode, p_to, blob_id, start + length - p_to, p_to - start + blob_offset, w.pending)::extent)
              FILTER (WHERE start + length > p_to)
    INTO erased, first, rests
    FROM extent WHERE volume_id = v AND inode_id = p_inode AND start >= first AND start < p_to AND start + length > p_from;
  IF erased IS NOT NULL THEN
    PERFORM delete_extents(v, ARRAY[(p_inode, first, p_to - 1)::erased_range], w.pending, committed());
    INSERT INTO extent SELECT * FROM unnest(rests);
    INSERT INTO step (volume_id, inode_id, first, last) SELECT v, p_inode, start, start FROM unnest(rests);
  END IF;
  RETURN coalesce(erased, 0);
END
$$;

-- As after a write by anybody but root, a file loses setuid, and setgid if that runs as the group.
CREATE OR REPLACE FUNCTION without_privileges(p_mode integer) RETURNS integer LANGUAGE sql IMMUTABLE
RETURN p_mode & ~(CASE WHEN p_mode & 8 = 8 THEN 3072 ELSE 2048 END);

-- Gives a locked name to a new file, as a rename over it would, so that whoever has the old file open keeps its contents.
CREATE OR REPLACE FUNCTION replace_file(w writer, e entry, p_old inode, i inode, p_names bytea[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  -- Nobody can take the name between the two, as its deleted row is ours until the commit.
  PERFORM unlink(w, e, p_old, join_path(p_names)), insert_file(w, i, join_path(p_names), e.cookie);
END
$$;

-- Writes a whole file, or else at an offset, or for a null one at its end.
CREATE OR REPLACE FUNCTION store_contents(
  p_volume text, p_path text, p_contents bytea, p_is_whole boolean, p_start bigint, p_may_exist boolean,
  p_mode text, p_uid bigint, p_gid bigint)
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  w writer := writer_for(p_volume);
  names bytea[] := parse_path(p_path);
  count bigint := octet_length(p_contents);
  start bigint := coalesce(p_start, 0);
  directory inode := lock_parent(w, names, true, p_uid, p_gid);
  i inode := new_file(w, directory, names[cardinality(names)], 'f', p_mode, p_uid, p_gid);
  e entry;
  old inode;
  ignored text;
BEGIN
  IF count IS NULL THEN
    RAISE null_value_not_allowed USING MESSAGE = 'a file''s contents cannot be null';
  ELSIF right(p_path, 1) = '/' COLLATE "C" THEN
    PERFORM refuse('invalid_parameter_value', names, 'was given with a slash at its end, which only a directory can have');
  ELSIF start > latest() - count THEN
    PERFORM refuse('program_limit_exceeded', names, 'would become too large');
  ELSIF count > 0 THEN
    ignored := require_disk(count);
    i.size := start + count;
    i.used := count;
  END IF;
  e := insert_or_lock(w, directory, i, names, p_may_exist);
  IF e.name IS NOT NULL THEN
    old := lock_file(e);
    PERFORM require_type(old.type, 'f', names);
    IF NOT p_is_whole THEN
      PERFORM write_into(w, old, names, coalesce(p_start, old.size), p_contents, p_mode, p_uid, p_gid);
      RETURN;
    END IF;
    SELECT old.uid, old.gid, without_privileges(old.mode), old.acl, old.xattr_bytes INTO i.uid, i.gid, i.mode, i.acl, i.xattr_bytes;
    PERFORM replace_file(w, e, old, with_access(i, p_mode, p_uid, p_gid), names);
    IF i.xattr_bytes > 0 THEN
      INSERT INTO xattr SELECT volume_id, i.id, name, value, w.pending FROM xattr WHERE volume_id = w.volume_id AND inode_id = old.id;
    END IF;
  END IF;
  ignored := add_extents(w, i.id, start, p_contents);
END
$$;

-- Writes into a locked file, and gives it those of the attributes that are not null.
CREATE OR REPLACE FUNCTION write_into(
  w writer, p_old inode, p_names bytea[], p_start bigint, p_contents bytea, p_mode text, p_uid bigint, p_gid bigint)
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  count bigint := octet_length(p_contents);
  i inode := p_old;
  unprotected inode;
BEGIN
  IF p_start > latest() - count THEN
    PERFORM refuse('program_limit_exceeded', p_names, 'would become too large');
  ELSIF count > 0 THEN
    i.used := i.used + count - CASE WHEN p_start < i.size THEN erase_range(w, i.id, p_start, p_start + count) ELSE 0 END;
    PERFORM require_room_for_step(w, i.used - p_old.used, 0) WHERE w.has_quota;
    i.size := greatest(i.size, p_start + count);
    i.mode := without_privileges(i.mode);
    i.layout := i.layout + 1;
    i.mtime := now_nanos();
    PERFORM add_extents(w, i.id, p_start, p_contents), save_inode(w, p_old, i, p_start, p_start + count - 1),
            note_change(w, i, 'write', join_path(p_names));
    i.since := w.pending;
  END IF;
  unprotected := i;
  IF p_uid <> i.uid OR p_gid <> i.gid THEN
    i.mode := without_privileges(i.mode);
  END IF;
  i := with_access(i, p_mode, p_uid, p_gid);
  IF i IS DISTINCT FROM unprotected THEN
    PERFORM protect(w, unprotected, i, p_names);
  END IF;
END
$$;

CREATE OR REPLACE FUNCTION pgnfs.write_file(
  volume text, path text, contents bytea, overwrite boolean DEFAULT true,
  mode text DEFAULT NULL, uid bigint DEFAULT NULL, gid bigint DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
  ignored text := store_contents(volume, path, contents, true, 0, overwrite, mode, uid, gid);
BEGIN
END
$$;

CREATE OR REPLACE FUNCTION pgnfs.write_text(
  volume text, path text, contents text, overwrite boolean DEFAULT true,
  mode text DEFAULT NULL, uid bigint DEFAULT NULL, gid bigint DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER AS $$
BEGIN
  PERFORM store_contents(volume, path, convert_to(contents, 'UTF8'), true, 0, overwrite, mode, uid, gid);
END
$$;

CREATE OR REPLACE FUNCTION pgnfs.append_file(
  volume text, path text, contents bytea,
  mode text DEFAULT NULL, uid bigint DEFAULT NULL, gid bigint DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER AS $$
BEGIN
  PERFORM store_contents(volume, path, contents, false, NULL, true, mode, uid, gid);
END
$$;

CREATE OR REPLACE FUNCTION pgnfs.write_at(
  volume text, path text, start bigint, contents bytea,
  mode text DEFAULT NULL, uid bigint DEFAULT NULL, gid bigint DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER AS $$
BEGIN
  IF (start >= 0) IS NOT TRUE THEN
    RAISE invalid_parameter_value USING MESSAGE = 'the start cannot be negative or null';
  END IF;
  PERFORM store_contents(volume, path, contents, false, start, true, mode, uid, gid);
END
$$;

CREATE OR REPLACE FUNCTION pgnfs.truncate(volume text, path text, size bigint DEFAULT 0) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
  w writer := writer_for(volume);
  names bytea[] := parse_path(path);
  old inode := lock_file(existing_entry(w, names));
  i inode := old;
BEGIN
  PERFORM require_type(old.type, 'f', names);
  IF (size >= 0) IS NOT TRUE THEN
    RAISE invalid_parameter_value USING MESSAGE = 'a size cannot be negative or null';
  ELSIF size < old.size THEN
    i.used := i.used - erase_range(w, i.id, size, old.size);
  END IF;
  i.size := size;
  i.mode := without_privileges(i.mode);
  i.layout := i.layout + 1;
  i.mtime := now_nanos();
  PERFORM save_inode(w, old, i), note_change(w, i, 'write', join_path(names));
END
$$;
