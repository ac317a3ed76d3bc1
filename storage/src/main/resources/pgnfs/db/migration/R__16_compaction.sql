-- Rewriting chunks that lie in many pieces. This is maintenance too, and as safe.

-- Tells whether a chunk's blobs would outlive its being rewritten, and not just until a schedule's
-- snapshots expire or a copy's mark moves on.
CREATE OR REPLACE FUNCTION is_shared(p_volume bigint, p_inode bigint, p_chunk bigint, p_blobs bigint[], p_since bigint)
RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN EXISTS (SELECT FROM snapshot WHERE volume_id = p_volume AND position >= p_since AND schedule IS NULL
                    AND name !~ '^replica-[0-9a-f]{16}-[0-9a-f]{16}$')
      OR EXISTS (SELECT FROM unnest(p_blobs) number
                  WHERE (SELECT true FROM extent_history WHERE in_shard(volume_id, p_volume) AND blob_id = number LIMIT 1)
                     OR (SELECT true FROM extent WHERE in_shard(volume_id, p_volume) AND blob_id = number
                            AND (volume_id + 0, inode_id, start >> 20) <> (p_volume, p_inode, p_chunk) LIMIT 1));
END
$$;

-- Returns the chunks within a range of extents that have not changed since a position, and are worth
-- rewriting. A seam is where one extent goes on from another, and costs a read one more blob.
CREATE OR REPLACE FUNCTION untidy_chunks(
  p_volume bigint, p_after_inode bigint, p_after_start bigint, p_last_inode bigint, p_last_start bigint,
  p_settled bigint)
RETURNS TABLE (inode bigint, chunk bigint)
LANGUAGE sql STABLE AS $$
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
         (SELECT dedup, pool_id AS pool FROM volume WHERE id = p_volume LIMIT 1) v,
         LATERAL (SELECT length, dedup AND used = length AND (
                           SELECT true FROM blob
                            WHERE pool_id = pool AND in_shard(pool_id, p_volume) AND indexed AND checksum = b.checksum AND id + 0 < b.id
                            LIMIT 1) AS is_copy
                    FROM blob b WHERE pool_id = pool AND in_shard(pool_id, p_volume) AND id = blob_id LIMIT 1) b
   GROUP BY inode_id, index, dedup
  HAVING CASE WHEN max(newest) > p_settled THEN false
              WHEN sum(seams) >= 128 OR bool_or(is_copy) THEN true
              -- Equal files give equal blobs only once both have no seam.
              WHEN sum(seams) >= CASE WHEN dedup THEN 1 ELSE 8 END OR sum(length) > 1.125 * sum(used) + 4096
              THEN NOT is_shared(p_volume, inode_id, index, array_agg(blob_id), min(oldest)) END
$$;

-- Maps a chunk, as far as p_extents reach, onto uploaded blobs that have the same bytes, unless that has
-- changed from p_count extents with p_newest as their last position, or is about to.
-- Clients see no change to the file.
CREATE OR REPLACE FUNCTION replace_chunk(p_extents extent[], p_count integer, p_newest bigint, p_now bigint)
RETURNS boolean
LANGUAGE plpgsql SET lock_timeout = 0 AS $$ -- So the timeout below does not cover NOTIFY's lock.
DECLARE
  v bigint := p_extents[1].volume_id;
  number bigint := p_extents[1].inode_id;
  first bigint := p_extents[1].start & ~1048575::bigint;
  last bigint := (SELECT max(start + length - 1) FROM unnest(p_extents));
  blobs bigint[] := ARRAY(SELECT blob_id FROM unnest(p_extents));
  added log;
BEGIN
  PERFORM hold_blobs(v, blobs, blobs);
  IF NOT pg_try_advisory_xact_lock_shared(~v) THEN
    RETURN false;
  END IF;
  -- Nobody can commit to the volume while we hold the log, so better to fail than to queue for long.
  PERFORM set_config('lock_timeout', '100ms', true);
  added := append_log(v, 's', p_now);
  IF EXISTS (SELECT FROM tail(v) WHERE number = ANY (inode_ids)) THEN
    PERFORM apply_journal(v);
  END IF;
  PERFORM FROM inode WHERE volume_id = v AND id = number FOR NO KEY UPDATE SKIP LOCKED;
  IF NOT FOUND OR NOT (
    SELECT count(*) = p_count AND max(since) = p_newest
      FROM extent WHERE volume_id = v AND inode_id = number AND start BETWEEN first AND last)
  THEN
    RETURN false;
  END IF;
  PERFORM delete_extents(v, ARRAY[(number, first, last)::erased_range], added.position, added.keep);
  INSERT INTO extent SELECT v, number, start, blob_id, length, 0, added.position FROM unnest(p_extents);
  UPDATE inode SET layout = layout + 1 WHERE volume_id = v AND id = number;
  INSERT INTO touch VALUES (v, added.position, number, '');
  RETURN true;
END
$$;
