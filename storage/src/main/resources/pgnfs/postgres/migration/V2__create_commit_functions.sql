-- These functions rely on the settings of pgnfs's own sessions, the search path among them.
--
-- They and all later ones also run on Citus, as distribute.sql describes. So a statement gives a value
-- for the volume of each table that it names, and one that names a table calls nothing that writes.

-- The position of a row that an open transaction has written, and the one at which to read the
-- present. It is the largest bigint.
CREATE FUNCTION latest() RETURNS bigint LANGUAGE sql IMMUTABLE RETURN 9223372036854775807;

CREATE FUNCTION random_bigint() RETURNS bigint LANGUAGE sql
RETURN ('x' || left(encode(sha256(uuid_send(gen_random_uuid())), 'hex'), 16))::bit(64)::bigint;

-- Names the volume for Citus in a statement that must not offer it to an index. It costs nothing until
-- the tables are distributed, and it becomes the comparison. Every statement that goes by ctid needs
-- it, or it would change the rows that have the same place in other shards.
CREATE FUNCTION in_shard(volume_id bigint, p_volume bigint) RETURNS boolean LANGUAGE sql IMMUTABLE RETURN true;

-- Citus would take a query that names a table to a worker, where NOTIFY and advisory locks are that
-- worker's own. These three bring the rows to the query instead. Elsewhere they are inlined.
CREATE FUNCTION all_volumes() RETURNS SETOF volume LANGUAGE sql STABLE AS 'SELECT * FROM volume';

CREATE FUNCTION the_volume(p_volume bigint) RETURNS SETOF volume
LANGUAGE sql STABLE AS 'SELECT * FROM volume WHERE id = p_volume';

CREATE FUNCTION log_end(p_volume bigint) RETURNS SETOF log
LANGUAGE sql STABLE AS 'SELECT * FROM log WHERE volume_id = p_volume ORDER BY position DESC LIMIT 1';

-- Takes the log's next position for a transaction that is not the server's writer, and returns the
-- new row. Nobody else can commit to the volume until this transaction ends.
CREATE FUNCTION append_log(p_volume bigint, p_origin "char", p_time bigint) RETURNS log
LANGUAGE plpgsql AS $$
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

-- Returns some path of a file, which takes a scan of the volume's names.
CREATE FUNCTION find_path(p_volume bigint, p_inode bigint) RETURNS bytea
LANGUAGE sql STABLE AS $$
  WITH RECURSIVE up (parent, path) AS (
    (SELECT directory_id, '/'::bytea || name FROM entry
      WHERE volume_id = p_volume AND inode_id = p_inode LIMIT 1)
    UNION ALL
    SELECT i.parent, '/'::bytea || i.name || up.path
      FROM up, LATERAL (SELECT * FROM inode WHERE volume_id = p_volume AND id = up.parent LIMIT 1) i
     WHERE up.parent <> 1)
  SELECT path FROM up WHERE parent = 1
$$;

CREATE FUNCTION announce_changes(p_volume bigint) RETURNS void
LANGUAGE sql AS $$ SELECT pg_notify('pgnfs_changes', name) FROM the_volume(p_volume) $$;

-- Returns the server's name if the token is that of its active process, which it then remains until
-- the transaction ends. With a plain read, a process could commit just after its successor started.
CREATE FUNCTION active_server(p_server text, p_token bigint) RETURNS text
LANGUAGE plpgsql AS $$
BEGIN
  PERFORM FROM server WHERE name = p_server AND token = p_token FOR KEY SHARE;
  IF NOT FOUND THEN
    RAISE 'another process is active for server %', p_server USING ERRCODE = 'PN001';
  END IF;
  RETURN p_server;
END
$$;

-- Fences a volume for the active process of the server that owns it. Returns no row if that server
-- has no such volume.
CREATE FUNCTION claim_volume(
  p_volume bigint, p_server text, p_token bigint, p_time bigint)
RETURNS SETOF log
LANGUAGE plpgsql AS $$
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

-- Has PostgreSQL compress with lz4 if it can, until the caller's own SET clause undoes that.
CREATE FUNCTION choose_lz4() RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
  PERFORM set_config('default_toast_compression', 'lz4', true);
  RETURN true;
EXCEPTION WHEN invalid_parameter_value THEN
  RETURN false;
END
$$;

-- Returns the oldest blob that has these bytes. They are compared, or else writing a file again
-- would not cure its damage.
CREATE FUNCTION equal_blob(p_volume bigint, p_codec smallint, p_checksum bytea, p_data bytea, p_sums bytea)
RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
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

-- Stores bytes as the volume's settings say, and returns the id of the blob that has them, which
-- no sweep can drop before this transaction ends.
CREATE FUNCTION store_blob(
  p_volume bigint, p_codec integer, p_length integer, p_checksum bytea, p_data bytea,
  p_sums bytea DEFAULT NULL, p_id bigint DEFAULT NULL, p_may_compress boolean DEFAULT true)
