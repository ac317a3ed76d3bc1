-- Blob GC. Each blob of a pool has one owner, which is charged for it and sweeps it: at first the volume that
-- stored it, and once that no longer refers to it, another that does. So a fork's sweep costs what it owns. That of the
-- volume which began the pool also passes the others' rows.

-- The first blobs after an id that a volume owns, with the bytes that they take. Only one half finds any.
CREATE OR REPLACE FUNCTION owned_blobs(v bigint, p_after bigint, p_limit bigint)
RETURNS TABLE (pool_id bigint, id bigint, length integer, indexed boolean, size integer)
LANGUAGE sql STABLE AS $$
  (SELECT pool_id, id, length, indexed, coalesce(pg_column_size(plain), pg_column_size(packed), 0)
     FROM blob WHERE pool_id = v AND owner_id IS NULL AND id > p_after ORDER BY id LIMIT p_limit)
  UNION ALL
  (SELECT pool_id, id, length, indexed, coalesce(pg_column_size(plain), pg_column_size(packed), 0)
     FROM blob WHERE owner_id = v AND in_shard(pool_id, v) AND id > p_after ORDER BY id LIMIT p_limit)
$$;

-- The same blobs, with what refers to each in that volume, and some other volume that refers to it.
-- The limits keep those look-ups by key.
CREATE OR REPLACE FUNCTION blob_uses(v bigint, p_after bigint, p_limit bigint)
RETURNS TABLE (id bigint, indexed boolean, size integer, used_by text, sharer bigint)
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_column
DECLARE
  pool bigint := pool_of(v);
  has_others boolean := EXISTS (SELECT FROM volume WHERE pool_id = pool AND id <> v);
BEGIN
  RETURN QUERY
  SELECT id, indexed, size,
         CASE WHEN (SELECT true FROM extent WHERE volume_id = v AND blob_id = b.id LIMIT 1) THEN 'file'
              WHEN (SELECT true FROM extent_history WHERE volume_id = v AND blob_id = b.id LIMIT 1) THEN 'history'
              WHEN (SELECT true FROM upload WHERE volume_id = v AND blob_id = b.id LIMIT 1) THEN 'upload'
              WHEN (SELECT true FROM incoming WHERE volume_id = v AND blob_id = b.id LIMIT 1) THEN 'upload' END,
         CASE WHEN has_others THEN (
           SELECT volume_id
             FROM (SELECT volume_id, blob_id FROM extent
                   UNION ALL SELECT volume_id, blob_id FROM extent_history
                   UNION ALL SELECT volume_id, blob_id FROM upload
                   UNION ALL SELECT volume_id, blob_id FROM incoming) users
            WHERE blob_id = b.id AND in_shard(volume_id, v) AND CASE WHEN volume_id <> v THEN pool_of(volume_id) = pool END
            LIMIT 1) END
    FROM unnest(ARRAY(SELECT (o.id, o.indexed, o.size) FROM owned_blobs(v, p_after, p_limit) o)) b (id bigint, indexed boolean, size integer);
END
$$;

-- The blobs that the tails of a pool's volumes refer to.
CREATE OR REPLACE FUNCTION journaled_blobs(p_pool bigint) RETURNS SETOF bigint
LANGUAGE sql STABLE AS 'SELECT unnest(blob_ids) FROM all_volumes(), tail(id) WHERE pool_id = p_pool';

-- Ends the uploads whose commit is long overdue, or has nobody left to make it. Should one come
-- after all, hold_blobs refuses it, and the server sends the bytes again.
CREATE OR REPLACE FUNCTION abandon_uploads(p_volume bigint, p_patience interval DEFAULT '10 minutes') RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  oldest timestamptz := now() - CASE WHEN is_served(p_volume) THEN p_patience ELSE '0' END;
  newest timestamptz := now() + interval '10 minutes'; -- A later time came from a wrong clock.
BEGIN
  DELETE FROM upload WHERE in_shard(volume_id, p_volume) AND ctid = ANY (ARRAY(
    SELECT ctid FROM upload WHERE volume_id = p_volume AND (time < oldest OR time > newest) FOR UPDATE SKIP LOCKED));
END
$$;

