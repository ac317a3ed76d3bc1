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
