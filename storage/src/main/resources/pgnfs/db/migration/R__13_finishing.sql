-- What an SQL writer does as its transaction commits.

-- Brings the rows of directories in line with this transaction's changes to their entries and places.
CREATE OR REPLACE FUNCTION finish_directories(v bigint, x xid8) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  r record;
  i inode;
  moved bigint[] := '{}';
BEGIN
  FOR r IN SELECT inode_id, sum(entries) AS entries, sum(links) AS links FROM step
            WHERE volume_id = v AND xact = x AND name <> '' GROUP BY inode_id LOOP
    SELECT * INTO i FROM inode WHERE volume_id = v AND id = r.inode_id;
    CONTINUE WHEN NOT FOUND;
    i.entries := i.entries + r.entries;
    i.links := i.links + r.links;
    i.mtime := now_nanos();
    PERFORM save_inode(i);
  END LOOP;
  FOR r IN SELECT DISTINCT inode_id AS directory_id, name FROM step WHERE volume_id = v AND xact = x AND links > 0 LOOP
    SELECT * INTO i FROM inode
     WHERE volume_id = v
       AND id = (SELECT inode_id FROM entry WHERE volume_id = v AND directory_id = r.directory_id AND name = r.name);
    CONTINUE WHEN NOT FOUND OR i.type <> 'd' OR (i.parent, i.name, i.since) = (r.directory_id, r.name, latest());
    i.parent := r.directory_id;
    i.name := r.name;
    PERFORM save_inode(i);
    moved := moved || i.id;
  END LOOP;
  -- Another rename may have crossed one of ours. Now that no other can commit, each must reach the root.
  IF EXISTS (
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

-- Gives this transaction's rows their position, and drops the old ones that nothing can see.
CREATE OR REPLACE FUNCTION place_rows(p_row log, x xid8) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  v bigint := p_row.volume_id;
  pos bigint := p_row.position;
  r record;
  has_xattrs boolean;
  is_taken boolean;
BEGIN
  FOR r IN SELECT inode_id, name, min(start) AS start, min(files) < 0 AS is_gone FROM step
            WHERE volume_id = v AND xact = x AND kind IS NULL GROUP BY inode_id, name LOOP
    INSERT INTO touch VALUES (v, pos, r.inode_id, r.name);
    IF r.name <> '' THEN
      UPDATE entry SET since = pos WHERE volume_id = v AND directory_id = r.inode_id AND name = r.name;
      is_taken := FOUND;
      DELETE FROM entry_history
       WHERE volume_id = v AND directory_id = r.inode_id AND name = r.name AND until = latest()
         AND since > p_row.keep;
      UPDATE entry_history SET until = pos, remover = CASE WHEN NOT is_taken THEN remover END
       WHERE volume_id = v AND directory_id = r.inode_id AND name = r.name AND until = latest();
      CONTINUE;
    END IF;
    UPDATE inode SET since = pos WHERE volume_id = v AND id = r.inode_id RETURNING xattr_bytes > 0 INTO has_xattrs;
    IF has_xattrs THEN
      UPDATE xattr SET since = pos WHERE volume_id = v AND inode_id = r.inode_id AND since = latest();
    END IF;
    DELETE FROM inode_history WHERE volume_id = v AND id = r.inode_id AND until = latest() AND since > p_row.keep;
    UPDATE inode_history SET until = pos WHERE volume_id = v AND id = r.inode_id AND until = latest();
    IF r.start IS NOT NULL THEN
      UPDATE extent SET since = pos
       WHERE volume_id = v AND inode_id = r.inode_id AND start >= r.start AND since = latest();
      DELETE FROM extent_history
       WHERE volume_id = v AND inode_id = r.inode_id AND start >= r.start AND until = latest()
         AND since > p_row.keep;
      UPDATE extent_history SET until = pos
       WHERE volume_id = v AND inode_id = r.inode_id AND start >= r.start AND until = latest();
    END IF;
    IF r.is_gone THEN
      DELETE FROM xattr_history
       WHERE volume_id = v AND inode_id = r.inode_id AND until = latest() AND since > p_row.keep;
      UPDATE xattr_history SET until = pos WHERE volume_id = v AND inode_id = r.inode_id AND until = latest();
    END IF;
  END LOOP;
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

CREATE OR REPLACE FUNCTION finish_volume(v bigint, x xid8) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  added log := append_log(v, 's', now_nanos());
  count bigint := 0;
  has_snapshots boolean;
  is_read_only boolean;
BEGIN
  SELECT read_only INTO is_read_only FROM volume WHERE id = v AND name IS NOT NULL;
  IF NOT FOUND THEN
    RAISE undefined_object USING MESSAGE = 'the volume has been deleted';
  ELSIF is_read_only AND EXISTS (SELECT FROM step WHERE volume_id = v AND xact = x AND kind IS NULL) THEN
    PERFORM require_writable(v);
  END IF;
  PERFORM require_room_for_steps(added, x);
  PERFORM finish_directories(v, x);
  PERFORM place_rows(added, x);
  IF added.feed THEN
    PERFORM follow_moves(v, x);
    INSERT INTO change
    SELECT v, added.cursor + row_number() OVER (ORDER BY number), added.time, inode_id, kind, type, path, old_path, author
      FROM step WHERE volume_id = v AND xact = x AND path IS NOT NULL;
    GET DIAGNOSTICS count = ROW_COUNT;
    PERFORM announce_changes(v) WHERE count > 0;
  END IF;
  WITH done AS (DELETE FROM step WHERE volume_id = v AND xact = x RETURNING *)
  SELECT added.used_bytes + sum(bytes), added.used_files + sum(files), bool_or(kind = 'snapshot')
    INTO added.used_bytes, added.used_files, has_snapshots
    FROM done;
  UPDATE log SET used_bytes = added.used_bytes, used_files = added.used_files, cursor = cursor + count
   WHERE volume_id = v AND position = added.position;
  IF has_snapshots THEN
    PERFORM place_snapshots(added);
  END IF;
END
$$;

-- Finishes all of a transaction's volumes, in an order that two transactions cannot cross.
CREATE OR REPLACE FUNCTION finish_transaction() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
  v bigint;
  orphans bigint;
BEGIN
  -- Go to the end of the queue first. The application's own deferred checks may wait for locks,
  -- which they must not do while we hold the log.
  IF TG_OP = 'INSERT' THEN
    UPDATE unfinished SET xact = xact WHERE xact = NEW.xact AND volume_id = NEW.volume_id;
    RETURN NULL;
  END IF;
  FOR v IN WITH done AS (DELETE FROM unfinished WHERE xact = NEW.xact RETURNING volume_id)
           SELECT volume_id FROM done ORDER BY volume_id LOOP
    SELECT count(orphaned) INTO orphans FROM step WHERE volume_id = v AND xact = NEW.xact HAVING count(*) > 0;
    IF FOUND THEN
      PERFORM finish_volume(v, NEW.xact);
      -- With no server to delete them, removed and replaced files would use up the quota.
      WHILE orphans > 0 LOOP
        orphans := orphans - delete_orphans(v, now_nanos());
      END LOOP;
    END IF;
  END LOOP;
  RETURN NULL;
END
$$;

DROP TRIGGER IF EXISTS finish_at_commit ON unfinished;
CREATE CONSTRAINT TRIGGER finish_at_commit AFTER INSERT OR UPDATE ON unfinished
  DEFERRABLE INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION finish_transaction();

-- Also under session_replication_role = replica, which some tools set to skip foreign keys.
ALTER TABLE unfinished ENABLE ALWAYS TRIGGER finish_at_commit;
