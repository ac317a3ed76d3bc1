-- The source's side of replication. A copy moves in steps from one mark to the next. A mark is a snapshot that has the same name
-- on both sides, and the same files. Here "a" is the position of the copy's mark, or 0 if it is still empty, and "b" that of the next.
-- The tail must have been applied up to there.

-- Adds a mark for the present, or for a snapshot if that is still there. The limit on snapshots does not apply.
CREATE OR REPLACE FUNCTION add_mark(v bigint, p_mark text, p_snapshot text, p_change_set bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  added log;
  s snapshot;
BEGIN
  PERFORM catch_up_sequences(v);
  added := append_log(v, 's', now_nanos());
  SELECT * INTO s FROM snapshot WHERE volume_id = v AND name = p_snapshot AND change_set = p_change_set;
  IF FOUND OR p_snapshot IS NULL THEN
    INSERT INTO snapshot (volume_id, name, position, change_set, time, used_bytes, used_files)
    VALUES (v, p_mark, s.position, s.change_set, s.time, s.used_bytes, s.used_files);
    PERFORM place_snapshots(added);
  END IF;
END
$$;

CREATE OR REPLACE FUNCTION drop_snapshots(v bigint, p_names text[]) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  added log := append_log(v, 's', now_nanos());
BEGIN
  PERFORM forget_snapshot(v, name) FROM unnest(p_names) name;
  PERFORM apply_settings(added);
END
$$;

-- The files that may differ, each as it is at b. One that has no name counts as gone. A new file is found by its name, and
-- compaction changes a file's extents but not its inode.
CREATE OR REPLACE FUNCTION files_to_send(v bigint, a bigint, b bigint) RETURNS TABLE (number bigint, is_new boolean, file inode_version)
LANGUAGE plpgsql STABLE AS $$
BEGIN
  IF a = 0 THEN
    RETURN QUERY SELECT id, true, i FROM inode_version i WHERE volume_id = v AND is_at(b, since, until, is_live) AND links > 0;
    RETURN;
  END IF;
  RETURN QUERY
  SELECT k.id, (earlier.links > 0) IS NOT TRUE, CASE WHEN later.links > 0 THEN later END
    FROM (SELECT changed_files(v, a, b)
          UNION SELECT inode_id FROM extent_history WHERE volume_id = v AND until + 0 > a AND until + 0 <= b AND since <= a
          UNION SELECT (entry_at(v, b, directory_id, name, false)).inode_id FROM changed_names(v, a, b)) k (id),
         inode_at(v, a, k.id, false) earlier, inode_at(v, b, k.id, false) later
   WHERE earlier.links > 0 OR later.links > 0;
END
$$;

-- Picks the versions that only one of the positions has. For a file that is new to the copy, those are all at b.
CREATE OR REPLACE FUNCTION is_to_send(a bigint, b bigint, p_is_new boolean, since bigint, until bigint) RETURNS boolean
LANGUAGE sql IMMUTABLE
RETURN (since <= b AND until > b) <> (since <= a AND until > a AND NOT p_is_new);

-- The rows of one kind for the copy's table "incoming". Extents go by the chunk, since either side may have compacted one.
CREATE OR REPLACE FUNCTION rows_to_send(v bigint, a bigint, b bigint, p_kind integer)
RETURNS TABLE (inode_id bigint, start bigint, name bytea, version text, blob_id bigint)
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_column
BEGIN
  IF p_kind = 1 THEN
    RETURN QUERY SELECT number, 0::bigint, ''::bytea, file::text, NULL::bigint FROM files_to_send(v, a, b);
  ELSIF p_kind = 2 AND a = 0 THEN
    RETURN QUERY
    SELECT directory_id, 0::bigint, name, e::text, NULL::bigint FROM entry_version e WHERE volume_id = v AND is_at(b, since, until, is_live);
  ELSIF p_kind = 2 THEN
    RETURN QUERY
    SELECT directory_id, 0::bigint, name,
           (SELECT e::text FROM entry_version e
             WHERE volume_id = v AND directory_id = k.directory_id AND name = k.name AND is_at(b, since, until, is_live) LIMIT 1),
           NULL::bigint
      FROM changed_names(v, a, b) k;
  ELSIF p_kind = 3 THEN
    RETURN QUERY
    SELECT number, 0::bigint, x.name, x.version, NULL::bigint
      FROM files_to_send(v, a, b), LATERAL (
           SELECT name, max(t::text) FILTER (WHERE since <= b AND until > b) AS version FROM xattr_version t
            WHERE volume_id = v AND inode_id = number AND is_to_send(a, b, is_new, since, until) GROUP BY name) x
     WHERE (file).id IS NOT NULL AND ((file).xattr_bytes > 0 OR NOT is_new);
  ELSE
    RETURN QUERY
    SELECT number, coalesce(x.start, c.first), ''::bytea, x.version, x.blob_id
      FROM files_to_send(v, a, b)
     CROSS JOIN LATERAL (
           SELECT DISTINCT start >> 20 << 20 AS first FROM extent_version
            WHERE volume_id = v AND inode_id = number AND is_to_send(a, b, is_new, since, until)) c
      LEFT JOIN LATERAL (
           SELECT start, e::text AS version, blob_id FROM extent_version e
            WHERE volume_id = v AND inode_id = number AND start BETWEEN c.first AND c.first + 1048575
              AND is_at(b, since, until, is_live) OFFSET 0) x ON true
     WHERE (file).type = 'f';
  END IF;
END
$$;
