-- Storing the bytes of files.

-- Has PostgreSQL compress with lz4 if it can, until the caller's own SET clause undoes that.
CREATE OR REPLACE FUNCTION choose_lz4() RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
  RETURN set_config('default_toast_compression', 'lz4', true) = 'lz4';
EXCEPTION WHEN invalid_parameter_value THEN
  RETURN false;
END
$$;

-- Returns the oldest blob that has these bytes. They are compared, or else writing a file again
-- would not cure its damage.
CREATE OR REPLACE FUNCTION equal_blob(p_pool bigint, p_codec smallint, p_checksum bytea, p_data bytea, p_sums bytea)
RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
DECLARE
  b record;
BEGIN
  FOR b IN SELECT id, coalesce(plain, packed) AS data FROM blob
            WHERE pool_id = p_pool AND indexed AND checksum = p_checksum AND codec = p_codec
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
CREATE OR REPLACE FUNCTION store_blob(
  p_volume bigint, p_codec integer, p_length integer, p_checksum bytea, p_data bytea,
  p_sums bytea DEFAULT NULL, p_id bigint DEFAULT NULL, p_may_compress boolean DEFAULT true)
RETURNS bigint
LANGUAGE plpgsql SET default_toast_compression = pglz AS $$
DECLARE
  v record;
  number bigint;
  packs boolean;
BEGIN
  SELECT pool_id, dedup, compression INTO v FROM volume WHERE id = p_volume AND name IS NOT NULL;
  IF NOT FOUND THEN
    RAISE undefined_object USING MESSAGE = 'the volume has been deleted';
  END IF;
  IF v.dedup THEN
    number := equal_blob(v.pool_id, p_codec::smallint, p_checksum, p_data, p_sums);
    PERFORM FROM blob WHERE pool_id = v.pool_id AND id = number FOR KEY SHARE SKIP LOCKED;
    IF FOUND THEN
      RETURN number;
    END IF;
  END IF;
  number := p_id;
  IF number IS NULL THEN -- A worker of Citus has no such sequence, so it must not even be named there.
    number := nextval('blob_ids');
  END IF;
  packs := p_may_compress AND p_codec = 0 AND v.compression <> 'off' AND choose_lz4();
  INSERT INTO blob VALUES (v.pool_id, number, p_length, p_codec, v.dedup, p_checksum, nullif(p_sums, ''),
                           CASE WHEN NOT packs THEN p_data END, CASE WHEN packs THEN p_data END, nullif(p_volume, v.pool_id));
  RETURN number;
END
$$;

-- Stores a blob ahead of its extent. The id must come from a transaction that is on disk, or a
-- crash could give it to other bytes.
CREATE OR REPLACE FUNCTION upload_blob(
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

-- Stores the blobs of a commit, each of which names a range of p_data.
CREATE OR REPLACE FUNCTION insert_blobs(v bigint, p_blobs new_blob[], p_data bytea, p_compresses boolean) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
  packs boolean := p_compresses AND current_setting('default_toast_compression') = 'lz4';
  pool bigint := pool_of(v);
BEGIN
  INSERT INTO blob
  SELECT pool, id, length, codec, indexed, checksum, sums,
         CASE WHEN NOT packs THEN substr(p_data, first, count) END, CASE WHEN packs THEN substr(p_data, first, count) END,
         nullif(v, pool)
    FROM unnest(p_blobs);
  RETURN true;
END
$$;

-- Ends one upload of each of these blobs.
CREATE OR REPLACE FUNCTION end_uploads(p_volume bigint, p_blobs bigint[]) RETURNS void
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

-- Keeps blob GC from stored blobs that this transaction is about to refer to, and tells whether all are there. Whoever adds
-- a reference calls this, unless the blob is new or another reference is sure to last until the commit.
CREATE OR REPLACE FUNCTION lock_blobs(v bigint, p_blobs bigint[]) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
  pool bigint := pool_of(v);
BEGIN
  RETURN cardinality(p_blobs) = (
    SELECT count(*) FROM unnest(p_blobs) number, LATERAL (SELECT FROM blob WHERE pool_id = pool AND id = number FOR KEY SHARE) b);
END
$$;

-- What a commit does to the blobs that it borrows, and to those that were uploaded for it.
CREATE OR REPLACE FUNCTION hold_blobs(v bigint, p_blobs bigint[], p_ended_uploads bigint[]) RETURNS boolean
LANGUAGE plpgsql AS $$
BEGIN
  IF NOT lock_blobs(v, p_blobs) THEN
    RAISE foreign_key_violation USING MESSAGE = 'a blob that the writer refers to has gone';
  END IF;
  PERFORM end_uploads(v, coalesce(p_ended_uploads, '{}'));
  RETURN true;
END
$$;
