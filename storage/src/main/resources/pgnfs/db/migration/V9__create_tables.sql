-- Version 9 is the oldest that was released, so a new database starts here. This file never changes.
--
-- The private tables. Every key of a volume's rows starts with the volume. Times are nanoseconds
-- since 1970, because timestamptz keeps only microseconds. Uids and gids are unsigned 32-bit.
--
-- The column "since" is the log position at which a row was written.

CREATE TABLE installation (
  is_only_row boolean PRIMARY KEY DEFAULT true CONSTRAINT installation_has_one_row CHECK (is_only_row),
  handle_key  bytea NOT NULL
);

-- A name that owns volumes. The process that knows the token is the active one.
CREATE TABLE server (
  name        text PRIMARY KEY,
  -- Unique, so that changing it waits for FOR KEY SHARE locks while a beat does not.
  token       bigint UNIQUE,
  beat        bigint NOT NULL DEFAULT 0,
  incarnation integer NOT NULL DEFAULT 0,
  holder      text,
  -- Counts the volumes that were moved away, so that each beat learns of that.
  departures  bigint NOT NULL DEFAULT 0
) WITH (fillfactor = 10);

-- A client that may reclaim its opens and locks after a restart.
CREATE TABLE client (
  server          text NOT NULL,
  kind            text NOT NULL,
  key             bytea NOT NULL,
  uses_deny_modes boolean NOT NULL,
  lease_seconds   integer NOT NULL,
  details         bytea NOT NULL,
  PRIMARY KEY (server, kind, key)
);

CREATE TABLE volume (
  id           bigint PRIMARY KEY,
  -- Null once the volume is deleted, until all its rows are gone.
  name         text COLLATE "C" UNIQUE,
  server       text NOT NULL,
  created      bigint NOT NULL,
  -- For how many nanoseconds every commit stays readable, and from which position on. Null is off.
  history      bigint,
  history_from bigint,
  -- For how many nanoseconds the feed keeps a change, and the oldest cursor that it can serve.
  feed         bigint,
  feed_from    bigint NOT NULL DEFAULT 0,
  -- The quotas. Zero is none.
  max_bytes    bigint NOT NULL DEFAULT 0,
  max_files    bigint NOT NULL DEFAULT 0,
  compression  text NOT NULL DEFAULT 'auto',
  dedup        boolean NOT NULL DEFAULT false,
  -- The position of its move from another server, until its own has waited out the other's lease.
  arrival      bigint,
  CONSTRAINT compression_is_known CHECK (compression IN ('off', 'auto', 'zstd'))
);

-- One row for each transaction that changed a volume. A transaction takes the position after the
-- last, so the primary key puts them in commit order. The running totals are here and not in a row
-- of their own, because a row that every commit updates is slow beside any old transaction.
CREATE TABLE log (
  volume_id  bigint NOT NULL,
  position   bigint NOT NULL,
  -- Random. It tells whose row this is when a commit's outcome is unknown.
  change_set bigint NOT NULL,
  -- Never less than the row before has.
  time       bigint NOT NULL,
  used_bytes bigint NOT NULL,
  used_files bigint NOT NULL,
  -- A row written at or before this position is copied to history before it changes.
  keep       bigint NOT NULL DEFAULT 0,
  -- The position of the last row that did not come from the server's writer.
  outside    bigint NOT NULL DEFAULT 0,
  -- The feed's last cursor, and whether it is on.
  cursor     bigint NOT NULL DEFAULT 0,
  feed       boolean NOT NULL DEFAULT false,
  -- w: the server's writer. s: SQL, whose changes are listed in "touch". r: anything else, after
  -- which a server can trust nothing that it knew.
  origin     "char" NOT NULL,
  PRIMARY KEY (volume_id, position)
);

-- A domain's check is prepared once for each session, and a table's for each statement.
CREATE DOMAIN small_count AS integer CONSTRAINT small_count_is_not_negative CHECK (VALUE >= 0);
CREATE DOMAIN large_count AS bigint CONSTRAINT large_count_is_not_negative CHECK (VALUE >= 0);

