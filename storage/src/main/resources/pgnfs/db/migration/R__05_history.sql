-- Reading a volume as of a position, and the settings that keep positions readable.

-- The tables with their history. They are views, since Citus does not see a table that a function inlines.
CREATE OR REPLACE VIEW inode_version AS
SELECT *, latest() AS until, true AS is_live FROM inode
UNION ALL
SELECT volume_id, id, generation, type, mode, links, uid, gid, size, used, device, atime, mtime, ctime, birth_time,
       change, parent, entries, layout, xattr_bytes, verifier, target, name, acl, since, author, until, false
  FROM inode_history;

CREATE OR REPLACE VIEW entry_version AS
SELECT *, latest() AS until, true AS is_live FROM entry
UNION ALL
SELECT volume_id, directory_id, cookie, inode_id, name, since, until, false FROM entry_history;

CREATE OR REPLACE VIEW extent_version AS
SELECT *, latest() AS until, true AS is_live FROM extent UNION ALL SELECT *, false FROM extent_history;

CREATE OR REPLACE VIEW xattr_version AS
SELECT *, latest() AS until, true AS is_live FROM xattr UNION ALL SELECT *, false FROM xattr_history;

CREATE OR REPLACE FUNCTION is_past(p bigint) RETURNS boolean LANGUAGE sql IMMUTABLE RETURN p < latest();

-- Picks the versions at a position. It is inlined, and so reaches the index of the history, or for the present skips it.
CREATE OR REPLACE FUNCTION is_at(p bigint, since bigint, until bigint, is_live boolean) RETURNS boolean LANGUAGE sql STABLE
RETURN since <= p AND (is_live OR (is_past(p) AND until > p));

-- Returns the oldest position that the volume's window of history covers, or null if it has none.
CREATE OR REPLACE FUNCTION window_start(p_volume bigint) RETURNS bigint
LANGUAGE sql STABLE AS $$
  SELECT greatest(history_from, first_position - 1,
                  CASE WHEN run IS NOT NULL THEN position_at(id, moment, first_position, last_position) END)
    FROM the_volume(p_volume), moment_of_age(id, history) WHERE history IS NOT NULL
$$;

-- Returns the position that an instant stands for, or null if it lies outside the window. SQL shows
-- times to the microsecond, so a whole one stands for its end.
CREATE OR REPLACE FUNCTION position_of_instant(p_volume bigint, p_time bigint, p_now bigint) RETURNS bigint
LANGUAGE sql STABLE AS $$
  SELECT position
    FROM the_volume(p_volume),
         position_by_clock(id, CASE WHEN p_time % 1000 = 0 THEN p_time + 999 ELSE p_time END, p_now) position
   WHERE p_time BETWEEN p_now - history AND p_now AND position >= history_from
$$;

-- Tells whether history is whole at a position. Ask in the statement that reads it.
CREATE OR REPLACE FUNCTION is_kept(p_volume bigint, p_position bigint) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN EXISTS (SELECT FROM snapshot WHERE volume_id = p_volume AND position = p_position)
      OR EXISTS (SELECT FROM volume WHERE id = p_volume AND history IS NOT NULL AND history_from <= p_position);
END
$$;

CREATE OR REPLACE FUNCTION queue_expiry(p_volume bigint, p_after bigint, p_upto bigint) RETURNS void
LANGUAGE sql AS $$ INSERT INTO expiry VALUES (p_volume, random_bigint(), p_after, p_upto) $$;

-- Gives a log row what follows from the volume's settings and snapshots.
CREATE OR REPLACE FUNCTION apply_settings(p_row log) RETURNS void
LANGUAGE sql AS $$
  UPDATE log
     SET feed = v.feed IS NOT NULL,
         cursor = greatest(cursor, v.feed_from),
         keep = CASE WHEN v.history IS NOT NULL THEN latest()
                     ELSE (SELECT coalesce(max(position), 0) FROM snapshot WHERE volume_id = p_row.volume_id) END
    FROM volume v
   WHERE v.id = p_row.volume_id AND volume_id = p_row.volume_id AND position = p_row.position
$$;

-- Sets how long history and the feed are kept. Null leaves a setting, and zero switches it off.
CREATE OR REPLACE FUNCTION set_retention(p_volume bigint, p_history bigint, p_feed bigint, p_now bigint)
RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  added log := append_log(p_volume, 's', p_now);
  was bigint;
BEGIN
  SELECT history_from INTO was
    FROM volume WHERE id = p_volume AND history IS NOT NULL AND p_history = 0 FOR NO KEY UPDATE;
  IF FOUND THEN
    PERFORM queue_expiry(p_volume, was, added.position);
    DELETE FROM history_mark WHERE volume_id = p_volume;
  END IF;
  UPDATE volume
     SET history = nullif(coalesce(p_history, history), 0),
         history_from = CASE WHEN history IS NULL THEN added.position ELSE history_from END,
         feed = nullif(coalesce(p_feed, feed), 0),
         -- The changes from here on go unrecorded, so no cursor that was given out may go on.
         feed_from = CASE WHEN p_feed = 0 AND feed IS NOT NULL THEN added.cursor + 1 ELSE feed_from END
   WHERE id = p_volume;
  IF p_feed = 0 THEN
    DELETE FROM change WHERE volume_id = p_volume;
  END IF;
  PERFORM apply_settings(added);
END
$$;
