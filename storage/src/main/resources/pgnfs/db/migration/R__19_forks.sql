-- Forks. A fork gets a copy of its origin's metadata at a pinned position, and shares the pool of blobs. It has no name
-- until it is whole, so it counts as deleted, and only its maker's lock keeps the purge from it.

-- Adds a fork with its origin's settings and no files. The session must last until finish_fork.
CREATE OR REPLACE FUNCTION begin_fork(p_fork bigint, p_origin bigint, p_time bigint, p_server text, p_now bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  o volume := (SELECT v FROM the_volume(p_origin) v);
  -- On Citus the two may lie on different workers.
  pool bigint := CASE WHEN in_shard(p_fork, o.id) THEN o.pool_id ELSE p_fork END;
BEGIN
  PERFORM pg_advisory_lock_shared(~p_fork);
  PERFORM apply_journal(o.id);
  INSERT INTO volume (id, server, created, pool_id, origin_id, origin_time,
                      history, history_from, history_size, feed, max_bytes, max_files, compression, dedup)
  VALUES (p_fork, p_server, p_now, pool, o.id, p_time,
          o.history, 1, o.history_size, o.feed, o.max_bytes, o.max_files, o.compression, o.dedup);
END
$$;

-- Copies blobs into the pool that a volume has to itself.
CREATE OR REPLACE FUNCTION copy_blobs(p_pool bigint, p_volume bigint, p_blobs bigint[]) RETURNS void
LANGUAGE plpgsql SET default_toast_compression = pglz AS $$
BEGIN
  PERFORM choose_lz4();
  INSERT INTO blob
  SELECT p_volume, id, length, codec, indexed, checksum, sums, plain, packed
    FROM unnest(p_blobs) number, LATERAL (SELECT * FROM blob WHERE pool_id = p_pool AND id = number LIMIT 1) b
      ON CONFLICT DO NOTHING;
END
$$;

-- Copies some files after an inode number, as they were at a position, and returns the last number and their usage.
CREATE OR REPLACE FUNCTION copy_files(
  v bigint, p bigint, p_fork bigint, p_after bigint, OUT last bigint, OUT bytes bigint, OUT files bigint)
LANGUAGE plpgsql AS $$
DECLARE
  nameless bigint[];
  blobs bigint[];
BEGIN
  PERFORM set_config('synchronous_commit', 'off', true);
  last := coalesce((SELECT id FROM inode_version WHERE volume_id = v AND id > p_after AND is_at(p, since, until, is_live)
                     ORDER BY id OFFSET 5000 LIMIT 1), latest());
  SELECT array_agg(id) FILTER (WHERE links = 0), coalesce(sum(used + xattr_bytes) FILTER (WHERE links > 0), 0), count(*) FILTER (WHERE links > 0)
    INTO nameless, bytes, files
    FROM inode_version WHERE volume_id = v AND id > p_after AND id <= last AND is_at(p, since, until, is_live);
  nameless := nameless || ARRAY(SELECT inode_id FROM remnant WHERE volume_id = v AND inode_id > p_after AND inode_id <= last AND position <= p);
  -- A root's generation is its volume's id.
  INSERT INTO inode
  SELECT p_fork, id, CASE id WHEN 1 THEN p_fork ELSE generation END, type, mode, links, uid, gid, size, used, device, atime, mtime,
         ctime, birth_time, change, parent, entries, layout, xattr_bytes, NULL, target, name, acl, 1, author
    FROM inode_version WHERE volume_id = v AND id > p_after AND id <= last AND is_at(p, since, until, is_live) AND links > 0;
  INSERT INTO entry
  SELECT p_fork, directory_id, cookie, inode_id, name, 1
    FROM entry_version WHERE volume_id = v AND directory_id > p_after AND directory_id <= last AND is_at(p, since, until, is_live);
  INSERT INTO extent
  SELECT p_fork, inode_id, start, blob_id, length, blob_offset, 1
    FROM extent_version WHERE volume_id = v AND inode_id > p_after AND inode_id <= last AND is_at(p, since, until, is_live)
     AND inode_id NOT IN (SELECT unnest(nameless));
  INSERT INTO xattr
  SELECT p_fork, inode_id, name, value, 1
    FROM xattr_version WHERE volume_id = v AND inode_id > p_after AND inode_id <= last AND is_at(p, since, until, is_live)
     AND inode_id NOT IN (SELECT unnest(nameless));
  IF pool_of(p_fork) <> pool_of(v) THEN
    blobs := ARRAY(SELECT DISTINCT blob_id FROM extent WHERE volume_id = p_fork AND inode_id > p_after AND inode_id <= last);
    PERFORM copy_blobs(pool_of(v), p_fork, blobs);
  END IF;
END
$$;

-- Makes a volume of a fork whose files have been copied.
CREATE OR REPLACE FUNCTION finish_fork(p_fork bigint, p_origin bigint, p_name text, p_bytes bigint, p_files bigint, p_now bigint)
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  tip log := (SELECT l FROM log_end(p_origin) l);
  first log;
BEGIN
  -- If it is still there, the pin has kept every row and blob that was copied.
  PERFORM FROM volume WHERE id = p_origin AND name IS NOT NULL;
  IF NOT FOUND THEN
    RAISE undefined_object USING MESSAGE = 'the volume was deleted while it was being forked';
  END IF;
  PERFORM pg_advisory_xact_lock(p_fork);
  PERFORM name_volume(p_fork, p_name), require_room_for_volume();
  INSERT INTO log (volume_id, position, change_set, time, used_bytes, used_files, origin, last_inode, last_cookie, last_blob)
  VALUES (p_fork, 1, p_fork, p_now, p_bytes, p_files, 'r', tip.last_inode, tip.last_cookie, tip.last_blob)
  RETURNING * INTO first;
  PERFORM apply_settings(first);
END
$$;

-- Gives every volume a pool of its own, before the tables are distributed. The caller has locked the volumes.
CREATE OR REPLACE FUNCTION dissolve_pools() RETURNS void
LANGUAGE plpgsql SET enable_seqscan = on AS $$
DECLARE
  v volume;
BEGIN
  FOR v IN SELECT * FROM volume WHERE pool_id <> id LOOP
    PERFORM copy_blobs(v.pool_id, v.id, ARRAY(SELECT DISTINCT blob_id FROM extent_version WHERE volume_id = v.id));
  END LOOP;
  IF FOUND THEN
    UPDATE volume SET pool_id = id WHERE pool_id <> id;
    DELETE FROM blob WHERE pool_id NOT IN (SELECT id FROM volume);
    UPDATE blob SET owner_id = NULL WHERE owner_id IS NOT NULL;
  END IF;
END
$$;
