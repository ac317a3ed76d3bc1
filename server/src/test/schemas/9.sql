-- Written by ReleasedSchemasTest.
-- handle /data 010000001a29461477ef47b61a29461477ef47b6000000000000000102317aa22b26c700ee3e2e77d8d0b6e5
-- handle /data/dir 010000001a29461477ef47b66da55d9cb99a21e40000000000000002fbadb42aac98ab2cd51aeeb530c7f1ab
-- handle /data/dir/file 010000001a29461477ef47b61e374e71408fc931000000000000000338aba66c21ca2a1cd93e3588f42b42dc
-- handle /data/dir/sql 010000001a29461477ef47b6cf8e6de4f612ca6900000000000002028a715c017ead1978f5b4b5a3b64875df
-- handle /data/sparse 010000001a29461477ef47b6949d073bad983ba10000000000000004187730e156a7129c5f312eaa29d5edae
-- handle /data/symlink 010000001a29461477ef47b6d9720364a019ac0e000000000000000536d2a3d78ced381f68b07d5e38045431
-- handle /data/.snapshots/first/dir/file 010300001a29461477ef47b6e34fec8783cfeec8000000000003000000000006000000000001267a1b15b172aeb11b62
-- handle /packed/text 01000000ab6970ea2a4da8e52eb392c8cf0ff37800000000000002035fe6461ea63979ac1ac323bde30d55ae
SET statement_timeout = 0;
SET lock_timeout = 0;
SET idle_in_transaction_session_timeout = 0;
SET client_encoding = 'UTF8';
SET standard_conforming_strings = on;
SELECT pg_catalog.set_config('search_path', '', false);
SET check_function_bodies = false;
SET xmloption = content;
SET client_min_messages = warning;
SET row_security = off;
CREATE SCHEMA pgnfs;
CREATE SCHEMA pgnfs_store;
CREATE TYPE pgnfs.change AS (
	cursor bigint,
	"time" timestamp with time zone,
	kind text,
	path text,
	old_path text,
	type text,
	inode bigint
);
CREATE TYPE pgnfs.file AS (
	volume text,
	path text,
	name text,
	type text,
	size bigint,
	mode text,
	uid bigint,
	gid bigint,
	mtime timestamp with time zone,
	ctime timestamp with time zone,
	inode bigint,
	xattrs jsonb
);
CREATE TYPE pgnfs_store.erased_range AS (
	inode_id bigint,
	first bigint,
	last bigint
);
CREATE TYPE pgnfs_store.import_file AS (
	number integer,
	path bytea,
	type "char",
	mode smallint,
	uid bigint,
	gid bigint,
	size bigint,
	used bigint,
	device bigint,
	atime bigint,
	mtime bigint,
	target bytea,
	xattrs integer,
	xattr_digest bytea,
	digest bytea,
	inherits boolean,
	acl bytea,
	directory_id bigint,
	name bytea
);
CREATE DOMAIN pgnfs_store.large_count AS bigint
	CONSTRAINT large_count_is_not_negative CHECK ((VALUE >= 0));
CREATE TYPE pgnfs_store.new_blob AS (
	id bigint,
	length integer,
	codec smallint,
	indexed boolean,
	checksum bytea,
	sums bytea,
	first integer,
	count integer
);
CREATE DOMAIN pgnfs_store.small_count AS integer
	CONSTRAINT small_count_is_not_negative CHECK ((VALUE >= 0));
CREATE TYPE pgnfs_store.table_count AS (
	name text,
	live bigint,
	dead bigint,
	toast_live bigint,
	toast_dead bigint,
	changed bigint,
	bytes bigint
);
CREATE FUNCTION pgnfs.append_file(volume text, path text, contents bytea, mode text DEFAULT NULL::text, uid bigint DEFAULT NULL::bigint, gid bigint DEFAULT NULL::bigint) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pgnfs_store', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_indexscan TO 'on'
    SET jit TO 'off'
    SET standard_conforming_strings TO 'on'
    AS $$
BEGIN
  PERFORM store_contents(volume, path, contents, true, true, mode, uid, gid);
