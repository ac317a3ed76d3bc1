-- What an SQL writer does as its transaction commits.

-- Records the new places of the directories that this transaction has moved.
CREATE OR REPLACE FUNCTION move_directories(p_row log, x xid8) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  v bigint := p_row.volume_id;
  now bigint := now_nanos();
  who bytea := role_author();
  r record;
  i inode;
  moved bigint[] := '{}';
BEGIN
  FOR r IN SELECT DISTINCT parent AS directory_id, name FROM step WHERE volume_id = v AND xact = x AND links > 0 LOOP
    SELECT d.* INTO i FROM entry e, LATERAL (
      SELECT * FROM inode WHERE volume_id = v AND id BETWEEN e.inode_id AND e.inode_id ORDER BY id DESC LIMIT 1) d
     WHERE e.volume_id = v AND e.directory_id = r.directory_id AND e.name = r.name;
    CONTINUE WHEN NOT FOUND OR i.type <> 'd' OR (i.parent, i.name, i.since) = (r.directory_id, r.name, p_row.position);
    SELECT r.directory_id, r.name, now, greatest(i.change + 1, now), p_row.position, who INTO i.parent, i.name, i.ctime, i.change, i.since, i.author;
    PERFORM keep_inodes(v, ARRAY[i.id], p_row.position, least(p_row.keep, p_row.position - 1)), update_inodes(v, ARRAY[i], NULL);
    moved := moved || i.id;
  END LOOP;
  -- Another rename may have crossed one of ours. Now that no other can commit, each must reach the root.
  IF moved <> '{}' AND EXISTS (
    WITH RECURSIVE up (first, id) AS (
      SELECT id, id FROM unnest(moved) id
      UNION
      SELECT first, (SELECT parent FROM inode WHERE volume_id = v AND inode.id = up.id) FROM up)
    SELECT FROM up GROUP BY first HAVING NOT bool_or(id = 1))
  THEN
    RAISE serialization_failure USING
      MESSAGE = 'a concurrent rename would leave a directory inside itself', HINT = 'Try the transaction again.';
  END IF;
END
$$;

-- Brings a directory's row in line with this transaction's changes to its entries.
CREATE OR REPLACE FUNCTION count_entries(p_row log, d recount) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  v bigint := p_row.volume_id;
  now bigint := now_nanos();
  who bytea := role_author();
BEGIN
  IF p_row.keep > 0 THEN
    PERFORM keep_inodes(v, ARRAY[d.id], p_row.position, least(p_row.keep, p_row.position - 1));
  END IF;
  UPDATE inode
     SET entries = entries + d.entries, links = links + d.links, mtime = CASE WHEN d.keeps_time THEN mtime ELSE now END, ctime = now,
         change = greatest(change + 1, now), since = p_row.position, author = who
   WHERE in_shard(volume_id, v)
     AND ctid = (SELECT ctid FROM inode WHERE volume_id = v AND id BETWEEN d.id AND d.id ORDER BY id DESC LIMIT 1);
END
$$;

-- Ends the rows that this transaction has replaced at its position, and drops those that nothing can see.
CREATE OR REPLACE FUNCTION place_history(p_row log, p_pending bigint, p_has_names boolean, p_has_xattrs boolean) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  v bigint := p_row.volume_id;
BEGIN
  DELETE FROM inode_history WHERE volume_id = v AND until + 0 = p_pending AND since > p_row.keep;
  DELETE FROM extent_history WHERE volume_id = v AND until + 0 = p_pending AND since > p_row.keep;
  IF p_has_names THEN
    DELETE FROM entry_history WHERE volume_id = v AND until + 0 = p_pending AND since > p_row.keep;
  END IF;
  IF p_has_xattrs THEN
    DELETE FROM xattr_history WHERE volume_id = v AND until + 0 = p_pending AND since > p_row.keep;
  END IF;
  IF p_row.keep > 0 THEN
    UPDATE inode_history SET until = p_row.position WHERE volume_id = v AND until + 0 = p_pending;
    UPDATE extent_history SET until = p_row.position WHERE volume_id = v AND until + 0 = p_pending;
    UPDATE xattr_history SET until = p_row.position WHERE volume_id = v AND until + 0 = p_pending;
    UPDATE entry_history h
       SET until = p_row.position,
           remover = CASE WHEN (SELECT true FROM entry WHERE volume_id = v AND directory_id = h.directory_id AND name = h.name) IS NULL THEN remover END
     WHERE volume_id = v AND until + 0 = p_pending;
  END IF;
END
$$;

CREATE OR REPLACE FUNCTION moved_path(p_path bytea, p_from bytea, p_to bytea) RETURNS bytea LANGUAGE sql IMMUTABLE
RETURN CASE WHEN substr(p_path, 1, length(p_from) + 1) = p_from || '/'::bytea
            THEN p_to || substr(p_path, length(p_from) + 1) ELSE p_path END;

