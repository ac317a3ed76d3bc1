-- Pages with no rows, which are given up when the disk is full. A crash empties an unlogged table, so a
-- PostgreSQL that a full disk has stopped finds room to recover in. The column has a fixed width, since a
-- TOAST table's index would need a page in order to be truncated.
DROP TABLE reserve;
CREATE UNLOGGED TABLE reserve (filler name)
  WITH (autovacuum_enabled = off, vacuum_truncate = off, fillfactor = 10);

-- The size that the table of blobs may reach, if pgnfs can measure the disk. It holds for the server that
-- started at that time, and so not for a copy of the database.
CREATE UNLOGGED TABLE disk_limit (
  started   timestamptz PRIMARY KEY,
  max_bytes bigint NOT NULL
) WITH (fillfactor = 10);
