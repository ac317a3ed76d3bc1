-- The change feed.

CREATE OR REPLACE FUNCTION announce_changes(p_volume bigint) RETURNS void
LANGUAGE sql AS $$ SELECT pg_notify('pgnfs_changes', name) FROM the_volume(p_volume) $$;

-- Deletes some of the changes that the feed need no longer keep.
CREATE OR REPLACE FUNCTION expire_changes(p_volume bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  age bigint := (SELECT feed FROM volume WHERE id = p_volume);
  old record;
  last bigint;
BEGIN
  SELECT * INTO old FROM moment_of_age(p_volume, age);
  IF (SELECT cursor < old.first_cursor OR (cursor <= old.last_cursor AND time < old.moment)
        FROM change WHERE volume_id = p_volume ORDER BY cursor LIMIT 1)
  THEN
    SELECT max(cursor) INTO last
      FROM (SELECT * FROM change WHERE volume_id = p_volume ORDER BY cursor LIMIT 50000) first
     WHERE cursor < old.first_cursor OR (cursor <= old.last_cursor AND time < old.moment);
    UPDATE volume SET feed_from = greatest(feed_from, last) WHERE id = p_volume;
    DELETE FROM change WHERE volume_id = p_volume AND cursor <= last;
  END IF;
END
$$;

CREATE OR REPLACE FUNCTION feed_end(p_volume bigint, p_name text) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
DECLARE
  tip log := (SELECT l FROM log_end(p_volume) l);
BEGIN
  IF NOT tip.feed THEN
    RAISE object_not_in_prerequisite_state USING
      MESSAGE = format('volume %s has no change feed', p_name),
      HINT = format('Switch it on with: pgnfs volume set %s --feed 7d', p_name);
  END IF;
  RETURN tip.cursor;
END
$$;

-- Returns the feed's last cursor, which is where to start if only what comes next matters.
CREATE OR REPLACE FUNCTION pgnfs.last_change(volume text) RETURNS bigint
LANGUAGE plpgsql STABLE SECURITY DEFINER AS $$
BEGIN
  RETURN feed_end(volume_for(volume, false), volume);
END
$$;

-- The changes after a cursor, or for null from the oldest that is kept, with who made them.
CREATE OR REPLACE FUNCTION pgnfs.audit(volume text, cursor bigint DEFAULT NULL, max_rows integer DEFAULT 10000)
RETURNS SETOF pgnfs.audit
LANGUAGE plpgsql STABLE SECURITY DEFINER AS $$
DECLARE
  v bigint := volume_for(volume, false);
  last bigint := feed_end(v, volume);
  first bigint := (SELECT feed_from FROM pgnfs_store.volume WHERE id = v);
  after bigint := coalesce(cursor, first);
BEGIN
  -- One beyond the end comes from before the database went back in time.
  IF after NOT BETWEEN first AND last THEN
    RAISE USING ERRCODE = '72000',
      MESSAGE = format('cursor %s has expired: the feed can go on from %s to %s', after, first, last);
  END IF;
  RETURN QUERY
  SELECT c.cursor, to_time(c.time), c.kind, show_path(c.path), show_path(c.old_path),
         type_name(c.type), c.inode_id, a.*
    FROM ((SELECT * FROM pgnfs_store.change c WHERE c.volume_id = v AND c.cursor > after ORDER BY c.cursor LIMIT max_rows)
          UNION ALL
          SELECT c.* FROM tail(v) j, unnest(j.events::pgnfs_store.change[]) c WHERE c.cursor > after) c,
         show_author(c.author) a
   ORDER BY c.cursor LIMIT max_rows;
END
$$;

CREATE OR REPLACE FUNCTION pgnfs.changes(volume text, cursor bigint DEFAULT NULL, max_rows integer DEFAULT 10000)
RETURNS SETOF pgnfs.change
LANGUAGE plpgsql STABLE SECURITY DEFINER AS $$
BEGIN
  RETURN QUERY SELECT a.cursor, a.time, a.kind, a.path, a.old_path, a.type, a.inode FROM pgnfs.audit(volume, changes.cursor, max_rows) a;
END
$$;
