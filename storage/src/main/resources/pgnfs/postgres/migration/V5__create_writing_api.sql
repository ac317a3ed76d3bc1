-- SQL writers. They run in an application's transaction, which may stay open for long, so until it
-- commits they lock only the files and names that they change:
--
--   a name or a file    its own row
--   its directory       FOR KEY SHARE, which keeps out only the directory's removal
--
-- Their rows have the position latest(), and the old ones always go to history, since a snapshot may
-- yet be taken. What everybody shares (the log, the usage, a directory's row, the feed) is left to
-- finish_transaction, which runs as the transaction commits and has nothing more to wait for.

-- The steps of an open transaction. No row of this table or the next is ever committed. Neither is
-- distributed on Citus, where SQL writers run on the coordinator.
CREATE TABLE step (
  volume_id bigint NOT NULL,
  xact      xid8 NOT NULL DEFAULT pg_current_xact_id(),
  number    bigint GENERATED ALWAYS AS IDENTITY (CACHE 64),
  inode_id  bigint NOT NULL,
  -- Empty for a change to the inode, and otherwise a name in that directory.
  name      bytea NOT NULL DEFAULT '',
  -- What the step adds to the directory's counts, and to the volume's.
  entries   integer NOT NULL DEFAULT 0,
  links     integer NOT NULL DEFAULT 0,
  bytes     bigint NOT NULL DEFAULT 0,
  files     integer NOT NULL DEFAULT 0,
  -- The bytes of a file that lost its last name, which count as used until the server deletes it.
  orphaned  bigint,
  -- The offset from which the file's extents have changed.
  start     bigint,
  -- A row for the feed, and the feed's last cursor when its paths were right.
  seen      bigint,
  kind      text,
  type      "char",
  path      bytea,
  old_path  bytea,
  PRIMARY KEY (volume_id, xact, number)
);

-- The volumes that an open transaction has changed.
CREATE TABLE unfinished (
  xact      xid8 NOT NULL DEFAULT pg_current_xact_id(),
  volume_id bigint NOT NULL,
  PRIMARY KEY (xact, volume_id)
);

CREATE FUNCTION now_nanos() RETURNS bigint LANGUAGE sql RETURN to_nanos(clock_timestamp());

-- Returns the id of a volume that the caller may write to, and arranges to finish it at commit.
CREATE FUNCTION begin_writing(p_volume text) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
  v bigint := volume_for(p_volume, true);
BEGIN
  PERFORM pg_advisory_xact_lock_shared(~v); -- Keeps out a restore.
  SET CONSTRAINTS pgnfs_store.finish_at_commit DEFERRED;
  INSERT INTO unfinished (volume_id) VALUES (v) ON CONFLICT DO NOTHING;
  RETURN v;
END
$$;

-- Refuses to add to a volume's usage beyond its quotas.
CREATE FUNCTION require_room(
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
CREATE FUNCTION require_room_for_steps(tip log, x xid8) RETURNS void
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
CREATE FUNCTION require_room_for_step(p_volume bigint, p_bytes bigint, p_files integer) RETURNS void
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

CREATE FUNCTION note_change(p_file inode, p_kind text, p_names bytea[], p_old_names bytea[] DEFAULT NULL)
RETURNS void
LANGUAGE sql AS $$
  INSERT INTO step (volume_id, inode_id, seen, kind, type, path, old_path)
  VALUES (p_file.volume_id, p_file.id,
          (SELECT cursor FROM log_end(p_file.volume_id)), p_kind, p_file.type, join_path(p_names),
          CASE WHEN p_old_names IS NOT NULL THEN join_path(p_old_names) END)
$$;

-- Stores the next version of an inode that this transaction has locked.
CREATE FUNCTION save_inode(i inode) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  now bigint := now_nanos();
BEGIN
  INSERT INTO inode_history SELECT *, latest() FROM inode
   WHERE volume_id = i.volume_id AND id = i.id AND since < latest();
  UPDATE inode
     SET mode = i.mode, links = i.links, uid = i.uid, gid = i.gid, size = i.size, used = i.used,
         mtime = i.mtime, ctime = now, change = greatest(change + 1, now), parent = i.parent,
         entries = i.entries, layout = i.layout, verifier = NULL, name = i.name, acl = i.acl, since = latest()
   WHERE volume_id = i.volume_id AND id = i.id;
  INSERT INTO step (volume_id, inode_id) VALUES (i.volume_id, i.id);
END
$$;

-- Adds a name for a file, unless it is taken. It waits for a transaction that is adding the same.
CREATE FUNCTION add_entry(p_directory inode, p_name bytea, p_cookie bigint, p_file inode)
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

CREATE FUNCTION drop_entry(e entry, p_file inode) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  DELETE FROM entry WHERE volume_id = e.volume_id AND directory_id = e.directory_id AND name = e.name;
  IF e.since < latest() THEN
    INSERT INTO entry_history SELECT (e).*, latest();
  END IF;
  INSERT INTO step (volume_id, inode_id, name, entries, links)
  VALUES (e.volume_id, e.directory_id, e.name, -1, -(p_file.type = 'd')::integer);
END
$$;

-- Returns a name's row, locked, or a null row.
CREATE FUNCTION lock_entry(p_directory inode, p_name bytea) RETURNS entry
LANGUAGE plpgsql AS $$
DECLARE
  e entry;
BEGIN
  -- A rename over the name deletes the row that was waited for, and adds one that a new look finds.
  WHILE EXISTS (SELECT FROM entry WHERE volume_id = p_directory.volume_id
                   AND directory_id = p_directory.id AND name = p_name) LOOP
    SELECT * INTO e FROM entry
     WHERE volume_id = p_directory.volume_id AND directory_id = p_directory.id AND name = p_name
       FOR UPDATE;
    EXIT WHEN FOUND;
  END LOOP;
  RETURN e;
END
$$;

-- Returns the file that a locked name refers to. It is locked too, unless it is a directory.
CREATE FUNCTION lock_file(e entry) RETURNS inode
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

CREATE FUNCTION parse_mode(p_mode text) RETURNS integer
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

-- An ACL starts with a byte that is 255 if its entries hold as they are. Otherwise they are seen through
-- the mode, and the byte has the three bits that bound named users and groups. So chmod rewrites no entry.
-- With 8 added, those bits bound every entry and the order stays, as when a file inherits under a umask.
-- An entry has 11 bytes: A or D; o, g or e for OWNER@, GROUP@ or EVERYONE@, or U or G for a user or a
-- group; the flags; and four each for the rights and the id. Flags and rights are those of RFC 8881 6.2.1.
--
-- These functions are the counterparts of the server's classes Acl and StoredAcl. Of the rights they
-- need only the low byte.
CREATE FUNCTION acl_entries(p_acl bytea)
RETURNS TABLE (place integer, bytes bytea, allows boolean, who integer, flags integer, applies boolean, rights integer)
LANGUAGE sql IMMUTABLE AS $$
  SELECT n, e, get_byte(e, 0) = ascii('A'), get_byte(e, 1), get_byte(e, 2), get_byte(e, 2) & 8 = 0, get_byte(e, 6)
    FROM generate_series(2, length(p_acl) - 10, 11) n, substr(p_acl, n, 11) e
$$;

-- The nine bits that the entries stand for. A right that none of them mentions is as in p_otherwise.
CREATE FUNCTION acl_mode(p_acl bytea, p_otherwise integer) RETURNS integer
LANGUAGE sql IMMUTABLE AS $$
  SELECT 511 & ~coalesce(bit_or(mode_bit << shift), 0)
    FROM (VALUES ('o', 6), ('g', 3), ('e', 0)) classes (class, shift),
         (VALUES (4, 1), (2, 2), (2, 4), (1, 32)) needs (mode_bit, needed)
   WHERE NOT coalesce((SELECT allows FROM acl_entries(p_acl)
                        WHERE applies AND who IN (ascii(class), ascii('e')) AND rights & needed <> 0
                        ORDER BY place LIMIT 1),
                      p_otherwise & (mode_bit << shift) <> 0)
$$;

CREATE FUNCTION acl_after_chmod(p_acl bytea, p_mode integer) RETURNS bytea LANGUAGE sql IMMUTABLE
RETURN set_byte(p_acl, 0, (p_mode >> 3) & 7);

-- The ACL of a new file that is given a mode, or null if its directory's hands nothing down. The flags
-- are 1 for files, 2 for directories, 4 for one level only, and 8 for an entry that is only handed down.
CREATE FUNCTION inherited_acl(p_directory_acl bytea, p_type "char", p_mode integer) RETURNS bytea
LANGUAGE sql IMMUTABLE STRICT AS $$
  SELECT acl_after_chmod(decode('00', 'hex') || string_agg(set_byte(bytes, 2, kept), '' ORDER BY place), p_mode)
    FROM acl_entries(p_directory_acl),
         LATERAL (SELECT CASE WHEN p_type <> 'd' THEN CASE WHEN flags & 1 = 1 THEN 0 END
                              WHEN flags & 6 = 6 THEN 0
                              WHEN flags & 2 = 2 THEN flags & 3
                              WHEN flags & 5 = 1 THEN 9 END) handed (kept)
   WHERE kept IS NOT NULL AND p_type <> 'l'
$$;

-- Lets a new file inherit as if a program had asked for 0666, or 0777, under a umask that leaves its mode.
CREATE FUNCTION with_inherited_acl(i inode, p_directory_acl bytea) RETURNS inode
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
  wanted integer := CASE i.type WHEN 'd' THEN 511 ELSE 438 END;
  names_owner boolean;
BEGIN
  i.acl := inherited_acl(p_directory_acl, i.type, wanted);
  IF i.acl IS NOT NULL THEN
    names_owner := EXISTS (SELECT FROM acl_entries(i.acl) WHERE applies AND who = ascii('o'));
    i.mode := wanted & acl_mode(i.acl, CASE WHEN names_owner THEN 0 ELSE i.mode END);
    i.acl := set_byte(i.acl, 0, 8 + (wanted & 7));
  END IF;
  RETURN i;
END
$$;

-- Gives a file those of the attributes that are not null.
CREATE FUNCTION with_access(i inode, p_mode text, p_uid bigint, p_gid bigint) RETURNS inode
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

-- Makes the last of the names in a directory. Returns the new file, or a null row if it is taken.
CREATE FUNCTION add_file(
  p_directory inode, p_names bytea[], p_type "char", p_mode text, p_uid bigint, p_gid bigint)
RETURNS inode
LANGUAGE plpgsql AS $$
DECLARE
  now bigint := now_nanos();
  is_directory boolean := p_type = 'd';
  i inode := ROW(
    p_directory.volume_id, nextval('inode_ids'), random_bigint(), p_type,
    CASE WHEN is_directory THEN 493 ELSE 420 END, -- 0755 and 0644
    CASE WHEN is_directory THEN 2 ELSE 1 END, p_directory.uid, p_directory.gid,
    CASE WHEN is_directory THEN 4096 ELSE 0 END, 0, 0, now, now, now, now, now,
    p_directory.id, 0, 0, 0, NULL, NULL, p_names[cardinality(p_names)], NULL, latest());
BEGIN
  IF p_directory.acl IS NOT NULL THEN
    i := with_inherited_acl(i, p_directory.acl);
  END IF;
  i := with_access(i, p_mode, p_uid, p_gid);
  IF is_directory THEN
    i.mode := i.mode | (p_directory.mode & 1024::smallint); -- A setgid bit is handed down.
  END IF;
  IF NOT add_entry(p_directory, i.name, nextval('cookies'), i) THEN
    RETURN NULL;
  END IF;
  INSERT INTO inode SELECT (i).*;
  INSERT INTO step (volume_id, inode_id, files) VALUES (i.volume_id, i.id, 1);
  PERFORM require_room_for_step(i.volume_id, 0, 1);
  PERFORM note_change(i, 'create', p_names);
  RETURN i;
END
$$;

-- Returns the directory that holds the last of the names, which then cannot be removed.
CREATE FUNCTION lock_parent(p_volume bigint, p_names bytea[], p_makes boolean) RETURNS inode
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

-- Returns the file at a path, locked, having made it and its parents as needed.
CREATE FUNCTION obtain_file(
  p_volume bigint, p_names bytea[], p_type "char", p_may_exist boolean, p_mode text, p_uid bigint,
  p_gid bigint, OUT file inode, OUT is_new boolean)
LANGUAGE plpgsql AS $$
DECLARE
  directory inode := lock_parent(p_volume, p_names, true);
  e entry;
BEGIN
  LOOP
    e := lock_entry(directory, p_names[cardinality(p_names)]);
    is_new := e.name IS NULL;
    IF is_new THEN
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

CREATE FUNCTION store_contents(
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
  used_before bigint;
  done integer := 0;
  piece bytea;
  new_blob bigint;
BEGIN
  IF contents IS NULL THEN
    RAISE null_value_not_allowed USING MESSAGE = 'a file''s contents cannot be null';
  END IF;
  obtained := obtain_file(v, names, 'f', p_may_exist, p_mode, p_uid, p_gid);
  i := obtained.file;
  IF contents = '' AND (p_appends OR obtained.is_new) THEN
    RETURN;
  END IF;
  used_before := i.used;
  IF NOT obtained.is_new THEN
    -- As after a write by anybody but root, it loses setuid, and setgid if that runs as the group.
    i.mode := i.mode & ~(CASE WHEN i.mode & 8 = 8 THEN 3072 ELSE 2048 END);
  END IF;
  IF NOT p_appends THEN
    WITH gone AS (DELETE FROM extent WHERE volume_id = v AND inode_id = i.id RETURNING *)
    INSERT INTO extent_history SELECT *, latest() FROM gone WHERE since < latest();
    i := with_access(i, p_mode, p_uid, p_gid);
    i.size := 0;
    i.used := 0;
  ELSIF i.size > latest() - length(contents) THEN
    PERFORM refuse('program_limit_exceeded', names, 'would become too large');
  END IF;
  INSERT INTO step (volume_id, inode_id, bytes, start)
  VALUES (v, i.id, i.used + length(contents) - used_before, i.size);
  PERFORM require_room_for_step(v, i.used + length(contents) - used_before, 0);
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
CREATE FUNCTION unlink(e entry, i inode, p_names bytea[]) RETURNS void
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
    PERFORM save_inode(i);
    IF i.links = 0 THEN
      INSERT INTO orphan VALUES (i.volume_id, i.id);
      INSERT INTO step (volume_id, inode_id, orphaned) VALUES (i.volume_id, i.id, i.used);
    END IF;
  ELSE
    DELETE FROM inode WHERE volume_id = e.volume_id AND id = i.id;
    INSERT INTO inode_history SELECT (i).*, latest() WHERE i.since < latest();
    WITH gone AS (DELETE FROM xattr WHERE volume_id = e.volume_id AND inode_id = i.id RETURNING *)
    INSERT INTO xattr_history SELECT *, latest() FROM gone;
    INSERT INTO step (volume_id, inode_id, files) VALUES (i.volume_id, i.id, -1);
  END IF;
END
$$;

-- Removes a locked name and, if asked, first all that lies below it.
CREATE FUNCTION remove_tree(e entry, p_names bytea[], p_recursive boolean) RETURNS void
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

CREATE FUNCTION pgnfs.write_file(
  volume text, path text, contents bytea, overwrite boolean DEFAULT true,
  mode text DEFAULT NULL, uid bigint DEFAULT NULL, gid bigint DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER AS $$
BEGIN
  PERFORM store_contents(volume, path, contents, false, overwrite, mode, uid, gid);
END
$$;

CREATE FUNCTION pgnfs.append_file(
  volume text, path text, contents bytea,
  mode text DEFAULT NULL, uid bigint DEFAULT NULL, gid bigint DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER AS $$
BEGIN
  PERFORM store_contents(volume, path, contents, true, true, mode, uid, gid);
END
$$;

CREATE FUNCTION pgnfs.make_directory(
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

CREATE FUNCTION pgnfs.remove(volume text, path text, recursive boolean DEFAULT false) RETURNS void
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

CREATE FUNCTION pgnfs.rename(volume text, path text, new_path text, overwrite boolean DEFAULT true)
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
CREATE FUNCTION pgnfs.create_snapshot(volume text, name text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
  v bigint := begin_writing(volume);
BEGIN
  PERFORM add_snapshot(v, name, NULL);
  INSERT INTO step (volume_id, inode_id, kind) VALUES (v, 1, 'snapshot');
END
$$;

-- Brings the rows of directories in line with this transaction's changes to their entries and places.
CREATE FUNCTION finish_directories(v bigint, x xid8) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  r record;
  i inode;
  moved bigint[] := '{}';
BEGIN
  FOR r IN SELECT inode_id, sum(entries) AS entries, sum(links) AS links FROM step
            WHERE volume_id = v AND xact = x AND name <> '' GROUP BY inode_id LOOP
    SELECT * INTO i FROM inode WHERE volume_id = v AND id = r.inode_id;
    CONTINUE WHEN NOT FOUND;
    i.entries := i.entries + r.entries;
    i.links := i.links + r.links;
    i.mtime := now_nanos();
    PERFORM save_inode(i);
  END LOOP;
  FOR r IN SELECT DISTINCT inode_id AS directory_id, name FROM step WHERE volume_id = v AND xact = x AND links > 0 LOOP
    SELECT * INTO i FROM inode
     WHERE volume_id = v
       AND id = (SELECT inode_id FROM entry WHERE volume_id = v AND directory_id = r.directory_id AND name = r.name);
    CONTINUE WHEN NOT FOUND OR i.type <> 'd' OR (i.parent, i.name, i.since) = (r.directory_id, r.name, latest());
    i.parent := r.directory_id;
    i.name := r.name;
    PERFORM save_inode(i);
    moved := moved || i.id;
  END LOOP;
  -- Another rename may have crossed one of ours. Now that no other can commit, each must reach the root.
  IF EXISTS (
    WITH RECURSIVE up (first, id) AS (
      SELECT id, id FROM unnest(moved) id
      UNION
      SELECT first, (SELECT parent FROM inode WHERE volume_id = v AND inode.id = up.id) FROM up)
    SELECT FROM up GROUP BY first HAVING NOT bool_or(id = 1))
  THEN
    RAISE serialization_failure USING
      MESSAGE = 'a concurrent rename would leave a directory inside itself', HINT = 'Try the transaction again.';
  END IF;
END
$$;

-- Gives this transaction's rows their position, and drops the old ones that nothing can see.
CREATE FUNCTION place_rows(p_row log, x xid8) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  v bigint := p_row.volume_id;
  pos bigint := p_row.position;
  r record;
BEGIN
  FOR r IN SELECT inode_id, name, min(start) AS start, min(files) < 0 AS is_gone FROM step
            WHERE volume_id = v AND xact = x AND kind IS NULL GROUP BY inode_id, name LOOP
    INSERT INTO touch VALUES (v, pos, r.inode_id, r.name);
    IF r.name <> '' THEN
      UPDATE entry SET since = pos WHERE volume_id = v AND directory_id = r.inode_id AND name = r.name;
      DELETE FROM entry_history
       WHERE volume_id = v AND directory_id = r.inode_id AND name = r.name AND until = latest()
         AND since > p_row.keep;
      UPDATE entry_history SET until = pos
       WHERE volume_id = v AND directory_id = r.inode_id AND name = r.name AND until = latest();
      CONTINUE;
    END IF;
    UPDATE inode SET since = pos WHERE volume_id = v AND id = r.inode_id;
    DELETE FROM inode_history WHERE volume_id = v AND id = r.inode_id AND until = latest() AND since > p_row.keep;
    UPDATE inode_history SET until = pos WHERE volume_id = v AND id = r.inode_id AND until = latest();
    IF r.start IS NOT NULL THEN
      UPDATE extent SET since = pos
       WHERE volume_id = v AND inode_id = r.inode_id AND start >= r.start AND since = latest();
      DELETE FROM extent_history
       WHERE volume_id = v AND inode_id = r.inode_id AND start >= r.start AND until = latest()
         AND since > p_row.keep;
      UPDATE extent_history SET until = pos
       WHERE volume_id = v AND inode_id = r.inode_id AND start >= r.start AND until = latest();
    END IF;
    IF r.is_gone THEN
      DELETE FROM xattr_history
       WHERE volume_id = v AND inode_id = r.inode_id AND until = latest() AND since > p_row.keep;
      UPDATE xattr_history SET until = pos WHERE volume_id = v AND inode_id = r.inode_id AND until = latest();
    END IF;
  END LOOP;
END
$$;

CREATE FUNCTION moved_path(p_path bytea, p_from bytea, p_to bytea) RETURNS bytea LANGUAGE sql IMMUTABLE
RETURN CASE WHEN substr(p_path, 1, length(p_from) + 1) = p_from || '/'::bytea
            THEN p_to || substr(p_path, length(p_from) + 1) ELSE p_path END;

-- In the feed this transaction comes after the directories that others have moved meanwhile.
CREATE FUNCTION follow_moves(v bigint, x xid8) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  first bigint := (SELECT min(seen) FROM step WHERE volume_id = v AND xact = x);
  c change;
BEGIN
  FOR c IN SELECT * FROM change
            WHERE volume_id = v AND cursor > first AND kind = 'rename' AND type = 'd' ORDER BY cursor LOOP
    UPDATE step
       SET path = moved_path(path, c.old_path, c.path), old_path = moved_path(old_path, c.old_path, c.path)
     WHERE volume_id = v AND xact = x AND seen < c.cursor
       AND (moved_path(path, c.old_path, c.path) <> path OR moved_path(old_path, c.old_path, c.path) <> old_path);
  END LOOP;
END
$$;

CREATE FUNCTION finish_volume(v bigint, x xid8) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  added log := append_log(v, 's', now_nanos());
  count bigint := 0;
  has_snapshots boolean;
BEGIN
  PERFORM FROM volume WHERE id = v AND name IS NOT NULL;
  IF NOT FOUND THEN
    RAISE undefined_object USING MESSAGE = 'the volume has been deleted';
  END IF;
  PERFORM require_room_for_steps(added, x);
  PERFORM finish_directories(v, x);
  PERFORM place_rows(added, x);
  IF added.feed THEN
    PERFORM follow_moves(v, x);
    INSERT INTO change
    SELECT v, added.cursor + row_number() OVER (ORDER BY number), added.time, inode_id, kind, type, path, old_path
      FROM step WHERE volume_id = v AND xact = x AND path IS NOT NULL;
    GET DIAGNOSTICS count = ROW_COUNT;
    PERFORM announce_changes(v) WHERE count > 0;
  END IF;
  WITH done AS (DELETE FROM step WHERE volume_id = v AND xact = x RETURNING *)
  SELECT added.used_bytes + sum(bytes), added.used_files + sum(files), bool_or(kind = 'snapshot')
    INTO added.used_bytes, added.used_files, has_snapshots
    FROM done;
  UPDATE log SET used_bytes = added.used_bytes, used_files = added.used_files, cursor = cursor + count
   WHERE volume_id = v AND position = added.position;
  IF has_snapshots THEN
    PERFORM place_snapshots(added);
  END IF;
END
$$;

-- Finishes all of a transaction's volumes, in an order that two transactions cannot cross.
CREATE FUNCTION finish_transaction() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
  v bigint;
BEGIN
  -- Go to the end of the queue first. The application's own deferred checks may wait for locks,
  -- which they must not do while we hold the log.
  IF TG_OP = 'INSERT' THEN
    UPDATE unfinished SET xact = xact WHERE xact = NEW.xact AND volume_id = NEW.volume_id;
    RETURN NULL;
  END IF;
  FOR v IN WITH done AS (DELETE FROM unfinished WHERE xact = NEW.xact RETURNING volume_id)
           SELECT volume_id FROM done ORDER BY volume_id LOOP
    IF EXISTS (SELECT FROM step WHERE volume_id = v AND xact = NEW.xact) THEN
      PERFORM finish_volume(v, NEW.xact);
    END IF;
  END LOOP;
  RETURN NULL;
END
$$;

CREATE CONSTRAINT TRIGGER finish_at_commit AFTER INSERT OR UPDATE ON unfinished
  DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION finish_transaction();

-- Also under session_replication_role = replica, which some tools set to skip foreign keys.
ALTER TABLE unfinished ENABLE ALWAYS TRIGGER finish_at_commit;

-- Every function that runs with its owner's rights gets the search path and the plans that pgnfs's
-- own sessions have. Anybody may call the API, which checks the grants, and nobody anything else.
DO $$
DECLARE
  f regprocedure;
BEGIN
  FOR f IN SELECT oid FROM pg_proc
            WHERE prosecdef AND pg_get_userbyid(proowner) = current_user
              AND pronamespace IN ('pgnfs'::regnamespace, 'pgnfs_store'::regnamespace) LOOP
    EXECUTE format('ALTER FUNCTION %s SET search_path = pg_catalog, pgnfs_store, pg_temp'
      ' SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off'
      ' SET enable_indexscan = on SET jit = off SET standard_conforming_strings = on', f);
    EXECUTE format('GRANT EXECUTE ON FUNCTION %s TO PUBLIC', f);
  END LOOP;
END
$$;

GRANT USAGE ON SCHEMA pgnfs TO PUBLIC;
GRANT SELECT ON pgnfs.files TO PUBLIC;
REVOKE ALL ON ALL FUNCTIONS IN SCHEMA pgnfs_store FROM PUBLIC;
