-- Spreads the tables over the workers of a Citus cluster, between the scripts that adapt the functions
-- and send them. The setting citus.shard_count says into how many parts. Afterwards:
--
--   the writer's commits and uploads  are each handed whole to the volume's worker
--   the API's readers                 run there too, since all their statements must share a snapshot
--   SQL writers and maintenance       run on the coordinator, which has the advisory locks, the
--                                     sequences and the listeners, and send it their statements

SET LOCAL citus.shard_replication_factor = 1;

-- Citus cannot send a type along with a function that also needs a table of the same transaction.
-- So this one takes the types ahead.
CREATE FUNCTION carry_types(erased_range, writer, recount, new_blob, table_count, pgnfs.file, pgnfs.audit, pgnfs.difference, pgnfs.version)
RETURNS bigint LANGUAGE sql RETURN latest();

SET LOCAL citus.enable_ddl_propagation = on;
-- Citus leaves out the schema of a type that is on the path, and a worker would not find it.
SET LOCAL search_path = pg_catalog;
-- A function may reach the workers before one that it calls.
SET LOCAL citus.propagate_set_commands = local;
SET LOCAL check_function_bodies = off;

DO $$
DECLARE
  t regclass;
BEGIN
  PERFORM create_distributed_function('pgnfs_store.carry_types'::regproc::regprocedure);
  DROP FUNCTION pgnfs_store.carry_types;
  -- A session's choice of method does not reach the workers.
  IF pgnfs_store.choose_lz4() THEN
    ALTER TABLE pgnfs_store.blob ALTER packed SET COMPRESSION lz4;
  END IF;
  PERFORM create_reference_table('pgnfs_store.volume');
  PERFORM create_distributed_table('pgnfs_store.blob', 'pool_id', colocate_with => 'none');
  -- What stays is about transactions and processes, which the coordinator has.
  FOR t IN SELECT attrelid FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
            WHERE attname = 'volume_id' AND relkind = 'r' AND relnamespace = 'pgnfs_store'::regnamespace
              AND relname NOT IN ('step', 'unfinished', 'seen', 'upkeep', 'delegation') LOOP
    PERFORM create_distributed_table(t, 'volume_id', colocate_with => 'pgnfs_store.blob');
  END LOOP;
  FOR t IN SELECT logicalrelid FROM pg_dist_partition JOIN pg_class c ON c.oid = logicalrelid
            WHERE relnamespace = 'pgnfs_store'::regnamespace LOOP
    PERFORM truncate_local_data_after_distributing_table(t);
  END LOOP;
END
$$;
