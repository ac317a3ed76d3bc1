-- The API's writers of attributes.

-- Stores a locked file with another mode, owner or extended attribute.
CREATE OR REPLACE FUNCTION protect(w writer, p_old inode, i inode, p_names bytea[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  PERFORM save_inode(w, p_old, i), note_change(w, i, 'attributes', join_path(p_names));
END
$$;

CREATE OR REPLACE FUNCTION pgnfs.chmod(volume text, path text, mode text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
  w writer := writer_for(volume);
  names bytea[] := parse_path(path);
  old inode := existing_file(w, names);
BEGIN
  IF mode IS NULL THEN
    RAISE null_value_not_allowed USING MESSAGE = 'a mode cannot be null';
  ELSIF old.type = 'l' THEN
    PERFORM refuse('wrong_object_type', names, 'is a symbolic link, whose mode cannot change');
  END IF;
  PERFORM protect(w, old, with_access(old, mode, NULL, NULL), names);
END
$$;

-- As chown(2) does, it takes setuid and setgid from a program.
CREATE OR REPLACE FUNCTION pgnfs.chown(volume text, path text, uid bigint DEFAULT NULL, gid bigint DEFAULT NULL) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
  w writer := writer_for(volume);
  names bytea[] := parse_path(path);
  old inode := existing_file(w, names);
  i inode := with_access(old, NULL, uid, gid);
BEGIN
  IF uid IS NULL AND gid IS NULL THEN
    RAISE null_value_not_allowed USING MESSAGE = 'chown needs a uid or a gid';
  ELSIF i.type <> 'd' THEN
    i.mode := without_privileges(i.mode);
  END IF;
  PERFORM protect(w, old, i, names);
END
$$;

-- Sets the times of modification and access, by default to now. A file that does not exist is made.
CREATE OR REPLACE FUNCTION pgnfs.touch(volume text, path text, mtime timestamptz DEFAULT NULL) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
  w writer := writer_for(volume);
  names bytea[] := parse_path(path);
  old inode;
  i inode;
BEGIN
  IF abs(extract(epoch FROM mtime)) * 1e9 > latest() THEN
    RAISE invalid_parameter_value USING MESSAGE = 'a file''s time lies between the years 1678 and 2261';
  ELSIF names <> '{}' THEN
    old := lock_parent(w, names, true);
    PERFORM insert_or_lock(w, old, new_file(w, old, names[cardinality(names)], 'f', NULL, NULL, NULL), names, true);
  END IF;
  old := existing_file(w, names);
  i := old;
  i.mtime := CASE WHEN mtime IS NULL THEN now_nanos() ELSE to_nanos(mtime) END;
  i.atime := i.mtime;
  i.verifier := NULL;
  PERFORM save_inode(w, old, i);
  INSERT INTO step (volume_id, parent, sets_time) VALUES (w.volume_id, i.id, true);
END
$$;

-- Sets an extended attribute, or for null removes it. The limits are those of the server's FileSystem.
CREATE OR REPLACE FUNCTION change_xattr(p_volume text, p_path text, p_name text, p_value bytea) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  w writer := writer_for(p_volume);
  names bytea[] := parse_path(p_path);
  key bytea := parse_xattr_name(p_name);
  old inode := existing_file(w, names);
  i inode := old;
  others record;
BEGIN
  IF i.type NOT IN ('f', 'd') THEN
    PERFORM refuse('wrong_object_type', names, 'is neither a regular file nor a directory');
  END IF;
  SELECT count(*), coalesce(sum(length(name) + length(value)), 0) AS bytes, coalesce(sum(length(name) + 6), 0) AS listed INTO others
    FROM xattr WHERE volume_id = w.volume_id AND inode_id = i.id AND name <> key;
  IF p_value IS NULL AND others.bytes = old.xattr_bytes THEN
    PERFORM refuse('undefined_object', names, format('has no extended attribute %s', p_name));
  ELSIF length(p_value) > 65536 OR others.bytes + length(key) + length(p_value) > 262144
        OR (p_value IS NOT NULL AND (others.count >= 1024 OR others.listed + length(key) + 6 > 65280)) THEN
    RAISE program_limit_exceeded USING MESSAGE =
      'a file can have 1,024 extended attributes, of 64 KiB each and 256 KiB together, whose names take 65,280 bytes in a list';
  END IF;
  i.xattr_bytes := others.bytes + coalesce(length(key) + length(p_value), 0);
  PERFORM require_room_for_step(w, i.xattr_bytes - old.xattr_bytes, 0) WHERE w.has_quota;
  PERFORM delete_xattrs(w.volume_id, ARRAY[i.id], ARRAY[key], w.pending, committed());
  IF p_value IS NOT NULL THEN
    INSERT INTO xattr VALUES (w.volume_id, i.id, key, p_value, w.pending);
  END IF;
  INSERT INTO step (volume_id, inode_id, has_xattrs) VALUES (w.volume_id, i.id, true);
  PERFORM protect(w, old, i, names);
END
$$;

CREATE OR REPLACE FUNCTION pgnfs.set_xattr(volume text, path text, name text, value bytea) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER AS $$
BEGIN
  IF value IS NULL THEN
    RAISE null_value_not_allowed USING MESSAGE = 'an extended attribute''s value cannot be null';
  END IF;
  PERFORM change_xattr(volume, path, name, value);
END
$$;

CREATE OR REPLACE FUNCTION pgnfs.remove_xattr(volume text, path text, name text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER AS $$
BEGIN
  PERFORM change_xattr(volume, path, name, NULL);
END
$$;
