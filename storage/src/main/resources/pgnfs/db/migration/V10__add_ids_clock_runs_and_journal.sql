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
  gone_entry_authors     bytea[],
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

-- Running totals of the history that had ended by a position: the stored bytes of its contents, and those of its rows.
CREATE TABLE history_mark (
  volume_id bigint NOT NULL,
  position  bigint NOT NULL,
  contents  bigint NOT NULL,
  metadata  bigint NOT NULL,
  PRIMARY KEY (volume_id, position)
);

-- What has arrived of a copy's next step of replication. The row of kind 0 has the step's mark as its name.
CREATE TABLE incoming (
  volume_id bigint NOT NULL,
  -- 1: an inode. 2: a name in that directory. 3: an extended attribute. 4: an extent.
  kind      integer NOT NULL,
  inode_id  bigint NOT NULL,
  start     bigint NOT NULL,
  name      bytea NOT NULL,
  -- The source's row of inode_version or the like, as text. Null if it has gone, or for a chunk that has no extent left.
  version   text,
  -- The copy's blob for an extent.
  blob_id   bigint,
  PRIMARY KEY (volume_id, kind, inode_id, start, name)
) WITH (vacuum_truncate = off);

CREATE INDEX incoming_by_blob ON incoming (blob_id, volume_id) WHERE blob_id IS NOT NULL;

-- If replication brought it, the change_set that it has at the source.
ALTER TABLE snapshot ADD source bigint;

DO $$
BEGIN
  IF to_regproc('commit_changes_on_worker') IS NOT NULL THEN
    PERFORM create_distributed_table(t, 'volume_id', colocate_with => 'pgnfs_store.blob')
       FROM unnest('{pgnfs_store.clock_run, pgnfs_store.journal, pgnfs_store.journal_checkpoint, pgnfs_store.history_mark, pgnfs_store.incoming}'::regclass[]) t;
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
  max_bytes bigint NOT NULL,
  -- No blob has more than a mebibyte, so those up to this id fit without a look at the table's size.
  safe_blob bigint NOT NULL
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

-- These follow the columns of their tables.
DROP FUNCTION IF EXISTS describe, file_of_type, find_file, pieces, read_range, sweep_blobs, set_policy, restore_snapshot,
  take_pin, equal_blob, blob_bytes, with_zone;
DROP VIEW IF EXISTS inode_version, blob_use;

-- A fork shares its origin's pool of blobs. A pool has the id of the volume that began it, and outlives that.
ALTER TABLE volume
  ADD pool_id      bigint,
  -- The volume that it was forked from, and the time of the commit that it started as.
  ADD origin_id    bigint,
  ADD origin_time  bigint,
  -- Once it is deleted, the last blob that the purge has passed.
  ADD purged       bigint,
  ADD read_only    boolean NOT NULL DEFAULT false,
  -- Whether reading a file moves its access time, and the name under which clients find snapshots, or '' for none.
  ADD relatime     boolean NOT NULL DEFAULT true,
  ADD snapshot_dir text NOT NULL DEFAULT '.snapshots',
  -- The most bytes that the window of history may keep. Zero is no limit, and -1 is as many as max_bytes.
  ADD history_size bigint NOT NULL DEFAULT 0;
UPDATE volume SET pool_id = id;
ALTER TABLE volume ALTER pool_id SET NOT NULL, ALTER history_size SET DEFAULT -1;
CREATE INDEX volume_by_pool ON volume (pool_id);

-- Claims: see R__19_claims.sql.
ALTER TABLE volume
  -- The id that it was asked for under, and what was asked.
  ADD claim       text COLLATE "C",
  ADD claim_terms text,
  -- Null once the claim is deleted.
  ADD mount_key   text,
  -- A hash of the key, by which it is looked up.
  ADD key_id      bigint,
  -- Once the claim is deleted, the position of the snapshot that its files were last returned to.
  ADD trimmed_to  bigint;
