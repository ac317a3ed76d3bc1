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
  FOR r IN SELECT DISTINCT inode_id AS directory_id, name FROM step WHERE volume_id = v AND xact = x AND links > 0 LOOP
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

-- Brings the rows of directories in line with this transaction's changes to their entries.
CREATE OR REPLACE FUNCTION count_entries(p_row log, x xid8) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  v bigint := p_row.volume_id;
  now bigint := now_nanos();
  who bytea := role_author();
  r record;
BEGIN
  FOR r IN SELECT inode_id, sum(entries)::bigint AS entries, sum(links)::integer AS links,
                  max(number) FILTER (WHERE sets_time) > max(number) FILTER (WHERE name <> '') AS keeps_time
             FROM step WHERE volume_id = v AND xact = x AND (name <> '' OR sets_time) GROUP BY inode_id HAVING bool_or(name <> '') LOOP
    IF p_row.keep > 0 THEN
      PERFORM keep_inodes(v, ARRAY[r.inode_id], p_row.position, least(p_row.keep, p_row.position - 1));
    END IF;
    UPDATE inode
       SET entries = entries + r.entries, links = links + r.links, mtime = CASE WHEN r.keeps_time THEN mtime ELSE now END, ctime = now,
           change = greatest(change + 1, now), since = p_row.position, author = who
     WHERE in_shard(volume_id, v)
       AND ctid = (SELECT ctid FROM inode WHERE volume_id = v AND id BETWEEN r.inode_id AND r.inode_id ORDER BY id DESC LIMIT 1);
  END LOOP;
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

-- Commits a transaction's steps on one volume. It holds the log from append_log on, so all that can comes before.
CREATE OR REPLACE FUNCTION finish_volume(v bigint, x xid8) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  pending bigint := pending();
  s record;
  added log;
  o volume;
  ignored text;
BEGIN
  SELECT sum(bytes)::bigint AS bytes, sum(files) AS files, coalesce(sum(orphaned), 0)::bigint AS orphaned, count(orphaned) AS orphans,
         array_agg(inode_id) FILTER (WHERE saves) AS saved, array_agg(inode_id) FILTER (WHERE has_xattrs) AS with_xattrs,
         array_agg((inode_id, first, last)::erased_range) FILTER (WHERE first IS NOT NULL) AS ranges,
         array_agg(drops) FILTER (WHERE drops IS NOT NULL) AS dropped, bool_or(takes) AS takes,
         bool_or(entries > 0) AS adds_names, bool_or(entries < 0) AS drops_names, bool_or(saves AND files <= 0) AS replaces,
         bool_or(kind = 'rename' AND type = 'd') AS moves
    INTO s FROM step WHERE volume_id = v AND xact = x;
  IF s.files IS NULL THEN
    RETURN;
  END IF;
  added := append_log(v, 's', now_nanos(), s.bytes, s.files);
  SELECT * INTO o FROM volume WHERE id = v;
  IF o.name IS NULL THEN
    RAISE undefined_object USING MESSAGE = 'the volume has been deleted';
  ELSIF o.read_only AND (s.saved IS NOT NULL OR s.adds_names) THEN
    PERFORM require_writable(v);
  ELSIF o.max_bytes > 0 OR o.max_files > 0 THEN
    PERFORM require_room(v, added.used_bytes - s.bytes, added.used_files - s.files, s.bytes - s.orphaned, s.files - s.orphans);
  END IF;

  IF s.saved IS NOT NULL THEN
    UPDATE inode SET since = added.position WHERE in_shard(volume_id, v) AND ctid = ANY (ARRAY(
      SELECT (SELECT ctid FROM inode WHERE volume_id = v AND id BETWEEN number AND number ORDER BY id DESC LIMIT 1) FROM unnest(s.saved) number));
  END IF;
  IF s.adds_names THEN
    UPDATE entry SET since = added.position WHERE volume_id = v AND since > 1 AND since = pending;
  END IF;
  IF s.ranges IS NOT NULL THEN
    UPDATE extent SET since = added.position WHERE in_shard(volume_id, v) AND ctid = ANY (ARRAY(
      SELECT e.ctid FROM unnest(s.ranges) r, LATERAL (
        SELECT ctid FROM extent WHERE volume_id = v AND inode_id = r.inode_id AND start BETWEEN r.first AND r.last AND since = pending OFFSET 0) e));
  END IF;
  IF s.with_xattrs IS NOT NULL THEN
    UPDATE xattr SET since = added.position WHERE in_shard(volume_id, v) AND ctid = ANY (ARRAY(
      SELECT a.ctid FROM (SELECT DISTINCT unnest(s.with_xattrs)) k (number), LATERAL (
        SELECT ctid FROM xattr WHERE volume_id = v AND inode_id = number AND since = pending OFFSET 0) a));
  END IF;
  IF s.replaces OR s.drops_names THEN
    PERFORM place_history(added, pending, s.drops_names, s.with_xattrs IS NOT NULL);
  END IF;
  IF s.adds_names OR s.drops_names THEN
    ignored := count_entries(added, x);
  END IF;
  IF s.moves THEN
    PERFORM move_directories(added, x);
  END IF;
  IF added.feed THEN
    PERFORM feed_steps(added, x);
  END IF;
  WITH done AS (DELETE FROM step WHERE volume_id = v AND xact = x RETURNING inode_id, name)
  INSERT INTO touch SELECT DISTINCT v, added.position, inode_id, unnest(ARRAY[name, '']) FROM done;

  IF s.takes OR s.dropped IS NOT NULL THEN
    PERFORM forget_snapshot(v, name) FROM unnest(s.dropped) name;
    PERFORM place_snapshots(added);
  END IF;
  -- With no server to delete them, removed and replaced files would use up the quota.
  WHILE s.orphans > 0 LOOP
    s.orphans := s.orphans - delete_orphans(v, now_nanos());
  END LOOP;
END
$$;

-- Finishes all of a transaction's volumes, in an order that two transactions cannot cross.
CREATE OR REPLACE FUNCTION finish_transaction() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
  v bigint;
  ignored text;
BEGIN
  -- Go to the end of the queue first. The application's own deferred checks may wait for locks,
  -- which they must not do while we hold the log.
  IF TG_OP = 'INSERT' THEN
    UPDATE unfinished SET xact = xact WHERE xact = NEW.xact AND volume_id = NEW.volume_id;
    RETURN NULL;
  END IF;
  FOR v IN WITH done AS (DELETE FROM unfinished WHERE xact = NEW.xact RETURNING volume_id)
           SELECT volume_id FROM done ORDER BY volume_id LOOP
    ignored := finish_volume(v, NEW.xact);
  END LOOP;
  RETURN NULL;
END
$$;

DROP TRIGGER IF EXISTS finish_at_commit ON unfinished;
CREATE CONSTRAINT TRIGGER finish_at_commit AFTER INSERT OR UPDATE ON unfinished
  DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION finish_transaction();

-- Also under session_replication_role = replica, which some tools set to skip foreign keys.
ALTER TABLE unfinished ENABLE ALWAYS TRIGGER finish_at_commit;
