-- The files R__* hold the one current copy of each function and view. Every upgrade runs them all, in
-- the order of their names, in the transaction that changes the tables. To remove a function, or to change
-- its arguments or its result, drop it in a versioned migration, and never with CASCADE.
--
-- Private functions rely on the settings of pgnfs's own sessions, the search path among them. All of them also
-- run on Citus, as distribute.sql describes. So a statement gives a value for the volume of each table that it
-- names, and one that names a table calls nothing that writes.

-- What the API had before this upgrade keeps its grants. R__80 gives them to the rest.
SELECT set_config('pgnfs.older_objects', ARRAY(
  SELECT objid FROM pg_depend WHERE refclassid = 'pg_namespace'::regclass AND refobjid = 'pgnfs'::regnamespace)::text, true);

-- The position at which to read the present. It is the largest bigint.
CREATE OR REPLACE FUNCTION latest() RETURNS bigint LANGUAGE sql IMMUTABLE RETURN 9223372036854775807;

-- No commit has a greater position.
CREATE OR REPLACE FUNCTION committed() RETURNS bigint LANGUAGE sql IMMUTABLE RETURN 4611686018427387904;

-- The position of the rows that this transaction writes, until it commits. Each transaction has its own, so that an
-- index finds its rows without passing those of earlier ones.
CREATE OR REPLACE FUNCTION pending() RETURNS bigint LANGUAGE sql RETURN latest() - pg_current_xact_id()::text::bigint;

CREATE OR REPLACE FUNCTION random_bigint() RETURNS bigint LANGUAGE sql RETURN uuid_hash_extended(gen_random_uuid(), 0);

-- Names the volume for Citus in a statement that must not offer it to an index. It costs nothing until
-- the tables are distributed, and it becomes the comparison. Every statement that goes by ctid needs
-- it, or it would change the rows that have the same place in other shards.
CREATE OR REPLACE FUNCTION in_shard(volume_id bigint, p_volume bigint) RETURNS boolean LANGUAGE sql IMMUTABLE RETURN true;

-- Citus would take a query that names a table to a worker, where NOTIFY and advisory locks are that
-- worker's own. These three bring the rows to the query instead. Elsewhere they are inlined.
CREATE OR REPLACE FUNCTION all_volumes() RETURNS SETOF volume LANGUAGE sql STABLE AS 'SELECT * FROM volume';

CREATE OR REPLACE FUNCTION the_volume(p_volume bigint) RETURNS SETOF volume
LANGUAGE sql STABLE AS 'SELECT * FROM volume WHERE id = p_volume';

CREATE OR REPLACE FUNCTION log_end(p_volume bigint) RETURNS SETOF log
LANGUAGE sql STABLE AS 'SELECT * FROM log WHERE volume_id = p_volume ORDER BY position DESC LIMIT 1';

-- The pool that has a volume's blobs. On Citus it is the volume's own.
CREATE OR REPLACE FUNCTION pool_of(p_volume bigint) RETURNS bigint
LANGUAGE plpgsql STABLE AS 'BEGIN RETURN (SELECT pool_id FROM volume WHERE id = p_volume); END';

CREATE OR REPLACE FUNCTION to_nanos(p_time timestamptz) RETURNS bigint LANGUAGE sql STABLE
RETURN greatest(least(extract(epoch FROM p_time) * 1e9, latest()), -latest())::bigint;

CREATE OR REPLACE FUNCTION to_time(p_nanos bigint) RETURNS timestamptz LANGUAGE sql STABLE
RETURN to_timestamp(p_nanos / 1000000000) + (p_nanos % 1000000000 / 1000) * interval '1 microsecond';

-- A double holds the present to the microsecond, and is several times quicker than the numeric of to_nanos.
CREATE OR REPLACE FUNCTION now_nanos() RETURNS bigint LANGUAGE sql
RETURN (date_part('epoch', clock_timestamp()) * 1e6::float8)::bigint * 1000;
