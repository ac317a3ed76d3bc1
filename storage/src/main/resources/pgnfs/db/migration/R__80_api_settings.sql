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

-- Anybody may use what is new in the API, since that checks the caller's grant on the volume. Creating one takes
-- a grant of its own, which default privileges must not give by the way.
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
  FOR target IN
    SELECT format('%s FROM %s', oid::regprocedure, CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END)
      FROM pg_proc, aclexplode(proacl)
     WHERE pronamespace = 'pgnfs'::regnamespace AND proname = 'create_volume' AND grantee <> proowner
       AND oid <> ALL (current_setting('pgnfs.older_objects')::oid[])
  LOOP
    EXECUTE format('REVOKE ALL ON FUNCTION %s', target);
  END LOOP;
END
$$;