CREATE TABLE inode (
  volume_id  bigint NOT NULL,
  id         bigint NOT NULL,
  generation bigint NOT NULL,
  -- The letter that find(1) has for the type.
  type       "char" NOT NULL,
  mode       smallint NOT NULL,
  links      small_count NOT NULL,
  uid        bigint NOT NULL,
  gid        bigint NOT NULL,
  size       large_count NOT NULL,
  used       large_count NOT NULL,
  -- The major number in the high half, the minor in the low.
  device     bigint NOT NULL,
  atime      bigint NOT NULL,
  mtime      bigint NOT NULL,
  ctime      bigint NOT NULL,
  birth_time bigint NOT NULL,
  change     bigint NOT NULL,
  parent     bigint NOT NULL,
  entries    large_count NOT NULL,
  layout     bigint NOT NULL,
  xattrs     integer NOT NULL,
  verifier   bigint,
  target     bytea,
  -- With "parent", one of the file's names, as a rule the newest. Null if that was removed and it has others.
  name       bytea,
  -- Null if the mode says all. The functions of the writing API describe the bytes.
  acl        bytea,
  since      bigint NOT NULL
) WITH (fillfactor = 85); -- With room on its page, and no index on what changes, an update is HOT.

-- Not unique. To check that, an update that leaves its page would visit every version of the row that
-- an old transaction keeps, so a busy directory would get ever slower. The numbers come from a
-- sequence, and the checker looks for any that is there twice.
CREATE INDEX inode_by_id ON inode (volume_id, id);
ALTER TABLE inode REPLICA IDENTITY FULL;

-- Files that were removed while they were open.
CREATE TABLE orphan (
  volume_id bigint NOT NULL,
  inode_id  bigint NOT NULL,
  PRIMARY KEY (volume_id, inode_id)
);

CREATE TABLE xattr (
  volume_id bigint NOT NULL,
  inode_id  bigint NOT NULL,
  name      bytea NOT NULL,
  value     bytea NOT NULL,
  since     bigint NOT NULL,
  PRIMARY KEY (volume_id, inode_id, name)
);

CREATE TABLE entry (
  volume_id    bigint NOT NULL,
  directory_id bigint NOT NULL,
  cookie       bigint NOT NULL,
  inode_id     bigint NOT NULL,
  name         bytea NOT NULL,
  since        bigint NOT NULL,
  PRIMARY KEY (volume_id, directory_id, name)
);

-- The predicates here and below hold for every row. They keep a query that does not name the column
-- off the index: a plan is cached while the table is small, when any index looks as good as another.
CREATE UNIQUE INDEX entry_by_cookie ON entry (volume_id, directory_id, cookie)
  WHERE cookie IS NOT NULL;

-- Bytes that never change.
CREATE TABLE blob (
  volume_id bigint NOT NULL,
  id        bigint NOT NULL,
  -- Before any compression.
  length    integer NOT NULL,
  -- 0: the bytes as they are. 1: a zstd frame. 2: as they are, being too few for zstd until merged.
  codec     smallint NOT NULL,
  -- Whether deduplication can find it.
  indexed   boolean NOT NULL,
  -- The SHA-256 of what is stored, so that SQL can verify it whatever the codec.
  checksum  bytea NOT NULL,
  -- The CRC32C of each 64 KiB, so that a part can be verified. Null if it must be read whole.
  sums      bytea,
  -- Just one of these is set. PostgreSQL decides by the column whether it tries to compress.
  plain     bytea,
  packed    bytea,
  PRIMARY KEY (volume_id, id)
) WITH (toast_tuple_target = 4080);

-- The method is left to the session, so that a dump can be restored where there is no lz4.
ALTER TABLE blob
  ALTER checksum SET STORAGE PLAIN, ALTER sums SET STORAGE PLAIN,
  ALTER plain SET STORAGE EXTERNAL, ALTER packed SET STORAGE EXTENDED,
  ALTER plain SET STATISTICS 0, ALTER packed SET STATISTICS 0;

