-- Every function that runs with its owner's rights gets the search path and the settings that pgnfs's own
-- sessions have. An application may have put functions and views into the API's schema, so this goes
-- by what this transaction has written.
DO $$
DECLARE
  f regprocedure;
BEGIN
  FOR f IN SELECT oid FROM pg_proc WHERE prosecdef AND xmin = pg_current_xact_id()::xid LOOP
    EXECUTE format('ALTER FUNCTION %s SET search_path = pg_catalog, pgnfs_store, pg_temp'
      ' SET plan_cache_mode = force_generic_plan SET enable_seqscan = off SET enable_bitmapscan = off'
      ' SET enable_indexscan = on SET jit = off SET standard_conforming_strings = on SET array_nulls = on', f);
  END LOOP;
END
$$;

-- Anybody may use what is new in the API, since that checks the caller's grant on the volume.
DO $$
DECLARE
  target text;
BEGIN
  FOR target IN
    SELECT privilege
      FROM (SELECT oid, 'EXECUTE ON FUNCTION ' || oid::regprocedure FROM pg_proc WHERE pronamespace = 'pgnfs'::regnamespace
            UNION ALL
            SELECT oid, 'SELECT ON ' || oid::regclass FROM pg_class
             WHERE relnamespace = 'pgnfs'::regnamespace AND relkind = 'v') objects (oid, privilege)
     WHERE oid <> ALL (current_setting('pgnfs.older_objects')::oid[])
  LOOP
    EXECUTE format('GRANT %s TO PUBLIC', target);
  END LOOP;
END
$$;
