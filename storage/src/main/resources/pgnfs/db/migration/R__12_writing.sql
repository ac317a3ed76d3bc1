-- SQL writers. They run in an application's transaction, which may stay open for long, so until it
-- commits they lock only the files and names that they change:
--
--   a name or a file    its own row
--   its directory       FOR KEY SHARE, which keeps out only the directory's removal
--
-- Their rows have the position latest(), and the old ones always go to history, since a snapshot may
-- yet be taken. What everybody shares (the log, the usage, a directory's row, the feed) is left to
-- finish_transaction, which runs as the transaction commits and has nothing more to wait for.

-- Returns the id of a volume for which the caller has the right to write, and arranges to finish it at commit.
CREATE OR REPLACE FUNCTION join_volume(p_volume text) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
  v bigint := volume_for(p_volume, true);
BEGIN
  PERFORM pg_advisory_xact_lock_shared(~v); -- Keeps out a restore.
  SET CONSTRAINTS pgnfs_store.finish_at_commit DEFERRED;
  INSERT INTO unfinished (volume_id) VALUES (v) ON CONFLICT DO NOTHING;
  IF FOUND THEN -- A rollback to a savepoint takes back the row and the journal's lock together.
    PERFORM suspend_journal(v);
    PERFORM catch_up_sequences(v);
  END IF;
  RETURN v;
END
$$;

-- The same, for a change to its files.
CREATE OR REPLACE FUNCTION begin_writing(p_volume text) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
  v bigint := join_volume(p_volume);
BEGIN
  PERFORM require_writable(v);
  RETURN v;
END
$$;

-- Refuses to add to a volume's usage beyond its quotas.
CREATE OR REPLACE FUNCTION require_room(
  p_volume bigint, p_used_bytes bigint, p_used_files bigint, p_added_bytes bigint, p_added_files bigint)
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  v volume := (SELECT o FROM the_volume(p_volume) o);
BEGIN
  IF v.max_bytes > 0 AND p_added_bytes > greatest(v.max_bytes - p_used_bytes, 0) THEN
    RAISE disk_full USING MESSAGE = format('volume %s is full: its size is %s bytes', v.name, v.max_bytes);
  ELSIF v.max_files > 0 AND p_added_files > greatest(v.max_files - p_used_files, 0) THEN
    RAISE disk_full USING MESSAGE = format('volume %s is full: it may hold %s files', v.name, v.max_files);
  END IF;
END
$$;

-- Checks the quotas against all of a transaction's steps, given the log's row before them.
CREATE OR REPLACE FUNCTION require_room_for_steps(tip log, x xid8) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  added_bytes bigint;
  added_files bigint;
BEGIN
  SELECT sum(bytes) - coalesce(sum(orphaned), 0), sum(files) - count(orphaned) INTO added_bytes, added_files
    FROM step WHERE volume_id = tip.volume_id AND xact = x;
  PERFORM require_room(tip.volume_id, tip.used_bytes, tip.used_files, added_bytes, added_files);
END
$$;

-- Refuses at once a step that alone is too much. The commit has the last word.
CREATE OR REPLACE FUNCTION require_room_for_step(p_volume bigint, p_bytes bigint, p_files integer) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  tip log;
BEGIN
  SELECT l.* INTO tip
    FROM the_volume(p_volume) v, log_end(v.id) l
   WHERE (max_bytes > 0 AND p_bytes > greatest(max_bytes - used_bytes, 0))
      OR (max_files > 0 AND p_files > greatest(max_files - used_files, 0));
  IF FOUND THEN
    PERFORM require_room_for_steps(tip, pg_current_xact_id());
  END IF;
END
$$;

CREATE OR REPLACE FUNCTION note_change(p_file inode, p_kind text, p_names bytea[], p_old_names bytea[] DEFAULT NULL)
RETURNS void
LANGUAGE sql AS $$
  INSERT INTO step (volume_id, inode_id, seen, kind, type, path, old_path, author)
  VALUES (p_file.volume_id, p_file.id,
          (SELECT cursor FROM log_end(p_file.volume_id)), p_kind, p_file.type, join_path(p_names),
          CASE WHEN p_old_names IS NOT NULL THEN join_path(p_old_names) END, role_author())
$$;

-- Stores the next version of an inode that this transaction has locked.
CREATE OR REPLACE FUNCTION save_inode(i inode) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  now bigint := now_nanos();
  who bytea := role_author();
BEGIN
  PERFORM keep_inodes(i.volume_id, ARRAY[i.id], latest(), latest() - 1);
  UPDATE inode
     SET mode = i.mode, links = i.links, uid = i.uid, gid = i.gid, size = i.size, used = i.used,
         mtime = i.mtime, ctime = now, change = greatest(change + 1, now), parent = i.parent,
         entries = i.entries, layout = i.layout, name = i.name, acl = i.acl, since = latest(), author = who
   WHERE volume_id = i.volume_id AND id = i.id;
  INSERT INTO step (volume_id, inode_id) VALUES (i.volume_id, i.id);
END
$$;

-- Adds a name for a file, unless it is taken. It waits for a transaction that is adding the same.
CREATE OR REPLACE FUNCTION add_entry(p_directory inode, p_name bytea, p_cookie bigint, p_file inode)
RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
  IF p_name = '.snapshots' THEN
    RAISE reserved_name USING MESSAGE = 'the name .snapshots is reserved';
  END IF;
  INSERT INTO entry VALUES (p_directory.volume_id, p_directory.id, p_cookie, p_file.id, p_name, latest())
      ON CONFLICT (volume_id, directory_id, name) DO NOTHING;
  IF NOT FOUND THEN
    RETURN false;
  END IF;
  INSERT INTO step (volume_id, inode_id, name, entries, links)
  VALUES (p_directory.volume_id, p_directory.id, p_name, 1, (p_file.type = 'd')::integer);
  RETURN true;
END
$$;

CREATE OR REPLACE FUNCTION drop_entry(e entry, p_file inode) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  PERFORM delete_entries(e.volume_id, ARRAY[e.directory_id], ARRAY[e.name], ARRAY[role_author()], latest(), latest() - 1);
  INSERT INTO step (volume_id, inode_id, name, entries, links)
  VALUES (e.volume_id, e.directory_id, e.name, -1, -(p_file.type = 'd')::integer);
END
$$;

-- Returns a name's row, locked, or a null row.
CREATE OR REPLACE FUNCTION lock_entry(p_directory inode, p_name bytea) RETURNS entry
LANGUAGE plpgsql AS $$
DECLARE
  e entry;
BEGIN
  -- A rename over the name deletes the row that was waited for, and adds one that a new look finds.
  LOOP
    SELECT * INTO e FROM entry WHERE volume_id = p_directory.volume_id AND directory_id = p_directory.id AND name = p_name;
    EXIT WHEN NOT FOUND;
    PERFORM await_gates(e);
    SELECT * INTO e FROM entry WHERE volume_id = p_directory.volume_id AND directory_id = p_directory.id AND name = p_name
       FOR UPDATE;
    EXIT WHEN FOUND;
  END LOOP;
  RETURN e;
END
$$;

-- Returns the file that a locked name refers to. It is locked too, unless it is a directory.
CREATE OR REPLACE FUNCTION lock_file(e entry) RETURNS inode
LANGUAGE plpgsql AS $$
DECLARE
  i inode;
BEGIN
  SELECT * INTO STRICT i FROM inode WHERE volume_id = e.volume_id AND id = e.inode_id;
  IF i.type <> 'd' THEN
    SELECT * INTO STRICT i FROM inode WHERE volume_id = e.volume_id AND id = e.inode_id FOR NO KEY UPDATE;
  END IF;
  RETURN i;
END
$$;

CREATE OR REPLACE FUNCTION parse_mode(p_mode text) RETURNS integer
LANGUAGE plpgsql IMMUTABLE STRICT AS $$
DECLARE
  digits integer;
BEGIN
  IF p_mode COLLATE "C" !~ '^0?[0-7]{3,4}$' THEN
    RAISE invalid_parameter_value USING MESSAGE = format('a mode is octal, such as 0640, not %s', p_mode);
  END IF;
  digits := p_mode::integer;
  RETURN digits / 1000 * 512 + digits / 100 % 10 * 64 + digits / 10 % 10 * 8 + digits % 10;
END
$$;

-- Gives a file those of the attributes that are not null.
CREATE OR REPLACE FUNCTION with_access(i inode, p_mode text, p_uid bigint, p_gid bigint) RETURNS inode
LANGUAGE plpgsql IMMUTABLE AS $$
BEGIN
  IF p_uid NOT BETWEEN 0 AND 4294967295 OR p_gid NOT BETWEEN 0 AND 4294967295 THEN
    RAISE invalid_parameter_value USING MESSAGE = 'a uid or gid lies between 0 and 4294967295';
  END IF;
  IF p_mode IS NOT NULL THEN
    i.mode := parse_mode(p_mode);
    i.acl := acl_after_chmod(i.acl, i.mode);
  END IF;
  i.uid := coalesce(p_uid, i.uid);
  i.gid := coalesce(p_gid, i.gid);
  RETURN i;
END
$$;

-- Stores a new, empty file under the name that it records, unless that is taken.
CREATE OR REPLACE FUNCTION insert_file(p_directory inode, p_cookie bigint, i inode) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
  IF NOT add_entry(p_directory, i.name, p_cookie, i) THEN
    RETURN false;
  END IF;
  INSERT INTO inode SELECT (i).*;
  INSERT INTO step (volume_id, inode_id, files, bytes) VALUES (i.volume_id, i.id, 1, i.xattr_bytes);
  RETURN true;
END
$$;

-- The row of a new file in a directory, with the usual mode and that directory's owner.
CREATE OR REPLACE FUNCTION blank_file(p_directory inode, p_name bytea, p_type "char") RETURNS inode
LANGUAGE plpgsql AS $$
DECLARE
  now bigint := now_nanos();
  is_directory boolean := p_type = 'd';
BEGIN
  RETURN ROW(
    p_directory.volume_id, nextval('inode_ids'), random_bigint(), p_type,
    CASE WHEN is_directory THEN 493 ELSE 420 END, -- 0755 and 0644
    CASE WHEN is_directory THEN 2 ELSE 1 END, p_directory.uid, p_directory.gid,
    CASE WHEN is_directory THEN 4096 ELSE 0 END, 0, 0, now, now, now, now, now,
    p_directory.id, 0, 0, 0, NULL, NULL, p_name, NULL, latest(), role_author())::inode;
END
$$;

-- Makes the last of the names in a directory. Returns the new file, or a null row if it is taken.
CREATE OR REPLACE FUNCTION add_file(
  p_directory inode, p_names bytea[], p_type "char", p_mode text, p_uid bigint, p_gid bigint)
RETURNS inode
LANGUAGE plpgsql AS $$
DECLARE
  i inode := blank_file(p_directory, p_names[cardinality(p_names)], p_type);
BEGIN
  IF p_directory.acl IS NOT NULL THEN
    i := with_inherited_acl(i, p_directory.acl);
  END IF;
  i := with_access(i, p_mode, p_uid, p_gid);
  IF p_type = 'd' THEN
    i.mode := i.mode | (p_directory.mode & 1024::smallint); -- A setgid bit is handed down.
  END IF;
  IF NOT insert_file(p_directory, nextval('cookies'), i) THEN
    RETURN NULL;
  END IF;
  PERFORM require_room_for_step(i.volume_id, 0, 1);
  PERFORM note_change(i, 'create', p_names);
  RETURN i;
END
$$;

-- Returns the directory that holds the last of the names, which then cannot be removed.
CREATE OR REPLACE FUNCTION lock_parent(p_volume bigint, p_names bytea[], p_makes boolean) RETURNS inode
LANGUAGE plpgsql AS $$
DECLARE
  names bytea[] := p_names[1:cardinality(p_names) - 1];
  number bigint;
  directory inode;
BEGIN
  IF cardinality(p_names) = 0 THEN
    RAISE invalid_parameter_value USING MESSAGE = 'this cannot be done to the root directory';
  END IF;
  -- Each round either succeeds or has waited for a transaction that changed the path.
  LOOP
    number := (find_file(p_volume, latest(), names)).id;
    IF number IS NOT NULL THEN
      SELECT * INTO directory FROM inode WHERE volume_id = p_volume AND id = number FOR KEY SHARE;
    ELSIF p_makes THEN
      directory := add_file(lock_parent(p_volume, names, true), names, 'd', NULL, NULL, NULL);
    END IF;
    EXIT WHEN directory.id IS NOT NULL OR (number IS NULL AND NOT p_makes);
  END LOOP;
  PERFORM require_type(directory.type, 'd', names);
  RETURN directory;
END
$$;

-- Returns the file at a path, locked, having made it and its parents as needed. "e" is the name that
-- it had already, or a null row.
CREATE OR REPLACE FUNCTION obtain_file(
  p_volume bigint, p_names bytea[], p_type "char", p_may_exist boolean, p_mode text, p_uid bigint,
  p_gid bigint, OUT directory inode, OUT e entry, OUT file inode)
LANGUAGE plpgsql AS $$
BEGIN
  directory := lock_parent(p_volume, p_names, true);
  LOOP
    e := lock_entry(directory, p_names[cardinality(p_names)]);
    IF e.name IS NULL THEN
      file := add_file(directory, p_names, p_type, p_mode, p_uid, p_gid);
      EXIT WHEN file.id IS NOT NULL;
    ELSIF p_may_exist IS NOT TRUE THEN
      PERFORM refuse('duplicate_file', p_names, 'exists already');
    ELSE
      file := lock_file(e);
      PERFORM require_type(file.type, p_type, p_names);
      EXIT;
    END IF;
  END LOOP;
END
$$;

-- Gives a locked name to a new, empty file, as a rename over it would, so that whoever has the old file
-- open keeps its contents. The new one has the same owner, mode, ACL and extended attributes.
CREATE OR REPLACE FUNCTION replace_file(p_directory inode, e entry, p_old inode, p_names bytea[]) RETURNS inode
LANGUAGE plpgsql AS $$
DECLARE
  i inode := blank_file(p_directory, e.name, 'f');
BEGIN
  SELECT p_old.uid, p_old.gid, p_old.mode, p_old.acl, p_old.xattr_bytes INTO i.uid, i.gid, i.mode, i.acl, i.xattr_bytes;
  PERFORM unlink(e, p_old, p_names);
  -- Nobody can have taken the name, as its deleted row is ours until the commit.
  PERFORM insert_file(p_directory, e.cookie, i);
  IF i.xattr_bytes > 0 THEN
    INSERT INTO xattr
    SELECT volume_id, i.id, name, value, latest() FROM xattr WHERE volume_id = i.volume_id AND inode_id = p_old.id;
  END IF;
  RETURN i;
END
$$;

CREATE OR REPLACE FUNCTION store_contents(
  p_volume text, p_path text, p_contents bytea, p_appends boolean, p_may_exist boolean,
  p_mode text, p_uid bigint, p_gid bigint)
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  v bigint := begin_writing(p_volume);
  names bytea[] := parse_path(p_path);
  -- The concatenation fetches a stored value once, and not again for each piece.
  contents bytea := p_contents || '';
  obtained record;
  i inode;
  is_new boolean;
  -- What the quotas get back, and are charged in addition, if a file is replaced.
  freed_bytes bigint := 0;
  added_files integer := 0;
  done integer := 0;
  piece bytea;
  new_blob bigint;
BEGIN
  IF contents IS NULL THEN
    RAISE null_value_not_allowed USING MESSAGE = 'a file''s contents cannot be null';
  END IF;
  obtained := obtain_file(v, names, 'f', p_may_exist, p_mode, p_uid, p_gid);
  i := obtained.file;
  is_new := (obtained.e).name IS NULL;
  IF contents = '' AND (p_appends OR is_new) THEN
    RETURN;
  END IF;
  IF NOT (is_new OR p_appends) THEN
    freed_bytes := CASE WHEN i.links = 1 THEN i.used ELSE 0 END;
    added_files := (i.links > 1)::integer;
    i := replace_file(obtained.directory, obtained.e, i, names);
  ELSIF i.size > latest() - length(contents) THEN
    PERFORM refuse('program_limit_exceeded', names, 'would become too large');
  END IF;
  IF NOT is_new THEN
    -- As after a write by anybody but root, it loses setuid, and setgid if that runs as the group.
    i.mode := i.mode & ~(CASE WHEN i.mode & 8 = 8 THEN 3072 ELSE 2048 END);
    IF NOT p_appends THEN
      i := with_access(i, p_mode, p_uid, p_gid);
    END IF;
  END IF;
  INSERT INTO step (volume_id, inode_id, bytes, start) VALUES (v, i.id, length(contents), i.size);
  PERFORM require_room_for_step(v, length(contents) - freed_bytes, added_files);
  IF contents <> '' THEN
    PERFORM require_disk(length(contents));
  END IF;
  WHILE done < length(contents) LOOP
    piece := substr(contents, done + 1, (1048576 - i.size % 1048576)::integer);
    new_blob := store_blob(v, 0, length(piece), sha256(piece), piece);
    INSERT INTO extent VALUES (v, i.id, i.size, new_blob, length(piece), 0, latest());
    done := done + length(piece);
    i.size := i.size + length(piece);
  END LOOP;
  i.used := i.used + done;
  i.layout := i.layout + 1;
  i.mtime := now_nanos();
  PERFORM save_inode(i);
  PERFORM note_change(i, 'write', names);
END
$$;

-- Removes a locked name. A file that loses its last is left to the server, which knows if it is open.
CREATE OR REPLACE FUNCTION unlink(e entry, i inode, p_names bytea[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  PERFORM drop_entry(e, i);
  IF i.type = 'd' THEN
    SELECT * INTO STRICT i FROM inode WHERE volume_id = e.volume_id AND id = e.inode_id FOR UPDATE;
    IF EXISTS (SELECT FROM entry WHERE volume_id = e.volume_id AND directory_id = i.id) THEN
      PERFORM refuse('dependent_objects_still_exist', p_names, 'is not empty');
    END IF;
  END IF;
  IF i.type = 'f' OR (i.type <> 'd' AND i.links > 1) THEN
    i.links := i.links - 1;
    IF i.parent = e.directory_id AND i.name = e.name THEN
      i.name := NULL;
    END IF;
    IF i.links = 0 THEN
      i.parent := 0; -- Tells the server that no client knows of this removal.
    END IF;
    PERFORM save_inode(i);
    IF i.links = 0 THEN
      INSERT INTO orphan VALUES (i.volume_id, i.id);
      INSERT INTO step (volume_id, inode_id, orphaned) VALUES (i.volume_id, i.id, i.used + i.xattr_bytes);
    END IF;
  ELSE
    PERFORM delete_files(e.volume_id, ARRAY[i.id], latest(), latest() - 1);
    INSERT INTO step (volume_id, inode_id, files, bytes) VALUES (i.volume_id, i.id, -1, -i.xattr_bytes);
  END IF;
END
$$;

-- Removes a locked name and, if asked, first all that lies below it.
CREATE OR REPLACE FUNCTION remove_tree(e entry, p_names bytea[], p_recursive boolean) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  i inode := lock_file(e);
  child entry;
BEGIN
  IF p_recursive AND i.type = 'd' THEN
    PERFORM FROM inode WHERE volume_id = e.volume_id AND id = i.id FOR UPDATE;
    FOR child IN SELECT * FROM entry WHERE volume_id = e.volume_id AND directory_id = i.id FOR UPDATE LOOP
      PERFORM remove_tree(child, p_names || child.name, true);
    END LOOP;
  END IF;
  PERFORM unlink(e, i, p_names);
  PERFORM note_change(i, 'remove', p_names);
END
$$;

CREATE OR REPLACE FUNCTION pgnfs.write_file(
  volume text, path text, contents bytea, overwrite boolean DEFAULT true,
  mode text DEFAULT NULL, uid bigint DEFAULT NULL, gid bigint DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER AS $$
BEGIN
  PERFORM store_contents(volume, path, contents, false, overwrite, mode, uid, gid);
END
$$;

CREATE OR REPLACE FUNCTION pgnfs.append_file(
  volume text, path text, contents bytea,
  mode text DEFAULT NULL, uid bigint DEFAULT NULL, gid bigint DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER AS $$
BEGIN
  PERFORM store_contents(volume, path, contents, true, true, mode, uid, gid);
END
$$;

CREATE OR REPLACE FUNCTION pgnfs.make_directory(
  volume text, path text, mode text DEFAULT NULL, uid bigint DEFAULT NULL, gid bigint DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
  v bigint := begin_writing(volume);
  names bytea[] := parse_path(path);
BEGIN
  -- One that exists is left unlocked, so that many transactions can each make sure of it.
  IF (find_file(v, latest(), names)).type IS DISTINCT FROM 'd' THEN
    PERFORM obtain_file(v, names, 'd', true, mode, uid, gid);
  END IF;
END
$$;

CREATE OR REPLACE FUNCTION pgnfs.remove(volume text, path text, recursive boolean DEFAULT false) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
  v bigint := begin_writing(volume);
  names bytea[] := parse_path(path);
  e entry := lock_entry(lock_parent(v, names, false), names[cardinality(names)]);
BEGIN
  IF e.name IS NULL THEN
    PERFORM refuse('undefined_file', names, 'does not exist');
  END IF;
  PERFORM remove_tree(e, names, remove.recursive);
END
$$;

CREATE OR REPLACE FUNCTION pgnfs.rename(volume text, path text, new_path text, overwrite boolean DEFAULT true)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
  v bigint := begin_writing(volume);
  names bytea[] := parse_path(path);
  new_names bytea[] := parse_path(new_path);
  new_name bytea := new_names[cardinality(new_names)];
  source entry := lock_entry(lock_parent(v, names, false), names[cardinality(names)]);
  directory inode := lock_parent(v, new_names, false);
  file inode;
  target entry;
  replaced inode;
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
  PERFORM drop_entry(source, file);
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
      PERFORM unlink(target, replaced, new_names);
    END IF;
    EXIT WHEN add_entry(directory, new_name, coalesce(target.cookie, new_cookie), file);
    target := lock_entry(directory, new_name);
  END LOOP;
  IF file.type <> 'd' THEN
    file := lock_file(source); -- A name that turned up meanwhile may have been one of its own.
    file.parent := directory.id;
    file.name := new_name;
    PERFORM save_inode(file);
  END IF;
  PERFORM note_change(file, 'rename', new_names, names);
END
$$;

-- The snapshot is taken as the transaction commits, and so includes the transaction's own changes.
CREATE OR REPLACE FUNCTION pgnfs.create_snapshot(volume text, name text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
  v bigint := join_volume(volume);
BEGIN
  PERFORM add_snapshot(v, name, NULL);
  INSERT INTO step (volume_id, inode_id, kind) VALUES (v, 1, 'snapshot');
END
$$;

-- Returns once NFS shows all that was committed before the call, and the feed's listeners have been told of it.
CREATE OR REPLACE FUNCTION pgnfs.sync(volume text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
  v bigint := volume_for(volume, false);
  wanted bigint := (SELECT outside FROM log WHERE volume_id = v ORDER BY position DESC LIMIT 1);
  unannounced bigint := (SELECT max(position) FROM tail(v) WHERE events IS NOT NULL);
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
  WHILE wanted > coalesce((SELECT position FROM seen WHERE volume_id = v), 0)
        -- A full disk can keep the tail from being applied, and must not hang the commands that would make room.
        OR (clock_timestamp() - started < interval '5 s' AND EXISTS (SELECT FROM tail(v) WHERE position <= unannounced))
  LOOP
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
