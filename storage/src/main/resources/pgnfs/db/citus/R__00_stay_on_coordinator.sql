-- The scripts in this directory run when the tables are distributed, and among the other repeatable
-- ones in each upgrade from then on.

-- The functions are sent to the workers once they are ready.
SET LOCAL citus.enable_ddl_propagation = off;
