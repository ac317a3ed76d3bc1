-- The journal: commits that are durable and answered, but whose rows are not in their tables yet.
--
-- The server appends a record together with its row of the log and its blobs. The records that are left are the
-- volume's tail. Any session may apply the tail at any time, and that cannot meet a locked row, because
-- whoever locks or changes a volume's rows does one of these first:
--
--   calls suspend_journal             if it may stay open for long, as an SQL writer may
--   takes the log, then apply_journal if it is about to commit, and the tail may change the same rows

-- The checkpoint saves passing the records that were deleted, but that an old transaction can still see.
CREATE OR REPLACE FUNCTION tail(p_volume bigint) RETURNS SETOF journal
LANGUAGE sql STABLE AS $$
  SELECT * FROM journal
   WHERE volume_id = p_volume
     AND position > coalesce((SELECT position FROM journal_checkpoint WHERE volume_id = p_volume ORDER BY position DESC LIMIT 1), 0)
$$;

-- The position up to which the tables are complete, or null if there is no tail.
CREATE OR REPLACE FUNCTION before_tail(p_volume bigint) RETURNS bigint
LANGUAGE sql STABLE AS 'SELECT min(position) - 1 FROM tail(p_volume)';

-- The next three functions fold records into versions of rows, for readers and for applying. The last version of
-- a row lasts until latest(). One with no cookie or no value stands for a row that was deleted, and has
-- the remover of the version before it.

CREATE OR REPLACE FUNCTION entry_versions(p_records journal[]) RETURNS SETOF entry_history
LANGUAGE sql STABLE AS $$
  SELECT e.volume_id, directory_id, cookie, inode_id, name, since, lead(since, 1, latest()) OVER life,
         CASE WHEN cookie IS NULL THEN remover ELSE lead(remover) OVER life END
    FROM unnest(p_records) j, LATERAL (
         SELECT *, NULL::bytea AS remover FROM unnest(j.new_entries::entry[])
         UNION ALL
         SELECT j.volume_id, directory, NULL, NULL, name, j.position, author
           FROM unnest(j.gone_entry_directories, j.gone_entry_names, j.gone_entry_authors) gone (directory, name, author)) e
  WINDOW life AS (PARTITION BY directory_id, name ORDER BY since, cookie IS NOT NULL)
$$;

CREATE OR REPLACE FUNCTION xattr_versions(p_records journal[]) RETURNS SETOF xattr_history
LANGUAGE sql STABLE AS $$
  SELECT a.*, lead(since, 1, latest()) OVER (PARTITION BY inode_id, name ORDER BY since, value IS NOT NULL)
    FROM unnest(p_records) j, LATERAL (
         SELECT volume_id, inode_id, name, coalesce(value, '') AS value, since FROM unnest(j.new_xattrs::xattr[])
         UNION ALL
         SELECT j.volume_id, number, name, NULL, j.position FROM unnest(j.gone_xattr_inodes, j.gone_xattr_names) gone (number, name)) a
$$;

-- An extent lasts until a later record erases a range in which it starts. So that this is a hash join, it looks
-- among the ranges within its own chunk, and among the few that span several.
CREATE OR REPLACE FUNCTION extent_versions(p_records journal[]) RETURNS SETOF extent_history
LANGUAGE plpgsql STABLE SET enable_nestloop = off SET enable_hashjoin = on SET enable_hashagg = on AS $$
BEGIN
  RETURN QUERY
  SELECT x.volume_id, x.inode_id, x.start, x.blob_id, x.length, x.blob_offset, x.since, coalesce(min(e.position), latest())
    FROM (SELECT x.*, unnest(ARRAY[x.start >> 20, -1]) AS chunk FROM unnest(p_records) j, unnest(j.new_extents::extent[]) x) x
    LEFT JOIN (SELECT j.position, r.*, CASE WHEN r.first >> 20 = r.last >> 20 THEN r.first >> 20 ELSE -1 END AS chunk
                 FROM unnest(p_records) j, unnest(j.erased::erased_range[]) r OFFSET 0) e
      ON (e.inode_id, e.chunk) = (x.inode_id, x.chunk) AND e.position > x.since AND x.start BETWEEN e.first AND e.last
   GROUP BY 1, 2, 3, 4, 5, 6, 7;
