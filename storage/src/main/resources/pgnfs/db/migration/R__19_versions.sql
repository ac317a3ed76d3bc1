-- The states that a path has had. A span is a range of positions, from "since" up to but not at "until".

-- The spans of a name in a directory, or for null of all its names. p_journaled has the entry_versions of the tail.
CREATE OR REPLACE FUNCTION name_spans(v bigint, p_directory bigint, p_name bytea, p_journaled entry_history[])
RETURNS TABLE (inode_id bigint, since bigint, until bigint, remover bytea)
LANGUAGE sql STABLE AS $$
  SELECT *
    FROM (SELECT inode_id, since, least(until, lead(since) OVER life),
                 CASE WHEN until = latest() THEN lead(remover) OVER life ELSE remover END
            FROM (SELECT *, latest() AS until, NULL::bytea AS remover FROM entry WHERE volume_id = v
                  UNION ALL SELECT * FROM entry_history WHERE volume_id = v
                  UNION ALL SELECT * FROM unnest(p_journaled)) e
           WHERE directory_id = p_directory AND name >= coalesce(p_name, '') AND name <= coalesce(p_name, decode(repeat('ff', 255), 'hex'))
          WINDOW life AS (PARTITION BY name ORDER BY since, cookie IS NOT NULL)) spans
   WHERE inode_id IS NOT NULL
$$;

-- The spans in which a path led to a file, each with the file on the way whose new name began it, and who ended it.
CREATE OR REPLACE FUNCTION path_spans(v bigint, p_names bytea[], p_journaled entry_history[])
RETURNS TABLE (inode_id bigint, since bigint, until bigint, starter bigint, remover bytea)
LANGUAGE sql STABLE AS $$
  WITH RECURSIVE spans (depth, inode_id, since, until, starter, remover) AS (
    SELECT 0, 1::bigint, 0::bigint, latest(), 1::bigint, NULL::bytea
    UNION ALL
    SELECT depth + 1, e.inode_id, greatest(s.since, e.since), least(s.until, e.until),
           CASE WHEN e.since >= s.since THEN e.inode_id ELSE s.starter END, CASE WHEN e.until <= s.until THEN e.remover ELSE s.remover END
      FROM spans s, name_spans(v, s.inode_id, p_names[depth + 1], p_journaled) e
     WHERE depth < cardinality(p_names) AND greatest(s.since, e.since) < least(s.until, e.until))
  SELECT inode_id, since, until, starter, remover FROM spans WHERE depth = cardinality(p_names)
$$;

-- Every row that a file has had, of which some are in the tail.
CREATE OR REPLACE FUNCTION file_spans(v bigint, p_inode bigint) RETURNS TABLE (file inode_version, since bigint, until bigint)
LANGUAGE sql STABLE AS $$
  SELECT file, (file).since, least((file).until, lead((file).since) OVER (ORDER BY (file).since))
    FROM (SELECT ROW(i.*)::inode_version AS file FROM inode_version i WHERE volume_id = v AND id = p_inode
          UNION ALL
          SELECT parse_inode(written) FROM tail(v), unnest(new_inodes::text[] || changed_inodes::text[]) written
           WHERE p_inode = ANY (inode_ids) AND split_part(written, ',', 2) = p_inode::text) rows
$$;

CREATE OR REPLACE FUNCTION time_at(v bigint, p bigint) RETURNS bigint
LANGUAGE plpgsql STABLE AS 'BEGIN RETURN (SELECT time FROM log WHERE volume_id = v AND position = p); END';

-- A program removes a directory by first emptying it, in many commits. Given the position at which one went, this returns
-- that of the first of those: since then names below it were only removed, with no pause of 10 s.
CREATE OR REPLACE FUNCTION start_of_removal(v bigint, p_directory bigint, p_gone bigint, p_window bigint, p_journaled entry_history[])
RETURNS bigint
LANGUAGE sql STABLE AS $$
  WITH RECURSIVE
    gone (inode_id, since, until) AS (
      SELECT p_directory, 0::bigint, p_gone
      UNION
      SELECT e.inode_id, e.since, e.until FROM gone g, name_spans(v, g.inode_id, NULL, p_journaled) e
       WHERE e.until > p_window AND e.until <= g.until),
    edits AS (
      SELECT s.since FROM gone g, LATERAL (
             SELECT since, state IS DISTINCT FROM lag(state) OVER (ORDER BY since) AS is_edit
               FROM file_spans(v, g.inode_id), LATERAL (SELECT ARRAY[(file).size, CASE WHEN (file).type <> 'd' THEN (file).mtime END, (file).mode, (file).uid, (file).gid]) x (state)
              WHERE since < g.until) s
       WHERE is_edit AND g.until > (SELECT max(since) FROM gone)),
    removals AS (
      SELECT until, time_at(v, until) AS time FROM gone
       WHERE until > greatest((SELECT max(since) FROM gone), (SELECT max(since) FROM edits)) GROUP BY until)
  SELECT max(until) FROM (SELECT until, time - lag(time) OVER (ORDER BY until) AS pause FROM removals) timed
   WHERE (pause < 10000000000) IS NOT TRUE