-- In the feed this transaction comes after the directories that others have moved meanwhile.
CREATE OR REPLACE FUNCTION follow_moves(v bigint, x xid8) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  first bigint := (SELECT min(seen) FROM step WHERE volume_id = v AND xact = x);
  c change;
BEGIN
  FOR c IN SELECT * FROM change
            WHERE volume_id = v AND cursor > first AND kind = 'rename' AND type = 'd' ORDER BY cursor LOOP
    UPDATE step
       SET path = moved_path(path, c.old_path, c.path), old_path = moved_path(old_path, c.old_path, c.path)
     WHERE volume_id = v AND xact = x AND seen < c.cursor
       AND (moved_path(path, c.old_path, c.path) <> path OR moved_path(old_path, c.old_path, c.path) <> old_path);
  END LOOP;
END
$$;

CREATE OR REPLACE FUNCTION feed_steps(p_row log, x xid8) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  v bigint := p_row.volume_id;
  count bigint;
BEGIN
  PERFORM follow_moves(v, x);
  INSERT INTO change
  SELECT v, p_row.cursor + row_number() OVER (ORDER BY number, n), p_row.time, inode_id, k.kind, type, path, old_path, author
    FROM step, string_to_table(step.kind, ' ') WITH ORDINALITY k (kind, n) WHERE volume_id = v AND xact = x;
  GET DIAGNOSTICS count = ROW_COUNT;
  IF count > 0 THEN
    UPDATE log SET cursor = cursor + count WHERE volume_id = v AND position = p_row.position;
    PERFORM announce_changes(v);
  END IF;
END
$$;

