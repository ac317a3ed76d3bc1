-- The API's writers of names.

CREATE OR REPLACE FUNCTION drop_entry(w writer, e entry, p_file inode) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  PERFORM delete_entries(e.volume_id, ARRAY[e.directory_id], ARRAY[e.name], ARRAY[w.author], w.pending, committed());
  INSERT INTO step (volume_id, parent, name, entries, links)
  VALUES (e.volume_id, e.directory_id, e.name, -1, -(p_file.type = 'd')::integer);
END
$$;

-- Removes a locked name. A file that loses its last is left to the server, which knows if it is open.
CREATE OR REPLACE FUNCTION unlink(w writer, e entry, p_file inode, p_path bytea) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  i inode := p_file;
BEGIN
  PERFORM drop_entry(w, e, i);
  IF i.type = 'd' THEN
    i := lock_directory(e.volume_id, e.inode_id);
    IF EXISTS (SELECT FROM entry WHERE volume_id = e.volume_id AND directory_id = i.id) THEN
      RAISE dependent_objects_still_exist USING MESSAGE = show_path(p_path) || ' is not empty';
    END IF;
  END IF;
  IF i.type = 'f' OR (i.type <> 'd' AND i.links > 1) THEN
    i.links := i.links - 1;
    IF i.parent = e.directory_id AND i.name = e.name THEN
      i.name := NULL;
    END IF;
    IF i.links = 0 THEN
      i.parent := 0; -- Tells the server that no client knows of this removal.
      INSERT INTO orphan VALUES (i.volume_id, i.id);
    END IF;
    PERFORM save_inode(w, p_file, i);
  ELSE
    PERFORM delete_files(e.volume_id, ARRAY[i.id], w.pending, committed());
    INSERT INTO step (volume_id, inode_id, saves, has_xattrs, files, bytes) VALUES (i.volume_id, i.id, true, i.xattr_bytes > 0, -1, -i.xattr_bytes);
  END IF;
END
$$;

-- Removes all that lies below a directory whose name is locked. It keeps a stack of its own, as a tree may be of any depth.
CREATE OR REPLACE FUNCTION empty_directory(w writer, p_directory bigint, p_path bytea) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  -- The directories that have been found, each after its parent, and their paths.
  directories entry[] := ARRAY[(w.volume_id, NULL, NULL, p_directory, NULL, NULL)::entry];
  paths bytea[] := ARRAY[p_path];
  done integer := 0;
  e entry;
  i inode;
  path bytea;
BEGIN
  WHILE done < cardinality(directories) LOOP
    done := done + 1;
    i := lock_directory(w.volume_id, directories[done].inode_id);
    FOR e IN SELECT * FROM entry WHERE volume_id = w.volume_id AND directory_id = i.id FOR UPDATE LOOP
      i := lock_file(e);
      path := paths[done] || '/'::bytea || e.name;
      IF i.type = 'd' THEN
        directories := directories || e;
        paths := paths || path;
      ELSE
        PERFORM unlink(w, e, i, path), note_change(w, i, 'remove', path);
      END IF;
    END LOOP;
  END LOOP;
  FOR n IN REVERSE done..2 LOOP
    i := lock_file(directories[n]);
    PERFORM unlink(w, directories[n], i, paths[n]), note_change(w, i, 'remove', paths[n]);
  END LOOP;
END
$$;