CREATE UNIQUE INDEX volume_by_claim ON volume (claim) WHERE mount_key IS NOT NULL;
CREATE UNIQUE INDEX volume_by_key ON volume (key_id) WHERE mount_key IS NOT NULL;
-- The id that it was asked for under, if it is to outlive its claim.
ALTER TABLE snapshot ADD request text COLLATE "C";
CREATE INDEX snapshot_by_request ON snapshot (request) WHERE request IS NOT NULL;

-- A foreign key would have a fork lock, and so write to, every blob. hold_blobs does its work.
ALTER TABLE extent DROP CONSTRAINT extent_keeps_its_blob;
ALTER TABLE extent_history DROP CONSTRAINT history_keeps_its_blob;
ALTER TABLE blob RENAME volume_id TO pool_id;
-- The volume that is charged for it and sweeps it. Null is the one that began the pool.
ALTER TABLE blob ADD owner_id bigint;
CREATE INDEX blob_by_owner ON blob (owner_id, id) WHERE owner_id IS NOT NULL;

-- One look-up finds the references to a blob, however many volumes its pool has.
DROP INDEX extent_by_blob;
DROP INDEX extent_history_by_blob;
CREATE INDEX extent_by_blob ON extent (blob_id, volume_id) WHERE blob_id IS NOT NULL;
CREATE INDEX extent_history_by_blob ON extent_history (blob_id, volume_id) WHERE blob_id IS NOT NULL;
CREATE INDEX upload_by_blob ON upload (blob_id);

-- The part of "stored" that other volumes of the pool use too.
ALTER TABLE upkeep ADD shared bigint;
UPDATE upkeep SET progress = NULL WHERE task = 'sweep';

-- For a diff. The predicate spares a fork, whose rows all have position 1, and keeps other queries off.
CREATE INDEX entry_by_start ON entry (volume_id, since) WHERE since > 1;
CREATE INDEX entry_history_by_start ON entry_history (volume_id, since) WHERE since > 1;

-- For the names of a file with hard links. The predicate keeps other queries off.
CREATE INDEX entry_by_inode ON entry (inode_id, volume_id) WHERE inode_id IS NOT NULL;

-- Who wrote a row or removed a name, as UTF-8: a uid, a space and a client's address or principal, or a space and a role.
ALTER TABLE inode ADD author bytea;
ALTER TABLE inode_history ADD author bytea;
ALTER TABLE entry_history ADD remover bytea;
ALTER TABLE change ADD author bytea;

-- The names and values of extended attributes count towards a volume's size, so an inode has their length and not their number.
ALTER TABLE inode RENAME xattrs TO xattr_bytes;
ALTER TABLE inode_history RENAME xattrs TO xattr_bytes;
UPDATE inode i SET xattr_bytes = a.bytes
  FROM (SELECT volume_id, inode_id, sum(length(name) + length(value)) AS bytes FROM xattr GROUP BY 1, 2) a
 WHERE i.volume_id = a.volume_id AND i.id = a.inode_id;
UPDATE inode_history i SET xattr_bytes = a.bytes
  FROM (SELECT h.volume_id, h.id, h.until, sum(x.bytes) AS bytes
          FROM inode_history h
          JOIN (SELECT volume_id, inode_id, length(name) + length(value) AS bytes, since, 9223372036854775807 AS until FROM xattr
                UNION ALL
                SELECT volume_id, inode_id, length(name) + length(value), since, until FROM xattr_history) x
            ON x.volume_id = h.volume_id AND x.inode_id = h.id AND x.since < h.until AND x.until > h.since
         WHERE h.xattr_bytes > 0 GROUP BY 1, 2, 3) a
 WHERE i.volume_id = a.volume_id AND i.id = a.id AND i.until = a.until;
UPDATE log l SET used_bytes = used_bytes + a.bytes
  FROM (SELECT volume_id, sum(length(name) + length(value)) AS bytes FROM xattr GROUP BY 1) a
  JOIN (SELECT volume_id, max(position) AS position FROM log GROUP BY 1) tip ON tip.volume_id = a.volume_id
 WHERE l.volume_id = a.volume_id AND l.position = tip.position;