RETURNS bigint
LANGUAGE plpgsql SET default_toast_compression = pglz AS $$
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

-- Stores a blob ahead of its extent. The id must come from a transaction that is on disk, or a
-- crash could give it to other bytes.
CREATE FUNCTION upload_blob(
  p_volume bigint, p_id bigint, p_codec integer, p_length integer, p_checksum bytea, p_data bytea,
  p_sums bytea, p_may_compress boolean, p_durable boolean)
RETURNS bigint
LANGUAGE plpgsql AS $$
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

-- Ends one upload of each of these blobs.
CREATE FUNCTION end_uploads(p_volume bigint, p_blobs bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  number bigint;
BEGIN
  FOREACH number IN ARRAY p_blobs LOOP
    DELETE FROM upload WHERE in_shard(volume_id, p_volume) AND ctid = (
      SELECT ctid FROM upload WHERE volume_id = p_volume AND blob_id = number LIMIT 1 FOR UPDATE SKIP LOCKED);
  END LOOP;
END
$$;

-- Fails a commit that the server has written as one statement. The argument only gives the type.
CREATE FUNCTION out_of_step(anyelement) RETURNS anyelement
LANGUAGE plpgsql AS $$
BEGIN
  RAISE serialization_failure USING MESSAGE = 'a row is not as the writer expected';
END
$$;

CREATE TYPE erased_range AS (inode_id bigint, first bigint, last bigint);

-- A blob whose stored bytes are a range, counted from 1, of a longer value.
CREATE TYPE new_blob AS (
  id bigint, length integer, codec smallint, indexed boolean, checksum bytea, sums bytea, first integer, count integer);

-- What follows is commit_changes and its parts. In all of them a null array is an empty one. Each
-- transaction pays for every expression that it reaches, so what few commits need is kept out of the way.
-- Rows are changed one at a time or by their places, since the plan for a join on a key depends on
-- statistics that a fast-growing table does not have yet.

-- Updates inodes, and returns the id and the new place of each, as in "7(0,1)8(0,2)".
CREATE FUNCTION update_inodes(p_log log, p_inodes inode[], p_places tid[]) RETURNS text
LANGUAGE plpgsql AS $$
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

-- Copies to history those of the rows about to go that a snapshot or the window can see.
CREATE FUNCTION keep_rows(p_log log, p_inodes bigint[], p_entries entry[], p_extents extent[]) RETURNS void
LANGUAGE plpgsql AS $$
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

CREATE FUNCTION erase_extents(p_log log, p_inode bigint, p_first bigint, p_last bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  IF p_log.keep > 0 THEN
    INSERT INTO extent_history SELECT *, p_log.position FROM extent
     WHERE volume_id = p_log.volume_id AND inode_id = p_inode AND start BETWEEN p_first AND p_last
       AND since <= p_log.keep;
  END IF;
  DELETE FROM extent WHERE volume_id = p_log.volume_id AND inode_id = p_inode AND start BETWEEN p_first AND p_last;
END
$$;

-- Deletes what a deleted file leaves. If it is large, its extents are left for maintenance.
CREATE FUNCTION clear_file(p_log log, p_inode bigint, p_links integer, p_used bigint) RETURNS void
LANGUAGE plpgsql AS $$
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

CREATE FUNCTION commit_seldom_changes(
  p_log log, p_orphans bigint[], p_gone_xattrs xattr[], p_new_xattrs xattr[], p_erased erased_range[],
  p_changes change[])
RETURNS void
LANGUAGE plpgsql AS $$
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

-- Stores one group of changes, provided that the log still ends with the row of p_previous. So the
-- caller still owns the volume, and nothing that it read has changed.
--
-- p_places says where each of p_changed_inodes was last written, if that is known, and the result is
-- that of update_inodes. Going straight there avoids the chain of dead versions that a busy row grows
-- while any old transaction is open.
CREATE FUNCTION commit_changes(
  p_log log,
  p_previous bigint,
  p_durable boolean,
  p_new_inodes inode[],
  p_changed_inodes inode[],
  p_places tid[],
  p_gone_inodes bigint[],
  p_orphans bigint[],
  p_gone_entries entry[],
  p_new_entries entry[],
  p_gone_xattrs xattr[],
  p_new_xattrs xattr[],
  p_erased erased_range[],
  p_gone_extents extent[],
  p_changed_extents extent[],
  p_new_extents extent[],
  p_changes change[],
  p_blobs new_blob[],
  p_blob_data bytea,
  p_compresses boolean,
  p_uploads bigint[])
RETURNS text
LANGUAGE plpgsql AS $$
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