END
$$;
CREATE FUNCTION pgnfs.changes(volume text, cursor bigint DEFAULT NULL::bigint, max_rows integer DEFAULT 10000) RETURNS SETOF pgnfs.change
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pgnfs_store', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_indexscan TO 'on'
    SET jit TO 'off'
    SET standard_conforming_strings TO 'on'
    AS $$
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
CREATE FUNCTION pgnfs.create_snapshot(volume text, name text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pgnfs_store', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_indexscan TO 'on'
    SET jit TO 'off'
    SET standard_conforming_strings TO 'on'
    AS $$
DECLARE
  v bigint := begin_writing(volume);
BEGIN
  PERFORM add_snapshot(v, name, NULL);
  INSERT INTO step (volume_id, inode_id, kind) VALUES (v, 1, 'snapshot');
END
$$;
CREATE FUNCTION pgnfs.last_change(volume text) RETURNS bigint
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pgnfs_store', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_indexscan TO 'on'
    SET jit TO 'off'
    SET standard_conforming_strings TO 'on'
    AS $$
BEGIN
  RETURN feed_end(volume_for(volume, false), volume);
END
$$;
CREATE FUNCTION pgnfs.list(volume text, path text, as_of text DEFAULT NULL::text) RETURNS SETOF pgnfs.file
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pgnfs_store', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_indexscan TO 'on'
    SET jit TO 'off'
    SET standard_conforming_strings TO 'on'
    AS $$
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
CREATE FUNCTION pgnfs.make_directory(volume text, path text, mode text DEFAULT NULL::text, uid bigint DEFAULT NULL::bigint, gid bigint DEFAULT NULL::bigint) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pgnfs_store', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_indexscan TO 'on'
    SET jit TO 'off'
    SET standard_conforming_strings TO 'on'
    AS $$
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
CREATE FUNCTION pgnfs.read_file(volume text, path text, start bigint DEFAULT 0, length bigint DEFAULT NULL::bigint, as_of text DEFAULT NULL::text) RETURNS bytea
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pgnfs_store', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_indexscan TO 'on'
    SET jit TO 'off'
    SET standard_conforming_strings TO 'on'
    AS $$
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
CREATE FUNCTION pgnfs.read_lines(volume text, path text, as_of text DEFAULT NULL::text) RETURNS TABLE(line text)
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pgnfs_store', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_indexscan TO 'on'
    SET jit TO 'off'
    SET standard_conforming_strings TO 'on'
    AS $$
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
CREATE FUNCTION pgnfs.remove(volume text, path text, recursive boolean DEFAULT false) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pgnfs_store', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_indexscan TO 'on'
    SET jit TO 'off'
    SET standard_conforming_strings TO 'on'
    AS $$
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
CREATE FUNCTION pgnfs.rename(volume text, path text, new_path text, overwrite boolean DEFAULT true) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pgnfs_store', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_indexscan TO 'on'
    SET jit TO 'off'
    SET standard_conforming_strings TO 'on'
    AS $$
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
CREATE FUNCTION pgnfs.snapshots(volume text) RETURNS TABLE(name text, taken timestamp with time zone, size bigint, files bigint)
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pgnfs_store', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_indexscan TO 'on'
    SET jit TO 'off'
    SET standard_conforming_strings TO 'on'
    AS $$
DECLARE
  v bigint := volume_for(volume, false);
BEGIN
  RETURN QUERY
  SELECT s.name, to_time(s.time), s.used_bytes, s.used_files
    FROM snapshot s WHERE s.volume_id = v AND s.position IS NOT NULL AND s.holder IS NULL
   ORDER BY s.position, s.cookie;
END
$$;
CREATE FUNCTION pgnfs.stat(volume text, path text, as_of text DEFAULT NULL::text) RETURNS SETOF pgnfs.file
    LANGUAGE plpgsql STABLE SECURITY DEFINER ROWS 1
    SET search_path TO 'pg_catalog', 'pgnfs_store', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_indexscan TO 'on'
    SET jit TO 'off'
    SET standard_conforming_strings TO 'on'
    AS $$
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
CREATE FUNCTION pgnfs.sync(volume text) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pgnfs_store', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_indexscan TO 'on'
    SET jit TO 'off'
    SET standard_conforming_strings TO 'on'
    AS $$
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
CREATE FUNCTION pgnfs.tree(volume text, path text DEFAULT '/'::text, as_of text DEFAULT NULL::text) RETURNS SETOF pgnfs.file
    LANGUAGE plpgsql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pgnfs_store', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_indexscan TO 'on'
    SET jit TO 'off'
    SET standard_conforming_strings TO 'on'
    AS $$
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
CREATE FUNCTION pgnfs.volumes() RETURNS TABLE(volume text, writable boolean)
    LANGUAGE sql STABLE SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pgnfs_store', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_indexscan TO 'on'
    SET jit TO 'off'
    SET standard_conforming_strings TO 'on'
    AS $$
  SELECT name, may_use(id, true) FROM all_volumes() WHERE name IS NOT NULL AND may_use(id, false) ORDER BY name
$$;
CREATE FUNCTION pgnfs.write_file(volume text, path text, contents bytea, overwrite boolean DEFAULT true, mode text DEFAULT NULL::text, uid bigint DEFAULT NULL::bigint, gid bigint DEFAULT NULL::bigint) RETURNS void
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pgnfs_store', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_indexscan TO 'on'
    SET jit TO 'off'
    SET standard_conforming_strings TO 'on'
    AS $$
BEGIN
  PERFORM store_contents(volume, path, contents, false, overwrite, mode, uid, gid);
END
$$;
CREATE FUNCTION pgnfs_store.abandon_uploads(p_volume bigint, p_patience interval DEFAULT '00:10:00'::interval) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  oldest timestamptz := now() - CASE WHEN is_served(p_volume) THEN p_patience ELSE '0' END;
BEGIN
  DELETE FROM upload WHERE in_shard(volume_id, p_volume) AND ctid = ANY (ARRAY(
    SELECT ctid FROM upload WHERE volume_id = p_volume AND time < oldest FOR UPDATE SKIP LOCKED));
END
$$;
CREATE FUNCTION pgnfs_store.acl_after_chmod(p_acl bytea, p_mode integer) RETURNS bytea
    LANGUAGE sql IMMUTABLE
    RETURN set_byte(p_acl, 0, ((p_mode >> 3) & 7));
CREATE FUNCTION pgnfs_store.acl_entries(p_acl bytea) RETURNS TABLE(place integer, bytes bytea, allows boolean, who integer, flags integer, applies boolean, rights integer)
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT n, e, get_byte(e, 0) = ascii('A'), get_byte(e, 1), get_byte(e, 2), get_byte(e, 2) & 8 = 0, get_byte(e, 6)
    FROM generate_series(2, length(p_acl) - 10, 11) n, substr(p_acl, n, 11) e
$$;
CREATE FUNCTION pgnfs_store.acl_mode(p_acl bytea, p_otherwise integer) RETURNS integer
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT 511 & ~coalesce(bit_or(mode_bit << shift), 0)
    FROM (VALUES ('o', 6), ('g', 3), ('e', 0)) classes (class, shift),
         (VALUES (4, 1), (2, 2), (2, 4), (1, 32)) needs (mode_bit, needed)
   WHERE NOT coalesce((SELECT allows FROM acl_entries(p_acl)
                        WHERE applies AND who IN (ascii(class), ascii('e')) AND rights & needed <> 0
                        ORDER BY place LIMIT 1),
                      p_otherwise & (mode_bit << shift) <> 0)
$$;
CREATE FUNCTION pgnfs_store.acl_problem(p_acl bytea, p_type "char", p_mode integer) RETURNS text
    LANGUAGE sql IMMUTABLE STRICT
    AS $$
  SELECT CASE
    WHEN length(p_acl) % 11 <> 1 THEN 'its ACL is cut short'
    WHEN get_byte(p_acl, 0) BETWEEN 16 AND 254 OR p_type = 'l' OR EXISTS (
           SELECT FROM acl_entries(p_acl)
            WHERE position(substr(bytes, 1, 1) IN 'AD') = 0 OR position(substr(bytes, 2, 1) IN 'ogeUG') = 0
               OR flags > CASE p_type WHEN 'd' THEN 15 ELSE 0 END OR flags & 11 = 8
               OR ('x' || encode(substr(bytes, 4, 4), 'hex'))::bit(32) & ~x'001f07ff' <> x'00000000'
               OR (NOT allows AND (rights & 128 <> 0 OR get_byte(bytes, 4) & 2 <> 0))
               OR (who >= ascii('a') AND substr(bytes, 8) <> int4send(0)))
         OR (SELECT count(*) > 320 OR count(*) FILTER (WHERE flags & 3 <> 0) > 128
                 OR count(*) FILTER (WHERE applies AND who < ascii('a')) > 128 FROM acl_entries(p_acl))
      THEN 'its ACL is damaged'
    WHEN get_byte(p_acl, 0) = 255 AND acl_mode(p_acl, 0) <> p_mode & 511 THEN 'its mode disagrees with its ACL'
  END
$$;
CREATE FUNCTION pgnfs_store.active_server(p_server text, p_token bigint) RETURNS text
    LANGUAGE plpgsql
    AS $$
BEGIN
  PERFORM FROM server WHERE name = p_server AND token = p_token FOR KEY SHARE;
  IF NOT FOUND THEN
    RAISE 'another process is active for server %', p_server USING ERRCODE = 'PN001';
  END IF;
  RETURN p_server;
END
$$;
SET default_tablespace = '';
SET default_table_access_method = heap;
CREATE TABLE pgnfs_store.inode (
    volume_id bigint NOT NULL,
    id bigint NOT NULL,
    generation bigint NOT NULL,
    type "char" NOT NULL,
    mode smallint NOT NULL,
    links pgnfs_store.small_count NOT NULL,
    uid bigint NOT NULL,
    gid bigint NOT NULL,
    size pgnfs_store.large_count NOT NULL,
    used pgnfs_store.large_count NOT NULL,
    device bigint NOT NULL,
    atime bigint NOT NULL,
    mtime bigint NOT NULL,
    ctime bigint NOT NULL,
    birth_time bigint NOT NULL,
    change bigint NOT NULL,
    parent bigint NOT NULL,
    entries pgnfs_store.large_count NOT NULL,
    layout bigint NOT NULL,
    xattrs integer NOT NULL,
    verifier bigint,
    target bytea,
    name bytea,
    acl bytea,
    since bigint NOT NULL
)
WITH (fillfactor='85', autovacuum_vacuum_scale_factor='0.1', autovacuum_vacuum_threshold='20000', autovacuum_analyze_threshold='20000', vacuum_truncate=off);
ALTER TABLE ONLY pgnfs_store.inode ALTER COLUMN volume_id SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode ALTER COLUMN id SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode ALTER COLUMN generation SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode ALTER COLUMN type SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode ALTER COLUMN mode SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode ALTER COLUMN links SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode ALTER COLUMN uid SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode ALTER COLUMN gid SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode ALTER COLUMN size SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode ALTER COLUMN used SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode ALTER COLUMN device SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode ALTER COLUMN atime SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode ALTER COLUMN mtime SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode ALTER COLUMN ctime SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode ALTER COLUMN birth_time SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode ALTER COLUMN change SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode ALTER COLUMN parent SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode ALTER COLUMN entries SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode ALTER COLUMN layout SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode ALTER COLUMN xattrs SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode ALTER COLUMN verifier SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode ALTER COLUMN target SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode ALTER COLUMN name SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode ALTER COLUMN acl SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode ALTER COLUMN since SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode REPLICA IDENTITY FULL;
CREATE FUNCTION pgnfs_store.add_entry(p_directory pgnfs_store.inode, p_name bytea, p_cookie bigint, p_file pgnfs_store.inode) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION pgnfs_store.add_file(p_directory pgnfs_store.inode, p_names bytea[], p_type "char", p_mode text, p_uid bigint, p_gid bigint) RETURNS pgnfs_store.inode
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION pgnfs_store.add_snapshot(p_volume bigint, p_name text, p_schedule bigint) RETURNS void
    LANGUAGE plpgsql
    AS $_$
BEGIN
  IF p_name IS NULL OR p_name COLLATE "C" !~ '^[A-Za-z0-9][A-Za-z0-9._:+-]{0,127}$' THEN
    RAISE invalid_name USING MESSAGE = 'a snapshot''s name has 1 to 128 letters, digits or any of'
      ' . _ : + - and starts with a letter or digit';
  END IF;
  -- A server keeps the list in memory.
  IF (SELECT count(*) FROM snapshot WHERE volume_id = p_volume) >= 10000 THEN
    RAISE program_limit_exceeded USING MESSAGE = 'a volume can have at most 10,000 snapshots';
  END IF;
  INSERT INTO snapshot (volume_id, name, schedule) VALUES (p_volume, p_name, p_schedule)
      ON CONFLICT DO NOTHING;
  IF NOT FOUND THEN
    RAISE duplicate_object USING MESSAGE = format('a snapshot named %s exists already', p_name);
  END IF;
END
$_$;
CREATE TABLE pgnfs_store.volume (
    id bigint NOT NULL,
    name text COLLATE pg_catalog."C",
    server text NOT NULL,
    created bigint NOT NULL,
    history bigint,
    history_from bigint,
    feed bigint,
    feed_from bigint DEFAULT 0 NOT NULL,
    max_bytes bigint DEFAULT 0 NOT NULL,
    max_files bigint DEFAULT 0 NOT NULL,
    compression text DEFAULT 'auto'::text NOT NULL,
    dedup boolean DEFAULT false NOT NULL,
    arrival bigint,
    CONSTRAINT compression_is_known CHECK ((compression = ANY (ARRAY['off'::text, 'auto'::text, 'zstd'::text])))
);
CREATE FUNCTION pgnfs_store.all_volumes() RETURNS SETOF pgnfs_store.volume
    LANGUAGE sql STABLE
    AS $$SELECT * FROM volume$$;
CREATE FUNCTION pgnfs_store.announce_changes(p_volume bigint) RETURNS void
    LANGUAGE sql
    AS $$ SELECT pg_notify('pgnfs_changes', name) FROM the_volume(p_volume) $$;
CREATE TABLE pgnfs_store.log (
    volume_id bigint NOT NULL,
    "position" bigint NOT NULL,
    change_set bigint NOT NULL,
    "time" bigint NOT NULL,
    used_bytes bigint NOT NULL,
    used_files bigint NOT NULL,
    keep bigint DEFAULT 0 NOT NULL,
    outside bigint DEFAULT 0 NOT NULL,
    cursor bigint DEFAULT 0 NOT NULL,
    feed boolean DEFAULT false NOT NULL,
    origin "char" NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.1', autovacuum_vacuum_threshold='20000', autovacuum_analyze_threshold='20000', vacuum_truncate=off);
ALTER TABLE ONLY pgnfs_store.log ALTER COLUMN volume_id SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.log ALTER COLUMN "position" SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.log ALTER COLUMN change_set SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.log ALTER COLUMN "time" SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.log ALTER COLUMN used_bytes SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.log ALTER COLUMN used_files SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.log ALTER COLUMN keep SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.log ALTER COLUMN outside SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.log ALTER COLUMN cursor SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.log ALTER COLUMN feed SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.log ALTER COLUMN origin SET STATISTICS 10;
CREATE FUNCTION pgnfs_store.append_log(p_volume bigint, p_origin "char", p_time bigint) RETURNS pgnfs_store.log
    LANGUAGE plpgsql
    AS $$
DECLARE
  added log;
  inserted integer;
BEGIN
  -- Only a queue, so that no writer starves. The primary key is what keeps the order.
  PERFORM pg_advisory_xact_lock(p_volume);
  LOOP
    SELECT * INTO added FROM log WHERE volume_id = p_volume ORDER BY position DESC LIMIT 1;
    IF NOT FOUND THEN
      RAISE undefined_object USING MESSAGE = 'the volume has been deleted';
    END IF;
    added.position := added.position + 1;
    added.outside := added.position;
    added.change_set := random_bigint();
    added.time := greatest(added.time, p_time);
    added.origin := p_origin;
    -- On Citus an INSERT from a SELECT asks for a two-phase commit, which binds the coordinator's tables
    -- to it. But it sets FOUND even after a conflict, so the rows are counted.
    WITH taken AS (INSERT INTO log SELECT (added).* ON CONFLICT DO NOTHING RETURNING position)
    SELECT count(*) INTO inserted FROM taken;
    EXIT WHEN inserted = 1;
  END LOOP;
  -- Above READ COMMITTED the last row that we see may be old, and the place after it free because
  -- it has been pruned. Then so has that row, which only locking it shows.
  PERFORM FROM log WHERE volume_id = p_volume AND position = added.position - 1 FOR KEY SHARE;
  IF NOT FOUND THEN
    RAISE serialization_failure USING MESSAGE = 'the volume has changed since the transaction began';
  END IF;
  PERFORM pg_notify('pgnfs_log', p_volume::text);
  RETURN added;
END
$$;
CREATE FUNCTION pgnfs_store.apply_settings(p_row pgnfs_store.log) RETURNS void
    LANGUAGE sql
    AS $$
  UPDATE log
     SET feed = v.feed IS NOT NULL,
         cursor = greatest(cursor, v.feed_from),
         keep = CASE WHEN v.history IS NOT NULL THEN latest()
                     ELSE (SELECT coalesce(max(position), 0) FROM snapshot WHERE volume_id = p_row.volume_id) END
    FROM volume v
   WHERE v.id = p_row.volume_id AND volume_id = p_row.volume_id AND position = p_row.position
$$;
CREATE FUNCTION pgnfs_store.begin_writing(p_volume text) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
DECLARE
  v bigint := volume_for(p_volume, true);
BEGIN
  PERFORM pg_advisory_xact_lock_shared(~v); -- Keeps out a restore.
  SET CONSTRAINTS pgnfs_store.finish_at_commit DEFERRED;
  INSERT INTO unfinished (volume_id) VALUES (v) ON CONFLICT DO NOTHING;
  RETURN v;
END
$$;
CREATE FUNCTION pgnfs_store.blob_bytes(p_volume bigint, p_blob bigint) RETURNS bytea
    LANGUAGE plpgsql STABLE
    AS $$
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
CREATE FUNCTION pgnfs_store.caller() RETURNS name
    LANGUAGE sql STABLE
    RETURN COALESCE((NULLIF(current_setting('role'::text), 'none'::text))::name, SESSION_USER);
CREATE FUNCTION pgnfs_store.check_contents(v bigint, p bigint, p_after bigint, p_last bigint) RETURNS TABLE(inode bigint, problem text)
    LANGUAGE sql STABLE
    AS $$
  WITH
    files AS (
      SELECT * FROM inode_version
       WHERE volume_id = v AND id > p_after AND id <= p_last AND is_at(p, since, until, is_live)),
    extents AS (
      SELECT *, lag(start::numeric + length) OVER (PARTITION BY inode_id ORDER BY start) AS last_end
        FROM extent_version
       WHERE volume_id = v AND inode_id > p_after AND inode_id <= p_last AND is_at(p, since, until, is_live)),
    mapped AS (
      SELECT inode_id AS id, sum(length) AS bytes, max(start::numeric + length) AS reach,
             min(start) FILTER (WHERE start < last_end) AS overlap,
             min(start) FILTER (WHERE start < 0 OR length <= 0 OR start % 1048576 + length > 1048576) AS misfit,
             min(start) FILTER (WHERE (blob_offset >= 0 AND blob_offset::bigint + length <= (
               SELECT b.length FROM blob b WHERE b.volume_id = v AND b.id = blob_id)) IS NOT TRUE) AS unbacked
        FROM extents GROUP BY inode_id),
    attached AS (
      SELECT inode_id AS id, count(*) AS found FROM xattr_version
       WHERE volume_id = v AND inode_id > p_after AND inode_id <= p_last AND is_at(p, since, until, is_live)
       GROUP BY inode_id)
  SELECT id, problem
    FROM files FULL JOIN mapped USING (id) FULL JOIN attached USING (id),
         LATERAL (VALUES
           (CASE WHEN bytes IS NOT NULL AND type IS DISTINCT FROM 'f'
                  AND (SELECT true FROM remnant WHERE volume_id = v AND inode_id = id AND position <= p) IS NULL
                 THEN 'it has contents but is no regular file' END),
           (CASE WHEN used <> coalesce(bytes, 0)
                 THEN format('it counts %s bytes of contents but has %s', used, coalesce(bytes, 0)) END),
           (CASE WHEN reach > size THEN format('its contents go on to %s, beyond its size of %s', reach, size) END),
           (acl_problem(acl, type, mode)),
           ('two extents overlap at ' || overlap),
           ('the extent at ' || misfit || ' is empty or crosses a multiple of 1 MiB'),
           ('the extent at ' || unbacked || ' has no blob, or one that is too short'),
           (CASE WHEN coalesce(xattrs, 0) <> coalesce(found, 0)
                 THEN format('it counts %s extended attributes but has %s', coalesce(xattrs, 0), coalesce(found, 0))
             END)) problems (problem)
   WHERE problem IS NOT NULL
$$;
CREATE FUNCTION pgnfs_store.check_names(v bigint, p bigint, p_after bigint, p_last bigint, p_other_names bigint[]) RETURNS TABLE(inode bigint, problem text)
    LANGUAGE sql STABLE
    AS $$
  WITH RECURSIVE
    files AS MATERIALIZED (
      SELECT * FROM inode_version
       WHERE volume_id = v AND id > p_after AND id <= p_last AND is_at(p, since, until, is_live)),
    names AS MATERIALIZED (SELECT * FROM names_in(v, p, p_after, p_last)),
    contents AS (
      SELECT directory_id AS id, count(*) AS children, count(*) FILTER (WHERE type = 'd') AS directories
        FROM names GROUP BY directory_id),
    others AS (SELECT id, count(*) AS more FROM unnest(p_other_names) id GROUP BY id),
    up (first, id) AS (
      SELECT id, id FROM files WHERE type = 'd'
      UNION
      SELECT first, (SELECT parent FROM inode_version i
                      WHERE volume_id = v AND i.id = up.id AND is_at(p, since, until, is_live) LIMIT 1) FROM up)
  SELECT inode_id, 'it has a name but no inode' FROM names WHERE type IS NULL
  UNION ALL
  SELECT id, format('it has %s inodes', count(*)) FROM files GROUP BY id HAVING count(*) > 1
  UNION ALL
  SELECT 1, 'the root directory is missing'
   WHERE p_after < 1 AND NOT EXISTS (SELECT FROM files WHERE id = 1 AND type = 'd')
  UNION ALL
  SELECT first, 'the root does not lead to this directory' FROM up GROUP BY first HAVING NOT bool_or(id = 1)
  UNION ALL
  SELECT id, problem
    FROM files f FULL JOIN contents USING (id) FULL JOIN others USING (id),
         LATERAL (SELECT count(*) AS newest FROM entry_version e
                   WHERE e.volume_id = v AND e.directory_id = f.parent AND e.name = f.name AND e.inode_id = f.id
                     AND is_at(p, e.since, e.until, e.is_live)) n,
         LATERAL (SELECT newest + coalesce(more, 0) AS named, coalesce(children, 0) AS held,
                         CASE WHEN type = 'd' THEN 2 + coalesce(directories, 0)
                              ELSE newest + coalesce(more, 0) END AS due) c,
         LATERAL (VALUES
           (CASE WHEN held > 0 AND type IS DISTINCT FROM 'd'
                 THEN format('it holds %s names but is no directory', held) END),
           (CASE WHEN type = 'd' AND entries <> held
                 THEN format('it counts %s entries but has %s', entries, held) END),
           (CASE WHEN named = 0 AND links > 0 AND id <> 1 THEN 'no name leads to it'
                 WHEN links <> due THEN format('its link count is %s but should be %s', links, due) END),
           (CASE WHEN type = 'd' AND named > (id <> 1)::integer
                 THEN format('it is a directory with %s names', named) END),
           (CASE WHEN named > 0 AND newest = 0 AND (type = 'd' OR name IS NOT NULL)
                 THEN 'it records a parent and a name that it does not have' END)) found (problem)
   WHERE problem IS NOT NULL
$$;
CREATE FUNCTION pgnfs_store.check_orphans(v bigint, p_after bigint, p_last bigint) RETURNS TABLE(inode bigint, problem text)
    LANGUAGE sql STABLE
    AS $$
  SELECT coalesce(id, inode_id),
         CASE WHEN id IS NULL THEN 'it is wrongly listed for deletion'
              ELSE 'it has no link but is not listed for deletion' END
    FROM (SELECT id FROM inode WHERE volume_id = v AND id > p_after AND id <= p_last AND links = 0) i
    FULL JOIN (SELECT inode_id FROM orphan WHERE volume_id = v AND inode_id > p_after AND inode_id <= p_last) o
      ON inode_id = id
   WHERE id IS NULL OR inode_id IS NULL
$$;
CREATE FUNCTION pgnfs_store.latest() RETURNS bigint
    LANGUAGE sql IMMUTABLE
    RETURN '9223372036854775807'::bigint;
CREATE TABLE pgnfs_store.inode_history (
    volume_id bigint NOT NULL,
    id bigint NOT NULL,
    generation bigint NOT NULL,
    type "char" NOT NULL,
    mode smallint NOT NULL,
    links pgnfs_store.small_count NOT NULL,
    uid bigint NOT NULL,
    gid bigint NOT NULL,
    size pgnfs_store.large_count NOT NULL,
    used pgnfs_store.large_count NOT NULL,
    device bigint NOT NULL,
    atime bigint NOT NULL,
    mtime bigint NOT NULL,
    ctime bigint NOT NULL,
    birth_time bigint NOT NULL,
    change bigint NOT NULL,
    parent bigint NOT NULL,
    entries pgnfs_store.large_count NOT NULL,
    layout bigint NOT NULL,
    xattrs integer NOT NULL,
    verifier bigint,
    target bytea,
    name bytea,
    acl bytea,
    since bigint NOT NULL,
    until bigint NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.1', autovacuum_vacuum_threshold='20000', autovacuum_analyze_threshold='20000', vacuum_truncate=off);
ALTER TABLE ONLY pgnfs_store.inode_history ALTER COLUMN volume_id SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode_history ALTER COLUMN id SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode_history ALTER COLUMN generation SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode_history ALTER COLUMN type SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode_history ALTER COLUMN mode SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode_history ALTER COLUMN links SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode_history ALTER COLUMN uid SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode_history ALTER COLUMN gid SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode_history ALTER COLUMN size SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode_history ALTER COLUMN used SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode_history ALTER COLUMN device SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode_history ALTER COLUMN atime SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode_history ALTER COLUMN mtime SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode_history ALTER COLUMN ctime SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode_history ALTER COLUMN birth_time SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode_history ALTER COLUMN change SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode_history ALTER COLUMN parent SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode_history ALTER COLUMN entries SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode_history ALTER COLUMN layout SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode_history ALTER COLUMN xattrs SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode_history ALTER COLUMN verifier SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode_history ALTER COLUMN target SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode_history ALTER COLUMN name SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode_history ALTER COLUMN acl SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode_history ALTER COLUMN since SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.inode_history ALTER COLUMN until SET STATISTICS 10;
CREATE VIEW pgnfs_store.inode_version AS
 SELECT inode.volume_id,
    inode.id,
    inode.generation,
    inode.type,
    inode.mode,
    inode.links,
    inode.uid,
    inode.gid,
    inode.size,
    inode.used,
    inode.device,
    inode.atime,
    inode.mtime,
    inode.ctime,
    inode.birth_time,
    inode.change,
    inode.parent,
    inode.entries,
    inode.layout,
    inode.xattrs,
    inode.verifier,
    inode.target,
    inode.name,
    inode.acl,
    inode.since,
    pgnfs_store.latest() AS until,
    true AS is_live
   FROM pgnfs_store.inode
UNION ALL
 SELECT inode_history.volume_id,
    inode_history.id,
    inode_history.generation,
    inode_history.type,
    inode_history.mode,
    inode_history.links,
    inode_history.uid,
    inode_history.gid,
    inode_history.size,
    inode_history.used,
    inode_history.device,
    inode_history.atime,
    inode_history.mtime,
    inode_history.ctime,
    inode_history.birth_time,
    inode_history.change,
    inode_history.parent,
    inode_history.entries,
    inode_history.layout,
    inode_history.xattrs,
    inode_history.verifier,
    inode_history.target,
    inode_history.name,
    inode_history.acl,
    inode_history.since,
    inode_history.until,
    false AS is_live
   FROM pgnfs_store.inode_history;
CREATE FUNCTION pgnfs_store.children(p_volume bigint, p_position bigint, p_directory bigint) RETURNS TABLE(name text, file pgnfs_store.inode_version)
    LANGUAGE sql STABLE
    AS $$
  SELECT show_name(e.name), i.file
    FROM (SELECT * FROM entry_version
           WHERE volume_id = p_volume AND directory_id = p_directory AND is_at(p_position, since, until, is_live)
          OFFSET 0) e,
         LATERAL (SELECT ROW(i.*)::inode_version AS file FROM inode_version i
                   WHERE volume_id = p_volume AND id = e.inode_id AND is_at(p_position, since, until, is_live)
                   LIMIT 1) i
$$;
CREATE FUNCTION pgnfs_store.choose_lz4() RETURNS boolean
    LANGUAGE plpgsql
    AS $$
BEGIN
  PERFORM set_config('default_toast_compression', 'lz4', true);
  RETURN true;
EXCEPTION WHEN invalid_parameter_value THEN
  RETURN false;
END
$$;
CREATE FUNCTION pgnfs_store.claim_volume(p_volume bigint, p_server text, p_token bigint, p_time bigint) RETURNS SETOF pgnfs_store.log
    LANGUAGE plpgsql
    AS $$
BEGIN
  PERFORM active_server(p_server, p_token);
  -- A move or a deletion takes this lock too. So it has ended, or its row in the log will follow ours.
  PERFORM pg_advisory_xact_lock(p_volume);
  PERFORM FROM volume WHERE id = p_volume AND server = p_server AND name IS NOT NULL;
  IF FOUND THEN
    RETURN NEXT append_log(p_volume, 'r', p_time);
    -- No commit will refer to what was uploaded before the claim.
    DELETE FROM upload WHERE in_shard(volume_id, p_volume) AND ctid = ANY (ARRAY(
      SELECT ctid FROM upload WHERE volume_id = p_volume FOR UPDATE SKIP LOCKED));
  END IF;
END
$$;
CREATE FUNCTION pgnfs_store.clear_file(p_log pgnfs_store.log, p_inode bigint, p_links integer, p_used bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF p_used > 16777216 THEN
    INSERT INTO remnant VALUES (p_log.volume_id, p_inode, p_log.position);
  ELSIF p_used > 0 THEN
    PERFORM erase_extents(p_log, p_inode, 0, latest());
  END IF;
  IF p_links = 0 THEN
    DELETE FROM orphan WHERE volume_id = p_log.volume_id AND inode_id = p_inode;
  END IF;
END
$$;
CREATE TABLE pgnfs_store.remnant (
    volume_id bigint NOT NULL,
    inode_id bigint NOT NULL,
    "position" bigint NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.1', autovacuum_vacuum_threshold='20000', autovacuum_analyze_threshold='20000', vacuum_truncate=off);
ALTER TABLE ONLY pgnfs_store.remnant ALTER COLUMN volume_id SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.remnant ALTER COLUMN inode_id SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.remnant ALTER COLUMN "position" SET STATISTICS 10;
CREATE FUNCTION pgnfs_store.clear_remnant(r pgnfs_store.remnant, p_limit integer) RETURNS integer
    LANGUAGE plpgsql
    AS $$
DECLARE
  keep bigint := (SELECT keep FROM log WHERE volume_id = r.volume_id ORDER BY position DESC LIMIT 1);
  count integer;
BEGIN
  WITH gone AS (
         DELETE FROM extent
          WHERE in_shard(volume_id, r.volume_id) AND ctid = ANY (ARRAY(
                SELECT ctid FROM extent WHERE volume_id = r.volume_id AND inode_id = r.inode_id LIMIT p_limit))
         RETURNING *),
       kept AS (INSERT INTO extent_history SELECT *, r.position FROM gone WHERE since <= keep)
  SELECT count(*) INTO count FROM gone;
  IF (count < p_limit) IS NOT FALSE THEN
    DELETE FROM remnant WHERE volume_id = r.volume_id AND inode_id = r.inode_id;
    -- Whatever saw them may have gone while they were not yet in history.
    PERFORM queue_expiry(r.volume_id, r.position - 1, r.position);
  END IF;
  RETURN count;
END
$$;
CREATE FUNCTION pgnfs_store.clear_remnants(p_volume bigint) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
DECLARE
  r remnant;
BEGIN
  PERFORM set_config('synchronous_commit', 'off', true);
  IF pg_try_advisory_xact_lock_shared(~p_volume) THEN -- A restore clears them itself.
    SELECT * INTO r FROM remnant WHERE volume_id = p_volume LIMIT 1 FOR UPDATE;
  END IF;
  RETURN CASE WHEN r.inode_id IS NOT NULL THEN clear_remnant(r, 2000) END;
END
$$;
CREATE TABLE pgnfs_store.change (
    volume_id bigint NOT NULL,
    cursor bigint NOT NULL,
    "time" bigint NOT NULL,
    inode_id bigint NOT NULL,
    kind text NOT NULL,
    type "char" NOT NULL,
    path bytea,
    old_path bytea
)
WITH (autovacuum_vacuum_scale_factor='0.1', autovacuum_vacuum_threshold='20000', autovacuum_analyze_threshold='20000', vacuum_truncate=off);
ALTER TABLE ONLY pgnfs_store.change ALTER COLUMN volume_id SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.change ALTER COLUMN cursor SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.change ALTER COLUMN "time" SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.change ALTER COLUMN inode_id SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.change ALTER COLUMN kind SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.change ALTER COLUMN type SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.change ALTER COLUMN path SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.change ALTER COLUMN old_path SET STATISTICS 10;
CREATE TABLE pgnfs_store.entry (
    volume_id bigint NOT NULL,
    directory_id bigint NOT NULL,
    cookie bigint NOT NULL,
    inode_id bigint NOT NULL,
    name bytea NOT NULL,
    since bigint NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.1', autovacuum_vacuum_threshold='20000', autovacuum_analyze_threshold='20000', vacuum_truncate=off);
ALTER TABLE ONLY pgnfs_store.entry ALTER COLUMN volume_id SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.entry ALTER COLUMN directory_id SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.entry ALTER COLUMN cookie SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.entry ALTER COLUMN inode_id SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.entry ALTER COLUMN name SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.entry ALTER COLUMN since SET STATISTICS 10;
CREATE TABLE pgnfs_store.extent (
    volume_id bigint NOT NULL,
    inode_id bigint NOT NULL,
    start bigint NOT NULL,
    blob_id bigint NOT NULL,
    length integer NOT NULL,
    blob_offset integer NOT NULL,
    since bigint NOT NULL
)
WITH (fillfactor='90', autovacuum_vacuum_scale_factor='0.1', autovacuum_vacuum_threshold='20000', autovacuum_analyze_threshold='20000', vacuum_truncate=off);
ALTER TABLE ONLY pgnfs_store.extent ALTER COLUMN volume_id SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.extent ALTER COLUMN inode_id SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.extent ALTER COLUMN start SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.extent ALTER COLUMN blob_id SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.extent ALTER COLUMN length SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.extent ALTER COLUMN blob_offset SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.extent ALTER COLUMN since SET STATISTICS 10;
CREATE TABLE pgnfs_store.xattr (
    volume_id bigint NOT NULL,
    inode_id bigint NOT NULL,
    name bytea NOT NULL,
    value bytea NOT NULL,
    since bigint NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.1', autovacuum_vacuum_threshold='20000', autovacuum_analyze_threshold='20000', vacuum_truncate=off);
ALTER TABLE ONLY pgnfs_store.xattr ALTER COLUMN volume_id SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.xattr ALTER COLUMN inode_id SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.xattr ALTER COLUMN name SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.xattr ALTER COLUMN value SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.xattr ALTER COLUMN since SET STATISTICS 10;
CREATE FUNCTION pgnfs_store.commit_changes(p_log pgnfs_store.log, p_previous bigint, p_durable boolean, p_new_inodes pgnfs_store.inode[], p_changed_inodes pgnfs_store.inode[], p_places tid[], p_gone_inodes bigint[], p_orphans bigint[], p_gone_entries pgnfs_store.entry[], p_new_entries pgnfs_store.entry[], p_gone_xattrs pgnfs_store.xattr[], p_new_xattrs pgnfs_store.xattr[], p_erased pgnfs_store.erased_range[], p_gone_extents pgnfs_store.extent[], p_changed_extents pgnfs_store.extent[], p_new_extents pgnfs_store.extent[], p_changes pgnfs_store.change[], p_blobs pgnfs_store.new_blob[], p_blob_data bytea, p_compresses boolean, p_uploads bigint[]) RETURNS text
    LANGUAGE plpgsql
    AS $$
DECLARE
  ignored text;
  places text;
  place tid;
  gone bigint;
  links_had integer;
  used_had bigint;
  packs boolean;
  i inode;
  e entry;
  x extent;
BEGIN
  IF p_blobs IS NOT NULL THEN
    packs := p_compresses AND current_setting('default_toast_compression') = 'lz4';
    INSERT INTO blob
    SELECT p_log.volume_id, id, length, codec, indexed, checksum, sums,
           CASE WHEN NOT packs THEN substr(p_blob_data, first, count) END,
           CASE WHEN packs THEN substr(p_blob_data, first, count) END
      FROM unnest(p_blobs);
  END IF;
  IF p_uploads IS NOT NULL THEN
    PERFORM end_uploads(p_log.volume_id, p_uploads);
  END IF;
  -- From here on a lock may belong to a transaction that stays open for long.
  ignored := set_config('lock_timeout', '2ms', true)
    || CASE WHEN NOT p_durable THEN set_config('synchronous_commit', 'off', true) END;
  INSERT INTO log SELECT (p_log).*;
  -- Checked after the insert, which also succeeds in a position that has been pruned.
  PERFORM FROM log WHERE volume_id = p_log.volume_id AND position = p_log.position - 1 AND change_set = p_previous;
  IF NOT FOUND THEN
    RAISE serialization_failure USING MESSAGE = 'the log does not end where the writer expected';
  END IF;
  IF p_log.keep > 0 THEN
    PERFORM keep_rows(p_log, p_gone_inodes, p_gone_entries, p_gone_extents || p_changed_extents);
  ELSIF cardinality(p_changed_inodes) = 1 THEN
    -- Setting up a join would cost a lone client more than the update.
    i := p_changed_inodes[1];
    place := p_places[1];
    IF place IS NULL THEN
      SELECT ctid INTO place FROM inode WHERE volume_id = i.volume_id AND id = i.id;
    END IF;
    UPDATE inode
       SET mode = i.mode, links = i.links, uid = i.uid, gid = i.gid, size = i.size, used = i.used,
           atime = i.atime, mtime = i.mtime, ctime = i.ctime, change = i.change, parent = i.parent,
           entries = i.entries, layout = i.layout, xattrs = i.xattrs, verifier = i.verifier,
           name = i.name, acl = i.acl, since = i.since
     WHERE ctid = place AND (volume_id = i.volume_id AND id = i.id) IS TRUE AND in_shard(volume_id, i.volume_id)
    RETURNING id::text || ctid::text INTO places;
  END IF;
  IF places IS NULL AND p_changed_inodes IS NOT NULL THEN
    places := update_inodes(p_log, p_changed_inodes, p_places);
  END IF;
  IF p_new_inodes IS NOT NULL THEN
    INSERT INTO inode SELECT * FROM unnest(p_new_inodes);
  END IF;
  IF p_gone_inodes IS NOT NULL THEN
    FOREACH gone IN ARRAY p_gone_inodes LOOP
      DELETE FROM inode WHERE volume_id = p_log.volume_id AND id = gone RETURNING links, used INTO links_had, used_had;
      IF used_had > 0 OR links_had = 0 THEN
        PERFORM clear_file(p_log, gone, links_had, used_had);
      END IF;
    END LOOP;
  END IF;
  IF p_gone_entries IS NOT NULL THEN
    FOREACH e IN ARRAY p_gone_entries LOOP
      DELETE FROM entry WHERE volume_id = e.volume_id AND directory_id = e.directory_id AND name = e.name;
    END LOOP;
  END IF;
  IF p_new_entries IS NOT NULL THEN
    INSERT INTO entry SELECT * FROM unnest(p_new_entries);
  END IF;
  IF num_nonnulls(p_orphans, p_gone_xattrs, p_new_xattrs, p_erased, p_changes) > 0 THEN
    PERFORM commit_seldom_changes(p_log, p_orphans, p_gone_xattrs, p_new_xattrs, p_erased, p_changes);
  END IF;
  IF p_gone_extents IS NOT NULL THEN
    FOREACH x IN ARRAY p_gone_extents LOOP
      DELETE FROM extent WHERE volume_id = x.volume_id AND inode_id = x.inode_id AND start = x.start;
    END LOOP;
  END IF;
  IF p_changed_extents IS NOT NULL THEN
    FOREACH x IN ARRAY p_changed_extents LOOP
      UPDATE extent
         SET blob_id = x.blob_id, length = x.length, blob_offset = x.blob_offset, since = x.since
       WHERE volume_id = x.volume_id AND inode_id = x.inode_id AND start = x.start;
    END LOOP;
  END IF;
  IF p_new_extents IS NOT NULL THEN
    INSERT INTO extent SELECT * FROM unnest(p_new_extents);
  END IF;
  RETURN places;
END
$$;
CREATE FUNCTION pgnfs_store.commit_seldom_changes(p_log pgnfs_store.log, p_orphans bigint[], p_gone_xattrs pgnfs_store.xattr[], p_new_xattrs pgnfs_store.xattr[], p_erased pgnfs_store.erased_range[], p_changes pgnfs_store.change[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  v bigint := p_log.volume_id;
  a xattr;
  r erased_range;
BEGIN
  IF p_orphans IS NOT NULL THEN
    INSERT INTO orphan SELECT v, unnest(p_orphans) ON CONFLICT DO NOTHING;
  END IF;
  FOREACH a IN ARRAY coalesce(p_gone_xattrs, '{}') LOOP
    WITH gone AS (DELETE FROM xattr WHERE volume_id = v AND inode_id = a.inode_id AND name = a.name RETURNING *)
    INSERT INTO xattr_history SELECT *, p_log.position FROM gone WHERE since <= p_log.keep;
  END LOOP;
  IF p_new_xattrs IS NOT NULL THEN
    INSERT INTO xattr SELECT v, inode_id, name, coalesce(value, ''), since FROM unnest(p_new_xattrs);
  END IF;
  FOREACH r IN ARRAY coalesce(p_erased, '{}') LOOP
    PERFORM erase_extents(p_log, r.inode_id, r.first, r.last);
  END LOOP;
  IF p_changes IS NOT NULL THEN
    INSERT INTO change
    SELECT v, cursor, time, inode_id, kind, type, coalesce(path, find_path(v, inode_id)), old_path
      FROM unnest(p_changes);
    PERFORM announce_changes(v);
  END IF;
END
$$;
CREATE FUNCTION pgnfs_store.create_volume(p_volume bigint, p_name text, p_server text, p_now bigint, p_root pgnfs_store.inode) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
BEGIN
  INSERT INTO volume (id, name, server, created) VALUES (p_volume, p_name, p_server, p_now)
      ON CONFLICT (name) DO NOTHING;
  IF NOT FOUND THEN
    RETURN false;
  END IF;
  -- On Citus the nodes commit one after another, and a claim must wait for the last.
  PERFORM pg_advisory_xact_lock(p_volume);
  INSERT INTO inode SELECT (p_root).*;
  INSERT INTO log (volume_id, position, change_set, time, used_bytes, used_files, origin)
  VALUES (p_volume, 1, p_volume, p_now, 0, 1, 'r');
  RETURN true;
END
$$;
CREATE FUNCTION pgnfs_store.delete_orphans(p_volume bigint, p_now bigint) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
DECLARE
  v bigint := p_volume;
  numbers bigint[];
  added log;
  bytes bigint;
BEGIN
  IF is_served(v) OR EXISTS (SELECT FROM the_volume(v) JOIN client USING (server))
     OR NOT pg_try_advisory_xact_lock_shared(~v) THEN
    RETURN NULL;
  END IF;
  numbers := ARRAY(SELECT inode_id FROM orphan WHERE volume_id = v LIMIT 1000);
  numbers := ARRAY(SELECT id FROM inode WHERE volume_id = v AND id = ANY (numbers) AND links = 0
                      FOR UPDATE SKIP LOCKED);
  IF numbers = '{}' THEN
    RETURN NULL;
  END IF;
  added := append_log(v, 'r', p_now);
  WITH gone AS (DELETE FROM inode WHERE volume_id = v AND id = ANY (numbers) RETURNING *),
       kept AS (INSERT INTO inode_history SELECT *, added.position FROM gone WHERE since <= added.keep),
       rest AS (INSERT INTO remnant SELECT v, id, added.position FROM gone WHERE used > 0)
  SELECT sum(used) INTO bytes FROM gone;
  WITH gone AS (DELETE FROM xattr WHERE volume_id = v AND inode_id = ANY (numbers) RETURNING *)
  INSERT INTO xattr_history SELECT *, added.position FROM gone WHERE since <= added.keep;
  DELETE FROM orphan WHERE volume_id = v AND inode_id = ANY (numbers);
  UPDATE log SET used_bytes = used_bytes - bytes, used_files = used_files - cardinality(numbers)
   WHERE volume_id = v AND position = added.position;
  RETURN cardinality(numbers);
END
$$;
CREATE FUNCTION pgnfs_store.delete_snapshot(p_volume bigint, p_name text, p_now bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  added log := append_log(p_volume, 's', p_now);
BEGIN
  PERFORM existing_snapshot(p_volume, p_name);
  PERFORM forget_snapshot(p_volume, p_name);
  PERFORM apply_settings(added);
END
$$;
CREATE FUNCTION pgnfs_store.delete_volume(p_name text, p_now bigint) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
DECLARE
  v bigint;
BEGIN
  UPDATE volume SET name = NULL WHERE name = p_name RETURNING id INTO v;
  IF NOT FOUND THEN
    RETURN false;
  END IF;
  PERFORM append_log(v, 'r', p_now);
  RETURN true;
END
$$;
CREATE FUNCTION pgnfs_store.describe(p_volume text, p_position bigint, p_path text, p_name text, i pgnfs_store.inode_version) RETURNS SETOF pgnfs.file
    LANGUAGE sql STABLE
    AS $$
  SELECT p_volume, p_path, p_name, type_name(i.type), i.size,
         concat(i.mode >> 9, (i.mode >> 6) & 7, (i.mode >> 3) & 7, i.mode & 7),
         i.uid, i.gid, to_time(i.mtime), to_time(i.ctime), i.id,
         CASE WHEN i.xattrs = 0 THEN '{}' ELSE show_xattrs(i.volume_id, p_position, i.id) END
$$;
CREATE FUNCTION pgnfs_store.drop_entry(e pgnfs_store.entry, p_file pgnfs_store.inode) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  DELETE FROM entry WHERE volume_id = e.volume_id AND directory_id = e.directory_id AND name = e.name;
  IF e.since < latest() THEN
    INSERT INTO entry_history SELECT (e).*, latest();
  END IF;
  INSERT INTO step (volume_id, inode_id, name, entries, links)
  VALUES (e.volume_id, e.directory_id, e.name, -1, -(p_file.type = 'd')::integer);
END
$$;
CREATE FUNCTION pgnfs_store.drop_pin(p_volume bigint, p_holder bigint, p_now bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  added log := append_log(p_volume, 's', p_now);
BEGIN
  PERFORM forget_snapshot(p_volume, '.' || p_holder);
  PERFORM apply_settings(added);
END
$$;
CREATE FUNCTION pgnfs_store.end_uploads(p_volume bigint, p_blobs bigint[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  number bigint;
BEGIN
  FOREACH number IN ARRAY p_blobs LOOP
    DELETE FROM upload WHERE in_shard(volume_id, p_volume) AND ctid = (
      SELECT ctid FROM upload WHERE volume_id = p_volume AND blob_id = number LIMIT 1 FOR UPDATE SKIP LOCKED);
  END LOOP;
END
$$;
CREATE FUNCTION pgnfs_store.equal_blob(p_volume bigint, p_codec smallint, p_checksum bytea, p_data bytea, p_sums bytea) RETURNS bigint
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  b record;
BEGIN
  FOR b IN SELECT id, coalesce(plain, packed) AS data FROM blob
            WHERE volume_id = p_volume AND indexed AND checksum = p_checksum AND codec = p_codec
              AND (sums = nullif(p_sums, '')) IS NOT FALSE
            ORDER BY id + 0 LOOP
    BEGIN
      IF b.data = p_data THEN
        RETURN b.id;
      END IF;
    EXCEPTION WHEN data_corrupted THEN
      NULL;
    END;
  END LOOP;
  RETURN NULL;
END
$$;
CREATE FUNCTION pgnfs_store.erase_extents(p_log pgnfs_store.log, p_inode bigint, p_first bigint, p_last bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF p_log.keep > 0 THEN
    INSERT INTO extent_history SELECT *, p_log.position FROM extent
     WHERE volume_id = p_log.volume_id AND inode_id = p_inode AND start BETWEEN p_first AND p_last
       AND since <= p_log.keep;
  END IF;
  DELETE FROM extent WHERE volume_id = p_log.volume_id AND inode_id = p_inode AND start BETWEEN p_first AND p_last;
END
$$;
CREATE SEQUENCE pgnfs_store.cookies
    START WITH 3
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE pgnfs_store.snapshot (
    volume_id bigint NOT NULL,
    name text NOT NULL COLLATE pg_catalog."C",
    cookie bigint DEFAULT nextval('pgnfs_store.cookies'::regclass) NOT NULL,
    schedule bigint,
    holder bigint,
    "position" bigint,
    change_set bigint,
    "time" bigint,
    used_bytes bigint,
    used_files bigint
)
WITH (autovacuum_vacuum_scale_factor='0.1', autovacuum_vacuum_threshold='20000', autovacuum_analyze_threshold='20000', vacuum_truncate=off);
ALTER TABLE ONLY pgnfs_store.snapshot ALTER COLUMN volume_id SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.snapshot ALTER COLUMN name SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.snapshot ALTER COLUMN cookie SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.snapshot ALTER COLUMN schedule SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.snapshot ALTER COLUMN holder SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.snapshot ALTER COLUMN "position" SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.snapshot ALTER COLUMN change_set SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.snapshot ALTER COLUMN "time" SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.snapshot ALTER COLUMN used_bytes SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.snapshot ALTER COLUMN used_files SET STATISTICS 10;
CREATE FUNCTION pgnfs_store.existing_snapshot(p_volume bigint, p_name text) RETURNS pgnfs_store.snapshot
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  wanted snapshot;
BEGIN
  SELECT * INTO wanted FROM snapshot
   WHERE volume_id = p_volume AND name = p_name AND position IS NOT NULL AND holder IS NULL;
  IF NOT FOUND THEN
    RAISE undefined_object USING MESSAGE = format('there is no snapshot named %s', p_name);
  END IF;
  RETURN wanted;
END
$$;
CREATE FUNCTION pgnfs_store.expire_changes(p_volume bigint, p_now bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  oldest bigint := (SELECT p_now - feed FROM volume WHERE id = p_volume);
  last bigint;
BEGIN
  IF (SELECT time < oldest FROM change WHERE volume_id = p_volume ORDER BY cursor LIMIT 1) THEN
    SELECT max(cursor) INTO last
      FROM (SELECT * FROM change WHERE volume_id = p_volume ORDER BY cursor LIMIT 50000) first
     WHERE time < oldest;
    UPDATE volume SET feed_from = greatest(feed_from, last) WHERE id = p_volume;
    DELETE FROM change WHERE volume_id = p_volume AND cursor <= last;
  END IF;
END
$$;
CREATE FUNCTION pgnfs_store.expire_history(p_volume bigint) RETURNS bigint
    LANGUAGE plpgsql
    AS $_$
DECLARE
  batch CONSTANT integer := 2000;
  tables CONSTANT text[] := '{inode_history, entry_history, extent_history, xattr_history}';
  -- Read by each statement that deletes, as history may be switched on at any moment.
  floor CONSTANT text := 'coalesce((SELECT history_from FROM volume WHERE id = $1 AND history IS NOT NULL), latest())';
  e expiry;
  t text;
  last bigint;
  border bigint;
  count bigint;
  total bigint := 0;
  is_clear boolean := true;
BEGIN
  PERFORM set_config('synchronous_commit', 'off', true);
  SELECT * INTO e FROM expiry WHERE volume_id = p_volume LIMIT 1 FOR UPDATE;
  IF NOT FOUND THEN
    RETURN NULL;
  END IF;
  last := e.upto;
  FOREACH t IN ARRAY tables LOOP
    EXECUTE format('SELECT until FROM %I WHERE volume_id = $1 AND until + 0 > $2 AND until + 0 <= least($3, %s)'
                   ' ORDER BY until + 0 OFFSET $4 LIMIT 1', t, floor)
       INTO border USING p_volume, e.after, last, batch;
    last := least(last, border);
  END LOOP;
  FOREACH t IN ARRAY tables LOOP
    EXECUTE format($delete$
      DELETE FROM %1$I WHERE in_shard(volume_id, $1) AND ctid = ANY (ARRAY(
        SELECT ctid FROM %1$I h
         WHERE volume_id = $1 AND until + 0 > $2 AND until + 0 <= least($3, %2$s)
           AND (SELECT true FROM snapshot
                 WHERE volume_id = $1 AND position >= h.since AND position < h.until LIMIT 1) IS NULL
         LIMIT $4))$delete$, t, floor)
      USING p_volume, e.after, last, 2 * batch;
    GET DIAGNOSTICS count = ROW_COUNT;
    total := total + count;
    is_clear := is_clear AND count < 2 * batch;
  END LOOP;
  IF is_clear AND last = e.upto THEN
    DELETE FROM expiry WHERE volume_id = p_volume AND id = e.id;
  ELSIF is_clear THEN
    UPDATE expiry SET after = last WHERE volume_id = p_volume AND id = e.id;
  END IF;
  RETURN total;
END
$_$;
CREATE FUNCTION pgnfs_store.feed_end(p_volume bigint, p_name text) RETURNS bigint
    LANGUAGE plpgsql STABLE
    AS $$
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
CREATE FUNCTION pgnfs_store.file_of_type(p_volume bigint, p_position bigint, p_names bytea[], p_type "char") RETURNS pgnfs_store.inode_version
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  file inode_version := find_file(p_volume, p_position, p_names);
BEGIN
  PERFORM require_type(file.type, p_type, p_names);
  RETURN file;
END
$$;
CREATE FUNCTION pgnfs_store.find_file(p_volume bigint, p_position bigint, p_names bytea[]) RETURNS pgnfs_store.inode_version
    LANGUAGE plpgsql STABLE
    AS $$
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
CREATE FUNCTION pgnfs_store.find_path(p_volume bigint, p_inode bigint) RETURNS bytea
    LANGUAGE sql STABLE
    AS $$
  WITH RECURSIVE up (parent, path) AS (
    (SELECT directory_id, '/'::bytea || name FROM entry
      WHERE volume_id = p_volume AND inode_id = p_inode LIMIT 1)
    UNION ALL
    SELECT i.parent, '/'::bytea || i.name || up.path
      FROM up, LATERAL (SELECT * FROM inode WHERE volume_id = p_volume AND id = up.parent LIMIT 1) i
     WHERE up.parent <> 1)
  SELECT path FROM up WHERE parent = 1
$$;
CREATE FUNCTION pgnfs_store.finish_directories(v bigint, x xid8) RETURNS void
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION pgnfs_store.finish_transaction() RETURNS trigger
    LANGUAGE plpgsql SECURITY DEFINER
    SET search_path TO 'pg_catalog', 'pgnfs_store', 'pg_temp'
    SET plan_cache_mode TO 'force_generic_plan'
    SET enable_seqscan TO 'off'
    SET enable_bitmapscan TO 'off'
    SET enable_indexscan TO 'on'
    SET jit TO 'off'
    SET standard_conforming_strings TO 'on'
    AS $$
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
CREATE FUNCTION pgnfs_store.finish_volume(v bigint, x xid8) RETURNS void
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION pgnfs_store.follow_moves(v bigint, x xid8) RETURNS void
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION pgnfs_store.follow_schedules(p_volume bigint, p_now bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  s schedule;
  seconds bigint;
  label text;
  expired text;
BEGIN
  FOR s IN SELECT * FROM schedule WHERE volume_id = p_volume LOOP
    seconds := s.every / 1000000000;
    label := format('every-%s-%s',
      CASE 0 WHEN seconds % 86400 THEN seconds / 86400 || 'd'
             WHEN seconds % 3600 THEN seconds / 3600 || 'h'
             WHEN seconds % 60 THEN seconds / 60 || 'm'
             ELSE seconds || 's' END,
      to_char(to_time(p_now - p_now % s.every) AT TIME ZONE 'UTC', 'YYYYMMDD"T"HH24MISS"Z"'));
    CONTINUE WHEN EXISTS (SELECT FROM snapshot WHERE volume_id = p_volume AND name = label);
    -- Old ones go only as a new one comes, so that the last is never lost.
    FOR expired IN SELECT name FROM snapshot
                    WHERE volume_id = p_volume AND schedule = s.every
                      AND time - time % s.every <= p_now - p_now % s.every - s.keep LOOP
      PERFORM forget_snapshot(p_volume, expired);
    END LOOP;
    PERFORM take_snapshot(p_volume, label, s.every, p_now);
  END LOOP;
END
$$;
CREATE FUNCTION pgnfs_store.forget_snapshot(p_volume bigint, p_name text) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  was bigint;
  following bigint;
BEGIN
  DELETE FROM snapshot WHERE volume_id = p_volume AND name = p_name RETURNING position INTO was;
  IF FOUND THEN
    SELECT min(position) INTO following FROM snapshot WHERE volume_id = p_volume AND position > was;
    PERFORM queue_expiry(p_volume, was, coalesce(following, latest() - 1));
  END IF;
END
$$;
CREATE FUNCTION pgnfs_store.inherited_acl(p_directory_acl bytea, p_type "char", p_mode integer) RETURNS bytea
    LANGUAGE sql IMMUTABLE STRICT
    AS $$
  SELECT acl_after_chmod(decode('00', 'hex') || string_agg(set_byte(bytes, 2, kept), '' ORDER BY place), p_mode)
    FROM acl_entries(p_directory_acl),
         LATERAL (SELECT CASE WHEN p_type <> 'd' THEN CASE WHEN flags & 1 = 1 THEN 0 END
                              WHEN flags & 6 = 6 THEN 0
                              WHEN flags & 2 = 2 THEN flags & 3
                              WHEN flags & 5 = 1 THEN 9 END) handed (kept)
   WHERE kept IS NOT NULL AND p_type <> 'l'
$$;
CREATE FUNCTION pgnfs_store.import_acl(f pgnfs_store.import_file, p_directory_acl bytea) RETURNS bytea
    LANGUAGE sql IMMUTABLE
    RETURN CASE WHEN (f).inherits THEN pgnfs_store.inherited_acl(p_directory_acl, (f).type, ((f).mode)::integer) ELSE (f).acl END;
CREATE FUNCTION pgnfs_store.import_acl_of(v bigint, p_directory bigint) RETURNS bytea
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  RETURN (SELECT acl FROM inode WHERE volume_id = v AND id = p_directory);
END
$$;
CREATE FUNCTION pgnfs_store.import_checksum(v bigint, p_blob bigint) RETURNS bytea
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  RETURN coalesce((SELECT checksum FROM blob
                    WHERE volume_id = v AND id = p_blob AND sha256(coalesce(plain, packed)) = checksum), '');
EXCEPTION WHEN data_corrupted THEN
  RETURN '';
END
$$;
CREATE FUNCTION pgnfs_store.import_clear(p_directory pgnfs_store.inode, p_names bytea[]) RETURNS "char"
    LANGUAGE plpgsql
    AS $$
DECLARE
  e entry := lock_entry(p_directory, p_names[cardinality(p_names)]);
  i inode;
BEGIN
  IF e.name IS NOT NULL THEN
    i := lock_file(e);
    IF i.type = 'd' THEN
      RETURN 'd';
    END IF;
    PERFORM unlink(e, i, p_names);
    PERFORM note_change(i, 'remove', p_names);
  END IF;
  RETURN NULL;
END
$$;
CREATE FUNCTION pgnfs_store.import_digest(v bigint, p_inode bigint, p_from bigint, p_to bigint) RETURNS bytea
    LANGUAGE sql STABLE
    AS $$
  SELECT sha256(coalesce(string_agg(
           int8send(x.start) || int4send(x.length) || int4send(x.blob_offset) || import_checksum(v, x.blob_id),
           '' ORDER BY x.start), ''))
    FROM extent x
   WHERE volume_id = v AND inode_id = p_inode AND start >= p_from AND start < p_to
$$;
CREATE FUNCTION pgnfs_store.import_directory(v bigint, p_names bytea[]) RETURNS pgnfs_store.inode
    LANGUAGE plpgsql
    AS $$
DECLARE
  number bigint := 1;
  child bigint;
  i inode;
BEGIN
  FOR depth IN 1..cardinality(p_names) LOOP
    SELECT inode_id INTO child FROM entry WHERE volume_id = v AND directory_id = number AND name = p_names[depth];
    IF NOT FOUND THEN
      i := import_hold(v, number);
      IF i.type <> 'd' THEN
        RETURN i;
      END IF;
      i := add_file(i, p_names[1:depth], 'd', '0755', NULL, NULL);
      child := i.id;
    END IF;
    number := child;
  END LOOP;
  RETURN import_hold(v, number);
END
$$;
CREATE FUNCTION pgnfs_store.import_discard(v bigint, p_path bytea) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  names bytea[] := split_path(p_path);
  e entry;
  i inode;
BEGIN
  IF (find_file(v, latest(), names)).type = 'f' THEN
    e := lock_entry(lock_parent(v, names, false), names[cardinality(names)]);
    i := lock_file(e);
    IF i.links = 1 THEN
      PERFORM import_replace_extents(i, 0, NULL);
    END IF;
    PERFORM remove_tree(e, names, false);
  END IF;
END
$$;
CREATE FUNCTION pgnfs_store.import_finish(v bigint, p_bytes bigint, p_files integer) RETURNS pgnfs_store.log
    LANGUAGE plpgsql
    AS $$
BEGIN
  INSERT INTO step (volume_id, inode_id, kind, bytes, files) VALUES (v, 1, 'import', p_bytes, p_files);
  PERFORM finish_volume(v, pg_current_xact_id());
  RETURN (SELECT l FROM log_end(v) l);
END
$$;
CREATE FUNCTION pgnfs_store.import_hold(v bigint, p_inode bigint) RETURNS pgnfs_store.inode
    LANGUAGE plpgsql
    AS $$
DECLARE
  i inode;
BEGIN
  SELECT * INTO i FROM inode WHERE volume_id = v AND id = p_inode FOR KEY SHARE;
  IF NOT FOUND THEN
    RAISE serialization_failure USING MESSAGE = 'others keep changing the directories that are imported';
  END IF;
  RETURN i;
END
$$;
CREATE FUNCTION pgnfs_store.import_link(v bigint, p_path bytea, p_existing bytea, p_max_links integer) RETURNS "char"
    LANGUAGE plpgsql
    AS $$
DECLARE
  names bytea[] := split_path(p_path);
  number bigint := (find_file(v, latest(), split_path(p_existing))).id;
  d inode;
  i inode;
BEGIN
  SELECT * INTO i FROM inode WHERE volume_id = v AND id = number AND type <> 'd' AND links > 0 FOR NO KEY UPDATE;
  IF i.id = (find_file(v, latest(), names)).id THEN
    RETURN NULL;
  ELSIF i.id IS NULL OR i.links >= p_max_links THEN
    RETURN '?';
  END IF;
  d := import_directory(v, names[1:cardinality(names) - 1]);
  IF d.type <> 'd' THEN
    RETURN d.type;
  ELSIF import_clear(d, names) IS NOT NULL THEN
    RETURN 'd';
  END IF;
  i.links := i.links + 1;
  -- It goes on recording its first name, under which the next run will look for it.
  IF i.name IS NULL THEN
    i.parent := d.id;
    i.name := names[cardinality(names)];
  END IF;
  IF NOT add_entry(d, names[cardinality(names)], nextval('cookies'), i) THEN
    RAISE serialization_failure USING MESSAGE = 'others keep taking the names that are imported';
  END IF;
  PERFORM save_inode(i);
  PERFORM note_change(i, 'create', names);
  RETURN NULL;
END
$$;
CREATE FUNCTION pgnfs_store.import_lock_partial(v bigint, f pgnfs_store.import_file, p_inode bigint) RETURNS pgnfs_store.inode
    LANGUAGE plpgsql
    AS $$
DECLARE
  i inode;
BEGIN
  SELECT * INTO i FROM inode WHERE volume_id = v AND id = p_inode FOR NO KEY UPDATE;
  RETURN CASE WHEN import_twin(v, f) = p_inode THEN i END;
END
$$;
CREATE FUNCTION pgnfs_store.import_merge_directory(added pgnfs_store.log, f pgnfs_store.import_file, p_is_new boolean, p_xattrs pgnfs_store.xattr[], p_max_xattrs integer, p_max_xattr_bytes integer) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  i inode;
  stored integer := 0;
  bytes bigint;
  next_acl bytea;
BEGIN
  SELECT * INTO STRICT i FROM inode WHERE volume_id = added.volume_id AND id = f.directory_id;
  next_acl := CASE WHEN p_is_new OR NOT f.inherits THEN import_acl(f, import_acl_of(i.volume_id, i.parent))
                   WHEN i.mode & 511 = f.mode & 511 THEN i.acl
                   ELSE acl_after_chmod(i.acl, f.mode) END;
  IF f.xattrs > 0 THEN
    WITH gone AS (
      DELETE FROM xattr x USING unnest(p_xattrs) n
       WHERE x.volume_id = i.volume_id AND x.inode_id = i.id
         AND n.inode_id = f.number AND n.name = x.name AND coalesce(n.value, '') <> x.value
      RETURNING x.*)
    INSERT INTO xattr_history SELECT *, added.position FROM gone WHERE since <= added.keep;
    WITH fresh AS (
      INSERT INTO xattr
      SELECT i.volume_id, i.id, name, coalesce(value, ''), added.position FROM unnest(p_xattrs) WHERE inode_id = f.number
          ON CONFLICT DO NOTHING
      RETURNING since)
    SELECT count(*) INTO stored FROM fresh;
    SELECT count(*), sum(length(name) + length(value)) INTO i.xattrs, bytes
      FROM xattr WHERE volume_id = i.volume_id AND inode_id = i.id;
    IF i.xattrs > p_max_xattrs OR bytes > p_max_xattr_bytes THEN
      PERFORM refuse('program_limit_exceeded', split_path(f.path),
                     'has no room for the imported extended attributes beside its own');
    END IF;
  END IF;
  IF stored > 0 OR (i.mode, i.uid, i.gid, i.acl) IS DISTINCT FROM (f.mode, f.uid, f.gid, next_acl) THEN
    SELECT f.mode, f.uid, f.gid, next_acl INTO i.mode, i.uid, i.gid, i.acl;
    PERFORM import_save_directory(added, i);
  END IF;
END
$$;
CREATE FUNCTION pgnfs_store.import_prepare(v bigint, p_files pgnfs_store.import_file[]) RETURNS TABLE(directory bigint, obstacle "char")
    LANGUAGE plpgsql
    AS $$
DECLARE
  f import_file;
  wanted bytea;
  known bytea;
  d inode;
  i inode;
BEGIN
  FOREACH f IN ARRAY p_files LOOP
    directory := NULL;
    obstacle := NULL;
    wanted := coalesce(substr(f.path, 1, length(f.path) - CASE f.type WHEN 'd' THEN 0 ELSE length(f.name) + 1 END), '');
    IF wanted IS DISTINCT FROM known THEN
      d := import_directory(v, split_path(wanted));
      known := wanted;
    END IF;
    IF d.type <> 'd' THEN
      obstacle := d.type;
    ELSIF f.type = 'd' THEN
      directory := d.id;
    ELSE
      SELECT * INTO i FROM inode
       WHERE volume_id = v
         AND id = (SELECT inode_id FROM entry WHERE volume_id = v AND directory_id = d.id AND name = f.name);
      IF NOT FOUND THEN
        directory := d.id;
      ELSIF NOT (import_resembles(i, f) AND i.used = f.used AND import_digest(v, i.id, 0, latest()) = f.digest) THEN
        obstacle := import_clear(d, split_path(f.path));
        directory := CASE WHEN obstacle IS NULL THEN d.id END;
      END IF;
    END IF;
    RETURN NEXT;
  END LOOP;
END
$$;
CREATE FUNCTION pgnfs_store.import_publish(p_volume text, i pgnfs_store.inode, p_partial bytea, f pgnfs_store.import_file) RETURNS "char"
    LANGUAGE plpgsql
    AS $$
BEGIN
  IF (find_file(i.volume_id, latest(), split_path(f.path))).type = 'd' THEN
    RETURN 'd';
  END IF;
  i.mode := f.mode;
  i.acl := import_acl(f, import_acl_of(i.volume_id, i.parent));
  PERFORM save_inode(i);
  PERFORM pgnfs.rename(p_volume, show_path(p_partial), show_path(f.path));
  PERFORM note_change(i, 'write', split_path(f.path));
  RETURN NULL;
END
$$;
CREATE FUNCTION pgnfs_store.import_replace_extents(i pgnfs_store.inode, p_from bigint, p_extents pgnfs_store.extent[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  growth bigint;
BEGIN
  WITH gone AS (DELETE FROM extent WHERE volume_id = i.volume_id AND inode_id = i.id AND start >= p_from RETURNING *),
       kept AS (INSERT INTO extent_history SELECT *, latest() FROM gone WHERE since < latest())
  SELECT (SELECT coalesce(sum(length), 0) FROM unnest(p_extents)) - coalesce(sum(length), 0) INTO growth FROM gone;
  INSERT INTO extent SELECT i.volume_id, i.id, start, blob_id, length, blob_offset, latest() FROM unnest(p_extents);
  INSERT INTO step (volume_id, inode_id, bytes, start) VALUES (i.volume_id, i.id, growth, p_from);
  i.used := i.used + growth;
  i.layout := i.layout + 1;
  PERFORM save_inode(i);
END
$$;
CREATE FUNCTION pgnfs_store.import_resembles(i pgnfs_store.inode, f pgnfs_store.import_file) RETURNS boolean
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  IF (i.type, i.size, i.mode, i.uid, i.gid, i.mtime, i.device, i.target, i.xattrs)
     IS DISTINCT FROM (f.type, f.size, f.mode, f.uid, f.gid, f.mtime, f.device, f.target, f.xattrs) THEN
    RETURN false;
  ELSIF i.links <> 1 AND (i.parent, i.name) IS DISTINCT FROM
        ((find_file(i.volume_id, latest(), trim_array(split_path(f.path), 1))).id, f.name) THEN
    RETURN false;
  ELSIF i.acl IS DISTINCT FROM import_acl(f, import_acl_of(i.volume_id, i.parent)) THEN
    RETURN false;
  END IF;
  RETURN i.xattrs = 0 OR import_xattr_digest(i.volume_id, i.id) = f.xattr_digest;
END
$$;
CREATE FUNCTION pgnfs_store.import_save_directory(added pgnfs_store.log, i pgnfs_store.inode) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  INSERT INTO inode_history SELECT *, added.position FROM inode
   WHERE volume_id = i.volume_id AND id = i.id AND since <= least(added.keep, added.position - 1);
  UPDATE inode
     SET mode = i.mode, uid = i.uid, gid = i.gid, atime = i.atime, mtime = i.mtime, xattrs = i.xattrs,
         acl = i.acl, ctime = added.time, change = greatest(change + 1, added.time), since = added.position
   WHERE volume_id = i.volume_id AND id = i.id;
  INSERT INTO touch VALUES (i.volume_id, added.position, i.id, '') ON CONFLICT DO NOTHING;
END
$$;
CREATE FUNCTION pgnfs_store.import_store(v bigint, p_files pgnfs_store.import_file[], p_extents pgnfs_store.extent[], p_xattrs pgnfs_store.xattr[], p_max_xattrs integer, p_max_xattr_bytes integer) RETURNS bigint[]
    LANGUAGE plpgsql
    AS $$
DECLARE
  ids bigint[] := ARRAY(SELECT CASE type WHEN 'd' THEN directory_id ELSE nextval('inode_ids') END FROM unnest(p_files));
  made bigint[] := ARRAY(SELECT inode_id FROM step WHERE volume_id = v AND xact = pg_current_xact_id() AND files > 0);
  places tid[];
  acls bytea[];
  added log;
  f import_file;
BEGIN
  WITH named AS (
    INSERT INTO entry
    SELECT v, directory_id, nextval('cookies'), ids[number], name, latest() FROM unnest(p_files) WHERE type <> 'd'
    RETURNING ctid AS place)
  SELECT array_agg(place) INTO places FROM named;
  INSERT INTO step (volume_id, inode_id, name, entries)
  SELECT v, directory_id, (array_agg(name))[1], count(*) FROM unnest(p_files) WHERE type <> 'd' GROUP BY directory_id;
  -- The feed may be switched on at any moment before the log is taken.
  INSERT INTO step (volume_id, inode_id, seen, kind, type, path)
  SELECT v, ids[number], (SELECT cursor FROM log_end(v)), kind, type, path
    FROM unnest(p_files), unnest(CASE WHEN used > 0 THEN '{create,write}' ELSE '{create}' END::text[]) kind
   WHERE type <> 'd';
  added := import_finish(v, (SELECT coalesce(sum(used), 0)::bigint FROM unnest(p_files)), coalesce(cardinality(places), 0));
  -- From the top down, and before the files, so that each inherits from an ACL that is in place.
  FOR f IN SELECT * FROM unnest(p_files) WHERE type = 'd' ORDER BY path NULLS FIRST LOOP
    PERFORM import_merge_directory(added, f, f.directory_id = ANY (made), p_xattrs, p_max_xattrs, p_max_xattr_bytes);
  END LOOP;
  UPDATE entry SET since = added.position WHERE in_shard(volume_id, v) AND ctid = ANY (places);
  INSERT INTO touch SELECT v, added.position, directory_id, name FROM unnest(p_files) WHERE type <> 'd'
      ON CONFLICT DO NOTHING;
  -- Citus cannot ask a worker for one thing while it sends it the rows of another.
  acls := ARRAY(SELECT import_acl(n, import_acl_of(v, directory_id)) FROM unnest(p_files) n);
  INSERT INTO inode
  SELECT v, ids[number], random_bigint(), type, mode, 1, uid, gid, size, used, device, atime, mtime,
         added.time, added.time, added.time, directory_id, 0, 0, xattrs, NULL, target, name,
         acls[number], added.position
    FROM unnest(p_files) WHERE type <> 'd';
  INSERT INTO extent
  SELECT v, ids[inode_id], start, blob_id, length, blob_offset, added.position FROM unnest(p_extents);
  INSERT INTO xattr
  SELECT v, ids[inode_id], name, coalesce(value, ''), added.position FROM unnest(p_xattrs)
   WHERE (p_files[inode_id]).type <> 'd';
  RETURN ids;
END
$$;
CREATE FUNCTION pgnfs_store.import_times(v bigint, p_ids bigint[], p_atimes bigint[], p_mtimes bigint[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  added log;
  i inode;
BEGIN
  PERFORM FROM inode WHERE volume_id = v AND id = ANY (p_ids) FOR KEY SHARE;
  added := import_finish(v, 0, 0);
  FOR n IN 1..cardinality(p_ids) LOOP
    SELECT * INTO i FROM inode WHERE volume_id = v AND id = p_ids[n];
    IF FOUND AND i.mtime <> p_mtimes[n] THEN
      i.atime := p_atimes[n];
      i.mtime := p_mtimes[n];
      PERFORM import_save_directory(added, i);
    END IF;
  END LOOP;
END
$$;
CREATE FUNCTION pgnfs_store.import_twin(v bigint, f pgnfs_store.import_file) RETURNS bigint
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  number bigint := (find_file(v, latest(), split_path(f.path))).id;
  i inode;
BEGIN
  SELECT * INTO i FROM inode WHERE volume_id = v AND id = number;
  RETURN CASE WHEN import_resembles(i, f) THEN number END;
END
$$;
CREATE FUNCTION pgnfs_store.import_xattr_digest(v bigint, p_inode bigint) RETURNS bytea
    LANGUAGE sql STABLE
    AS $$
  SELECT sha256(coalesce(string_agg(sha256(name) || sha256(value), '' ORDER BY name), ''))
    FROM xattr WHERE volume_id = v AND inode_id = p_inode
$$;
CREATE FUNCTION pgnfs_store.in_shard(volume_id bigint, p_volume bigint) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    RETURN true;
CREATE FUNCTION pgnfs_store.is_at(p bigint, since bigint, until bigint, is_live boolean) RETURNS boolean
    LANGUAGE sql IMMUTABLE
    RETURN ((since <= p) AND (is_live OR (until > p)));
CREATE FUNCTION pgnfs_store.is_kept(p_volume bigint, p_position bigint) RETURNS boolean
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  RETURN EXISTS (SELECT FROM snapshot WHERE volume_id = p_volume AND position = p_position)
      OR EXISTS (SELECT FROM volume WHERE id = p_volume AND history IS NOT NULL AND history_from <= p_position);
END
$$;
CREATE FUNCTION pgnfs_store.is_served(p_volume bigint) RETURNS boolean
    LANGUAGE sql
    AS $$
  SELECT EXISTS (SELECT FROM server
                  WHERE name = (SELECT server FROM the_volume(p_volume))
                    AND NOT pg_try_advisory_xact_lock_shared(token))
$$;
CREATE FUNCTION pgnfs_store.is_shared(p_volume bigint, p_inode bigint, p_stripe bigint, p_blobs bigint[], p_since bigint) RETURNS boolean
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  RETURN EXISTS (SELECT FROM snapshot WHERE volume_id = p_volume AND position >= p_since AND schedule IS NULL)
      OR EXISTS (SELECT FROM extent_history WHERE volume_id = p_volume AND blob_id = ANY (p_blobs))
      OR EXISTS (SELECT FROM extent WHERE volume_id = p_volume AND blob_id = ANY (p_blobs)
                    AND (inode_id, start >> 20) <> (p_inode, p_stripe));
END
$$;
CREATE FUNCTION pgnfs_store.join_path(p_names bytea[]) RETURNS bytea
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT '/'::bytea || coalesce(string_agg(name, '/' ORDER BY n), '')
    FROM unnest(p_names) WITH ORDINALITY parts (name, n)
$$;
CREATE FUNCTION pgnfs_store.keep_rows(p_log pgnfs_store.log, p_inodes bigint[], p_entries pgnfs_store.entry[], p_extents pgnfs_store.extent[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  number bigint;
  e entry;
  x extent;
BEGIN
  FOREACH number IN ARRAY coalesce(p_inodes, '{}') LOOP
    INSERT INTO inode_history SELECT *, p_log.position FROM inode
     WHERE volume_id = p_log.volume_id AND id = number AND since <= p_log.keep;
  END LOOP;
  FOREACH e IN ARRAY coalesce(p_entries, '{}') LOOP
    INSERT INTO entry_history SELECT *, p_log.position FROM entry
     WHERE volume_id = e.volume_id AND directory_id = e.directory_id AND name = e.name AND since <= p_log.keep;
  END LOOP;
  FOREACH x IN ARRAY coalesce(p_extents, '{}') LOOP
    INSERT INTO extent_history SELECT *, p_log.position FROM extent
     WHERE volume_id = x.volume_id AND inode_id = x.inode_id AND start = x.start AND since <= p_log.keep;
  END LOOP;
END
$$;
CREATE FUNCTION pgnfs_store.lock_entry(p_directory pgnfs_store.inode, p_name bytea) RETURNS pgnfs_store.entry
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION pgnfs_store.lock_file(e pgnfs_store.entry) RETURNS pgnfs_store.inode
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION pgnfs_store.lock_parent(p_volume bigint, p_names bytea[], p_makes boolean) RETURNS pgnfs_store.inode
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION pgnfs_store.log_end(p_volume bigint) RETURNS SETOF pgnfs_store.log
    LANGUAGE sql STABLE
    AS $$SELECT * FROM log WHERE volume_id = p_volume ORDER BY position DESC LIMIT 1$$;
CREATE FUNCTION pgnfs_store.may_use(p_volume bigint, p_writes boolean) RETURNS boolean
    LANGUAGE plpgsql STABLE
    AS $$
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
CREATE FUNCTION pgnfs_store.move_volume(p_volume bigint, p_server text, p_now bigint) RETURNS void
    LANGUAGE plpgsql
    AS $_$
DECLARE
  added log;
  was text;
BEGIN
  IF p_server = (SELECT server FROM volume WHERE id = p_volume) THEN
    RETURN;
  ELSIF NOT EXISTS (SELECT FROM server WHERE name = p_server) THEN
    RAISE undefined_object USING MESSAGE = format(
      'no server named %s has run on this database: start pgnfs serve --name %1$s first', p_server);
  END IF;
  added := append_log(p_volume, 'r', p_now);
  was := (SELECT server FROM volume WHERE id = p_volume);
  UPDATE volume SET server = p_server, arrival = added.position WHERE id = p_volume;
  -- Last, since that server's beats wait for this row.
  UPDATE server SET departures = departures + 1 WHERE name = was;
END
$_$;
CREATE FUNCTION pgnfs_store.moved_path(p_path bytea, p_from bytea, p_to bytea) RETURNS bytea
    LANGUAGE sql IMMUTABLE
    RETURN CASE WHEN (substr(p_path, 1, (length(p_from) + 1)) = (p_from || '\x2f'::bytea)) THEN (p_to || substr(p_path, (length(p_from) + 1))) ELSE p_path END;
CREATE FUNCTION pgnfs_store.names_in(v bigint, p bigint, p_after bigint, p_last bigint) RETURNS TABLE(directory_id bigint, inode_id bigint, type "char", is_newest boolean)
    LANGUAGE sql STABLE
    AS $$
  SELECT e.directory_id, e.inode_id, i.type, (i.parent = e.directory_id AND i.name = e.name) IS TRUE
    FROM entry_version e
    LEFT JOIN LATERAL (SELECT * FROM inode_version
                        WHERE volume_id = v AND id = e.inode_id AND is_at(p, since, until, is_live) LIMIT 1) i ON true
   WHERE e.volume_id = v AND e.directory_id > p_after AND e.directory_id <= p_last
     AND is_at(p, e.since, e.until, e.is_live)
$$;
CREATE FUNCTION pgnfs_store.note_change(p_file pgnfs_store.inode, p_kind text, p_names bytea[], p_old_names bytea[] DEFAULT NULL::bytea[]) RETURNS void
    LANGUAGE sql
    AS $$
  INSERT INTO step (volume_id, inode_id, seen, kind, type, path, old_path)
  VALUES (p_file.volume_id, p_file.id,
          (SELECT cursor FROM log_end(p_file.volume_id)), p_kind, p_file.type, join_path(p_names),
          CASE WHEN p_old_names IS NOT NULL THEN join_path(p_old_names) END)
$$;
CREATE FUNCTION pgnfs_store.to_nanos(p_time timestamp with time zone) RETURNS bigint
    LANGUAGE sql STABLE
    RETURN (GREATEST(LEAST((EXTRACT(epoch FROM p_time) * '1000000000'::numeric), (pgnfs_store.latest())::numeric), ((- pgnfs_store.latest()))::numeric))::bigint;
CREATE FUNCTION pgnfs_store.now_nanos() RETURNS bigint
    LANGUAGE sql
    RETURN pgnfs_store.to_nanos(clock_timestamp());
CREATE FUNCTION pgnfs_store.obtain_file(p_volume bigint, p_names bytea[], p_type "char", p_may_exist boolean, p_mode text, p_uid bigint, p_gid bigint, OUT file pgnfs_store.inode, OUT is_new boolean) RETURNS record
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION pgnfs_store.out_of_step(anyelement) RETURNS anyelement
    LANGUAGE plpgsql
    AS $$
BEGIN
  RAISE serialization_failure USING MESSAGE = 'a row is not as the writer expected';
END
$$;
CREATE FUNCTION pgnfs_store.parse_mode(p_mode text) RETURNS integer
    LANGUAGE plpgsql IMMUTABLE STRICT
    AS $_$
DECLARE
  digits integer;
BEGIN
  IF p_mode COLLATE "C" !~ '^0?[0-7]{3,4}$' THEN
    RAISE invalid_parameter_value USING MESSAGE = format('a mode is octal, such as 0640, not %s', p_mode);
  END IF;
  digits := p_mode::integer;
  RETURN digits / 1000 * 512 + digits / 100 % 10 * 64 + digits / 10 % 10 * 8 + digits % 10;
END
$_$;
CREATE FUNCTION pgnfs_store.parse_name(p_text text) RETURNS bytea
    LANGUAGE plpgsql STABLE
    AS $$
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
CREATE FUNCTION pgnfs_store.parse_path(p_path text) RETURNS bytea[]
    LANGUAGE plpgsql STABLE
    AS $$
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
CREATE FUNCTION pgnfs_store.path_at(v bigint, p bigint, p_inode bigint) RETURNS text
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  names bytea[] := '{}';
  passed bigint[] := '{}';
  number bigint := p_inode;
  e entry_version;
BEGIN
  WHILE number <> 1 LOOP
    SELECT n.* INTO e FROM inode_version i, LATERAL (
      SELECT * FROM entry_version
       WHERE volume_id = v AND directory_id = i.parent AND name = i.name AND is_at(p, since, until, is_live) LIMIT 1) n
     WHERE i.volume_id = v AND i.id = number AND is_at(p, i.since, i.until, i.is_live) AND n.inode_id = number;
    IF NOT FOUND THEN
      SELECT * INTO e FROM entry_version
       WHERE volume_id = v AND inode_id = number AND is_at(p, since, until, is_live) LIMIT 1;
    END IF;
    IF NOT FOUND OR number = ANY (passed) THEN
      RETURN NULL;
    END IF;
    passed := passed || number;
    names := e.name || names;
    number := e.directory_id;
  END LOOP;
  RETURN show_path(join_path(names));
END
$$;
CREATE FUNCTION pgnfs_store.pieces(p_file pgnfs_store.inode_version, p_position bigint, p_from bigint, p_to bigint) RETURNS SETOF bytea
    LANGUAGE plpgsql STABLE
    AS $$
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
CREATE FUNCTION pgnfs_store.place_rows(p_row pgnfs_store.log, x xid8) RETURNS void
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION pgnfs_store.place_snapshots(p_row pgnfs_store.log) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  UPDATE snapshot
     SET position = p_row.position, change_set = p_row.change_set, time = p_row.time,
         used_bytes = p_row.used_bytes, used_files = p_row.used_files
   WHERE volume_id = p_row.volume_id AND position IS NULL;
  PERFORM apply_settings(p_row);
END
$$;
CREATE FUNCTION pgnfs_store.position_at(p_volume bigint, p_time bigint) RETURNS bigint
    LANGUAGE plpgsql STABLE
    AS $$
DECLARE
  low bigint := (SELECT min(position) FROM log WHERE volume_id = p_volume);
  high bigint := (SELECT max(position) FROM log WHERE volume_id = p_volume);
  middle bigint;
  answer bigint;
BEGIN
  WHILE low <= high LOOP
    middle := low + (high - low) / 2;
    IF (SELECT time <= p_time FROM log WHERE volume_id = p_volume AND position = middle) THEN
      answer := middle;
      low := middle + 1;
    ELSE
      high := middle - 1;
    END IF;
  END LOOP;
  RETURN answer;
END
$$;
CREATE FUNCTION pgnfs_store.position_of(p_volume bigint, p_as_of text) RETURNS bigint
    LANGUAGE plpgsql STABLE
    AS $$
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
CREATE FUNCTION pgnfs_store.position_of_instant(p_volume bigint, p_time bigint, p_now bigint) RETURNS bigint
    LANGUAGE sql STABLE
    AS $$
  SELECT position
    FROM the_volume(p_volume),
         position_at(id, CASE WHEN p_time % 1000 = 0 THEN p_time + 999 ELSE p_time END) position
   WHERE p_time BETWEEN p_now - history AND p_now AND position >= history_from
$$;
CREATE FUNCTION pgnfs_store.prune_for_server(p_volume bigint, p_now bigint) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
DECLARE
  tip log := (SELECT l FROM log_end(p_volume) l);
  first bigint := (SELECT min(position) FROM log WHERE volume_id = p_volume);
  feed_was bigint := (SELECT feed_from FROM volume WHERE id = p_volume);
  pruned bigint;
BEGIN
  IF EXISTS (SELECT FROM the_volume(p_volume) v JOIN server s ON s.name = v.server WHERE token IS NOT NULL) THEN
    RETURN NULL;
  END IF;
  pruned := prune_log(p_volume, first, tip.position - 5000, tip.position, tip.change_set, p_now) - first;
  PERFORM expire_changes(p_volume, p_now);
  RETURN nullif(greatest(pruned, 0) + (SELECT feed_from - feed_was FROM volume WHERE id = p_volume), 0);
END
$$;
CREATE FUNCTION pgnfs_store.prune_log(p_volume bigint, p_from bigint, p_before bigint, p_last bigint, p_change_set bigint, p_now bigint) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
DECLARE
  first bigint := least(p_before, window_start(p_volume, p_now));
BEGIN
  PERFORM FROM log WHERE volume_id = p_volume AND position = p_last AND change_set = p_change_set;
  IF NOT FOUND THEN
    RETURN 0;
  END IF;
  -- A window that was shortened may leave millions, which take several calls.
  first := least(first, 100000 + (SELECT min(position) FROM log WHERE volume_id = p_volume AND position >= p_from));
  DELETE FROM log WHERE volume_id = p_volume AND position >= p_from AND position < first;
  DELETE FROM touch WHERE volume_id = p_volume AND position >= p_from AND position < p_before;
  RETURN first;
END
$$;
CREATE FUNCTION pgnfs_store.purge_volume(p_volume bigint) RETURNS bigint
    LANGUAGE plpgsql
    AS $_$
DECLARE
  t regclass;
  count bigint;
  bytes bigint;
BEGIN
  PERFORM set_config('synchronous_commit', 'off', true);
  PERFORM FROM volume WHERE id = p_volume AND name IS NULL FOR UPDATE;
  -- An SQL transaction that is still open may have locked any of the rows.
  IF NOT FOUND OR NOT pg_try_advisory_xact_lock(~p_volume) THEN
    RETURN NULL;
  END IF;
  -- The log goes first, so that nobody takes what is left for a volume.
  FOR t IN SELECT attrelid FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
            WHERE attname = 'volume_id' AND relkind = 'r' AND relname <> 'blob'
              AND relnamespace = 'pgnfs_store'::regnamespace
            ORDER BY relname <> 'log' LOOP
    EXECUTE format('DELETE FROM %1$s WHERE in_shard(volume_id, $1)'
                   ' AND ctid = ANY (ARRAY(SELECT ctid FROM %1$s WHERE volume_id = $1 LIMIT 10000))', t)
      USING p_volume;
    GET DIAGNOSTICS count = ROW_COUNT;
    IF count = 10000 THEN
      RETURN 0;
    END IF;
  END LOOP;
  WITH first AS (
         SELECT id, size, sum(size) OVER (ORDER BY id) - size AS before
           FROM (SELECT id, size FROM blob_use WHERE volume_id = p_volume ORDER BY id LIMIT 5000) few),
       gone AS (DELETE FROM blob
                 WHERE volume_id = p_volume AND id <= (SELECT max(id) FROM first WHERE before < 33554432))
  SELECT sum(size) INTO bytes FROM first WHERE before < 33554432;
  IF bytes IS NULL THEN
    DELETE FROM volume WHERE id = p_volume;
  END IF;
  PERFORM pg_stat_force_next_flush();
  RETURN bytes;
END
$_$;
CREATE FUNCTION pgnfs_store.queue_expiry(p_volume bigint, p_after bigint, p_upto bigint) RETURNS void
    LANGUAGE sql
    AS $$ INSERT INTO expiry VALUES (p_volume, random_bigint(), p_after, p_upto) $$;
CREATE FUNCTION pgnfs_store.random_bigint() RETURNS bigint
    LANGUAGE sql
    RETURN ((('x'::text || "left"(encode(sha256(uuid_send(gen_random_uuid())), 'hex'::text), 16)))::bit(64))::bigint;
CREATE FUNCTION pgnfs_store.read_range(p_file pgnfs_store.inode_version, p_position bigint, p_from bigint, p_to bigint) RETURNS bytea
    LANGUAGE sql STABLE
    AS $$
  SELECT coalesce(string_agg(piece, ''), '') FROM pieces(p_file, p_position, p_from, p_to) piece
$$;
CREATE FUNCTION pgnfs_store.refuse(p_state text, p_names bytea[], p_problem text) RETURNS void
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  RAISE USING ERRCODE = p_state, MESSAGE = format('%s %s', show_path(join_path(p_names)), p_problem);
END
$$;
CREATE FUNCTION pgnfs_store.release_history(p_volume bigint, p_now bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  was bigint;
  start bigint;
  pin bigint;
BEGIN
  FOR pin IN SELECT holder FROM snapshot WHERE volume_id = p_volume AND holder IS NOT NULL LOOP
    IF pg_try_advisory_xact_lock_shared(pin) THEN
      PERFORM drop_pin(p_volume, pin, p_now);
    END IF;
  END LOOP;
  SELECT history_from INTO was FROM volume WHERE id = p_volume AND history IS NOT NULL
     FOR NO KEY UPDATE SKIP LOCKED;
  start := window_start(p_volume, p_now);
  IF start > was THEN
    UPDATE volume SET history_from = start WHERE id = p_volume;
    PERFORM queue_expiry(p_volume, was, start);
  END IF;
END
$$;
CREATE FUNCTION pgnfs_store.release_reserve() RETURNS void
    LANGUAGE sql
    SET lock_timeout TO '1s'
    AS $$TRUNCATE reserve$$;
CREATE FUNCTION pgnfs_store.remove_tree(e pgnfs_store.entry, p_names bytea[], p_recursive boolean) RETURNS void
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION pgnfs_store.replace_stripe(p_extents pgnfs_store.extent[], p_count integer, p_newest bigint, p_now bigint) RETURNS boolean
    LANGUAGE plpgsql
    AS $$
DECLARE
  v bigint := p_extents[1].volume_id;
  number bigint := p_extents[1].inode_id;
  first bigint := p_extents[1].start & ~1048575::bigint;
  last bigint := first | 1048575;
  added log;
BEGIN
  PERFORM end_uploads(v, ARRAY(SELECT blob_id FROM unnest(p_extents)));
  IF NOT pg_try_advisory_xact_lock_shared(~v) THEN
    RETURN false;
  END IF;
  PERFORM FROM inode WHERE volume_id = v AND id = number FOR NO KEY UPDATE SKIP LOCKED;
  IF NOT FOUND OR NOT (
    SELECT count(*) = p_count AND max(since) = p_newest
      FROM extent WHERE volume_id = v AND inode_id = number AND start BETWEEN first AND last)
  THEN
    RETURN false;
  END IF;
  -- Nobody can commit to the volume while we hold the log, so better to fail than to queue for long.
  PERFORM set_config('lock_timeout', '100ms', true);
  added := append_log(v, 's', p_now);
  WITH gone AS (DELETE FROM extent WHERE volume_id = v AND inode_id = number AND start BETWEEN first AND last
                RETURNING *)
  INSERT INTO extent_history SELECT *, added.position FROM gone WHERE since <= added.keep;
  INSERT INTO extent SELECT v, number, start, blob_id, length, 0, added.position FROM unnest(p_extents);
  UPDATE inode SET layout = layout + 1 WHERE volume_id = v AND id = number;
  INSERT INTO touch VALUES (v, added.position, number, '');
  RETURN true;
END
$$;
CREATE FUNCTION pgnfs_store.require_room(p_volume bigint, p_used_bytes bigint, p_used_files bigint, p_added_bytes bigint, p_added_files bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION pgnfs_store.require_room_for_step(p_volume bigint, p_bytes bigint, p_files integer) RETURNS void
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION pgnfs_store.require_room_for_steps(tip pgnfs_store.log, x xid8) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  added_bytes bigint;
  added_files bigint;
BEGIN
  SELECT sum(bytes) - coalesce(sum(orphaned), 0), sum(files) - count(orphaned) INTO added_bytes, added_files
    FROM step WHERE volume_id = tip.volume_id AND xact = x;
  PERFORM require_room(tip.volume_id, tip.used_bytes, tip.used_files, added_bytes, added_files);
END
$$;
CREATE FUNCTION pgnfs_store.require_type(p_type "char", p_wanted "char", p_names bytea[]) RETURNS void
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  IF p_type IS NULL THEN
    PERFORM refuse('undefined_file', p_names, 'does not exist');
  ELSIF p_type <> p_wanted THEN
    PERFORM refuse('wrong_object_type', p_names,
      CASE p_wanted WHEN 'd' THEN 'is not a directory' ELSE 'is not a regular file' END);
  END IF;
END
$$;
CREATE FUNCTION pgnfs_store.restore_snapshot(p_volume bigint, p_name text, p_backup text, p_now bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  v bigint := p_volume;
  s snapshot;
  added log;
  r remnant;
  next_change bigint;
BEGIN
  -- Open SQL writers end first. Waiting for them later, with the log held, would stop NFS too.
  -- New ones queue behind us, so we soon give up, and the caller tries again.
  PERFORM set_config('lock_timeout', '250ms', true);
  PERFORM pg_advisory_xact_lock(~v);
  PERFORM set_config('lock_timeout', '0', true);
  PERFORM take_snapshot(v, p_backup, NULL, p_now);
  s := existing_snapshot(v, p_name);
  added := append_log(v, 'r', p_now);
  FOR r IN SELECT * FROM remnant WHERE volume_id = v LOOP
    PERFORM clear_remnant(r, NULL);
  END LOOP;
  -- A row that is older than the snapshot is the same on both sides.
  WITH gone AS (DELETE FROM inode WHERE volume_id = v AND since > s.position RETURNING *),
       kept AS (INSERT INTO inode_history SELECT *, added.position FROM gone)
  SELECT greatest(max(change) + 1, added.time) INTO next_change FROM gone;
  WITH gone AS (DELETE FROM entry WHERE volume_id = v AND since > s.position RETURNING *)
  INSERT INTO entry_history SELECT *, added.position FROM gone;
  WITH gone AS (DELETE FROM extent WHERE volume_id = v AND since > s.position RETURNING *)
  INSERT INTO extent_history SELECT *, added.position FROM gone;
  WITH gone AS (DELETE FROM xattr WHERE volume_id = v AND since > s.position RETURNING *)
  INSERT INTO xattr_history SELECT *, added.position FROM gone;
  -- The change time and attribute move on, or clients would keep what they have cached.
  INSERT INTO inode
  SELECT v, id, generation, type, mode, links, uid, gid, size, used, device, atime, mtime,
         added.time, birth_time, greatest(next_change, change + 1), parent, entries, layout, xattrs,
         NULL, target, name, acl, added.position
    FROM inode_history WHERE volume_id = v AND since <= s.position AND until > s.position;
  INSERT INTO entry
  SELECT v, directory_id, cookie, inode_id, name, added.position
    FROM entry_history WHERE volume_id = v AND since <= s.position AND until > s.position;
  INSERT INTO extent
  SELECT v, inode_id, start, blob_id, length, blob_offset, added.position
    FROM extent_history WHERE volume_id = v AND since <= s.position AND until > s.position;
  INSERT INTO xattr
  SELECT v, inode_id, name, value, added.position
    FROM xattr_history WHERE volume_id = v AND since <= s.position AND until > s.position;
  DELETE FROM orphan WHERE volume_id = v;
  INSERT INTO orphan SELECT v, id FROM inode WHERE volume_id = v AND links = 0;
  IF added.feed THEN
    added.cursor := added.cursor + 1;
    INSERT INTO change VALUES (v, added.cursor, added.time, 1, 'restore', 'd', '/', NULL);
    PERFORM announce_changes(v);
  END IF;
  UPDATE log SET used_bytes = s.used_bytes, used_files = s.used_files, cursor = added.cursor
   WHERE volume_id = v AND position = added.position;
END
$$;
CREATE FUNCTION pgnfs_store.save_inode(i pgnfs_store.inode) RETURNS void
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION pgnfs_store.set_policy(p_volume bigint, p_max_bytes bigint, p_max_files bigint, p_compression text, p_dedup boolean, p_now bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  PERFORM append_log(p_volume, 's', p_now);
  UPDATE volume
     SET max_bytes = coalesce(p_max_bytes, max_bytes), max_files = coalesce(p_max_files, max_files),
         compression = coalesce(p_compression, compression), dedup = coalesce(p_dedup, dedup)
   WHERE id = p_volume;
END
$$;
CREATE FUNCTION pgnfs_store.set_retention(p_volume bigint, p_history bigint, p_feed bigint, p_now bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
DECLARE
  added log := append_log(p_volume, 's', p_now);
  was bigint;
BEGIN
  SELECT history_from INTO was
    FROM volume WHERE id = p_volume AND history IS NOT NULL AND p_history = 0 FOR NO KEY UPDATE;
  IF FOUND THEN
    PERFORM queue_expiry(p_volume, was, added.position);
  END IF;
  UPDATE volume
     SET history = nullif(coalesce(p_history, history), 0),
         history_from = CASE WHEN history IS NULL THEN added.position ELSE history_from END,
         feed = nullif(coalesce(p_feed, feed), 0),
         -- The changes from here on go unrecorded, so no cursor that was given out may go on.
         feed_from = CASE WHEN p_feed = 0 AND feed IS NOT NULL THEN added.cursor + 1 ELSE feed_from END
   WHERE id = p_volume;
  IF p_feed = 0 THEN
    DELETE FROM change WHERE volume_id = p_volume;
  END IF;
  PERFORM apply_settings(added);
END
$$;
CREATE FUNCTION pgnfs_store.to_text(p_bytes bytea) RETURNS text
    LANGUAGE plpgsql STABLE STRICT
    AS $$
BEGIN
  RETURN convert_from(p_bytes, 'UTF8');
EXCEPTION WHEN character_not_in_repertoire OR untranslatable_character THEN
  RETURN (
    SELECT string_agg(CASE WHEN b BETWEEN 1 AND 127 THEN chr(b) ELSE E'\\x' || lpad(to_hex(b), 2, '0') END, '' ORDER BY n)
      FROM generate_series(0, length(p_bytes) - 1) n, get_byte(p_bytes, n) b);
END
$$;
CREATE FUNCTION pgnfs_store.show_name(p_name bytea) RETURNS text
    LANGUAGE sql STABLE
    RETURN CASE WHEN (strpos(encode(p_name, 'escape'::text), '\'::text) = 0) THEN encode(p_name, 'escape'::text) ELSE pgnfs_store.to_text(decode(replace(encode(p_name, 'escape'::text), '\\'::text, '\\\\'::text), 'escape'::text)) END;
CREATE FUNCTION pgnfs_store.show_path(p_path bytea) RETURNS text
    LANGUAGE sql STABLE STRICT
    AS $$
  SELECT string_agg(show_name(decode(part, 'escape')), '/' ORDER BY n)
    FROM string_to_table(encode(p_path, 'escape'), '/') WITH ORDINALITY parts (part, n)
$$;
CREATE FUNCTION pgnfs_store.show_xattrs(p_volume bigint, p_position bigint, p_inode bigint) RETURNS jsonb
    LANGUAGE plpgsql STABLE
    AS $$
BEGIN
  RETURN (SELECT jsonb_object_agg('user.' || show_name(name), show_name(value)) FROM xattr_version
           WHERE volume_id = p_volume AND inode_id = p_inode AND is_at(p_position, since, until, is_live));
END
$$;
CREATE FUNCTION pgnfs_store.signs_of(p_volume bigint) RETURNS TABLE(last bigint, outside bigint, has_schedule boolean, has_pin boolean, has_expiry boolean, has_remnants boolean)
    LANGUAGE sql STABLE
    AS $$
  SELECT (SELECT max(position) FROM log WHERE volume_id = p_volume),
         (SELECT outside FROM log WHERE volume_id = p_volume ORDER BY position DESC LIMIT 1),
         (SELECT true FROM schedule WHERE volume_id = p_volume LIMIT 1),
         (SELECT true FROM snapshot WHERE volume_id = p_volume AND holder IS NOT NULL LIMIT 1),
         (SELECT true FROM expiry WHERE volume_id = p_volume LIMIT 1),
         (SELECT true FROM remnant WHERE volume_id = p_volume LIMIT 1)
$$;
CREATE FUNCTION pgnfs_store.split_lines(p_bytes bytea) RETURNS SETOF text
    LANGUAGE plpgsql STABLE
    AS $$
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
CREATE FUNCTION pgnfs_store.split_path(p_path bytea) RETURNS bytea[]
    LANGUAGE sql IMMUTABLE
    AS $$
  SELECT ARRAY(SELECT decode(part, 'escape')
                 FROM string_to_table(encode(p_path, 'escape'), '/') part WHERE part <> '')
$$;
CREATE FUNCTION pgnfs_store.store_blob(p_volume bigint, p_codec integer, p_length integer, p_checksum bytea, p_data bytea, p_sums bytea DEFAULT NULL::bytea, p_id bigint DEFAULT NULL::bigint, p_may_compress boolean DEFAULT true) RETURNS bigint
    LANGUAGE plpgsql
    SET default_toast_compression TO 'pglz'
    AS $$
DECLARE
  v volume;
  number bigint;
  packs boolean;
BEGIN
  SELECT * INTO v FROM volume WHERE id = p_volume AND name IS NOT NULL;
  IF NOT FOUND THEN
    RAISE undefined_object USING MESSAGE = 'the volume has been deleted';
  END IF;
  IF v.dedup THEN
    number := equal_blob(p_volume, p_codec::smallint, p_checksum, p_data, p_sums);
    PERFORM FROM blob WHERE volume_id = p_volume AND id = number FOR KEY SHARE SKIP LOCKED;
    IF FOUND THEN
      RETURN number;
    END IF;
  END IF;
  number := p_id;
  IF number IS NULL THEN -- A worker of Citus has no such sequence, so it must not even be named there.
    number := nextval('blob_ids');
  END IF;
  packs := p_may_compress AND p_codec = 0 AND v.compression <> 'off' AND choose_lz4();
  INSERT INTO blob VALUES (p_volume, number, p_length, p_codec, v.dedup, p_checksum, nullif(p_sums, ''),
                           CASE WHEN NOT packs THEN p_data END, CASE WHEN packs THEN p_data END);
  RETURN number;
END
$$;
CREATE FUNCTION pgnfs_store.store_contents(p_volume text, p_path text, p_contents bytea, p_appends boolean, p_may_exist boolean, p_mode text, p_uid bigint, p_gid bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION pgnfs_store.sweep_blobs(p_volume bigint, p_after bigint, OUT last bigint, OUT has_more boolean, OUT seen bigint, OUT stored bigint, OUT held bigint, OUT freed bigint) RETURNS record
    LANGUAGE plpgsql
    AS $$
DECLARE
  dedups boolean := (SELECT dedup FROM volume WHERE id = p_volume);
  b blob_use;
  unused bigint[] := '{}';
  unindexed bigint[] := '{}';
  garbage bigint := 0;
BEGIN
  PERFORM set_config('synchronous_commit', 'off', true);
  SELECT 0, 0, 0, 0 INTO seen, stored, held, freed;
  FOR b IN SELECT * FROM blob_use WHERE volume_id = p_volume AND id > p_after ORDER BY id LIMIT 2000 LOOP
    last := b.id;
    seen := seen + 1;
    stored := stored + b.size;
    IF b.used_by IS NULL THEN
      unused := unused || b.id;
      garbage := garbage + b.size;
      EXIT WHEN garbage > 33554432;
    ELSIF b.used_by = 'history' THEN
      held := held + b.size;
    ELSIF dedups AND NOT b.indexed THEN
      unindexed := unindexed || b.id;
    END IF;
  END LOOP;
  -- A short batch ends the pass, or it would follow a writer for ever.
  has_more := seen = 2000 OR garbage > 33554432;
  IF unindexed <> '{}' THEN
    UPDATE blob SET indexed = true WHERE in_shard(volume_id, p_volume) AND ctid = ANY (ARRAY(
      SELECT ctid FROM blob WHERE volume_id = p_volume AND id = ANY (unindexed) FOR NO KEY UPDATE SKIP LOCKED));
  END IF;
  IF unused <> '{}' THEN
    -- Whoever adds a reference locks the blob. So once we have the lock, a new look is final.
    unused := ARRAY(SELECT id FROM blob WHERE volume_id = p_volume AND id = ANY (unused) FOR UPDATE SKIP LOCKED);
    SELECT array_agg(id), coalesce(sum(size), 0) INTO unused, freed
      FROM blob_use WHERE volume_id = p_volume AND id = ANY (unused) AND used_by IS NULL;
    DELETE FROM blob WHERE volume_id = p_volume AND id = ANY (unused);
    stored := stored - freed;
    PERFORM pg_stat_force_next_flush(); -- The next VACUUM is due by these counts.
  END IF;
END
$$;
CREATE FUNCTION pgnfs_store.table_counts(p_with_sizes boolean) RETURNS SETOF pgnfs_store.table_count
    LANGUAGE sql
    AS $$
  SELECT quote_ident(relname), pg_stat_get_live_tuples(oid), pg_stat_get_dead_tuples(oid),
         pg_stat_get_live_tuples(reltoastrelid), pg_stat_get_dead_tuples(reltoastrelid),
         pg_stat_get_mod_since_analyze(oid), CASE WHEN p_with_sizes THEN pg_total_relation_size(oid) END
    FROM pg_class
   WHERE relkind = 'r' AND relname <> 'reserve' AND oid = ANY (ARRAY(
         SELECT objid FROM pg_depend
          WHERE refclassid = 'pg_namespace'::regclass AND refobjid = 'pgnfs_store'::regnamespace
            AND classid = 'pg_class'::regclass))
$$;
CREATE FUNCTION pgnfs_store.take_pin(p_volume bigint, p_snapshot text, p_now bigint) RETURNS pgnfs_store.snapshot
    LANGUAGE plpgsql
    AS $$
DECLARE
  added log := append_log(p_volume, 's', p_now);
  pin snapshot;
BEGIN
  IF p_snapshot IS NOT NULL THEN
    pin := existing_snapshot(p_volume, p_snapshot);
  END IF;
  pin.volume_id := p_volume;
  pin.holder := random_bigint();
  pin.name := '.' || pin.holder;
  pin.cookie := 0;
  pin.schedule := NULL;
  PERFORM pg_advisory_lock(pin.holder);
  INSERT INTO snapshot SELECT (pin).*;
  PERFORM place_snapshots(added);
  SELECT * INTO pin FROM snapshot WHERE volume_id = p_volume AND name = pin.name;
  RETURN pin;
END
$$;
CREATE FUNCTION pgnfs_store.take_snapshot(p_volume bigint, p_name text, p_schedule bigint, p_now bigint) RETURNS void
    LANGUAGE plpgsql
    AS $$
BEGIN
  PERFORM add_snapshot(p_volume, p_name, p_schedule);
  PERFORM place_snapshots(append_log(p_volume, 's', p_now));
END
$$;
CREATE FUNCTION pgnfs_store.the_volume(p_volume bigint) RETURNS SETOF pgnfs_store.volume
    LANGUAGE sql STABLE
    AS $$SELECT * FROM volume WHERE id = p_volume$$;
CREATE FUNCTION pgnfs_store.to_time(p_nanos bigint) RETURNS timestamp with time zone
    LANGUAGE sql STABLE
    RETURN (to_timestamp(((p_nanos / 1000000000))::double precision) + ((((p_nanos % (1000000000)::bigint) / 1000))::double precision * '00:00:00.000001'::interval));
CREATE FUNCTION pgnfs_store.type_name(p_type "char") RETURNS text
    LANGUAGE sql IMMUTABLE
    RETURN CASE p_type WHEN 'f'::"char" THEN 'file'::text WHEN 'd'::"char" THEN 'directory'::text WHEN 'l'::"char" THEN 'symlink'::text WHEN 'b'::"char" THEN 'block device'::text WHEN 'c'::"char" THEN 'character device'::text WHEN 'p'::"char" THEN 'fifo'::text WHEN 's'::"char" THEN 'socket'::text ELSE NULL::text END;
CREATE FUNCTION pgnfs_store.unlink(e pgnfs_store.entry, i pgnfs_store.inode, p_names bytea[]) RETURNS void
    LANGUAGE plpgsql
    AS $$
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
CREATE FUNCTION pgnfs_store.untidy_stripes(p_volume bigint, p_after_inode bigint, p_after_start bigint, p_last_inode bigint, p_last_start bigint, p_settled bigint) RETURNS TABLE(inode bigint, stripe bigint)
    LANGUAGE sql STABLE
    AS $$
  SELECT inode_id, index
    FROM (SELECT inode_id, start >> 20 AS index, blob_id, sum(length) AS used, min(since) AS oldest,
                 max(since) AS newest, count(*) FILTER (WHERE start = last_end AND start % 1048576 > 0) AS seams
            FROM (SELECT *, lag(start + length) OVER (PARTITION BY inode_id ORDER BY start) AS last_end
                    -- In two parts, since only the first column of a row's bound ends an index scan.
                    FROM (SELECT * FROM extent
                           WHERE volume_id = p_volume AND (inode_id, start) > (p_after_inode, p_after_start)
                             AND inode_id < p_last_inode
                          UNION ALL
                          SELECT * FROM extent
                           WHERE volume_id = p_volume AND inode_id = p_last_inode AND start <= p_last_start
                             AND start > CASE WHEN p_after_inode = p_last_inode THEN p_after_start ELSE -1 END) r) x
           GROUP BY inode_id, index, blob_id) uses,
         (SELECT dedup FROM volume WHERE id = p_volume LIMIT 1) v,
         LATERAL (SELECT length, dedup AND used = length AND (
                           SELECT true FROM blob
                            WHERE volume_id = p_volume AND indexed AND checksum = b.checksum AND id + 0 < b.id
                            LIMIT 1) AS is_copy
                    FROM blob b WHERE volume_id = p_volume AND id = blob_id LIMIT 1) b
   GROUP BY inode_id, index, dedup
  HAVING CASE WHEN max(newest) > p_settled THEN false
              WHEN sum(seams) >= 128 OR bool_or(is_copy) THEN true
              -- Equal files give equal blobs only once both have no seam.
              WHEN sum(seams) >= CASE WHEN dedup THEN 1 ELSE 8 END OR sum(length) > 1.125 * sum(used) + 4096
              THEN NOT is_shared(p_volume, inode_id, index, array_agg(blob_id), min(oldest)) END
$$;
CREATE FUNCTION pgnfs_store.update_inodes(p_log pgnfs_store.log, p_inodes pgnfs_store.inode[], p_places tid[]) RETURNS text
    LANGUAGE plpgsql
    AS $$
DECLARE
  v bigint := p_log.volume_id;
  missing integer := cardinality(p_inodes);
  places text := '';
BEGIN
  LOOP
    -- The key is compared in a form that no index serves, so each row is fetched by its place.
    IF p_log.keep > 0 THEN
      INSERT INTO inode_history
      SELECT t.*, p_log.position FROM ROWS FROM (unnest(p_inodes), unnest(p_places)) i, inode t
       WHERE t.ctid = coalesce(i.unnest, (SELECT ctid FROM inode WHERE volume_id = v AND id = i.id))
         AND (t.volume_id = v AND t.id = i.id AND t.since <= p_log.keep AND t.since <> i.since) IS TRUE
         AND in_shard(t.volume_id, v);
    END IF;
    WITH updated AS (
      UPDATE inode t
         SET mode = i.mode, links = i.links, uid = i.uid, gid = i.gid, size = i.size, used = i.used,
             atime = i.atime, mtime = i.mtime, ctime = i.ctime, change = i.change, parent = i.parent,
             entries = i.entries, layout = i.layout, xattrs = i.xattrs, verifier = i.verifier,
             name = i.name, acl = i.acl, since = i.since
        FROM ROWS FROM (unnest(p_inodes), unnest(p_places)) i
       WHERE t.ctid = coalesce(i.unnest, (SELECT ctid FROM inode WHERE volume_id = v AND id = i.id))
         AND (t.volume_id = v AND t.id = i.id AND t.since <> i.since) IS TRUE AND in_shard(t.volume_id, v)
      RETURNING t.id::text || t.ctid::text AS place)
    SELECT missing - count(*), concat(places, string_agg(place, '')) INTO missing, places FROM updated;
    IF missing = 0 THEN
      RETURN places;
    ELSIF p_places IS NULL THEN
      RAISE no_data_found USING MESSAGE = 'an inode that the writer changed has no row';
    END IF;
    p_places := NULL; -- Somebody else has moved a row.
  END LOOP;
END
$$;
CREATE FUNCTION pgnfs_store.upload_blob(p_volume bigint, p_id bigint, p_codec integer, p_length integer, p_checksum bytea, p_data bytea, p_sums bytea, p_may_compress boolean, p_durable boolean) RETURNS bigint
    LANGUAGE plpgsql
    AS $$
DECLARE
  number bigint;
BEGIN
  PERFORM set_config('synchronous_commit', 'off', true) WHERE NOT p_durable;
  -- Equal bytes take turns, so that the second finds the first.
  PERFORM pg_advisory_xact_lock(hashint8(p_volume), hashtext(encode(p_checksum, 'hex')))
     FROM volume WHERE id = p_volume AND dedup;
  number := store_blob(p_volume, p_codec, p_length, p_checksum, p_data, p_sums, p_id, p_may_compress);
  INSERT INTO upload VALUES (p_volume, number, p_id);
  RETURN number;
END
$$;
CREATE FUNCTION pgnfs_store.users_of_blob(v bigint, p bigint, p_blob bigint) RETURNS TABLE(inode bigint, path text, is_past boolean, snapshot text)
    LANGUAGE sql STABLE
    AS $$
  SELECT inode_id, path_at(v, coalesce(s.position, seen), inode_id), seen <> p, CASE WHEN seen <> p THEN s.name END
    FROM (SELECT DISTINCT ON (inode_id) inode_id, since, least(p, until - 1) AS seen
            FROM (SELECT x.*, coalesce((SELECT position FROM remnant r
                                         WHERE r.volume_id = v AND r.inode_id = x.inode_id), latest()) AS until
                    FROM extent x
                  UNION ALL SELECT * FROM extent_history) uses
           WHERE volume_id = v AND blob_id = p_blob
           ORDER BY inode_id, until DESC) files
    LEFT JOIN LATERAL (
         SELECT name, position FROM snapshot
          WHERE volume_id = v AND position BETWEEN since AND seen AND seen <> p AND holder IS NULL
          ORDER BY position DESC LIMIT 1) s ON true
$$;
CREATE FUNCTION pgnfs_store.volume_for(p_name text, p_writes boolean) RETURNS bigint
    LANGUAGE plpgsql STABLE
    AS $$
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
CREATE FUNCTION pgnfs_store.window_start(p_volume bigint, p_now bigint) RETURNS bigint
    LANGUAGE sql STABLE
    AS $$
  SELECT greatest(history_from, position_at(id, p_now - history))
    FROM the_volume(p_volume) WHERE history IS NOT NULL
$$;
CREATE FUNCTION pgnfs_store.with_access(i pgnfs_store.inode, p_mode text, p_uid bigint, p_gid bigint) RETURNS pgnfs_store.inode
    LANGUAGE plpgsql IMMUTABLE
    AS $$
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
CREATE FUNCTION pgnfs_store.with_inherited_acl(i pgnfs_store.inode, p_directory_acl bytea) RETURNS pgnfs_store.inode
    LANGUAGE plpgsql IMMUTABLE
    AS $$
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
CREATE FUNCTION pgnfs_store.zeros(p_count bigint) RETURNS bytea
    LANGUAGE sql IMMUTABLE
    RETURN decode(repeat('00'::text, (LEAST(p_count, (1048576)::bigint))::integer), 'hex'::text);
CREATE VIEW pgnfs.files AS
 SELECT v.volume,
    f.path,
    f.name,
    f.type,
    f.size,
    f.mode,
    f.uid,
    f.gid,
    f.mtime,
    f.ctime,
    f.inode,
    f.xattrs
   FROM pgnfs.volumes() v(volume, writable),
    LATERAL pgnfs.tree(v.volume) f(volume, path, name, type, size, mode, uid, gid, mtime, ctime, inode, xattrs);
CREATE TABLE pgnfs_store.blob (
    volume_id bigint NOT NULL,
    id bigint NOT NULL,
    length integer NOT NULL,
    codec smallint NOT NULL,
    indexed boolean NOT NULL,
    checksum bytea NOT NULL,
    sums bytea,
    plain bytea,
    packed bytea
)
WITH (toast_tuple_target='4080', autovacuum_vacuum_scale_factor='0.1', autovacuum_vacuum_threshold='20000', autovacuum_analyze_threshold='20000', vacuum_truncate=off, autovacuum_vacuum_insert_threshold='-1', toast.autovacuum_vacuum_insert_threshold='-1', toast.autovacuum_vacuum_scale_factor='0.1', toast.autovacuum_vacuum_threshold='300000', toast.autovacuum_vacuum_cost_limit='2000', toast.vacuum_truncate=off);
ALTER TABLE ONLY pgnfs_store.blob ALTER COLUMN volume_id SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.blob ALTER COLUMN id SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.blob ALTER COLUMN length SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.blob ALTER COLUMN codec SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.blob ALTER COLUMN indexed SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.blob ALTER COLUMN checksum SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.blob ALTER COLUMN checksum SET STORAGE PLAIN;
ALTER TABLE ONLY pgnfs_store.blob ALTER COLUMN sums SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.blob ALTER COLUMN sums SET STORAGE PLAIN;
ALTER TABLE ONLY pgnfs_store.blob ALTER COLUMN plain SET STATISTICS 0;
ALTER TABLE ONLY pgnfs_store.blob ALTER COLUMN plain SET STORAGE EXTERNAL;
ALTER TABLE ONLY pgnfs_store.blob ALTER COLUMN packed SET STATISTICS 0;
CREATE SEQUENCE pgnfs_store.blob_ids
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE pgnfs_store.extent_history (
    volume_id bigint NOT NULL,
    inode_id bigint NOT NULL,
    start bigint NOT NULL,
    blob_id bigint NOT NULL,
    length integer NOT NULL,
    blob_offset integer NOT NULL,
    since bigint NOT NULL,
    until bigint NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.1', autovacuum_vacuum_threshold='20000', autovacuum_analyze_threshold='20000', vacuum_truncate=off);
ALTER TABLE ONLY pgnfs_store.extent_history ALTER COLUMN volume_id SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.extent_history ALTER COLUMN inode_id SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.extent_history ALTER COLUMN start SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.extent_history ALTER COLUMN blob_id SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.extent_history ALTER COLUMN length SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.extent_history ALTER COLUMN blob_offset SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.extent_history ALTER COLUMN since SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.extent_history ALTER COLUMN until SET STATISTICS 10;
CREATE TABLE pgnfs_store.upload (
    volume_id bigint NOT NULL,
    blob_id bigint NOT NULL,
    id bigint NOT NULL,
    "time" timestamp with time zone DEFAULT now() NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.1', autovacuum_vacuum_threshold='20000', autovacuum_analyze_threshold='20000', vacuum_truncate=off);
ALTER TABLE ONLY pgnfs_store.upload ALTER COLUMN volume_id SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.upload ALTER COLUMN blob_id SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.upload ALTER COLUMN id SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.upload ALTER COLUMN "time" SET STATISTICS 10;
CREATE VIEW pgnfs_store.blob_use AS
 SELECT b.volume_id,
    b.id,
    b.indexed,
    COALESCE(pg_column_size(b.plain), pg_column_size(b.packed), 0) AS size,
        CASE
            WHEN ( SELECT true
               FROM pgnfs_store.extent
              WHERE ((extent.volume_id = b.volume_id) AND (extent.blob_id = b.id))
             LIMIT 1) THEN 'file'::text
            WHEN ( SELECT true
               FROM pgnfs_store.extent_history
              WHERE ((extent_history.volume_id = b.volume_id) AND (extent_history.blob_id = b.id))
             LIMIT 1) THEN 'history'::text
            WHEN ( SELECT true
               FROM pgnfs_store.upload
              WHERE ((upload.volume_id = b.volume_id) AND (upload.blob_id = b.id))
             LIMIT 1) THEN 'upload'::text
            ELSE NULL::text
        END AS used_by
   FROM pgnfs_store.blob b;
CREATE TABLE pgnfs_store.client (
    server text NOT NULL,
    kind text NOT NULL,
    key bytea NOT NULL,
    uses_deny_modes boolean NOT NULL,
    lease_seconds integer NOT NULL,
    details bytea NOT NULL
);
CREATE TABLE pgnfs_store.entry_history (
    volume_id bigint NOT NULL,
    directory_id bigint NOT NULL,
    cookie bigint NOT NULL,
    inode_id bigint NOT NULL,
    name bytea NOT NULL,
    since bigint NOT NULL,
    until bigint NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.1', autovacuum_vacuum_threshold='20000', autovacuum_analyze_threshold='20000', vacuum_truncate=off);
ALTER TABLE ONLY pgnfs_store.entry_history ALTER COLUMN volume_id SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.entry_history ALTER COLUMN directory_id SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.entry_history ALTER COLUMN cookie SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.entry_history ALTER COLUMN inode_id SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.entry_history ALTER COLUMN name SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.entry_history ALTER COLUMN since SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.entry_history ALTER COLUMN until SET STATISTICS 10;
CREATE VIEW pgnfs_store.entry_version AS
 SELECT entry.volume_id,
    entry.directory_id,
    entry.cookie,
    entry.inode_id,
    entry.name,
    entry.since,
    pgnfs_store.latest() AS until,
    true AS is_live
   FROM pgnfs_store.entry
UNION ALL
 SELECT entry_history.volume_id,
    entry_history.directory_id,
    entry_history.cookie,
    entry_history.inode_id,
    entry_history.name,
    entry_history.since,
    entry_history.until,
    false AS is_live
   FROM pgnfs_store.entry_history;
CREATE TABLE pgnfs_store.expiry (
    volume_id bigint NOT NULL,
    id bigint NOT NULL,
    after bigint NOT NULL,
    upto bigint NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.1', autovacuum_vacuum_threshold='20000', autovacuum_analyze_threshold='20000', vacuum_truncate=off);
ALTER TABLE ONLY pgnfs_store.expiry ALTER COLUMN volume_id SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.expiry ALTER COLUMN id SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.expiry ALTER COLUMN after SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.expiry ALTER COLUMN upto SET STATISTICS 10;
CREATE VIEW pgnfs_store.extent_version AS
 SELECT extent.volume_id,
    extent.inode_id,
    extent.start,
    extent.blob_id,
    extent.length,
    extent.blob_offset,
    extent.since,
    pgnfs_store.latest() AS until,
    true AS is_live
   FROM pgnfs_store.extent
UNION ALL
 SELECT extent_history.volume_id,
    extent_history.inode_id,
    extent_history.start,
    extent_history.blob_id,
    extent_history.length,
    extent_history.blob_offset,
    extent_history.since,
    extent_history.until,
    false AS is_live
   FROM pgnfs_store.extent_history;
CREATE SEQUENCE pgnfs_store.inode_ids
    START WITH 2
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 1;
CREATE TABLE pgnfs_store.installation (
    is_only_row boolean DEFAULT true NOT NULL,
    handle_key bytea NOT NULL,
    CONSTRAINT installation_has_one_row CHECK (is_only_row)
);
CREATE TABLE pgnfs_store.orphan (
    volume_id bigint NOT NULL,
    inode_id bigint NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.1', autovacuum_vacuum_threshold='20000', autovacuum_analyze_threshold='20000', vacuum_truncate=off);
ALTER TABLE ONLY pgnfs_store.orphan ALTER COLUMN volume_id SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.orphan ALTER COLUMN inode_id SET STATISTICS 10;
CREATE UNLOGGED TABLE pgnfs_store.process_report (
    process bigint NOT NULL,
    server text NOT NULL,
    written timestamp with time zone NOT NULL,
    report text NOT NULL
);
CREATE TABLE pgnfs_store.reserve (
    filler name
)
WITH (autovacuum_enabled=off);
CREATE TABLE pgnfs_store.schedule (
    volume_id bigint NOT NULL,
    every bigint NOT NULL,
    keep bigint NOT NULL,
    CONSTRAINT schedule_keeps_a_snapshot CHECK (((every > 0) AND (keep >= every)))
)
WITH (autovacuum_vacuum_scale_factor='0.1', autovacuum_vacuum_threshold='20000', autovacuum_analyze_threshold='20000', vacuum_truncate=off);
ALTER TABLE ONLY pgnfs_store.schedule ALTER COLUMN volume_id SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.schedule ALTER COLUMN every SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.schedule ALTER COLUMN keep SET STATISTICS 10;
CREATE TABLE pgnfs_store.schema_history (
    installed_rank integer NOT NULL,
    version character varying(50),
    description character varying(200) NOT NULL,
    type character varying(20) NOT NULL,
    script character varying(1000) NOT NULL,
    checksum integer,
    installed_by character varying(100) NOT NULL,
    installed_on timestamp without time zone DEFAULT now() NOT NULL,
    execution_time integer NOT NULL,
    success boolean NOT NULL
);
CREATE TABLE pgnfs_store.seen (
    volume_id bigint NOT NULL,
    "position" bigint NOT NULL
)
WITH (fillfactor='50', autovacuum_vacuum_scale_factor='0.1', autovacuum_vacuum_threshold='20000', autovacuum_analyze_threshold='20000', vacuum_truncate=off);
ALTER TABLE ONLY pgnfs_store.seen ALTER COLUMN volume_id SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.seen ALTER COLUMN "position" SET STATISTICS 10;
CREATE TABLE pgnfs_store.server (
    name text NOT NULL,
    token bigint,
    beat bigint DEFAULT 0 NOT NULL,
    incarnation integer DEFAULT 0 NOT NULL,
    holder text,
    departures bigint DEFAULT 0 NOT NULL
)
WITH (fillfactor='10');
CREATE TABLE pgnfs_store.step (
    volume_id bigint NOT NULL,
    xact xid8 DEFAULT pg_current_xact_id() NOT NULL,
    number bigint NOT NULL,
    inode_id bigint NOT NULL,
    name bytea DEFAULT '\x'::bytea NOT NULL,
    entries integer DEFAULT 0 NOT NULL,
    links integer DEFAULT 0 NOT NULL,
    bytes bigint DEFAULT 0 NOT NULL,
    files integer DEFAULT 0 NOT NULL,
    orphaned bigint,
    start bigint,
    seen bigint,
    kind text,
    type "char",
    path bytea,
    old_path bytea
);
ALTER TABLE pgnfs_store.step ALTER COLUMN number ADD GENERATED ALWAYS AS IDENTITY (
    SEQUENCE NAME pgnfs_store.step_number_seq
    START WITH 1
    INCREMENT BY 1
    NO MINVALUE
    NO MAXVALUE
    CACHE 64
);
CREATE TABLE pgnfs_store.touch (
    volume_id bigint NOT NULL,
    "position" bigint NOT NULL,
    inode_id bigint NOT NULL,
    name bytea NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.1', autovacuum_vacuum_threshold='20000', autovacuum_analyze_threshold='20000', vacuum_truncate=off);
ALTER TABLE ONLY pgnfs_store.touch ALTER COLUMN volume_id SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.touch ALTER COLUMN "position" SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.touch ALTER COLUMN inode_id SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.touch ALTER COLUMN name SET STATISTICS 10;
CREATE TABLE pgnfs_store.unfinished (
    xact xid8 DEFAULT pg_current_xact_id() NOT NULL,
    volume_id bigint NOT NULL
);
CREATE TABLE pgnfs_store.upkeep (
    volume_id bigint NOT NULL,
    task text NOT NULL,
    progress bigint[],
    finished bigint,
    took bigint,
    freed bigint,
    stored bigint,
    held bigint
)
WITH (fillfactor='50', autovacuum_vacuum_scale_factor='0.1', autovacuum_vacuum_threshold='20000', autovacuum_analyze_threshold='20000', vacuum_truncate=off);
ALTER TABLE ONLY pgnfs_store.upkeep ALTER COLUMN volume_id SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.upkeep ALTER COLUMN task SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.upkeep ALTER COLUMN progress SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.upkeep ALTER COLUMN finished SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.upkeep ALTER COLUMN took SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.upkeep ALTER COLUMN freed SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.upkeep ALTER COLUMN stored SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.upkeep ALTER COLUMN held SET STATISTICS 10;
CREATE TABLE pgnfs_store.volume_grant (
    volume_id bigint NOT NULL,
    role text NOT NULL,
    may_write boolean NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.1', autovacuum_vacuum_threshold='20000', autovacuum_analyze_threshold='20000', vacuum_truncate=off);
ALTER TABLE ONLY pgnfs_store.volume_grant ALTER COLUMN volume_id SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.volume_grant ALTER COLUMN role SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.volume_grant ALTER COLUMN may_write SET STATISTICS 10;
CREATE TABLE pgnfs_store.xattr_history (
    volume_id bigint NOT NULL,
    inode_id bigint NOT NULL,
    name bytea NOT NULL,
    value bytea NOT NULL,
    since bigint NOT NULL,
    until bigint NOT NULL
)
WITH (autovacuum_vacuum_scale_factor='0.1', autovacuum_vacuum_threshold='20000', autovacuum_analyze_threshold='20000', vacuum_truncate=off);
ALTER TABLE ONLY pgnfs_store.xattr_history ALTER COLUMN volume_id SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.xattr_history ALTER COLUMN inode_id SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.xattr_history ALTER COLUMN name SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.xattr_history ALTER COLUMN value SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.xattr_history ALTER COLUMN since SET STATISTICS 10;
ALTER TABLE ONLY pgnfs_store.xattr_history ALTER COLUMN until SET STATISTICS 10;
CREATE VIEW pgnfs_store.xattr_version AS
 SELECT xattr.volume_id,
    xattr.inode_id,
    xattr.name,
    xattr.value,
    xattr.since,
    pgnfs_store.latest() AS until,
    true AS is_live
   FROM pgnfs_store.xattr
UNION ALL
 SELECT xattr_history.volume_id,
    xattr_history.inode_id,
    xattr_history.name,
    xattr_history.value,
    xattr_history.since,
    xattr_history.until,
    false AS is_live
   FROM pgnfs_store.xattr_history;
INSERT INTO pgnfs_store.blob (volume_id, id, length, codec, indexed, checksum, sums, plain, packed) VALUES (1885114972756723638, 1, 8, 0, false, '\xc9fbd865f5b1419c9e65d4381bfee26fb252a303d4cdd689aed446bf252ca847', NULL, NULL, '\x6f6c642074657874');
INSERT INTO pgnfs_store.blob (volume_id, id, length, codec, indexed, checksum, sums, plain, packed) VALUES (1885114972756723638, 2, 3, 0, false, '\x11507a0e2f5e69d5dfa40a62a1bd7b6ee57e6bcd85c67c9b8431b36fff21c437', NULL, NULL, '\x6e6577');
INSERT INTO pgnfs_store.blob (volume_id, id, length, codec, indexed, checksum, sums, plain, packed) VALUES (1885114972756723638, 3, 3, 0, false, '\x512eea46ceb3921dff4363c7069d89d4964d1d9fccaa0f411851a7aa60a5c868', NULL, NULL, '\x666172');
INSERT INTO pgnfs_store.blob (volume_id, id, length, codec, indexed, checksum, sums, plain, packed) VALUES (1885114972756723638, 513, 6, 0, false, '\x01e77d1a2beb2249ba40bbf67c67afadddbd66439d087cb84c5a5a0adffb933a', NULL, NULL, '\x62792053514c');
INSERT INTO pgnfs_store.blob (volume_id, id, length, codec, indexed, checksum, sums, plain, packed) VALUES (-6095216469634864923, 514, 16000, 1, true, '\x8bc55310ff89ad6572e0c66d54ae705920f73e6e07a38a437a5817ed81da4c6e', NULL, '\x28b52ffd60803dc500008041206c696e65206f6620746578742e0a0100dafcf07309', NULL);
INSERT INTO pgnfs_store.entry (volume_id, directory_id, cookie, inode_id, name, since) VALUES (1885114972756723638, 1, 3, 2, '\x646972', 3);
INSERT INTO pgnfs_store.entry (volume_id, directory_id, cookie, inode_id, name, since) VALUES (1885114972756723638, 2, 4, 3, '\x66696c65', 4);
INSERT INTO pgnfs_store.entry (volume_id, directory_id, cookie, inode_id, name, since) VALUES (1885114972756723638, 1, 5, 3, '\x6c696e6b', 8);
INSERT INTO pgnfs_store.entry (volume_id, directory_id, cookie, inode_id, name, since) VALUES (1885114972756723638, 1, 6, 4, '\x737061727365', 9);
INSERT INTO pgnfs_store.entry (volume_id, directory_id, cookie, inode_id, name, since) VALUES (1885114972756723638, 1, 7, 5, '\x73796d6c696e6b', 11);
INSERT INTO pgnfs_store.entry (volume_id, directory_id, cookie, inode_id, name, since) VALUES (1885114972756723638, 2, 516, 514, '\x73716c', 13);
INSERT INTO pgnfs_store.entry (volume_id, directory_id, cookie, inode_id, name, since) VALUES (-6095216469634864923, 1, 517, 515, '\x74657874', 4);
INSERT INTO pgnfs_store.extent (volume_id, inode_id, start, blob_id, length, blob_offset, since) VALUES (1885114972756723638, 3, 0, 2, 3, 0, 7);
INSERT INTO pgnfs_store.extent (volume_id, inode_id, start, blob_id, length, blob_offset, since) VALUES (1885114972756723638, 3, 3, 1, 5, 3, 7);
INSERT INTO pgnfs_store.extent (volume_id, inode_id, start, blob_id, length, blob_offset, since) VALUES (1885114972756723638, 4, 1099511627776, 3, 3, 0, 10);
INSERT INTO pgnfs_store.extent (volume_id, inode_id, start, blob_id, length, blob_offset, since) VALUES (1885114972756723638, 514, 0, 513, 6, 0, 13);
INSERT INTO pgnfs_store.extent (volume_id, inode_id, start, blob_id, length, blob_offset, since) VALUES (-6095216469634864923, 515, 0, 514, 16000, 0, 5);
INSERT INTO pgnfs_store.extent_history (volume_id, inode_id, start, blob_id, length, blob_offset, since, until) VALUES (1885114972756723638, 3, 0, 1, 8, 0, 5, 7);
INSERT INTO pgnfs_store.inode (volume_id, id, generation, type, mode, links, uid, gid, size, used, device, atime, mtime, ctime, birth_time, change, parent, entries, layout, xattrs, verifier, target, name, acl, since) VALUES (1885114972756723638, 3, 2177295193178360113, 'f', 420, 2, 0, 0, 8, 8, 0, 1798555714244786675, 1798555714281104917, 1798555714293703690, 1798555714244786675, 1798555714293703690, 1, 0, 0, 0, NULL, NULL, '\x6c696e6b', NULL, 8);
INSERT INTO pgnfs_store.inode (volume_id, id, generation, type, mode, links, uid, gid, size, used, device, atime, mtime, ctime, birth_time, change, parent, entries, layout, xattrs, verifier, target, name, acl, since) VALUES (1885114972756723638, 4, -7738020631855744095, 'f', 420, 1, 0, 0, 1099511627779, 3, 0, 1798555714297475433, 1798555714300712545, 1798555714300712545, 1798555714297475433, 1798555714300712545, 1, 0, 0, 0, NULL, NULL, '\x737061727365', NULL, 10);
INSERT INTO pgnfs_store.inode (volume_id, id, generation, type, mode, links, uid, gid, size, used, device, atime, mtime, ctime, birth_time, change, parent, entries, layout, xattrs, verifier, target, name, acl, since) VALUES (1885114972756723638, 5, -2778154289416524786, 'l', 511, 1, 0, 0, 8, 0, 0, 1798555714303491700, 1798555714303491700, 1798555714303491700, 1798555714303491700, 1798555714303491700, 1, 0, 0, 0, NULL, '\x6469722f66696c65', '\x73796d6c696e6b', NULL, 11);
INSERT INTO pgnfs_store.inode (volume_id, id, generation, type, mode, links, uid, gid, size, used, device, atime, mtime, ctime, birth_time, change, parent, entries, layout, xattrs, verifier, target, name, acl, since) VALUES (1885114972756723638, 1, 1885114972756723638, 'd', 1023, 3, 0, 0, 4096, 0, 0, 1798555713817025394, 1798555714303491700, 1798555714316502905, 1798555713817025394, 1798555714316502905, 1, 4, 0, 1, NULL, NULL, NULL, NULL, 12);
INSERT INTO pgnfs_store.inode (volume_id, id, generation, type, mode, links, uid, gid, size, used, device, atime, mtime, ctime, birth_time, change, parent, entries, layout, xattrs, verifier, target, name, acl, since) VALUES (1885114972756723638, 2, 7900824049001570788, 'd', 488, 2, 0, 0, 4096, 0, 0, 1798555714220386402, 1798555714367532000, 1798555714367584000, 1798555714220386402, 1798555714367584000, 1, 2, 0, 0, NULL, NULL, '\x646972', NULL, 13);
INSERT INTO pgnfs_store.inode (volume_id, id, generation, type, mode, links, uid, gid, size, used, device, atime, mtime, ctime, birth_time, change, parent, entries, layout, xattrs, verifier, target, name, acl, since) VALUES (1885114972756723638, 514, -3490731831017158039, 'f', 420, 1, 0, 0, 6, 6, 0, 1798555714353414000, 1798555714361274000, 1798555714361547000, 1798555714353414000, 1798555714361547000, 2, 0, 1, 0, NULL, NULL, '\x73716c', NULL, 13);
INSERT INTO pgnfs_store.inode (volume_id, id, generation, type, mode, links, uid, gid, size, used, device, atime, mtime, ctime, birth_time, change, parent, entries, layout, xattrs, verifier, target, name, acl, since) VALUES (-6095216469634864923, 1, -6095216469634864923, 'd', 1023, 2, 0, 0, 4096, 0, 0, 1798555714382371915, 1798555714402036791, 1798555714402036791, 1798555714382371915, 1798555714402036791, 1, 1, 0, 0, NULL, NULL, NULL, NULL, 4);
INSERT INTO pgnfs_store.inode (volume_id, id, generation, type, mode, links, uid, gid, size, used, device, atime, mtime, ctime, birth_time, change, parent, entries, layout, xattrs, verifier, target, name, acl, since) VALUES (-6095216469634864923, 515, 3365194737740936056, 'f', 420, 1, 0, 0, 16000, 16000, 0, 1798555714402036791, 1798555714433493789, 1798555714433493789, 1798555714402036791, 1798555714433493789, 1, 0, 0, 0, NULL, NULL, '\x74657874', NULL, 5);
INSERT INTO pgnfs_store.inode_history (volume_id, id, generation, type, mode, links, uid, gid, size, used, device, atime, mtime, ctime, birth_time, change, parent, entries, layout, xattrs, verifier, target, name, acl, since, until) VALUES (1885114972756723638, 3, 2177295193178360113, 'f', 420, 1, 0, 0, 8, 8, 0, 1798555714244786675, 1798555714253803731, 1798555714253803731, 1798555714244786675, 1798555714253803731, 2, 0, 0, 0, NULL, NULL, '\x66696c65', NULL, 5, 7);
INSERT INTO pgnfs_store.inode_history (volume_id, id, generation, type, mode, links, uid, gid, size, used, device, atime, mtime, ctime, birth_time, change, parent, entries, layout, xattrs, verifier, target, name, acl, since, until) VALUES (1885114972756723638, 1, 1885114972756723638, 'd', 1023, 3, 0, 0, 4096, 0, 0, 1798555713817025394, 1798555714220386402, 1798555714220386402, 1798555713817025394, 1798555714220386402, 1, 1, 0, 0, NULL, NULL, NULL, NULL, 3, 8);
INSERT INTO pgnfs_store.inode_history (volume_id, id, generation, type, mode, links, uid, gid, size, used, device, atime, mtime, ctime, birth_time, change, parent, entries, layout, xattrs, verifier, target, name, acl, since, until) VALUES (1885114972756723638, 2, 7900824049001570788, 'd', 488, 2, 0, 0, 4096, 0, 0, 1798555714220386402, 1798555714244786675, 1798555714244786675, 1798555714220386402, 1798555714244786675, 1, 1, 0, 0, NULL, NULL, '\x646972', NULL, 4, 13);
INSERT INTO pgnfs_store.installation (is_only_row, handle_key) VALUES (true, '\xfa9f91d756fcf8b3a054471fd7c7269a70961acda921ada8db4caa2c9b8f562c');
INSERT INTO pgnfs_store.log (volume_id, "position", change_set, "time", used_bytes, used_files, keep, outside, cursor, feed, origin) VALUES (1885114972756723638, 1, 1885114972756723638, 1798555713817025394, 0, 1, 0, 0, 0, false, 'r');
INSERT INTO pgnfs_store.log (volume_id, "position", change_set, "time", used_bytes, used_files, keep, outside, cursor, feed, origin) VALUES (1885114972756723638, 2, 3698539758972190395, 1798555713991954106, 0, 1, 0, 2, 0, false, 'r');
INSERT INTO pgnfs_store.log (volume_id, "position", change_set, "time", used_bytes, used_files, keep, outside, cursor, feed, origin) VALUES (1885114972756723638, 3, -8132844752520861955, 1798555714228565809, 0, 2, 0, 2, 0, false, 'w');
INSERT INTO pgnfs_store.log (volume_id, "position", change_set, "time", used_bytes, used_files, keep, outside, cursor, feed, origin) VALUES (1885114972756723638, 4, 4133359949555881425, 1798555714244926507, 0, 3, 0, 2, 0, false, 'w');
INSERT INTO pgnfs_store.log (volume_id, "position", change_set, "time", used_bytes, used_files, keep, outside, cursor, feed, origin) VALUES (1885114972756723638, 5, -6213109023195350547, 1798555714257409103, 8, 3, 0, 2, 0, false, 'w');
INSERT INTO pgnfs_store.log (volume_id, "position", change_set, "time", used_bytes, used_files, keep, outside, cursor, feed, origin) VALUES (1885114972756723638, 6, -182216604187088903, 1798555714266288511, 8, 3, 6, 6, 0, false, 's');
INSERT INTO pgnfs_store.log (volume_id, "position", change_set, "time", used_bytes, used_files, keep, outside, cursor, feed, origin) VALUES (1885114972756723638, 7, 7993649104320180412, 1798555714281726541, 8, 3, 6, 6, 0, false, 'w');
INSERT INTO pgnfs_store.log (volume_id, "position", change_set, "time", used_bytes, used_files, keep, outside, cursor, feed, origin) VALUES (1885114972756723638, 8, -6031221773703258055, 1798555714293860554, 8, 3, 6, 6, 0, false, 'w');
INSERT INTO pgnfs_store.log (volume_id, "position", change_set, "time", used_bytes, used_files, keep, outside, cursor, feed, origin) VALUES (1885114972756723638, 9, -3597006199950957781, 1798555714297771387, 8, 4, 6, 6, 0, false, 'w');
INSERT INTO pgnfs_store.log (volume_id, "position", change_set, "time", used_bytes, used_files, keep, outside, cursor, feed, origin) VALUES (1885114972756723638, 10, -6699937844106323279, 1798555714300876542, 11, 4, 6, 6, 0, false, 'w');
INSERT INTO pgnfs_store.log (volume_id, "position", change_set, "time", used_bytes, used_files, keep, outside, cursor, feed, origin) VALUES (1885114972756723638, 11, -5145243287498181269, 1798555714303598239, 11, 5, 6, 6, 0, false, 'w');
INSERT INTO pgnfs_store.log (volume_id, "position", change_set, "time", used_bytes, used_files, keep, outside, cursor, feed, origin) VALUES (1885114972756723638, 12, 2483154788379832310, 1798555714316653547, 11, 5, 6, 6, 0, false, 'w');
INSERT INTO pgnfs_store.log (volume_id, "position", change_set, "time", used_bytes, used_files, keep, outside, cursor, feed, origin) VALUES (1885114972756723638, 13, -7191576157887243630, 1798555714364015000, 17, 6, 6, 13, 0, false, 's');
INSERT INTO pgnfs_store.log (volume_id, "position", change_set, "time", used_bytes, used_files, keep, outside, cursor, feed, origin) VALUES (-6095216469634864923, 1, -6095216469634864923, 1798555714382371915, 0, 1, 0, 0, 0, false, 'r');
INSERT INTO pgnfs_store.log (volume_id, "position", change_set, "time", used_bytes, used_files, keep, outside, cursor, feed, origin) VALUES (-6095216469634864923, 2, -7830286960952811975, 1798555714385150669, 0, 1, 0, 2, 0, false, 's');
INSERT INTO pgnfs_store.log (volume_id, "position", change_set, "time", used_bytes, used_files, keep, outside, cursor, feed, origin) VALUES (-6095216469634864923, 3, -4582177983943618894, 1798555714388724181, 0, 1, 0, 3, 0, false, 'r');
INSERT INTO pgnfs_store.log (volume_id, "position", change_set, "time", used_bytes, used_files, keep, outside, cursor, feed, origin) VALUES (-6095216469634864923, 4, 6004233266245511644, 1798555714405156854, 0, 2, 0, 3, 0, false, 'w');
INSERT INTO pgnfs_store.log (volume_id, "position", change_set, "time", used_bytes, used_files, keep, outside, cursor, feed, origin) VALUES (-6095216469634864923, 5, 5893269901213140251, 1798555714434298977, 16000, 2, 0, 3, 0, false, 'w');
INSERT INTO pgnfs_store.schema_history (installed_rank, version, description, type, script, checksum, installed_by, installed_on, execution_time, success) VALUES (0, NULL, '<< Flyway Schema Creation >>', 'SCHEMA', '"pgnfs_store"', NULL, 'pgnfs_test_e1e2896fc9eed967', '2026-12-29 14:48:33.319836', 0, true);
INSERT INTO pgnfs_store.schema_history (installed_rank, version, description, type, script, checksum, installed_by, installed_on, execution_time, success) VALUES (1, '1', 'create tables', 'SQL', 'V1__create_tables.sql', 937179447, 'pgnfs_test_e1e2896fc9eed967', '2026-12-29 14:48:33.358925', 134, true);
INSERT INTO pgnfs_store.schema_history (installed_rank, version, description, type, script, checksum, installed_by, installed_on, execution_time, success) VALUES (2, '2', 'create commit functions', 'SQL', 'V2__create_commit_functions.sql', 40031572, 'pgnfs_test_e1e2896fc9eed967', '2026-12-29 14:48:33.358925', 13, true);
INSERT INTO pgnfs_store.schema_history (installed_rank, version, description, type, script, checksum, installed_by, installed_on, execution_time, success) VALUES (3, '3', 'create history functions', 'SQL', 'V3__create_history_functions.sql', 770314768, 'pgnfs_test_e1e2896fc9eed967', '2026-12-29 14:48:33.358925', 13, true);
INSERT INTO pgnfs_store.schema_history (installed_rank, version, description, type, script, checksum, installed_by, installed_on, execution_time, success) VALUES (4, '4', 'create reading api', 'SQL', 'V4__create_reading_api.sql', -1862051668, 'pgnfs_test_e1e2896fc9eed967', '2026-12-29 14:48:33.358925', 18, true);
INSERT INTO pgnfs_store.schema_history (installed_rank, version, description, type, script, checksum, installed_by, installed_on, execution_time, success) VALUES (5, '5', 'create writing api', 'SQL', 'V5__create_writing_api.sql', 2010501011, 'pgnfs_test_e1e2896fc9eed967', '2026-12-29 14:48:33.358925', 39, true);
INSERT INTO pgnfs_store.schema_history (installed_rank, version, description, type, script, checksum, installed_by, installed_on, execution_time, success) VALUES (6, '6', 'create maintenance functions', 'SQL', 'V6__create_maintenance_functions.sql', 2037529270, 'pgnfs_test_e1e2896fc9eed967', '2026-12-29 14:48:33.358925', 13, true);
INSERT INTO pgnfs_store.schema_history (installed_rank, version, description, type, script, checksum, installed_by, installed_on, execution_time, success) VALUES (7, '7', 'create check functions', 'SQL', 'V7__create_check_functions.sql', -895266314, 'pgnfs_test_e1e2896fc9eed967', '2026-12-29 14:48:33.358925', 6, true);
INSERT INTO pgnfs_store.schema_history (installed_rank, version, description, type, script, checksum, installed_by, installed_on, execution_time, success) VALUES (8, '8', 'create process reports', 'SQL', 'V8__create_process_reports.sql', 172389172, 'pgnfs_test_e1e2896fc9eed967', '2026-12-29 14:48:33.358925', 7, true);
INSERT INTO pgnfs_store.schema_history (installed_rank, version, description, type, script, checksum, installed_by, installed_on, execution_time, success) VALUES (9, '9', 'create import functions', 'SQL', 'V9__create_import_functions.sql', 1155004722, 'pgnfs_test_e1e2896fc9eed967', '2026-12-29 14:48:33.358925', 10, true);
INSERT INTO pgnfs_store.seen (volume_id, "position") VALUES (1885114972756723638, 13);
INSERT INTO pgnfs_store.seen (volume_id, "position") VALUES (-6095216469634864923, 3);
INSERT INTO pgnfs_store.server (name, token, beat, incarnation, holder, departures) VALUES ('default', NULL, 4, 1, NULL, 0);
INSERT INTO pgnfs_store.snapshot (volume_id, name, cookie, schedule, holder, "position", change_set, "time", used_bytes, used_files) VALUES (1885114972756723638, 'first', 515, NULL, NULL, 6, -182216604187088903, 1798555714266288511, 8, 3);
INSERT INTO pgnfs_store.touch (volume_id, "position", inode_id, name) VALUES (1885114972756723638, 13, 2, '\x');
INSERT INTO pgnfs_store.touch (volume_id, "position", inode_id, name) VALUES (1885114972756723638, 13, 2, '\x73716c');
INSERT INTO pgnfs_store.touch (volume_id, "position", inode_id, name) VALUES (1885114972756723638, 13, 514, '\x');
INSERT INTO pgnfs_store.volume (id, name, server, created, history, history_from, feed, feed_from, max_bytes, max_files, compression, dedup, arrival) VALUES (1885114972756723638, 'data', 'default', 1798555713817025394, NULL, NULL, NULL, 0, 0, 0, 'auto', false, NULL);
INSERT INTO pgnfs_store.volume (id, name, server, created, history, history_from, feed, feed_from, max_bytes, max_files, compression, dedup, arrival) VALUES (-6095216469634864923, 'packed', 'default', 1798555714382371915, NULL, NULL, NULL, 0, 0, 0, 'zstd', true, NULL);
INSERT INTO pgnfs_store.xattr (volume_id, inode_id, name, value, since) VALUES (1885114972756723638, 1, '\x6b6579', '\x76616c7565', 12);
SELECT pg_catalog.setval('pgnfs_store.blob_ids', 1025, true);
SELECT pg_catalog.setval('pgnfs_store.cookies', 1028, true);
SELECT pg_catalog.setval('pgnfs_store.inode_ids', 1026, true);
SELECT pg_catalog.setval('pgnfs_store.step_number_seq', 64, true);
ALTER TABLE ONLY pgnfs_store.blob
    ADD CONSTRAINT blob_pkey PRIMARY KEY (volume_id, id);
ALTER TABLE ONLY pgnfs_store.change
    ADD CONSTRAINT change_pkey PRIMARY KEY (volume_id, cursor);
ALTER TABLE ONLY pgnfs_store.client
    ADD CONSTRAINT client_pkey PRIMARY KEY (server, kind, key);
ALTER TABLE ONLY pgnfs_store.entry_history
    ADD CONSTRAINT entry_history_pkey PRIMARY KEY (volume_id, directory_id, name, until);
ALTER TABLE ONLY pgnfs_store.entry
    ADD CONSTRAINT entry_pkey PRIMARY KEY (volume_id, directory_id, name);
ALTER TABLE ONLY pgnfs_store.expiry
    ADD CONSTRAINT expiry_pkey PRIMARY KEY (volume_id, id);
ALTER TABLE ONLY pgnfs_store.extent_history
    ADD CONSTRAINT extent_history_pkey PRIMARY KEY (volume_id, inode_id, start, until);
ALTER TABLE ONLY pgnfs_store.extent
    ADD CONSTRAINT extent_pkey PRIMARY KEY (volume_id, inode_id, start);
ALTER TABLE ONLY pgnfs_store.inode_history
    ADD CONSTRAINT inode_history_pkey PRIMARY KEY (volume_id, id, until);
ALTER TABLE ONLY pgnfs_store.installation
    ADD CONSTRAINT installation_pkey PRIMARY KEY (is_only_row);
ALTER TABLE ONLY pgnfs_store.log
    ADD CONSTRAINT log_pkey PRIMARY KEY (volume_id, "position");
ALTER TABLE ONLY pgnfs_store.orphan
    ADD CONSTRAINT orphan_pkey PRIMARY KEY (volume_id, inode_id);
ALTER TABLE ONLY pgnfs_store.process_report
    ADD CONSTRAINT process_report_pkey PRIMARY KEY (process);
ALTER TABLE ONLY pgnfs_store.remnant
    ADD CONSTRAINT remnant_pkey PRIMARY KEY (volume_id, inode_id);
ALTER TABLE ONLY pgnfs_store.schedule
    ADD CONSTRAINT schedule_pkey PRIMARY KEY (volume_id, every);
ALTER TABLE ONLY pgnfs_store.schema_history
    ADD CONSTRAINT schema_history_pk PRIMARY KEY (installed_rank);
ALTER TABLE ONLY pgnfs_store.seen
    ADD CONSTRAINT seen_pkey PRIMARY KEY (volume_id);
ALTER TABLE ONLY pgnfs_store.server
    ADD CONSTRAINT server_pkey PRIMARY KEY (name);
ALTER TABLE ONLY pgnfs_store.server
    ADD CONSTRAINT server_token_key UNIQUE (token);
ALTER TABLE ONLY pgnfs_store.snapshot
    ADD CONSTRAINT snapshot_pkey PRIMARY KEY (volume_id, name);
ALTER TABLE ONLY pgnfs_store.step
    ADD CONSTRAINT step_pkey PRIMARY KEY (volume_id, xact, number);
ALTER TABLE ONLY pgnfs_store.touch
    ADD CONSTRAINT touch_pkey PRIMARY KEY (volume_id, "position", inode_id, name);
ALTER TABLE ONLY pgnfs_store.unfinished
    ADD CONSTRAINT unfinished_pkey PRIMARY KEY (xact, volume_id);
ALTER TABLE ONLY pgnfs_store.upkeep
    ADD CONSTRAINT upkeep_pkey PRIMARY KEY (volume_id, task);
ALTER TABLE ONLY pgnfs_store.upload
    ADD CONSTRAINT upload_pkey PRIMARY KEY (volume_id, blob_id, id);
ALTER TABLE ONLY pgnfs_store.volume_grant
    ADD CONSTRAINT volume_grant_pkey PRIMARY KEY (volume_id, role);
ALTER TABLE ONLY pgnfs_store.volume
    ADD CONSTRAINT volume_name_key UNIQUE (name);
ALTER TABLE ONLY pgnfs_store.volume
    ADD CONSTRAINT volume_pkey PRIMARY KEY (id);
ALTER TABLE ONLY pgnfs_store.xattr_history
    ADD CONSTRAINT xattr_history_pkey PRIMARY KEY (volume_id, inode_id, name, until);
ALTER TABLE ONLY pgnfs_store.xattr
    ADD CONSTRAINT xattr_pkey PRIMARY KEY (volume_id, inode_id, name);
CREATE INDEX blob_by_checksum ON pgnfs_store.blob USING btree (volume_id, checksum, ((id + 0))) WHERE indexed;
CREATE UNIQUE INDEX entry_by_cookie ON pgnfs_store.entry USING btree (volume_id, directory_id, cookie) WHERE (cookie IS NOT NULL);
CREATE INDEX entry_history_by_cookie ON pgnfs_store.entry_history USING btree (volume_id, directory_id, cookie) WHERE (cookie IS NOT NULL);
CREATE INDEX entry_history_by_end ON pgnfs_store.entry_history USING btree (volume_id, ((until + 0))) WHERE ((until + 0) IS NOT NULL);
CREATE INDEX extent_by_blob ON pgnfs_store.extent USING btree (volume_id, blob_id) WHERE (blob_id IS NOT NULL);
CREATE INDEX extent_history_by_blob ON pgnfs_store.extent_history USING btree (volume_id, blob_id) WHERE (blob_id IS NOT NULL);
CREATE INDEX extent_history_by_end ON pgnfs_store.extent_history USING btree (volume_id, ((until + 0))) WHERE ((until + 0) IS NOT NULL);
CREATE INDEX inode_by_id ON pgnfs_store.inode USING btree (volume_id, id);
CREATE INDEX inode_history_by_end ON pgnfs_store.inode_history USING btree (volume_id, ((until + 0))) WHERE ((until + 0) IS NOT NULL);
CREATE INDEX schema_history_s_idx ON pgnfs_store.schema_history USING btree (success);
CREATE INDEX snapshot_by_position ON pgnfs_store.snapshot USING btree (volume_id, "position") WHERE ("position" IS NOT NULL);
CREATE INDEX snapshot_pins ON pgnfs_store.snapshot USING btree (volume_id, holder) WHERE (holder IS NOT NULL);
CREATE INDEX xattr_history_by_end ON pgnfs_store.xattr_history USING btree (volume_id, ((until + 0))) WHERE ((until + 0) IS NOT NULL);
CREATE CONSTRAINT TRIGGER finish_at_commit AFTER INSERT OR UPDATE ON pgnfs_store.unfinished DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION pgnfs_store.finish_transaction();
ALTER TABLE pgnfs_store.unfinished ENABLE ALWAYS TRIGGER finish_at_commit;
ALTER TABLE ONLY pgnfs_store.extent
    ADD CONSTRAINT extent_keeps_its_blob FOREIGN KEY (volume_id, blob_id) REFERENCES pgnfs_store.blob(volume_id, id);
ALTER TABLE ONLY pgnfs_store.extent_history
    ADD CONSTRAINT history_keeps_its_blob FOREIGN KEY (volume_id, blob_id) REFERENCES pgnfs_store.blob(volume_id, id);
GRANT USAGE ON SCHEMA pgnfs TO PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.abandon_uploads(p_volume bigint, p_patience interval) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.acl_after_chmod(p_acl bytea, p_mode integer) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.acl_entries(p_acl bytea) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.acl_mode(p_acl bytea, p_otherwise integer) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.acl_problem(p_acl bytea, p_type "char", p_mode integer) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.active_server(p_server text, p_token bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.add_entry(p_directory pgnfs_store.inode, p_name bytea, p_cookie bigint, p_file pgnfs_store.inode) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.add_file(p_directory pgnfs_store.inode, p_names bytea[], p_type "char", p_mode text, p_uid bigint, p_gid bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.add_snapshot(p_volume bigint, p_name text, p_schedule bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.all_volumes() FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.announce_changes(p_volume bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.append_log(p_volume bigint, p_origin "char", p_time bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.apply_settings(p_row pgnfs_store.log) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.begin_writing(p_volume text) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.blob_bytes(p_volume bigint, p_blob bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.caller() FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.check_contents(v bigint, p bigint, p_after bigint, p_last bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.check_names(v bigint, p bigint, p_after bigint, p_last bigint, p_other_names bigint[]) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.check_orphans(v bigint, p_after bigint, p_last bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.latest() FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.children(p_volume bigint, p_position bigint, p_directory bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.choose_lz4() FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.claim_volume(p_volume bigint, p_server text, p_token bigint, p_time bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.clear_file(p_log pgnfs_store.log, p_inode bigint, p_links integer, p_used bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.clear_remnant(r pgnfs_store.remnant, p_limit integer) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.clear_remnants(p_volume bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.commit_changes(p_log pgnfs_store.log, p_previous bigint, p_durable boolean, p_new_inodes pgnfs_store.inode[], p_changed_inodes pgnfs_store.inode[], p_places tid[], p_gone_inodes bigint[], p_orphans bigint[], p_gone_entries pgnfs_store.entry[], p_new_entries pgnfs_store.entry[], p_gone_xattrs pgnfs_store.xattr[], p_new_xattrs pgnfs_store.xattr[], p_erased pgnfs_store.erased_range[], p_gone_extents pgnfs_store.extent[], p_changed_extents pgnfs_store.extent[], p_new_extents pgnfs_store.extent[], p_changes pgnfs_store.change[], p_blobs pgnfs_store.new_blob[], p_blob_data bytea, p_compresses boolean, p_uploads bigint[]) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.commit_seldom_changes(p_log pgnfs_store.log, p_orphans bigint[], p_gone_xattrs pgnfs_store.xattr[], p_new_xattrs pgnfs_store.xattr[], p_erased pgnfs_store.erased_range[], p_changes pgnfs_store.change[]) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.create_volume(p_volume bigint, p_name text, p_server text, p_now bigint, p_root pgnfs_store.inode) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.delete_orphans(p_volume bigint, p_now bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.delete_snapshot(p_volume bigint, p_name text, p_now bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.delete_volume(p_name text, p_now bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.describe(p_volume text, p_position bigint, p_path text, p_name text, i pgnfs_store.inode_version) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.drop_entry(e pgnfs_store.entry, p_file pgnfs_store.inode) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.drop_pin(p_volume bigint, p_holder bigint, p_now bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.end_uploads(p_volume bigint, p_blobs bigint[]) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.equal_blob(p_volume bigint, p_codec smallint, p_checksum bytea, p_data bytea, p_sums bytea) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.erase_extents(p_log pgnfs_store.log, p_inode bigint, p_first bigint, p_last bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.existing_snapshot(p_volume bigint, p_name text) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.expire_changes(p_volume bigint, p_now bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.expire_history(p_volume bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.feed_end(p_volume bigint, p_name text) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.file_of_type(p_volume bigint, p_position bigint, p_names bytea[], p_type "char") FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.find_file(p_volume bigint, p_position bigint, p_names bytea[]) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.find_path(p_volume bigint, p_inode bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.finish_directories(v bigint, x xid8) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.finish_transaction() FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.finish_volume(v bigint, x xid8) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.follow_moves(v bigint, x xid8) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.follow_schedules(p_volume bigint, p_now bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.forget_snapshot(p_volume bigint, p_name text) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.inherited_acl(p_directory_acl bytea, p_type "char", p_mode integer) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.import_acl(f pgnfs_store.import_file, p_directory_acl bytea) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.import_acl_of(v bigint, p_directory bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.import_checksum(v bigint, p_blob bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.import_clear(p_directory pgnfs_store.inode, p_names bytea[]) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.import_digest(v bigint, p_inode bigint, p_from bigint, p_to bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.import_directory(v bigint, p_names bytea[]) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.import_discard(v bigint, p_path bytea) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.import_finish(v bigint, p_bytes bigint, p_files integer) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.import_hold(v bigint, p_inode bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.import_link(v bigint, p_path bytea, p_existing bytea, p_max_links integer) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.import_lock_partial(v bigint, f pgnfs_store.import_file, p_inode bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.import_merge_directory(added pgnfs_store.log, f pgnfs_store.import_file, p_is_new boolean, p_xattrs pgnfs_store.xattr[], p_max_xattrs integer, p_max_xattr_bytes integer) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.import_prepare(v bigint, p_files pgnfs_store.import_file[]) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.import_publish(p_volume text, i pgnfs_store.inode, p_partial bytea, f pgnfs_store.import_file) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.import_replace_extents(i pgnfs_store.inode, p_from bigint, p_extents pgnfs_store.extent[]) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.import_resembles(i pgnfs_store.inode, f pgnfs_store.import_file) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.import_save_directory(added pgnfs_store.log, i pgnfs_store.inode) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.import_store(v bigint, p_files pgnfs_store.import_file[], p_extents pgnfs_store.extent[], p_xattrs pgnfs_store.xattr[], p_max_xattrs integer, p_max_xattr_bytes integer) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.import_times(v bigint, p_ids bigint[], p_atimes bigint[], p_mtimes bigint[]) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.import_twin(v bigint, f pgnfs_store.import_file) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.import_xattr_digest(v bigint, p_inode bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.in_shard(volume_id bigint, p_volume bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.is_at(p bigint, since bigint, until bigint, is_live boolean) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.is_kept(p_volume bigint, p_position bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.is_served(p_volume bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.is_shared(p_volume bigint, p_inode bigint, p_stripe bigint, p_blobs bigint[], p_since bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.join_path(p_names bytea[]) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.keep_rows(p_log pgnfs_store.log, p_inodes bigint[], p_entries pgnfs_store.entry[], p_extents pgnfs_store.extent[]) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.lock_entry(p_directory pgnfs_store.inode, p_name bytea) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.lock_file(e pgnfs_store.entry) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.lock_parent(p_volume bigint, p_names bytea[], p_makes boolean) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.log_end(p_volume bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.may_use(p_volume bigint, p_writes boolean) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.move_volume(p_volume bigint, p_server text, p_now bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.moved_path(p_path bytea, p_from bytea, p_to bytea) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.names_in(v bigint, p bigint, p_after bigint, p_last bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.note_change(p_file pgnfs_store.inode, p_kind text, p_names bytea[], p_old_names bytea[]) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.to_nanos(p_time timestamp with time zone) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.now_nanos() FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.obtain_file(p_volume bigint, p_names bytea[], p_type "char", p_may_exist boolean, p_mode text, p_uid bigint, p_gid bigint, OUT file pgnfs_store.inode, OUT is_new boolean) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.out_of_step(anyelement) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.parse_mode(p_mode text) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.parse_name(p_text text) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.parse_path(p_path text) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.path_at(v bigint, p bigint, p_inode bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.pieces(p_file pgnfs_store.inode_version, p_position bigint, p_from bigint, p_to bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.place_rows(p_row pgnfs_store.log, x xid8) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.place_snapshots(p_row pgnfs_store.log) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.position_at(p_volume bigint, p_time bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.position_of(p_volume bigint, p_as_of text) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.position_of_instant(p_volume bigint, p_time bigint, p_now bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.prune_for_server(p_volume bigint, p_now bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.prune_log(p_volume bigint, p_from bigint, p_before bigint, p_last bigint, p_change_set bigint, p_now bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.purge_volume(p_volume bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.queue_expiry(p_volume bigint, p_after bigint, p_upto bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.random_bigint() FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.read_range(p_file pgnfs_store.inode_version, p_position bigint, p_from bigint, p_to bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.refuse(p_state text, p_names bytea[], p_problem text) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.release_history(p_volume bigint, p_now bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.release_reserve() FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.remove_tree(e pgnfs_store.entry, p_names bytea[], p_recursive boolean) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.replace_stripe(p_extents pgnfs_store.extent[], p_count integer, p_newest bigint, p_now bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.require_room(p_volume bigint, p_used_bytes bigint, p_used_files bigint, p_added_bytes bigint, p_added_files bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.require_room_for_step(p_volume bigint, p_bytes bigint, p_files integer) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.require_room_for_steps(tip pgnfs_store.log, x xid8) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.require_type(p_type "char", p_wanted "char", p_names bytea[]) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.restore_snapshot(p_volume bigint, p_name text, p_backup text, p_now bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.save_inode(i pgnfs_store.inode) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.set_policy(p_volume bigint, p_max_bytes bigint, p_max_files bigint, p_compression text, p_dedup boolean, p_now bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.set_retention(p_volume bigint, p_history bigint, p_feed bigint, p_now bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.to_text(p_bytes bytea) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.show_name(p_name bytea) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.show_path(p_path bytea) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.show_xattrs(p_volume bigint, p_position bigint, p_inode bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.signs_of(p_volume bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.split_lines(p_bytes bytea) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.split_path(p_path bytea) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.store_blob(p_volume bigint, p_codec integer, p_length integer, p_checksum bytea, p_data bytea, p_sums bytea, p_id bigint, p_may_compress boolean) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.store_contents(p_volume text, p_path text, p_contents bytea, p_appends boolean, p_may_exist boolean, p_mode text, p_uid bigint, p_gid bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.sweep_blobs(p_volume bigint, p_after bigint, OUT last bigint, OUT has_more boolean, OUT seen bigint, OUT stored bigint, OUT held bigint, OUT freed bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.table_counts(p_with_sizes boolean) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.take_pin(p_volume bigint, p_snapshot text, p_now bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.take_snapshot(p_volume bigint, p_name text, p_schedule bigint, p_now bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.the_volume(p_volume bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.to_time(p_nanos bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.type_name(p_type "char") FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.unlink(e pgnfs_store.entry, i pgnfs_store.inode, p_names bytea[]) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.untidy_stripes(p_volume bigint, p_after_inode bigint, p_after_start bigint, p_last_inode bigint, p_last_start bigint, p_settled bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.update_inodes(p_log pgnfs_store.log, p_inodes pgnfs_store.inode[], p_places tid[]) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.upload_blob(p_volume bigint, p_id bigint, p_codec integer, p_length integer, p_checksum bytea, p_data bytea, p_sums bytea, p_may_compress boolean, p_durable boolean) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.users_of_blob(v bigint, p bigint, p_blob bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.volume_for(p_name text, p_writes boolean) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.window_start(p_volume bigint, p_now bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.with_access(i pgnfs_store.inode, p_mode text, p_uid bigint, p_gid bigint) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.with_inherited_acl(i pgnfs_store.inode, p_directory_acl bytea) FROM PUBLIC;
REVOKE ALL ON FUNCTION pgnfs_store.zeros(p_count bigint) FROM PUBLIC;
GRANT SELECT ON TABLE pgnfs.files TO PUBLIC;
