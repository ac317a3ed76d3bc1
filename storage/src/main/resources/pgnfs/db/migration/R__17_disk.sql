-- The sizes of the tables, and the reserve for a full disk.

-- PostgreSQL's estimates for the tables on this server.
CREATE OR REPLACE FUNCTION table_counts(p_with_sizes boolean) RETURNS SETOF table_count
LANGUAGE sql AS $$
  SELECT quote_ident(relname), pg_stat_get_live_tuples(oid), pg_stat_get_dead_tuples(oid),
         pg_stat_get_live_tuples(reltoastrelid), pg_stat_get_dead_tuples(reltoastrelid),
         pg_stat_get_mod_since_analyze(oid), CASE WHEN p_with_sizes THEN pg_total_relation_size(oid) END
    FROM pg_class
   WHERE relkind = 'r' AND relname <> 'reserve' AND oid = ANY (ARRAY(
         SELECT objid FROM pg_depend
          WHERE refclassid = 'pg_namespace'::regclass AND refobjid = 'pgnfs_store'::regnamespace
            AND classid = 'pg_class'::regclass))
$$;

CREATE OR REPLACE FUNCTION release_reserve() RETURNS void
LANGUAGE sql SET lock_timeout = '1s' AS 'TRUNCATE reserve';

-- Extends the reserve to a size, or until the disk is full, and returns its size.
CREATE OR REPLACE FUNCTION grow_reserve(p_bytes bigint) RETURNS bigint
LANGUAGE plpgsql AS $$
BEGIN
  WHILE pg_relation_size('reserve') < p_bytes LOOP
    INSERT INTO reserve SELECT '' FROM generate_series(1, 8); -- No more than a page holds.
  END LOOP;
  RAISE disk_full; -- Rolling back leaves the pages, and no rows for a dump to copy.
EXCEPTION WHEN disk_full THEN
  RETURN pg_relation_size('reserve');
END
$$;

-- Measures the disk's free room up to p_most, by taking it. If there is p_least, all but p_slack becomes
-- the reserve. It is one call, so that the disk is full only for a moment.
CREATE OR REPLACE FUNCTION fill_reserve(p_least bigint, p_most bigint, p_slack bigint) RETURNS boolean
LANGUAGE plpgsql SET lock_timeout = '1s' AS $$
DECLARE
  room bigint;
BEGIN
  TRUNCATE reserve;
  room := grow_reserve(p_most);
  TRUNCATE reserve; -- The second in a transaction frees the file at once.
  IF room >= p_least THEN
    PERFORM grow_reserve(room - p_slack);
  END IF;
  RETURN room >= p_least;
END
$$;

-- Stores about a mebibyte of the newest blobs before an id again, which puts them into the first free
-- pages. It takes those in the TOAST table or those in the table itself, and fails if that had to grow.
-- Returns the id to go on from, or null at the end.
CREATE OR REPLACE FUNCTION move_blobs(p_table regclass, p_before bigint) RETURNS bigint
LANGUAGE plpgsql SET lock_timeout = '2s' SET enable_sort = on AS $$
DECLARE
  pages bigint;
  places tid[];
  last bigint;
BEGIN
  PERFORM set_config('synchronous_commit', 'off', true), pg_stat_force_next_flush();
  -- An UPDATE would leave a row on its page. To hold_blobs, a DELETE of the row that it waits for
  -- would look final, so that waits for the table instead. Readers go on.
  LOCK blob IN EXCLUSIVE MODE;
  pages := pg_relation_size(p_table);
  WITH newest AS (
         SELECT b.*, (size > 4000) = (p_table <> 'blob'::regclass) AS is_wanted
           FROM (SELECT DISTINCT pool_id FROM volume) v, LATERAL (
                SELECT ctid AS place, id, coalesce(pg_column_size(plain), pg_column_size(packed), 0) AS size
                  FROM blob WHERE pool_id = v.pool_id AND id < p_before ORDER BY id DESC LIMIT 1000) b
          ORDER BY b.id DESC LIMIT 1000),
       summed AS (
         SELECT *, sum(size * is_wanted::integer) OVER (ORDER BY id DESC) - size * is_wanted::integer AS before
           FROM newest)
  SELECT array_agg(place) FILTER (WHERE is_wanted), min(id) INTO places, last FROM summed WHERE before < 1048576;
  WITH gone AS (DELETE FROM blob WHERE ctid = ANY (places) RETURNING *)
  INSERT INTO blob SELECT * FROM gone;
  IF pg_relation_size(p_table) > pages THEN
    RAISE disk_full USING MESSAGE = 'the table has no free pages';
  END IF;
  RETURN last;
END
$$;

-- Tells SQL writers how much more the disk can take. A change of less than a mebibyte is not worth a row.
-- The limit holds while a session that set it is open, which its advisory lock shows. With nobody left to
-- measure the disk, it would refuse writers for ever, however much room they had made.
CREATE OR REPLACE FUNCTION set_disk_limit(p_free bigint) RETURNS void
LANGUAGE plpgsql SET lock_timeout = '1s' AS $$
DECLARE
  wanted bigint := pg_total_relation_size('blob') + p_free;
  safe bigint := (drawn_ids()).blob + p_free / 2097152 - 1024; -- Less the ids that a server has drawn ahead.
BEGIN
  PERFORM pg_advisory_lock_shared(1885826662, 1);
  DELETE FROM disk_limit WHERE started <> pg_postmaster_start_time() OR abs(max_bytes - wanted) >= 1048576 OR safe_blob <> safe AND greatest(safe_blob, safe) > (drawn_ids()).blob;
  INSERT INTO disk_limit VALUES (pg_postmaster_start_time(), wanted, safe) ON CONFLICT DO NOTHING;
END
$$;

CREATE OR REPLACE FUNCTION require_disk(p_bytes bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  last_blob bigint := coalesce(pg_sequence_last_value('blob_ids'), 0) + p_bytes / 1048576 + 2;
  most bigint;
BEGIN
  SELECT max_bytes INTO most FROM disk_limit WHERE started = pg_postmaster_start_time() AND safe_blob < last_blob;
  IF NOT FOUND OR most >= pg_total_relation_size('blob') + p_bytes THEN
    RETURN;
  ELSIF EXISTS (SELECT FROM pg_locks WHERE locktype = 'advisory' AND (classid, objid, objsubid) = (1885826662, 1, 2)
                   AND database = (SELECT oid FROM pg_database WHERE datname = current_database()))
  THEN
    RAISE disk_full USING MESSAGE = 'the database''s disk is full';
  END IF;
END
$$;