END
$$;

-- The next four functions apply records that have one value of "keep" to a table. A version that a later record
-- replaced is stored only if history wants it. A stored row ends at p_until, or if that is null, because
-- every commit is to stay readable, at the record that changed it first.

-- Stores the last version that each file had. It skips the files that the records both made and deleted, unless
-- history wants them, and returns those. The hints and "places" are as for update_inodes.
CREATE OR REPLACE FUNCTION apply_inodes(
  v bigint, p_records journal[], p_until bigint, p_keep bigint, p_hinted bigint[], p_hints tid[],
  OUT skipped bigint[], OUT places text)
LANGUAGE plpgsql AS $$
DECLARE
  changed inode[];
  ids bigint[];
  untils bigint[];
  hints tid[];
BEGIN
  WITH versions AS MATERIALIZED (
         SELECT *, lead(since) OVER life AS until, first_value(since) OVER life AS first, first_value(is_new) OVER life AS was_made,
                p_until IS NOT NULL AND id IN (SELECT unnest(gone_inodes) FROM unnest(p_records)) AS is_gone
           FROM (SELECT (file).id, (file).since, file, is_new
                   FROM (SELECT unnest(new_inodes::inode[]) AS file, true AS is_new FROM unnest(p_records)
                         UNION ALL SELECT unnest(changed_inodes::inode[]), false FROM unnest(p_records)) parsed) i
         WINDOW life AS (PARTITION BY id ORDER BY since)),
       kept AS (INSERT INTO inode_history (
                  volume_id, id, generation, type, mode, links, uid, gid, size, used, device, atime, mtime, ctime, birth_time,
                  change, parent, entries, layout, xattr_bytes, verifier, target, name, acl, since, author, until)
                SELECT (file).*, until FROM versions WHERE until IS NOT NULL AND since <= p_keep),
       made AS (INSERT INTO inode SELECT (file).* FROM versions WHERE until IS NULL AND was_made AND NOT is_gone),
       orphaned AS (INSERT INTO orphan SELECT v, id FROM versions
                     WHERE until IS NULL AND (file).links = 0 AND NOT (was_made AND is_gone) ON CONFLICT DO NOTHING)
  SELECT array_agg(id) FILTER (WHERE was_made AND is_gone), array_agg(file) FILTER (WHERE NOT was_made),
         array_agg(id) FILTER (WHERE NOT was_made), array_agg(coalesce(p_until, first)) FILTER (WHERE NOT was_made),
         array_agg(p_hints[array_position(p_hinted, id)]) FILTER (WHERE NOT was_made)
    INTO skipped, changed, ids, untils, hints
    FROM versions WHERE until IS NULL;
  IF changed IS NOT NULL AND p_keep > 0 THEN
    PERFORM keep_inodes(v, array_agg(id), until, p_keep, array_agg(hint)) FROM unnest(ids, untils, hints) k (id, until, hint) GROUP BY until;
  END IF;
  places := CASE WHEN changed IS NOT NULL THEN update_inodes(v, changed, hints) ELSE '' END;
END
$$;