$$;

-- The newest snapshot within a span, or null.
CREATE OR REPLACE FUNCTION snapshot_in(v bigint, p_since bigint, p_until bigint) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT name FROM snapshot WHERE volume_id = v AND position >= p_since AND position < p_until AND holder IS NULL
           ORDER BY position DESC LIMIT 1);
END
$$;

-- The last instant within a span that has ended, as a point. It is null if the span began in the same microsecond.
CREATE OR REPLACE FUNCTION instant_in(v bigint, p_since bigint, p_until bigint) RETURNS text
LANGUAGE plpgsql STABLE AS $$
DECLARE
  ending bigint := time_at(v, p_until) / 1000 * 1000;
BEGIN
  RETURN CASE WHEN (time_at(v, p_since) < ending) IS NOT FALSE THEN show_instant(to_time(ending - 1000)) END;
END
$$;

CREATE OR REPLACE FUNCTION pgnfs.versions(volume text, path text) RETURNS SETOF pgnfs.version
LANGUAGE plpgsql STABLE SECURITY DEFINER AS $$
DECLARE
  v bigint := volume_for(volume, false);
  names bytea[] := parse_path(path);
  journaled entry_history[] := ARRAY(SELECT e FROM entry_versions(records_between(v, 0, latest())) e);
  now bigint := to_nanos(clock_timestamp());
  -- Rows may be kept for longer than instants can be read.
  oldest bigint := greatest(window_start(v), position_of_instant(v, now - (SELECT history FROM the_volume(v)), now));
  span record;
  state record;
  emptied bigint;
  ending bigint;
  in_window boolean;
  named text;
  cause inode_version;
  -- Whether the last row that was returned has a file.
  has_file boolean := false;
BEGIN
  FOR span IN SELECT *, lead(since, 1, latest()) OVER (ORDER BY since) AS next FROM path_spans(v, names, journaled) ORDER BY since LOOP
    emptied := NULL;
    IF span.until > oldest AND span.until < latest() AND (inode_at(v, span.until - 1, span.inode_id)).type = 'd'
       AND (inode_at(v, span.until, span.inode_id)).id IS NULL
    THEN
      emptied := start_of_removal(v, span.inode_id, span.until, greatest(oldest, span.since), journaled);
    END IF;
    FOR state IN SELECT file, greatest(since, span.since) AS since, least(until, span.until) AS until FROM file_spans(v, span.inode_id)
                  WHERE since < span.until AND until > span.since ORDER BY 2 LOOP
      ending := least(state.until, emptied);
      in_window := (state.since < ending AND ending > oldest) IS TRUE;
      named := snapshot_in(v, state.since, state.until);
      CONTINUE WHEN state.since >= emptied OR (named IS NULL AND NOT in_window AND state.until < latest());
      -- What lies below a directory may have changed since its snapshot.
      IF in_window AND state.until < latest() AND (named IS NULL OR (state.file).type = 'd') THEN
        named := coalesce(instant_in(v, state.since, ending), named);
      END IF;
      cause := state.file;
      IF cause.since < state.since THEN
        SELECT (file).* INTO cause FROM file_spans(v, span.starter) WHERE since = state.since;
      END IF;
      RETURN QUERY
      SELECT named, to_time(coalesce(cause.ctime, f.ctime)), type_name(f.type), f.size::bigint, CASE WHEN f.type = 'd' THEN f.entries::bigint END,
             show_mode(f.mode), f.id, a.*
        FROM (SELECT (state.file).*) f, show_author(cause.author) a;
      has_file := true;
    END LOOP;
    IF has_file AND span.until < span.next AND (span.next = latest() OR span.next > oldest OR snapshot_in(v, span.until, span.next) IS NOT NULL) THEN
      -- Before the window, a span with no remover may have been ended by a file that has left no trace.
      RETURN QUERY
      SELECT NULL, CASE WHEN span.remover IS NOT NULL OR span.until > oldest THEN to_time(time_at(v, span.until)) END, 'deleted',
             NULL::bigint, NULL::bigint, NULL, NULL::bigint, a.*
        FROM show_author(span.remover) a;
      has_file := false;
    END IF;
  END LOOP;
END
$$;