-- Gives its position to what this transaction has changed in files that were there before it.
CREATE OR REPLACE FUNCTION place_changed_files(p_row log, x xid8, p_pending bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  v bigint := p_row.volume_id;
  s record;
BEGIN
  SELECT array_agg(DISTINCT inode_id) FILTER (WHERE saves AND files = 0) AS saved, array_agg(DISTINCT inode_id) FILTER (WHERE has_xattrs) AS with_xattrs,
         array_agg((inode_id, first, last)::erased_range) FILTER (WHERE first IS NOT NULL) AS ranges, bool_or(entries < 0) AS drops_names
    INTO s FROM step WHERE volume_id = v AND xact = x;
  IF s.saved IS NOT NULL THEN
    UPDATE inode SET since = p_row.position WHERE in_shard(volume_id, v) AND ctid = ANY (ARRAY(
      SELECT (SELECT ctid FROM inode WHERE volume_id = v AND id BETWEEN number AND number ORDER BY id DESC LIMIT 1) FROM unnest(s.saved) number));
  END IF;
  IF s.ranges IS NOT NULL THEN
    UPDATE extent SET since = p_row.position WHERE in_shard(volume_id, v) AND ctid = ANY (ARRAY(
      SELECT e.ctid
        FROM (SELECT inode_id, unnest(range_agg(int8range(first, last, '[]'))) AS span FROM unnest(s.ranges) GROUP BY inode_id) r, LATERAL (
             SELECT ctid FROM extent
              WHERE volume_id = v AND inode_id = r.inode_id AND start >= lower(span) AND start < upper(span) AND since = p_pending OFFSET 0) e));
  END IF;
  IF s.with_xattrs IS NOT NULL THEN
    UPDATE xattr SET since = p_row.position WHERE in_shard(volume_id, v) AND ctid = ANY (ARRAY(
      SELECT a.ctid FROM unnest(s.with_xattrs) number, LATERAL (
        SELECT ctid FROM xattr WHERE volume_id = v AND inode_id = number AND since = p_pending OFFSET 0) a));
  END IF;
  PERFORM place_history(p_row, p_pending, s.drops_names, s.with_xattrs IS NOT NULL);
END
$$;

-- Commits a transaction's steps on one volume. It holds the log from append_log on, so all that can comes before.
-- For the usual few steps, a loop costs a fraction of what starting its aggregates would.
CREATE OR REPLACE FUNCTION finish_volume(v bigint, x xid8) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  pending bigint := pending();
  s record;
  bytes bigint := 0;
  files bigint := 0;
  orphaned bigint := 0;
  orphans bigint := 0;
  new_files bigint[] := '{}';
  file bigint;
  directories recount[];
  d recount;
  changes_files boolean;
  moves boolean;
  snapshots boolean;
  added log;
  o record;
  ignored text;
BEGIN
  FOR s IN SELECT t.inode_id, t.parent, t.entries, t.links, t.bytes, t.files, t.orphaned, t.sets_time, t.snapshots,
                  t.has_xattrs OR t.saves AND t.files <= 0 OR t.entries < 0 AS changes_files, t.kind = 'rename' AND t.type = 'd' AS moves
             FROM step t WHERE volume_id = v AND xact = x ORDER BY t.parent, number LOOP
    bytes := bytes + s.bytes;
    files := files + s.files;
    IF s.entries <> 0 THEN
      IF d.id IS DISTINCT FROM s.parent THEN
        IF d.id IS NOT NULL THEN
          directories := directories || d;
        END IF;
        d := (s.parent, 0, 0, false);
      END IF;
      d := (d.id, d.entries + s.entries, d.links + s.links, false);
    END IF;
    IF s.files > 0 THEN
      new_files := new_files || s.inode_id;
      CONTINUE WHEN NOT s.changes_files;
    END IF;
    d.keeps_time := d.keeps_time OR (s.sets_time AND s.parent = d.id);
    changes_files := changes_files OR s.changes_files;
    moves := moves OR s.moves;
    snapshots := snapshots OR s.snapshots;
    IF s.orphaned IS NOT NULL THEN
      orphaned := orphaned + s.orphaned;
      orphans := orphans + 1;
    END IF;
  END LOOP;
  IF NOT FOUND THEN
    RETURN;
  END IF;
  added := append_log(v, 's', now_nanos(), bytes, files);
  SELECT read_only, max_bytes > 0 OR max_files > 0 AS has_quota INTO o FROM volume WHERE id = v AND name IS NOT NULL;
  IF NOT FOUND THEN
    RAISE undefined_object USING MESSAGE = 'the volume has been deleted';
  ELSIF o.read_only AND (changes_files OR d.id IS NOT NULL) THEN
    PERFORM require_writable(v);
  ELSIF o.has_quota THEN
    ignored := require_room(v, added.used_bytes - bytes, added.used_files - files, bytes - orphaned, files - orphans);
  END IF;

  FOREACH file IN ARRAY new_files LOOP
    UPDATE inode SET since = added.position WHERE volume_id = v AND id = file;
    UPDATE extent SET since = added.position WHERE volume_id = v AND inode_id = file;
  END LOOP;
  IF d.id IS NOT NULL THEN
    UPDATE entry SET since = added.position WHERE volume_id = v AND since > 1 AND since = pending;
  END IF;
  IF changes_files THEN
    ignored := place_changed_files(added, x, pending);
  END IF;
  IF d.id IS NOT NULL THEN
    FOREACH d IN ARRAY directories || d LOOP
      ignored := count_entries(added, d);
    END LOOP;
  END IF;
  IF moves THEN
    PERFORM move_directories(added, x);
  END IF;
  IF added.feed THEN
    ignored := feed_steps(added, x);
  END IF;
  IF snapshots THEN
    FOR s IN SELECT drops, drops_at FROM step WHERE volume_id = v AND xact = x AND drops IS NOT NULL LOOP
      IF EXISTS (SELECT FROM snapshot WHERE volume_id = v AND name = s.drops COLLATE "C" AND position = s.drops_at) THEN
        PERFORM forget_snapshot(v, s.drops COLLATE "C");
      END IF;
    END LOOP;
  END IF;
  -- A name also stands for its directory and its file.
  WITH done AS (DELETE FROM step WHERE volume_id = v AND xact = x RETURNING coalesce(parent, inode_id) AS id, name)
  INSERT INTO touch SELECT DISTINCT v, added.position, id, name FROM done;

  IF snapshots THEN
    PERFORM place_snapshots(added);
  END IF;
  -- With no server to delete them, removed and replaced files would use up the quota.
  WHILE orphans > 0 LOOP
    orphans := orphans - delete_orphans(v, now_nanos());
  END LOOP;
END
$$;

-- The application's own deferred checks may wait for locks, which they must not do while we hold a log. So the
-- first firing only sends each of the transaction's volumes to the end of the queue. It does that in the order of
-- the primary key, which two transactions cannot cross.
CREATE OR REPLACE FUNCTION finish_transaction() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
  ignored text;
BEGIN
  IF TG_OP = 'INSERT' THEN
    DELETE FROM unfinished WHERE xact = NEW.xact;
  ELSE
    ignored := finish_volume(OLD.volume_id, OLD.xact);
  END IF;
  RETURN NULL;
END
$$;

DROP TRIGGER IF EXISTS finish_at_commit ON unfinished;
CREATE CONSTRAINT TRIGGER finish_at_commit AFTER INSERT OR DELETE ON unfinished
  DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION finish_transaction();

-- Also under session_replication_role = replica, which some tools set to skip foreign keys.
ALTER TABLE unfinished ENABLE ALWAYS TRIGGER finish_at_commit;