-- The sum lets a query ask for this order in a way that the primary key cannot give.
CREATE INDEX blob_by_checksum ON blob (volume_id, checksum, (id + 0)) WHERE indexed;

-- Keeps a blob from the sweep between its own transaction and the one that adds its extent.
CREATE TABLE upload (
  volume_id bigint NOT NULL,
  blob_id   bigint NOT NULL,
  id        bigint NOT NULL,
  time      timestamptz NOT NULL DEFAULT now(),
  PRIMARY KEY (volume_id, blob_id, id)
);

-- Maps a range of a file onto a blob. Extents never overlap, and none crosses a multiple of 1 MiB.
CREATE TABLE extent (
  volume_id   bigint NOT NULL,
  inode_id    bigint NOT NULL,
  start       bigint NOT NULL,
  blob_id     bigint NOT NULL,
  length      integer NOT NULL,
  blob_offset integer NOT NULL,
  since       bigint NOT NULL,
  PRIMARY KEY (volume_id, inode_id, start),
  CONSTRAINT extent_keeps_its_blob FOREIGN KEY (volume_id, blob_id) REFERENCES blob
) WITH (fillfactor = 90);

CREATE INDEX extent_by_blob ON extent (volume_id, blob_id) WHERE blob_id IS NOT NULL;

-- A deleted file whose extents are left for maintenance. They count as deleted from that position on.
CREATE TABLE remnant (
  volume_id bigint NOT NULL,
  inode_id  bigint NOT NULL,
  position  bigint NOT NULL,
  PRIMARY KEY (volume_id, inode_id)
);

-- Inode 1 is each volume's root, and cookies 1 and 2 are those of "." and "..".
CREATE SEQUENCE inode_ids START 2;
CREATE SEQUENCE cookies START 3;
CREATE SEQUENCE blob_ids;

-- Earlier versions of rows. One is visible from position "since" up to, but not at, "until".
CREATE TABLE inode_history (LIKE inode, until bigint NOT NULL, PRIMARY KEY (volume_id, id, until));

CREATE TABLE xattr_history (
  LIKE xattr, until bigint NOT NULL, PRIMARY KEY (volume_id, inode_id, name, until));

CREATE TABLE entry_history (
  LIKE entry, until bigint NOT NULL, PRIMARY KEY (volume_id, directory_id, name, until));

CREATE INDEX entry_history_by_cookie ON entry_history (volume_id, directory_id, cookie)
  WHERE cookie IS NOT NULL;

CREATE TABLE extent_history (
  LIKE extent,
  until bigint NOT NULL,
  PRIMARY KEY (volume_id, inode_id, start, until),
  CONSTRAINT history_keeps_its_blob FOREIGN KEY (volume_id, blob_id) REFERENCES blob);

CREATE INDEX extent_history_by_blob ON extent_history (volume_id, blob_id) WHERE blob_id IS NOT NULL;

-- For expiry. The sum keeps off these indexes the queries that read history, which name "until" too.
CREATE INDEX inode_history_by_end ON inode_history (volume_id, (until + 0)) WHERE until + 0 IS NOT NULL;
CREATE INDEX xattr_history_by_end ON xattr_history (volume_id, (until + 0)) WHERE until + 0 IS NOT NULL;
CREATE INDEX entry_history_by_end ON entry_history (volume_id, (until + 0)) WHERE until + 0 IS NOT NULL;
CREATE INDEX extent_history_by_end ON extent_history (volume_id, (until + 0)) WHERE until + 0 IS NOT NULL;

-- A range of "until", after one position and up to another, in which history may have rows that
-- nothing can see any more.
CREATE TABLE expiry (
  volume_id bigint NOT NULL,
  id        bigint NOT NULL,
  after     bigint NOT NULL,
  upto      bigint NOT NULL,
  PRIMARY KEY (volume_id, id)
);

