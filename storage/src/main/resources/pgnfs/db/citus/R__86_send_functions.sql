-- Sends the private views and functions to the workers, in place of any that those have.

SET LOCAL citus.enable_ddl_propagation = on;
-- Citus leaves out the schema of a type that is on the path, and a worker would not find it.
SET LOCAL search_path = pg_catalog;
-- A function may reach the workers before one that it calls.
SET LOCAL citus.propagate_set_commands = local;
SET LOCAL check_function_bodies = off;

DO $$
DECLARE
  f record;
  definition text;
BEGIN
  -- Citus sends what it has sent before only if that is replaced while it propagates.
  FOR definition IN
    SELECT coalesce(pg_get_functiondef(p.oid), format('CREATE OR REPLACE VIEW %s AS %s', c.oid::regclass, pg_get_viewdef(c.oid)))
      FROM pg_dist_object o
      LEFT JOIN pg_proc p ON classid = 'pg_proc'::regclass AND objid = p.oid
      LEFT JOIN pg_class c ON classid = 'pg_class'::regclass AND objid = c.oid AND relkind = 'v'
     WHERE coalesce(pronamespace, relnamespace) = 'pgnfs_store'::regnamespace AND o.xmin <> pg_current_xact_id()::xid
  LOOP
    EXECUTE definition;
  END LOOP;
  -- Each goes once: a second time in one transaction, Citus can wait for a lock of its own. They go in
  -- the order in which they were made, since in an upgrade a worker checks that those which one calls exist.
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
