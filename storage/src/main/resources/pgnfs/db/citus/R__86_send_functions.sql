-- Sends the private views and functions to the workers, in place of any that those have.

SET LOCAL citus.enable_ddl_propagation = on;
-- Citus leaves out the schema of a type that is on the path, and a worker would not find it.
SET LOCAL search_path = pg_catalog;
SET LOCAL citus.propagate_set_commands = local;
SET LOCAL check_function_bodies = off;

DO $$
DECLARE
  definition text;
BEGIN
  -- Citus sends what it has sent before only if that is replaced while it propagates. A view that an upgrade has
  -- made anew must go this way too. As a function's dependency, it would be recorded by a second connection,
  -- which would wait for ever for the first.
  FOR definition IN
    SELECT pg_get_functiondef(p.oid)
      FROM pg_proc p JOIN pg_dist_object o ON classid = 'pg_proc'::regclass AND objid = p.oid
     WHERE pronamespace = 'pgnfs_store'::regnamespace AND o.xmin <> pg_current_xact_id()::xid
     UNION ALL
    SELECT format('CREATE OR REPLACE VIEW %s AS %s', c.oid::regclass, pg_get_viewdef(c.oid))
      FROM pg_class c LEFT JOIN pg_dist_object o ON classid = 'pg_class'::regclass AND objid = c.oid
     WHERE relnamespace = 'pgnfs_store'::regnamespace AND relkind = 'v' AND o.xmin IS DISTINCT FROM pg_current_xact_id()::xid
  LOOP
    EXECUTE definition;
  END LOOP;
END
$$;

-- A function may reach the workers before one that it calls, or name a table that they lack. Citus has reset
-- this setting there after each function above.
SET LOCAL check_function_bodies = off;

DO $$
DECLARE
  f record;
BEGIN
  -- Each goes once: a second time in one transaction, Citus can wait for a lock of its own.
  FOR f IN SELECT oid, proname FROM pg_proc WHERE pronamespace = 'pgnfs_store'::regnamespace ORDER BY oid LOOP
    IF f.proname IN ('commit_changes_on_worker', 'upload_blob') THEN
      PERFORM create_distributed_function(f.oid, 'p_volume', colocate_with => 'pgnfs_store.blob');
    ELSIF NOT EXISTS (SELECT FROM pg_dist_object WHERE classid = 'pg_proc'::regclass AND objid = f.oid) THEN
      PERFORM create_distributed_function(f.oid);
    END IF;
  END LOOP;
END
$$;

SET LOCAL search_path = pgnfs_store;