-- A name for a position in the log.
CREATE TABLE snapshot (
  volume_id  bigint NOT NULL,
  name       text COLLATE "C" NOT NULL,
  -- Its place in a listing of .snapshots.
  cookie     bigint NOT NULL DEFAULT nextval('cookies'),
  -- The interval of the schedule that took it, and so will delete it. Null if it was asked for.
  schedule   bigint,
  -- Set for a pin, which is hidden, and lasts while some session has this advisory lock.
  holder     bigint,
  -- The rest is copied from its log row, which may be pruned. Null until its transaction commits.
  position   bigint,
  change_set bigint,
  time       bigint,
  used_bytes bigint,
  used_files bigint,
  PRIMARY KEY (volume_id, name)
);

CREATE INDEX snapshot_by_position ON snapshot (volume_id, position) WHERE position IS NOT NULL;
CREATE INDEX snapshot_pins ON snapshot (volume_id, holder) WHERE holder IS NOT NULL;

-- Both times are nanoseconds.
CREATE TABLE schedule (
  volume_id bigint NOT NULL,
  every     bigint NOT NULL,
  keep      bigint NOT NULL,
  PRIMARY KEY (volume_id, every),
  CONSTRAINT schedule_keeps_a_snapshot CHECK (every > 0 AND keep >= every)
);

-- The change feed. Cursors are consecutive, and in commit order.
CREATE TABLE change (
  volume_id bigint NOT NULL,
  cursor    bigint NOT NULL,
  time      bigint NOT NULL,
  inode_id  bigint NOT NULL,
  kind      text NOT NULL,
  type      "char" NOT NULL,
  path      bytea,
  old_path  bytea,
  PRIMARY KEY (volume_id, cursor)
);

-- What an SQL transaction changed, for the server's caches: an inode, or a name in that directory.
CREATE TABLE touch (
  volume_id bigint NOT NULL,
  position  bigint NOT NULL,
  inode_id  bigint NOT NULL,
  name      bytea NOT NULL,
  PRIMARY KEY (volume_id, position, inode_id, name)
);

-- How far the server has followed the log's rows from outside.
CREATE TABLE seen (
  volume_id bigint PRIMARY KEY,
  position  bigint NOT NULL
) WITH (fillfactor = 50);

-- A task of maintenance, for a volume or with volume 0 for the whole database.
CREATE TABLE upkeep (
  volume_id bigint NOT NULL,
  task      text NOT NULL,
  -- Where an unfinished pass goes on.
  progress  bigint[],
  -- The rest is of the last whole pass. Only a sweep measures what is stored, and held for history.
  finished  bigint,
  took      bigint,
  freed     bigint,
  stored    bigint,
  held      bigint,
  PRIMARY KEY (volume_id, task)
) WITH (fillfactor = 50);

-- By name, since a role's oid means nothing after a dump and restore.
CREATE TABLE volume_grant (
  volume_id bigint NOT NULL,
  role      text NOT NULL,
  may_write boolean NOT NULL,
  PRIMARY KEY (volume_id, role)
);

-- Autovacuum is the fallback for pgnfs's own VACUUM. By default it would let a fifth of a table die
-- first, and it would lock a table in order to shorten it, though that is about to grow again.
DO $$
DECLARE
  t regclass;
BEGIN
  FOR t IN SELECT attrelid FROM pg_attribute JOIN pg_class c ON c.oid = attrelid
            WHERE attname = 'volume_id' AND relkind = 'r' AND relnamespace = 'pgnfs_store'::regnamespace LOOP
    EXECUTE format('ALTER TABLE %s SET (autovacuum_vacuum_scale_factor = 0.1,'
      ' autovacuum_vacuum_threshold = 20000, autovacuum_analyze_threshold = 20000, vacuum_truncate = off)', t);
    -- Rows are fetched by key, so a small sample will do. By default ANALYZE reads 30,000 pages.
    EXECUTE (SELECT format('ALTER TABLE %s %s', t, string_agg(format('ALTER %I SET STATISTICS 10', attname), ', '))
               FROM pg_attribute WHERE attrelid = t AND attnum > 0 AND attname NOT IN ('plain', 'packed'));
  END LOOP;
END
$$;