CREATE TYPE pgnfs.audit AS (
  cursor bigint, time timestamptz, kind text, path text, old_path text, type text, inode bigint, uid bigint, client text, role text);

CREATE TYPE pgnfs.difference AS (kind text, path text, old_path text, type text, size bigint);

CREATE TYPE pgnfs.version AS (
  point text, time timestamptz, type text, size bigint, entries bigint, mode text, inode bigint, uid bigint, client text, role text);

-- The right to restore the volume, and to delete it and its snapshots.
ALTER TABLE volume_grant ADD may_manage boolean NOT NULL DEFAULT false;

DROP FUNCTION IF EXISTS add_entry, add_file, append_log, blank_file, drop_entry, finish_directories, finish_volume, grant_volume,
  insert_file, lock_parent, may_use, note_change, place_rows, remove_tree, replace_file, require_room_for_step, require_room_for_steps, save_inode,
  store_contents, unlink;

-- What an SQL writer knows during one call. "pending" is the position that its rows have until it commits, and "cursor" the feed's last.
CREATE TYPE writer AS (volume_id bigint, pending bigint, cursor bigint, has_quota boolean, author bytea);

-- What a transaction adds to a directory's counts, and whether it has given that a time since.
CREATE TYPE recount AS (id bigint, entries bigint, links integer, keeps_time boolean);

-- The steps of an open transaction, of which no row is ever committed. On Citus it stays on the coordinator.
DROP TABLE step, unfinished;
CREATE UNLOGGED TABLE step (
  volume_id  bigint NOT NULL,
  xact       xid8 NOT NULL DEFAULT pg_current_xact_id(),
  number     bigint GENERATED ALWAYS AS IDENTITY (CACHE 64),
  -- It is on a file, on a name in a directory, or for a new file on both.
  inode_id   bigint,
  parent     bigint,
  name       bytea NOT NULL DEFAULT '',
  -- What the step adds to the directory's counts, and to the volume's.
  entries    integer NOT NULL DEFAULT 0,
  links      integer NOT NULL DEFAULT 0,
  bytes      bigint NOT NULL DEFAULT 0,
  files      integer NOT NULL DEFAULT 0,
  -- The bytes of a file that lost its last name, which count as used until the server deletes it.
  orphaned   bigint,
  -- Whether it wrote or deleted the inode's row; changed its extended attributes; gave it a modification time.
  saves      boolean NOT NULL DEFAULT false,
  has_xattrs boolean NOT NULL DEFAULT false,
  sets_time  boolean NOT NULL DEFAULT false,
  -- The offsets between which it may have added extents.
  first      bigint,
  last       bigint,
  -- What all steps before add to the volume's usage, if the quotas were checked here.
  tally      bigint[],
  -- A row for the feed, and the feed's last cursor when its paths were right.
  seen       bigint,
  kind       text,
  type       "char",
  path       bytea,
  old_path   bytea,
  author     bytea,
  -- Whether it is on a snapshot. One that is to be deleted has its position too, as its name may go to another.
  snapshots  boolean NOT NULL DEFAULT false,
  drops      text,
  drops_at   bigint,
  PRIMARY KEY (volume_id, xact, number)
) WITH (toast_tuple_target = 8160, vacuum_truncate = off); -- Compressing the paths of a deep tree would take most of its time.

-- The volumes that an open transaction has changed.
CREATE UNLOGGED TABLE unfinished (
  xact      xid8 NOT NULL DEFAULT pg_current_xact_id(),
  volume_id bigint NOT NULL,
  PRIMARY KEY (xact, volume_id)
) WITH (vacuum_truncate = off);

-- What a command such as "pgnfs top" asks of a server's active process, and the answer. A row lasts for moments.
CREATE UNLOGGED TABLE inquiry (
  id       bigint PRIMARY KEY,
  server   text NOT NULL,
  asked    timestamptz NOT NULL DEFAULT now(),
  question text NOT NULL,
  is_taken boolean NOT NULL DEFAULT false,
  answer   text
) WITH (vacuum_truncate = off);