CREATE OR REPLACE FUNCTION apply_entries(v bigint, p_records journal[], p_until bigint, p_keep bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  PERFORM delete_entries(v, array_agg(directory), array_agg(name), array_agg(author), until, p_keep)
     FROM (SELECT DISTINCT ON (directory, name) directory, name, author, coalesce(p_until, position) AS until
             FROM unnest(p_records), unnest(gone_entry_directories, gone_entry_names, gone_entry_authors) k (directory, name, author)
            ORDER BY directory, name, position) gone
    GROUP BY until;
  WITH versions AS (SELECT * FROM entry_versions(p_records) WHERE cookie IS NOT NULL),
       kept AS (INSERT INTO entry_history SELECT * FROM versions WHERE until < latest() AND since <= p_keep)
  INSERT INTO entry SELECT v, directory_id, cookie, inode_id, name, since FROM versions WHERE until = latest();
END
$$;

CREATE OR REPLACE FUNCTION apply_xattrs(v bigint, p_records journal[], p_until bigint, p_keep bigint, p_skipped bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  PERFORM delete_xattrs(v, array_agg(number), array_agg(name), until, p_keep)
     FROM (SELECT number, name, coalesce(p_until, min(position)) AS until
             FROM unnest(p_records), unnest(gone_xattr_inodes, gone_xattr_names) k (number, name) GROUP BY 1, 2) gone
    GROUP BY until;
  WITH versions AS (SELECT * FROM xattr_versions(p_records) WHERE value IS NOT NULL AND inode_id NOT IN (SELECT unnest(p_skipped))),
       kept AS (INSERT INTO xattr_history SELECT * FROM versions WHERE until < latest() AND since <= p_keep)
  INSERT INTO xattr SELECT v, inode_id, name, value, since FROM versions WHERE until = latest();
END
$$;

CREATE OR REPLACE FUNCTION apply_extents(v bigint, p_records journal[], p_until bigint, p_keep bigint, p_skipped bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  step record;
BEGIN
  FOR step IN
    SELECT until, array_agg((inode_id, lower(erasure), upper(erasure) - 1)::erased_range) AS ranges
      FROM (SELECT coalesce(p_until, position) AS until, r.inode_id, unnest(range_agg(int8range(r.first, r.last, '[]'))) AS erasure
              FROM unnest(p_records), unnest(erased::erased_range[]) r GROUP BY 1, 2) merged
     GROUP BY until ORDER BY until
  LOOP
    PERFORM delete_extents(v, step.ranges, step.until, p_keep);
  END LOOP;
  WITH versions AS (SELECT * FROM extent_versions(p_records) WHERE inode_id NOT IN (SELECT unnest(p_skipped))),
       kept AS (INSERT INTO extent_history SELECT * FROM versions WHERE until < latest() AND since <= p_keep)
  INSERT INTO extent SELECT v, inode_id, start, blob_id, length, blob_offset, since FROM versions WHERE until = latest();
END
$$;

-- Moves the tail into the tables. Two sessions that try cannot both delete its first record, so the second waits.
-- Given some inodes with their probable ctids, it returns the new ones as update_inodes does.
CREATE OR REPLACE FUNCTION apply_journal(v bigint, p_hinted bigint[] DEFAULT NULL, p_hints tid[] DEFAULT NULL) RETURNS text
LANGUAGE plpgsql SET enable_sort = on SET enable_tidscan = on AS $$
DECLARE
  first record;
  run record;
  until bigint;
  inodes record;
  places text := '';
BEGIN
  -- A snapshot that was taken between two records changed "keep", and so divides them into runs.
  LOOP
    SELECT position, keep INTO first FROM tail(v) ORDER BY position LIMIT 1;
    EXIT WHEN NOT FOUND;
    WITH border AS (SELECT min(position) AS next FROM tail(v) WHERE keep <> first.keep),
         gone AS (DELETE FROM journal j
                   WHERE volume_id = v AND position >= first.position AND position < coalesce((TABLE border), latest())
                  RETURNING j, j.*)
    SELECT array_agg(j) AS records, first.keep, max(position) AS last, (TABLE border) IS NULL AS is_last,
           count(new_entries) + count(gone_entry_names) > 0 AS has_entries, count(new_xattrs) + count(gone_xattr_names) > 0 AS has_xattrs,
           count(chunks) > 0 AS has_extents, count(gone_inodes) > 0 AS has_deletions, count(events) > 0 AS has_events
      INTO run FROM gone;
    CONTINUE WHEN run.last IS NULL;
    -- If all that could see these rows has been deleted since, they need no room in history.
    run.keep := least(run.keep, (SELECT keep FROM log_end(v) WHERE keep < first.position));
    until := CASE WHEN run.keep < latest() THEN run.last END;
    inodes := apply_inodes(v, run.records, until, run.keep, p_hinted, p_hints);
    places := places || inodes.places;
    IF run.has_entries THEN
      PERFORM apply_entries(v, run.records, until, run.keep);
    END IF;
    IF run.has_xattrs THEN
      PERFORM apply_xattrs(v, run.records, until, run.keep, inodes.skipped);
    END IF;
    IF run.has_extents THEN
      PERFORM apply_extents(v, run.records, until, run.keep, inodes.skipped);
    END IF;
    IF run.has_deletions THEN
      PERFORM delete_files(v, array_agg(id), coalesce(until, position), run.keep)
         FROM unnest(run.records), unnest(gone_inodes) id WHERE id NOT IN (SELECT unnest(inodes.skipped))
        GROUP BY coalesce(until, position);
    END IF;
    IF run.has_events THEN
      -- The feed may have been switched off since.
      INSERT INTO change SELECT c.* FROM unnest(run.records) j, unnest(j.events::change[]) c
       WHERE c.cursor > (SELECT feed_from FROM volume WHERE id = v);
      PERFORM announce_changes(v);
    END IF;
    WITH passed AS (
      DELETE FROM journal_checkpoint
       WHERE volume_id = v AND position = (SELECT position FROM journal_checkpoint WHERE volume_id = v ORDER BY position DESC LIMIT 1))
    INSERT INTO journal_checkpoint VALUES (v, run.last);
    EXIT WHEN run.is_last;
  END LOOP;
  RETURN places;
END
$$;

-- The server's call of apply_journal. It need not wait for the disk, since a crash would bring the records back.
-- It gives up on a tail that an SQL writer has taken. The clause ends the timeout before NOTIFY's lock is needed.
CREATE OR REPLACE FUNCTION apply_batch(v bigint, p_hinted bigint[], p_hints tid[], OUT places text, OUT was_awaited boolean)
LANGUAGE plpgsql SET lock_timeout = '20ms' AS $$
BEGIN
  PERFORM set_config('synchronous_commit', 'off', true);
  places := apply_journal(v, p_hinted, p_hints);
  was_awaited := CASE WHEN pg_try_advisory_lock(waiters_lock(v)) THEN NOT pg_advisory_unlock(waiters_lock(v)) ELSE true END;
END
$$;

-- Above READ COMMITTED, fails with 40001 if the volume has had a commit, or its tail has been applied, since the
-- transaction took its snapshot. Only a lock or a conflict can show that, so this takes both and gives them back.
CREATE OR REPLACE FUNCTION require_current_snapshot(v bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  PERFORM FROM journal WHERE volume_id = v AND position = (SELECT min(position) FROM tail(v)) FOR KEY SHARE;
  IF NOT FOUND THEN
    PERFORM append_log(v, 's', 0);
  END IF;
  RAISE SQLSTATE 'PN002';
EXCEPTION WHEN SQLSTATE 'PN002' THEN
  NULL;
END
$$;

-- Keeps the server from appending until this transaction ends, and returns once the tail is empty. It leaves the
-- tail to the server if it can, because the volume takes no change while an open transaction has applied that.
CREATE OR REPLACE FUNCTION suspend_journal(v bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  has_snapshot boolean := current_setting('transaction_isolation') IN ('repeatable read', 'serializable');
  ignored text := pg_advisory_xact_lock_shared(journal_lock(v));
  deadline timestamptz;
BEGIN
  WHILE has_tail(v) LOOP
    deadline := coalesce(deadline, clock_timestamp() + interval '1 s');
    IF clock_timestamp() > deadline OR NOT is_served(v) THEN
      PERFORM apply_journal(v);
    ELSE
      PERFORM pg_advisory_xact_lock_shared(waiters_lock(v)), pg_sleep(0.001);
      PERFORM require_current_snapshot(v) WHERE has_snapshot;
    END IF;
  END LOOP;
  -- Such a transaction could not commit, and meanwhile its locks would hold up records that it cannot see.
  IF has_snapshot THEN
    PERFORM require_current_snapshot(v);
  END IF;
END
$$;
