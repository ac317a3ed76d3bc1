-- Forks. A fork gets a copy of its origin's metadata at a pinned position, and shares the pool of blobs. It has no name
-- until it is whole, so it counts as deleted, and only its maker's lock keeps the purge from it.

-- Adds a fork with its origin's settings and no files.
CREATE OR REPLACE FUNCTION begin_fork(p_fork bigint, p_origin bigint, p_time bigint, p_server text, p_now bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  o volume := (SELECT v FROM the_volume(p_origin) v);
  -- On Citus the two may lie on different workers.
  pool bigint := CASE WHEN in_shard(p_fork, o.id) THEN o.pool_id ELSE p_fork END;
BEGIN
  INSERT INTO volume (id, server, created, pool_id, origin_id, origin_time,
                      history, history_from, history_size, feed, max_bytes, max_files, compression, dedup, relatime, snapshot_dir)
  VALUES (p_fork, p_server, p_now, pool, o.id, p_time,
          o.history, 1, o.history_size, o.feed, o.max_bytes, o.max_files, o.compression, o.dedup, o.relatime, o.snapshot_dir);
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

-- Copies the files in a range of inode numbers as they were at a position, and returns their usage. It is one statement,
-- so it sees one state of the present too.
CREATE OR REPLACE FUNCTION copy_files(v bigint, p bigint, p_fork bigint, p_after bigint, p_last bigint, OUT bytes bigint, OUT files bigint)
LANGUAGE plpgsql AS $$
DECLARE
  blobs bigint[];
BEGIN
  WITH inodes AS MATERIALIZED (
         SELECT * FROM inode_version WHERE volume_id = v AND id > p_after AND id <= p_last AND is_at(p, since, until, is_live)),
       nameless AS MATERIALIZED (
         SELECT id FROM inodes WHERE links = 0
         UNION ALL
         SELECT inode_id FROM remnant WHERE volume_id = v AND inode_id > p_after AND inode_id <= p_last AND position <= p),
       -- A root's generation is its volume's id.
       new_inodes AS (
         INSERT INTO inode
         SELECT p_fork, id, CASE id WHEN 1 THEN p_fork ELSE generation END, type, mode, links, uid, gid, size, used, device, atime, mtime,
                ctime, birth_time, change, parent, entries, layout, xattr_bytes, NULL, target, name, acl, 1, author
           FROM inodes WHERE links > 0),
       new_entries AS (
         INSERT INTO entry
         SELECT p_fork, directory_id, cookie, inode_id, name, 1
           FROM entry_version WHERE volume_id = v AND directory_id > p_after AND directory_id <= p_last AND is_at(p, since, until, is_live)),
       new_extents AS (
         INSERT INTO extent
         SELECT p_fork, inode_id, start, blob_id, length, blob_offset, 1
           FROM extent_version WHERE volume_id = v AND inode_id > p_after AND inode_id <= p_last AND is_at(p, since, until, is_live)
            AND inode_id NOT IN (TABLE nameless)),
       new_xattrs AS (
         INSERT INTO xattr
         SELECT p_fork, inode_id, name, value, 1
           FROM xattr_version WHERE volume_id = v AND inode_id > p_after AND inode_id <= p_last AND is_at(p, since, until, is_live)
            AND inode_id NOT IN (TABLE nameless))
  SELECT coalesce(sum(used + xattr_bytes), 0), count(*) INTO bytes, files FROM inodes WHERE links > 0;
  IF pool_of(p_fork) <> pool_of(v) THEN
    blobs := ARRAY(SELECT DISTINCT blob_id FROM extent WHERE volume_id = p_fork AND inode_id > p_after AND inode_id <= p_last);
    PERFORM copy_blobs(pool_of(v), p_fork, blobs);
  END IF;
END
$$;

-- The same for the next files after an inode number, as a transaction of its own. It also returns the last number.
CREATE OR REPLACE FUNCTION copy_batch(
  v bigint, p bigint, p_fork bigint, p_after bigint, OUT last bigint, OUT bytes bigint, OUT files bigint)
LANGUAGE plpgsql AS $$
BEGIN
  PERFORM set_config('synchronous_commit', 'off', true);
  last := coalesce((SELECT id FROM inode_version WHERE volume_id = v AND id > p_after AND is_at(p, since, until, is_live)
                     ORDER BY id OFFSET 5000 LIMIT 1), latest());
  SELECT c.bytes, c.files INTO bytes, files FROM copy_files(v, p, p_fork, p_after, last) c;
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