-- A VACUUM after mere inserts would only mark their pages, and write all contents once more for that.
ALTER TABLE blob SET (
  autovacuum_vacuum_insert_threshold = -1, toast.autovacuum_vacuum_insert_threshold = -1,
  toast.autovacuum_vacuum_scale_factor = 0.1, toast.autovacuum_vacuum_threshold = 300000,
  toast.autovacuum_vacuum_cost_limit = 2000, toast.vacuum_truncate = off);

-- The steps of an open transaction. No row of this table or the next is ever committed. Neither is
-- distributed on Citus, where SQL writers run on the coordinator.
CREATE TABLE step (
  volume_id bigint NOT NULL,
  xact      xid8 NOT NULL DEFAULT pg_current_xact_id(),
  number    bigint GENERATED ALWAYS AS IDENTITY (CACHE 64),
  inode_id  bigint NOT NULL,
  -- Empty for a change to the inode, and otherwise a name in that directory.
  name      bytea NOT NULL DEFAULT '',
  -- What the step adds to the directory's counts, and to the volume's.
  entries   integer NOT NULL DEFAULT 0,
  links     integer NOT NULL DEFAULT 0,
  bytes     bigint NOT NULL DEFAULT 0,
  files     integer NOT NULL DEFAULT 0,
  -- The bytes of a file that lost its last name, which count as used until the server deletes it.
  orphaned  bigint,
  -- The offset from which the file's extents have changed.
  start     bigint,
  -- A row for the feed, and the feed's last cursor when its paths were right.
  seen      bigint,
  kind      text,
  type      "char",
  path      bytea,
  old_path  bytea,
  PRIMARY KEY (volume_id, xact, number)
);

-- The volumes that an open transaction has changed.
CREATE TABLE unfinished (
  xact      xid8 NOT NULL DEFAULT pg_current_xact_id(),
  volume_id bigint NOT NULL,
  PRIMARY KEY (xact, volume_id)
);

-- Pages with no rows, which are given up when VACUUM finds the disk full. The column has a fixed
-- width, since a TOAST table's index would need a page in order to be truncated.
CREATE TABLE reserve (filler name) WITH (autovacuum_enabled = off);

-- What each running server process last said of itself. It is rewritten every few seconds and is
-- worthless after a crash, so it stays out of the write-ahead log.
CREATE UNLOGGED TABLE process_report (
  process bigint PRIMARY KEY,
  server  text NOT NULL,
  written timestamptz NOT NULL,
  report  text NOT NULL
);

CREATE TYPE erased_range AS (inode_id bigint, first bigint, last bigint);

-- A blob whose stored bytes are a range, counted from 1, of a longer value.
CREATE TYPE new_blob AS (
  id bigint, length integer, codec smallint, indexed boolean, checksum bytea, sums bytea, first integer, count integer);

CREATE TYPE table_count AS (
  name text, live bigint, dead bigint, toast_live bigint, toast_dead bigint, changed bigint, bytes bigint);

-- "path" has a slash before each name. The digests are those of import_digest and import_xattr_digest.
CREATE TYPE import_file AS (
  number integer, path bytea, type "char", mode smallint, uid bigint, gid bigint, size bigint,
  used bigint, device bigint, atime bigint, mtime bigint, target bytea, xattrs integer,
  xattr_digest bytea, digest bytea,
  -- It inherits if the source says nothing of its ACL, and otherwise has this one, or none.
  inherits boolean, acl bytea,
  -- What import_prepare found: the directory that this is, or else the one that is to hold it.
  directory_id bigint, name bytea);

-- The SQL API, which anybody may call.
CREATE SCHEMA IF NOT EXISTS pgnfs;
GRANT USAGE ON SCHEMA pgnfs TO PUBLIC;

CREATE TYPE pgnfs.file AS (
  volume text, path text, name text, type text, size bigint, mode text, uid bigint, gid bigint,
  mtime timestamptz, ctime timestamptz, inode bigint, xattrs jsonb);

CREATE TYPE pgnfs.change AS (
  cursor bigint, time timestamptz, kind text, path text, old_path text, type text, inode bigint);