CREATE OR REPLACE FUNCTION pgnfs.make_directory(
  volume text, path text, mode text DEFAULT NULL, uid bigint DEFAULT NULL, gid bigint DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
  w writer := writer_for(volume);
  names bytea[] := parse_path(path);
  found_file inode_version := find_file(w.volume_id, latest(), names, false);
  directory inode;
  i inode;
BEGIN
  IF found_file.type IS DISTINCT FROM 'd' THEN
    directory := lock_parent(w, names, true, uid, gid);
    IF (insert_or_lock(w, directory, new_file(w, directory, names[cardinality(names)], 'd', mode, uid, gid), names, true)).name IS NULL THEN
      RETURN;
    END IF;
    found_file := find_file(w.volume_id, latest(), names, false);
    PERFORM require_type(found_file.type, 'd', names);
  END IF;
  -- One that is as it should be is left unlocked, so that many transactions can each make sure of it.
  i.mode := found_file.mode;
  i := with_access(i, mode, uid, gid);
  IF (i.mode | (found_file.mode & 1024) <> found_file.mode OR i.uid <> found_file.uid OR i.gid <> found_file.gid) IS TRUE THEN
    directory := existing_file(w, names);
    PERFORM require_type(directory.type, 'd', names);
    i := with_access(directory, mode, uid, gid);
    i.mode := i.mode | (directory.mode & 1024::smallint);
    PERFORM protect(w, directory, i, names);
  END IF;
END
$$;

CREATE OR REPLACE FUNCTION pgnfs.symlink(volume text, path text, target text, uid bigint DEFAULT NULL, gid bigint DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
  w writer := writer_for(volume);
  names bytea[] := parse_path(path);
  bytes bytea := convert_to(target, 'UTF8');
  directory inode;
  i inode;
BEGIN
  IF (bytes <> '') IS NOT TRUE THEN
    RAISE invalid_parameter_value USING MESSAGE = 'a symbolic link needs a target';
  ELSIF length(bytes) > 4095 THEN
    RAISE name_too_long USING MESSAGE = 'a symbolic link''s target can have at most 4,095 bytes';
  END IF;
  directory := lock_parent(w, names, true, uid, gid);
  i := new_file(w, directory, names[cardinality(names)], 'l', NULL, uid, gid);
  i.target := bytes;
  i.size := length(bytes);
  PERFORM insert_or_lock(w, directory, i, names, false);
END
$$;

CREATE OR REPLACE FUNCTION pgnfs.remove(volume text, path text, recursive boolean DEFAULT false) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
  w writer := writer_for(volume);
  names bytea[] := parse_path(path);
  whole bytea := join_path(names);
  e entry := existing_entry(w, names);
  i inode := lock_file(e);
BEGIN
  IF remove.recursive AND i.type = 'd' THEN
    PERFORM empty_directory(w, i.id, whole);
  END IF;
  PERFORM unlink(w, e, i, whole), note_change(w, i, 'remove', whole);
END
$$;

CREATE OR REPLACE FUNCTION pgnfs.rename(volume text, path text, new_path text, overwrite boolean DEFAULT true)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
  w writer := writer_for(volume);
  names bytea[] := parse_path(path);
  new_names bytea[] := parse_path(new_path);
  new_name bytea := new_names[cardinality(new_names)];
  source entry := lock_entry(lock_parent(w, names, false), names[cardinality(names)]);
  directory inode := lock_parent(w, new_names, false);
  file inode;
  target entry;
  replaced inode;
  moved inode;
  new_cookie bigint;
BEGIN
  IF source.name IS NULL THEN
    PERFORM refuse('undefined_file', names, 'does not exist');
  END IF;
  IF new_names[1:cardinality(names)] = names AND new_names <> names THEN
    PERFORM refuse('invalid_parameter_value', names, 'cannot be moved into itself');
  END IF;
  file := lock_file(source);
  target := lock_entry(directory, new_name);
  IF target.name IS NOT NULL AND overwrite IS NOT TRUE THEN
    PERFORM refuse('duplicate_file', new_names, 'exists already');
  ELSIF target.inode_id = file.id THEN
    RETURN;
  ELSIF names[1:cardinality(new_names)] = new_names THEN
    PERFORM refuse('dependent_objects_still_exist', new_names, 'is not empty');
  END IF;
  PERFORM drop_entry(w, source, file);
  -- The cookies are chosen as the server chooses them, for the sake of listings in progress.
  new_cookie := CASE WHEN directory.id = source.directory_id THEN source.cookie ELSE nextval('cookies') END;
  LOOP
    IF target.name IS NOT NULL THEN
      replaced := lock_file(target);
      IF overwrite IS NOT TRUE THEN
        PERFORM refuse('duplicate_file', new_names, 'exists already');
      ELSIF (replaced.type = 'd') <> (file.type = 'd') THEN
        PERFORM refuse('wrong_object_type', new_names,
          CASE replaced.type WHEN 'd' THEN 'is a directory' ELSE 'is not a directory' END);
      END IF;
      PERFORM unlink(w, target, replaced, join_path(new_names));
    END IF;
    EXIT WHEN add_entry(w, directory.id, new_name, coalesce(target.cookie, new_cookie), file.id);
    target := lock_entry(directory, new_name);
  END LOOP;
  INSERT INTO step (volume_id, parent, name, entries, links) VALUES (w.volume_id, directory.id, new_name, 1, (file.type = 'd')::integer);
  IF file.type <> 'd' THEN
    file := lock_file(source); -- A name that turned up meanwhile may have been one of its own.
    moved := file;
    moved.parent := directory.id;
    moved.name := new_name;
    PERFORM save_inode(w, file, moved);
  END IF;
  PERFORM note_change(w, file, 'rename', join_path(new_names), join_path(names));
END
$$;