-- Gives blobs to volumes that refer to them, where it can. The lock on a volume's row keeps
-- a purge from passing the blobs before they have arrived.
CREATE OR REPLACE FUNCTION hand_over_blobs(p_pool bigint, p_blobs bigint[], p_heirs bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  heirs bigint[] := ARRAY(SELECT id FROM (SELECT DISTINCT unnest(p_heirs)) h (number),
                                         LATERAL (SELECT id FROM volume WHERE id = number FOR KEY SHARE SKIP LOCKED) one);
BEGIN
  UPDATE blob t SET owner_id = nullif(heir, p_pool)
    FROM unnest(p_blobs, p_heirs) k (number, heir)
   WHERE heir = ANY (heirs) AND in_shard(t.pool_id, p_pool)
     AND t.ctid = (SELECT ctid FROM blob WHERE pool_id = p_pool AND id = number FOR NO KEY UPDATE SKIP LOCKED);
END
$$;

-- Goes through some of a volume's blobs after an id. It drops those that nothing refers to, hands over those that only
-- other volumes do, and measures the rest.
CREATE OR REPLACE FUNCTION sweep_blobs(
  p_volume bigint, p_after bigint, OUT last bigint, OUT has_more boolean, OUT seen bigint,
  OUT stored bigint, OUT held bigint, OUT shared bigint, OUT freed bigint)
LANGUAGE plpgsql AS $$
DECLARE
  pool bigint := pool_of(p_volume);
  dedups boolean := (SELECT dedup FROM volume WHERE id = p_volume);
  b record;
  unused bigint[] := '{}';
  unindexed bigint[] := '{}';
  lent bigint[] := '{}';
  heirs bigint[] := '{}';
  garbage bigint := 0;
BEGIN
  PERFORM set_config('synchronous_commit', 'off', true);
  SELECT 0, 0, 0, 0, 0 INTO seen, stored, held, shared, freed;
  FOR b IN SELECT * FROM blob_uses(p_volume, p_after, 2000) LOOP
    last := b.id;
    seen := seen + 1;
    IF b.used_by IS NULL AND b.sharer IS NOT NULL THEN
      lent := lent || b.id;
      heirs := heirs || b.sharer;
      CONTINUE;
    END IF;
    stored := stored + b.size;
    shared := shared + CASE WHEN b.sharer IS NULL THEN 0 ELSE b.size END;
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
  IF lent <> '{}' THEN
    PERFORM hand_over_blobs(pool, lent, heirs);
  END IF;
  IF unindexed <> '{}' THEN
    UPDATE blob SET indexed = true WHERE in_shard(pool_id, pool) AND ctid = ANY (ARRAY(
      SELECT place FROM unnest(unindexed) number, LATERAL (
        SELECT ctid AS place FROM blob WHERE pool_id = pool AND id = number FOR NO KEY UPDATE SKIP LOCKED) one));
  END IF;
  IF unused <> '{}' AND pg_try_advisory_xact_lock(pool_lock(pool)) THEN
    -- Whoever adds a reference locks the blob, or copies one that stays until then. So once we have the lock, a new
    -- look is final. It sees the tails and the tables in one snapshot, so no reference can pass between them unseen.
    unused := ARRAY(SELECT unnest(unused) EXCEPT SELECT journaled_blobs(pool));
    unused := ARRAY(SELECT id FROM unnest(unused) number, LATERAL (
      SELECT id FROM blob WHERE pool_id = pool AND id = number FOR UPDATE SKIP LOCKED) one);
    SELECT array_agg(id), coalesce(sum(size), 0) INTO unused, freed
      FROM blob_uses(p_volume, p_after, seen)
     WHERE id IN (SELECT unnest(unused)) AND used_by IS NULL AND sharer IS NULL AND id NOT IN (SELECT journaled_blobs(pool));
    DELETE FROM blob WHERE in_shard(pool_id, pool) AND ctid = ANY (ARRAY(
      SELECT (SELECT ctid FROM blob WHERE pool_id = pool AND id = number) FROM unnest(unused) number));
    stored := stored - freed;
    PERFORM pg_stat_force_next_flush(); -- The next VACUUM is due by these counts.
  END IF;
END
$$;
