-- Every use of a volume starts here, so this waits for those under way and keeps out the next.
LOCK volume;

DROP FUNCTION IF EXISTS obtain_file, children, is_shared, untidy_stripes, replace_stripe;

-- The volume has used no inode number, cookie or blob id above these.
SET LOCAL enable_seqscan = on;
DO $$
DECLARE
  inodes bigint := greatest((SELECT last_value - (NOT is_called)::integer FROM inode_ids), (SELECT max(id) FROM inode),
    (SELECT max(id) FROM inode_history), (SELECT max(inode_id) FROM remnant), (SELECT max(inode_id) FROM change));
  cookies bigint := greatest((SELECT last_value - (NOT is_called)::integer FROM cookies), (SELECT max(e.cookie) FROM entry e),
    (SELECT max(e.cookie) FROM entry_history e), (SELECT max(s.cookie) FROM snapshot s));
  blobs bigint := greatest((SELECT last_value - (NOT is_called)::integer FROM blob_ids), (SELECT max(id) FROM blob));
BEGIN
  -- A default gives all the rows that exist their value, and rewrites none.
  EXECUTE format('ALTER TABLE log ADD last_inode bigint NOT NULL DEFAULT %s, ADD last_cookie bigint NOT NULL DEFAULT %s,'
                 ' ADD last_blob bigint NOT NULL DEFAULT %s', inodes, cookies, blobs);
END
$$;

ALTER TABLE log ALTER last_inode SET DEFAULT 1, ALTER last_cookie SET DEFAULT 0, ALTER last_blob SET DEFAULT 0;

-- The requests that the commit carried out, and that would fail or do harm if they were carried out again.
ALTER TABLE log ADD answers bytea;

-- A stretch of a volume's log during which the wall clock kept pace with a monotonic one. It reaches
-- up to the next run. Only the last run of a volume changes.
CREATE TABLE clock_run (
  volume_id     bigint NOT NULL,
  number        bigint NOT NULL,
  -- Its first position in the log, and the feed's last cursor before that.
  position      bigint NOT NULL,
  cursor        bigint NOT NULL,
  -- The wall clock at its start, and when it was last seen to keep pace.
  time          bigint NOT NULL,
  until         bigint NOT NULL,
  -- Which monotonic clock that was, and its reading and the end of the log at that moment.
  boot          text NOT NULL,
  uptime        bigint NOT NULL,
  last_position bigint NOT NULL,
  last_cursor   bigint NOT NULL,
  PRIMARY KEY (volume_id, number)
) WITH (fillfactor = 50);

-- A commit whose rows are not in their tables yet. The columns from "new_inodes" on are the arguments of
-- commit_changes. Arrays of rows are kept as text, since parsing them would slow the append. So a migration
-- that changes one of their tables must first call apply_journal for every volume.
CREATE TABLE journal (
  volume_id              bigint NOT NULL,
  -- These two are those of its row in the log.
  position               bigint NOT NULL,
  keep                   bigint NOT NULL,
  -- The files that it changes, the chunks of any of them, and the blobs that its extents refer to.
  inode_ids              bigint[],
  chunks                 int8multirange,
  blob_ids               bigint[],
  new_inodes             text,
  changed_inodes         text,
  gone_inodes            bigint[],
  gone_entry_directories bigint[],
  gone_entry_names       bytea[],
  new_entries            text,
  gone_xattr_inodes      bigint[],
  gone_xattr_names       bytea[],
  new_xattrs             text,
  erased                 text,
  new_extents            text,
  events                 text,
  PRIMARY KEY (volume_id, position)
) WITH (toast_tuple_target = 8160, vacuum_truncate = off, toast.vacuum_truncate = off);

-- A record lives for moments, so compressing it would not pay.
ALTER TABLE journal
  ALTER new_inodes SET STORAGE EXTERNAL, ALTER changed_inodes SET STORAGE EXTERNAL, ALTER new_entries SET STORAGE EXTERNAL,
  ALTER new_xattrs SET STORAGE EXTERNAL, ALTER erased SET STORAGE EXTERNAL, ALTER new_extents SET STORAGE EXTERNAL,
  ALTER events SET STORAGE EXTERNAL;

-- The last record that was applied. The row is replaced and not updated, which keeps it quick to find beside an old transaction.
CREATE TABLE journal_checkpoint (
  volume_id bigint NOT NULL,
  position  bigint NOT NULL,
  PRIMARY KEY (volume_id, position)
) WITH (vacuum_truncate = off);

DO $$
BEGIN
  IF to_regproc('commit_changes_on_worker') IS NOT NULL THEN
    PERFORM create_distributed_table(t, 'volume_id', colocate_with => 'pgnfs_store.blob')
       FROM unnest('{pgnfs_store.clock_run, pgnfs_store.journal, pgnfs_store.journal_checkpoint}'::regclass[]) t;
  END IF;
END
$$;

-- The times that are in the log already are believed, except for those in the future.
INSERT INTO clock_run
SELECT volume_id, 1, 0, 0, 0, max(time), '', 0, max(position), max(cursor)
  FROM log WHERE time <= (extract(epoch FROM now()) * 1e9)::bigint GROUP BY volume_id;

DROP FUNCTION IF EXISTS signs_of;
DROP FUNCTION IF EXISTS follow_schedules(bigint, bigint);
DROP FUNCTION IF EXISTS prune_for_server(bigint, bigint);
DROP FUNCTION IF EXISTS prune_log(bigint, bigint, bigint, bigint, bigint, bigint);
DROP FUNCTION IF EXISTS expire_changes(bigint, bigint);
DROP FUNCTION IF EXISTS window_start(bigint, bigint);
DROP FUNCTION IF EXISTS position_at(bigint, bigint);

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

ALTER TABLE client
  -- Where an NFSv4 client called from. A caller that the rules trust less cannot return in its name.
  ADD COLUMN origin      text,
  -- The only locks and deny modes that it may reclaim, if it may have missed others in the last grace period.
  ADD COLUMN reclaimable bytea;

-- The files for which an NFSv4 client may have delegations, so that the next process can honour them.
CREATE TABLE delegation (
  server    text NOT NULL,
  client    bytea NOT NULL,
  volume_id bigint NOT NULL,
  -- Bit N of "files", counted as get_bit does, stands for the inode number 256 * block + N.
  block     bigint NOT NULL,
  kind      text NOT NULL CONSTRAINT kind_is_known CHECK (kind IN ('READ', 'WRITE', 'REVOKED')),
  files     bytea NOT NULL,
  PRIMARY KEY (server, client, volume_id, block, kind)
) WITH (fillfactor = 50);

-- The role's oid, and the system identifier of the cluster in which that oid has a meaning. Both are null
-- in an older grant until pin_grants has run.
ALTER TABLE volume_grant ADD role_oid oid, ADD cluster bigint;

DROP FUNCTION IF EXISTS commit_changes_on_worker, commit_changes, commit_seldom_changes, update_inodes, keep_rows,
  erase_extents, clear_file, out_of_step;

-- Import calls commit_changes, and has no functions of its own.
DROP FUNCTION IF EXISTS split_path, import_acl, import_acl_of, import_checksum, import_clear, import_digest,
  import_directory, import_discard, import_finish, import_hold, import_link, import_lock_partial,
  import_merge_directory, import_prepare, import_publish, import_replace_extents, import_resembles,
  import_save_directory, import_store, import_times, import_twin, import_xattr_digest;
DROP TYPE import_file;
