-- What is different about the functions once the tables are distributed.

CREATE OR REPLACE FUNCTION in_shard(volume_id bigint, p_volume bigint) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN volume_id = p_volume;

CREATE OR REPLACE FUNCTION pool_of(p_volume bigint) RETURNS bigint LANGUAGE sql IMMUTABLE RETURN p_volume;

-- Every commit is direct here, so these two have nothing to do, and cost no round trip.
CREATE OR REPLACE FUNCTION tail(p_volume bigint) RETURNS SETOF journal LANGUAGE plpgsql STABLE AS 'BEGIN END';

CREATE OR REPLACE FUNCTION suspend_journal(v bigint) RETURNS void LANGUAGE plpgsql AS 'BEGIN END';

-- If the planner could see that history is not needed, Citus would lose the volume with that table, and ask every
-- shard. So the comparison is left until the statement runs.
CREATE OR REPLACE FUNCTION is_past(p bigint) RETURNS boolean LANGUAGE plpgsql STABLE AS 'BEGIN RETURN p < latest(); END';

-- Each of the API's readers becomes a private function of the same name. In its place comes one that checks
-- the caller's grant, and calls the private one from a query that the look at the log takes to the volume's
-- worker. The name is found again by the id, since meanwhile it may have gone to a volume for which the
-- caller has no grant. Instants are spelled out first, since a worker does not have the caller's time zone.
DO $$
DECLARE
  f record;
  query text;
BEGIN
  FOR f IN
    SELECT *, format('%I(%s) RETURNS %s LANGUAGE plpgsql STABLE', proname, pg_get_function_arguments(oid),
                     pg_get_function_result(oid)) AS head
      FROM pg_proc
     WHERE pronamespace = 'pgnfs'::regnamespace
       AND proname IN ('stat', 'list', 'tree', 'read_file', 'read_lines', 'read_link', 'read_xattr', 'path_of', 'usage',
                       'audit', 'diff', 'versions')
  LOOP
    EXECUTE format('CREATE OR REPLACE FUNCTION pgnfs_store.%s AS %L', f.head, f.prosrc);
    query := format(
      'SELECT f.* FROM pgnfs_store.volume o, pgnfs_store.%I(o.name, %s) f'
      ' WHERE o.id = v AND EXISTS (SELECT FROM log WHERE volume_id = v)',
      f.proname, (SELECT string_agg('$' || n, ', ') FROM generate_series(2, f.pronargs) n));
    EXECUTE format(
      'CREATE OR REPLACE FUNCTION pgnfs.%s SECURITY DEFINER SET search_path = pg_catalog, pgnfs_store, pg_temp %s AS %L',
      f.head, CASE WHEN f.proretset THEN 'ROWS ' || f.prorows END,
      format('DECLARE v bigint := volume_for(volume, false); BEGIN %s RETURN %s; END',
             (SELECT string_agg(format('%1$I := fixed_point(%1$I, now_nanos());', point), ' ')
                FROM unnest(f.proargnames) point WHERE point IN ('as_of', 'from_point', 'to_point')),
             format(CASE WHEN f.proretset THEN 'QUERY %s' ELSE '(%s)' END, query)));
  END LOOP;
END
$$;

CREATE OR REPLACE FUNCTION commit_durably() RETURNS text LANGUAGE sql
RETURN set_config('synchronous_commit',
                  CASE current_setting('synchronous_commit') WHEN 'remote_apply' THEN 'remote_apply' ELSE 'on' END, true);

-- Citus does not wait for the coordinator's disk before it lets the workers commit. If an application
-- does not either, a crash would keep its file, lose its own rows, and hand out the inode number again.
CREATE OR REPLACE FUNCTION end_durably() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER AS $$
BEGIN
  PERFORM commit_durably();
  RETURN NULL;
END
$$;

DROP TRIGGER IF EXISTS end_durably ON unfinished;
CREATE CONSTRAINT TRIGGER end_durably AFTER INSERT ON unfinished
  DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION end_durably();
ALTER TABLE unfinished ENABLE ALWAYS TRIGGER end_durably;

-- Citus hands over a call by an argument that is the volume. It runs in a session that has none of
-- pgnfs's settings, and commits on that worker alone.
CREATE OR REPLACE FUNCTION commit_changes_on_worker(
  p_volume bigint, log, bigint, boolean, inode[], inode[], bigint[], bigint[], bigint[], bytea[], bytea[], entry[], bigint[], bytea[],
  xattr[], erased_range[], extent[], extent[], change[], new_blob[], bigint[], bigint[], bigint[], bigint[], tid[], bytea, boolean)
RETURNS text
LANGUAGE plpgsql SET enable_sort = off AS $$
BEGIN
  PERFORM choose_lz4(), commit_durably();
  RETURN commit_changes($2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19, $20, $21, $22, $23, $24, $25, $26, $27);
END
$$;

-- The sums over each table's shards, whose names end in a number. A worker that is away adds nothing.
CREATE OR REPLACE FUNCTION cluster_table_counts(p_with_sizes boolean) RETURNS SETOF table_count
LANGUAGE sql SET citus.show_shards_for_app_name_prefixes = '*' AS $$
  SELECT regexp_replace(name, '_[0-9]+$', ''), sum(live), sum(dead), sum(toast_live), sum(toast_dead),
         sum(changed), sum(bytes)
    FROM (SELECT * FROM table_counts(p_with_sizes)
          UNION ALL
          SELECT c.*
            FROM run_command_on_workers(
                   format('SELECT json_agg(c) FROM pgnfs_store.table_counts(%L) c', p_with_sizes)),
                 json_populate_recordset(NULL::table_count, CASE WHEN success THEN result::json END) c) everywhere
   GROUP BY 1
$$;

-- A function that has settings is not inlined, which matters: Citus would not see its tables, and
-- it would read the empty ones that stand for the shards. Citus finds a shard only in a plan that is
-- made for given values. A query on a worker may call a function that only reads, as that finds the
-- same volume's shards there.
DO $$
DECLARE
  f record;
BEGIN
  FOR f IN SELECT oid::regprocedure AS name, provolatile = 's' AS only_reads FROM pg_proc
            WHERE (pronamespace = 'pgnfs_store'::regnamespace AND prosqlbody IS NULL)
               -- An application's own functions may have landed in the API's schema.
               OR (pronamespace = 'pgnfs'::regnamespace
                   AND 'search_path=pg_catalog, pgnfs_store, pg_temp' = ANY (proconfig)) LOOP
    EXECUTE format(
      'ALTER FUNCTION %s SET search_path = pg_catalog, pgnfs_store, pg_temp SET plan_cache_mode = auto'
      ' SET enable_seqscan = off SET enable_bitmapscan = off SET jit = off SET standard_conforming_strings = on'
      ' SET citus.function_opens_transaction_block = on SET citus.select_opens_transaction_block = on'
      ' SET citus.allow_nested_distributed_execution = %s', f.name, f.only_reads);
  END LOOP;
END
$$;
