-- SQL writers. They run in an application's transaction, which may stay open for long, so until it
-- commits they lock only the files and names that they change:
--
--   a name or a file    its own row
--   its directory       FOR KEY SHARE, which keeps out only the directory's removal and changes to its attributes
--
-- Their rows have the position pending(), and the old ones always go to history, since a snapshot may
-- yet be taken. What everybody shares (the log, the usage, a directory's row, the feed) is left to
-- finish_transaction, which runs as the transaction commits and has nothing more to wait for.
--
-- This file has what all of them build on. A small call's time is that of its statements, so an
-- assignment stands for PERFORM where that is run every time.

-- Arranges to finish a volume at commit.
CREATE OR REPLACE FUNCTION join_volume(o volume) RETURNS writer
LANGUAGE plpgsql AS $$
DECLARE
  ignored text := pg_advisory_xact_lock_shared(~o.id); -- Keeps out a restore.
  tip record;
  drawn record;
BEGIN
  SET CONSTRAINTS pgnfs_store.finish_at_commit DEFERRED;
  INSERT INTO unfinished (volume_id) VALUES (o.id) ON CONFLICT DO NOTHING;
  IF FOUND THEN -- A rollback to a savepoint takes back the row and the journal's lock together.
    ignored := suspend_journal(o.id);
  END IF;
  SELECT cursor, last_inode, last_cookie, last_blob INTO tip FROM log WHERE volume_id = o.id ORDER BY position DESC LIMIT 1;
  drawn := drawn_ids();
  IF tip.last_inode > drawn.inode OR tip.last_cookie > drawn.cookie OR tip.last_blob > drawn.blob THEN
    PERFORM catch_up_sequences(o.id);
  END IF;
  RETURN (o.id, pending(), tip.cursor, o.max_bytes > 0 OR o.max_files > 0, role_author())::writer;
END
$$;

-- Starts a call that changes files, in a volume that the caller may write to.
CREATE OR REPLACE FUNCTION writer_for(p_volume text) RETURNS writer
LANGUAGE plpgsql AS $$
DECLARE
  o volume := volume_named(p_volume, true);
BEGIN
  IF o.read_only THEN
    PERFORM require_writable(o.id);
  END IF;
  RETURN join_volume(o);
END
$$;

-- The same for a writer that makes no steps. It returns the volume's id.
CREATE OR REPLACE FUNCTION begin_writing(p_volume text) RETURNS bigint
LANGUAGE plpgsql AS 'BEGIN RETURN (writer_for(p_volume)).volume_id; END';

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

-- Refuses at once to add what does not fit, unless this transaction has made room for it. The commit has the last word.
CREATE OR REPLACE FUNCTION require_room_for_step(w writer, p_bytes bigint, p_files integer) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  x xid8 := pg_current_xact_id();
  tip log;
  tallied step;
  added bigint[];
BEGIN
  SELECT l.* INTO tip
    FROM the_volume(w.volume_id) v, log_end(v.id) l
   WHERE (max_bytes > 0 AND p_bytes > greatest(max_bytes - used_bytes, 0))
      OR (max_files > 0 AND p_files > greatest(max_files - used_files, 0));
  IF FOUND THEN
    SELECT * INTO tallied FROM step WHERE volume_id = w.volume_id AND xact = x AND tally IS NOT NULL ORDER BY number DESC LIMIT 1;
    SELECT ARRAY[coalesce(tallied.tally[1], 0) + coalesce(sum(bytes - coalesce(orphaned, 0)), 0),
                 coalesce(tallied.tally[2], 0) + coalesce(sum(files), 0) - count(orphaned)]
      INTO added FROM step WHERE volume_id = w.volume_id AND xact = x AND number > coalesce(tallied.number, 0);
    INSERT INTO step (volume_id, inode_id, tally) VALUES (w.volume_id, 1, added);
    PERFORM require_room(w.volume_id, tip.used_bytes, tip.used_files, added[1] + p_bytes, added[2] + p_files);
  END IF;
END
$$;

CREATE OR REPLACE FUNCTION note_change(w writer, p_file inode, p_kind text, p_path bytea, p_old_path bytea DEFAULT NULL) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO step (volume_id, inode_id, seen, kind, type, path, old_path, author)
  VALUES (w.volume_id, p_file.id, w.cursor, p_kind, p_file.type, p_path, p_old_path, w.author);
END
$$;

-- Stores the next version of an inode that this transaction has locked, which may have new extents between two offsets.
CREATE OR REPLACE FUNCTION save_inode(w writer, p_old inode, i inode, p_first bigint DEFAULT NULL, p_last bigint DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  now bigint := now_nanos();
  v bigint := w.volume_id;
BEGIN
  IF p_old.since <> w.pending THEN
    PERFORM keep_inodes(v, ARRAY[i.id], w.pending, committed());
  END IF;
  UPDATE inode
     SET mode = i.mode, links = i.links, uid = i.uid, gid = i.gid, size = i.size, used = i.used, atime = i.atime,
         mtime = i.mtime, ctime = now, change = greatest(change + 1, now), parent = i.parent, layout = i.layout,
         xattr_bytes = i.xattr_bytes, verifier = i.verifier, name = i.name, acl = i.acl, since = w.pending, author = w.author
   WHERE in_shard(volume_id, v) AND ctid = (SELECT ctid FROM inode WHERE volume_id = v AND id BETWEEN i.id AND i.id ORDER BY id DESC LIMIT 1);
  INSERT INTO step (volume_id, inode_id, saves, bytes, orphaned, first, last)
  VALUES (v, i.id, true, i.used + i.xattr_bytes - p_old.used - p_old.xattr_bytes,
          CASE WHEN i.links = 0 THEN i.used + i.xattr_bytes END, p_first, p_last);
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
  SELECT * INTO i FROM inode WHERE volume_id = e.volume_id AND id BETWEEN e.inode_id AND e.inode_id AND type <> 'd'
   ORDER BY id DESC LIMIT 1 FOR NO KEY UPDATE;
  IF NOT FOUND THEN
    SELECT * INTO STRICT i FROM inode WHERE volume_id = e.volume_id AND id BETWEEN e.inode_id AND e.inode_id ORDER BY id DESC LIMIT 1;
  END IF;
  RETURN i;
END
$$;

-- Waits for the transactions that are changing a directory's names, and keeps out others. Else they would
-- wait for its row at their commits, when they have the log.
CREATE OR REPLACE FUNCTION lock_directory(v bigint, p_id bigint) RETURNS inode
LANGUAGE plpgsql AS $$
DECLARE
  i inode;
BEGIN
  SELECT * INTO STRICT i FROM inode WHERE volume_id = v AND id BETWEEN p_id AND p_id ORDER BY id DESC LIMIT 1 FOR UPDATE;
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

-- The row of a new file in a directory. Unless they are given, it has the usual mode and that directory's owner and group.
CREATE OR REPLACE FUNCTION new_file(w writer, p_directory inode, p_name bytea, p_type "char", p_mode text, p_uid bigint, p_gid bigint)
RETURNS inode
LANGUAGE plpgsql AS $$
DECLARE
  now bigint := now_nanos();
  i inode := ROW(
    w.volume_id, nextval('inode_ids'), random_bigint(), p_type,
    CASE p_type WHEN 'd' THEN 493 WHEN 'l' THEN 511 ELSE 420 END, -- 0755, 0777 and 0644
    CASE p_type WHEN 'd' THEN 2 ELSE 1 END, p_directory.uid, p_directory.gid,
    CASE p_type WHEN 'd' THEN 4096 ELSE 0 END, 0, 0, now, now, now, now, now,
    p_directory.id, 0, 0, 0, NULL, NULL, p_name, NULL, w.pending, w.author)::inode;
BEGIN
  IF p_directory.acl IS NOT NULL THEN
    i := with_inherited_acl(i, p_directory.acl);
  END IF;
  IF num_nonnulls(p_mode, p_uid, p_gid) > 0 THEN
    i := with_access(i, p_mode, p_uid, p_gid);
  END IF;
  IF p_type = 'd' THEN
    i.mode := i.mode | (p_directory.mode & 1024::smallint); -- A setgid bit is handed down.
  END IF;
  RETURN i;
END
$$;

-- Adds a name, unless it is taken. It waits for a transaction that is adding the same. The caller makes the step.
CREATE OR REPLACE FUNCTION add_entry(w writer, p_directory bigint, p_name bytea, p_cookie bigint, p_inode bigint) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
  INSERT INTO entry VALUES (w.volume_id, p_directory, p_cookie, p_inode, p_name, w.pending)
      ON CONFLICT (volume_id, directory_id, name) DO NOTHING;
  RETURN FOUND;
END
$$;

-- Stores a new file under the name that it records, unless that is taken. The caller then adds the extents and the
-- extended attributes that it counts. If it takes the place of a name that was just removed, it has that one's cookie.
CREATE OR REPLACE FUNCTION insert_file(w writer, i inode, p_path bytea, p_cookie bigint DEFAULT NULL) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
  IF NOT add_entry(w, i.parent, i.name, coalesce(p_cookie, nextval('cookies')), i.id) THEN
    RETURN false;
  ELSIF w.has_quota THEN
    PERFORM require_room_for_step(w, i.used + i.xattr_bytes, 1);
  END IF;
  INSERT INTO inode SELECT (i).*;
  INSERT INTO step (volume_id, inode_id, parent, name, entries, links, bytes, files, saves, has_xattrs, seen, kind, type, path, author)
  VALUES (w.volume_id, i.id, i.parent, i.name, 1, (i.type = 'd')::integer, i.used + i.xattr_bytes, 1, true, i.xattr_bytes > 0, w.cursor,
          CASE WHEN p_cookie IS NOT NULL THEN 'write' WHEN i.type = 'f' AND i.size > 0 THEN 'create write' ELSE 'create' END,
          i.type, p_path, w.author);
  RETURN true;
END
$$;

-- Returns the directory that holds the last of the names, which then cannot be removed. If asked, it makes those that are missing.
CREATE OR REPLACE FUNCTION lock_parent(w writer, p_names bytea[], p_makes boolean, p_uid bigint DEFAULT NULL, p_gid bigint DEFAULT NULL)
RETURNS inode
LANGUAGE plpgsql AS $$
DECLARE
  wanted integer := cardinality(p_names) - 1;
  depth integer;
  number bigint;
  child bigint;
  directory inode;
  path bytea;
BEGIN
  IF wanted < 0 THEN
    RAISE invalid_parameter_value USING MESSAGE = 'this cannot be done to the root directory';
  END IF;
  -- Each round either succeeds or has waited for a transaction that changed the path.
  <<rounds>> LOOP
    depth := 0;
    number := 1;
    WHILE depth < wanted LOOP
      SELECT inode_id INTO child FROM entry WHERE volume_id = w.volume_id AND directory_id = number AND name = p_names[depth + 1];
      EXIT WHEN NOT FOUND;
      number := child;
      depth := depth + 1;
    END LOOP;
    IF depth < wanted AND NOT p_makes THEN
      PERFORM require_type(NULL, 'd', p_names[1:wanted]);
    END IF;
    SELECT * INTO directory FROM inode WHERE volume_id = w.volume_id AND id BETWEEN number AND number ORDER BY id DESC LIMIT 1 FOR KEY SHARE;
    IF directory.type = 'd' AND depth = wanted THEN
      RETURN directory;
    ELSIF NOT FOUND AND number = 1 THEN
      RAISE undefined_object USING MESSAGE = 'the volume has been deleted';
    END IF;
    CONTINUE WHEN NOT FOUND;
    PERFORM require_type(directory.type, 'd', p_names[1:depth]);
    path := join_path(p_names[1:depth + 1]);
    FOR level IN depth + 1..wanted LOOP
      directory := new_file(w, directory, p_names[level], 'd', NULL, p_uid, p_gid);
      CONTINUE rounds WHEN NOT insert_file(w, directory, path);
      path := path || '/'::bytea || p_names[level + 1];
    END LOOP;
    RETURN directory;
  END LOOP;
END
$$;

-- Returns the locked name at a path, which must exist.
CREATE OR REPLACE FUNCTION existing_entry(w writer, p_names bytea[]) RETURNS entry
LANGUAGE plpgsql AS $$
DECLARE
  e entry := lock_entry(lock_parent(w, p_names, false), p_names[cardinality(p_names)]);
BEGIN
  IF e.name IS NULL THEN
    PERFORM refuse('undefined_file', p_names, 'does not exist');
  END IF;
  RETURN e;
END
$$;

-- Returns the file of any type at a path, locked for a change to its attributes.
CREATE OR REPLACE FUNCTION existing_file(w writer, p_names bytea[]) RETURNS inode
LANGUAGE plpgsql AS $$
DECLARE
  i inode;
BEGIN
  IF p_names = '{}' THEN
    RETURN lock_directory(w.volume_id, 1);
  END IF;
  i := lock_file(existing_entry(w, p_names));
  RETURN CASE WHEN i.type = 'd' THEN lock_directory(w.volume_id, i.id) ELSE i END;
END
$$;

-- Stores a new file, and returns a null row. If its name is taken, it returns that instead, locked.
CREATE OR REPLACE FUNCTION insert_or_lock(w writer, p_directory inode, i inode, p_names bytea[], p_may_exist boolean) RETURNS entry
LANGUAGE plpgsql AS $$
DECLARE
  e entry;
BEGIN
  WHILE NOT insert_file(w, i, join_path(p_names)) LOOP
    e := lock_entry(p_directory, i.name);
    EXIT WHEN e.name IS NOT NULL;
  END LOOP;
  IF e.name IS NOT NULL AND p_may_exist IS NOT TRUE THEN
    PERFORM refuse('duplicate_file', p_names, 'exists already');
  END IF;
  RETURN e;
END
$$;
