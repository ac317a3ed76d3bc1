-- Reading a volume at a position: the tables with their history, and over them the journal's tail up to there.
-- The server and the API both read by these functions. They are STABLE, so they see both in one snapshot.

-- The files that the tail changes and does not delete, as the text of each one's last row by its number. A
-- directory counts if its entries change. Only the rows that a reader needs are then parsed.
CREATE OR REPLACE FUNCTION journaled_inodes(v bigint, p bigint) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (SELECT coalesce(jsonb_object_agg(split_part(written, ',', 2), written ORDER BY position), '{}')
            FROM (SELECT position, unnest(new_inodes::text[] || changed_inodes::text[]) AS written FROM tail(v) WHERE position <= p) rows);
END
$$;

CREATE OR REPLACE FUNCTION has_tail(v bigint) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN EXISTS (SELECT FROM tail(v));
END
$$;

CREATE OR REPLACE FUNCTION parse_inode(p_written text) RETURNS inode_version
LANGUAGE plpgsql STABLE STRICT AS $$
BEGIN
  RETURN (rtrim(p_written, ')') || ',' || latest() || ',t)')::inode_version;
END
$$;

-- Returns a null row if there is no such file. A caller that has just found the tail empty may say so.
CREATE OR REPLACE FUNCTION inode_at(v bigint, p bigint, p_id bigint, p_has_tail boolean DEFAULT true) RETURNS inode_version
LANGUAGE plpgsql STABLE AS $$
DECLARE
  newest record;
  file inode_version;
BEGIN
  IF p_has_tail THEN
    SELECT new_inodes, changed_inodes INTO newest
      FROM tail(v) WHERE position <= p AND p_id = ANY (inode_ids) ORDER BY position DESC LIMIT 1;
    IF FOUND THEN
      RETURN parse_inode((SELECT written FROM unnest(newest.new_inodes::text[] || newest.changed_inodes::text[]) written
                           WHERE split_part(written, ',', 2) = p_id::text));
    END IF;
  END IF;
  IF p = latest() THEN
    SELECT *, p, true INTO file FROM inode WHERE volume_id = v AND id BETWEEN p_id AND p_id ORDER BY id DESC LIMIT 1;
  ELSE
    SELECT * INTO file FROM inode_version WHERE volume_id = v AND id = p_id AND is_at(p, since, until, is_live) LIMIT 1;
  END IF;
  RETURN file;
END
$$;

-- Returns a null row if there is no such name.
CREATE OR REPLACE FUNCTION entry_at(v bigint, p bigint, p_directory bigint, p_name bytea, p_has_tail boolean DEFAULT true)
RETURNS entry
LANGUAGE plpgsql STABLE AS $$
DECLARE
  candidate journal;
  e entry;
BEGIN
  IF p_has_tail THEN
    -- Searching the text for the name saves parsing every record of a busy directory.
    FOR candidate IN
      SELECT * FROM tail(v)
       WHERE position <= p AND p_directory = ANY (inode_ids)
         AND (p_name = ANY (gone_entry_names) OR strpos(new_entries COLLATE "C", 'x' || encode(p_name, 'hex') || ',') > 0)
       ORDER BY position DESC
    LOOP
      SELECT volume_id, directory_id, cookie, inode_id, name, since INTO e
        FROM entry_versions(ARRAY[candidate]) WHERE directory_id = p_directory AND name = p_name AND until = latest();
      IF FOUND THEN
        RETURN CASE WHEN e.cookie IS NOT NULL THEN e END;
      END IF;
    END LOOP;
  END IF;
  IF p = latest() THEN
    SELECT * INTO e FROM entry WHERE volume_id = v AND directory_id = p_directory AND name = p_name;
  ELSE
    SELECT volume_id, directory_id, cookie, inode_id, name, since INTO e FROM entry_version
     WHERE volume_id = v AND directory_id = p_directory AND name = p_name AND is_at(p, since, until, is_live) LIMIT 1;
  END IF;
  RETURN e;
END
$$;

-- The first entries after a cookie, of a directory that the tail changes.
CREATE OR REPLACE FUNCTION journaled_entries(v bigint, p bigint, p_directory bigint, p_after bigint, p_limit bigint)
RETURNS TABLE (cookie bigint, name bytea, inode_id bigint)
LANGUAGE plpgsql STABLE AS $$
DECLARE
  records journal[] := ARRAY(SELECT j FROM tail(v) j WHERE position <= p AND p_directory = ANY (inode_ids));
BEGIN
  RETURN QUERY
  WITH newest AS (SELECT * FROM entry_versions(records) WHERE directory_id = p_directory AND until = latest())
  (SELECT e.cookie, e.name, e.inode_id FROM entry_version e
    WHERE volume_id = v AND directory_id = p_directory AND e.cookie > p_after AND is_at(p, since, until, is_live)
      AND e.name NOT IN (SELECT n.name FROM newest n)
    ORDER BY e.cookie LIMIT p_limit)
  UNION ALL SELECT n.cookie, n.name, n.inode_id FROM newest n WHERE n.cookie > p_after
  ORDER BY 1 LIMIT p_limit;
END
$$;

-- A directory's first entries after a cookie, or for a null limit all, with their files. The caller finds
-- journaled_inodes once for all its calls.
CREATE OR REPLACE FUNCTION entries_at(
  v bigint, p bigint, p_directory bigint, p_after bigint, p_limit bigint, p_journaled jsonb)
RETURNS TABLE (cookie bigint, name bytea, inode_id bigint, file inode_version)
LANGUAGE sql STABLE AS $$
  SELECT e.*, coalesce(i.file, parse_inode(p_journaled ->> e.inode_id::text))
    FROM ((SELECT cookie, name, inode_id FROM entry_version
            WHERE volume_id = v AND directory_id = p_directory AND cookie > p_after AND is_at(p, since, until, is_live)
              AND NOT p_journaled ? p_directory::text
            ORDER BY cookie LIMIT p_limit)
          UNION ALL
          SELECT * FROM journaled_entries(v, p, p_directory, p_after, p_limit) WHERE p_journaled ? p_directory::text) e
    LEFT JOIN LATERAL (
         SELECT ROW(i.*)::inode_version AS file FROM inode_version i
          WHERE volume_id = v AND id = e.inode_id AND is_at(p, since, until, is_live) AND NOT p_journaled ? e.inode_id::text
          LIMIT 1) i ON true
  OFFSET 0
$$;

-- A file's first extents that overlap a range, or for a null limit all, in order.
CREATE OR REPLACE FUNCTION extents_at(v bigint, p bigint, p_inode bigint, p_from bigint, p_to bigint, p_limit bigint)
RETURNS TABLE (start bigint, length integer, blob_id bigint, blob_offset integer)
LANGUAGE plpgsql STABLE AS $$
#variable_conflict use_column
DECLARE
  records journal[] := ARRAY(
    SELECT j FROM tail(v) j
     WHERE position <= p AND p_inode = ANY (inode_ids) AND chunks && int8range(p_from >> 20, greatest(p_from, p_to - 1) >> 20, '[]'));
  gone int8multirange := '{}';
  added extent_history[];
BEGIN
  IF cardinality(records) > 0 THEN
    SELECT coalesce(range_agg(int8range(r.first, r.last, '[]')), gone) INTO gone
      FROM unnest(records) j, unnest(j.erased::erased_range[]) r WHERE r.inode_id = p_inode;
    added := ARRAY(SELECT x FROM extent_versions(records) x
                    WHERE inode_id = p_inode AND until = latest() AND start < p_to AND start + length > p_from);
  END IF;
  RETURN QUERY
  (SELECT start, length, blob_id, blob_offset FROM extent_version
    WHERE volume_id = v AND inode_id = p_inode AND is_at(p, since, until, is_live)
      AND start >= coalesce((SELECT start FROM extent_version
                              WHERE volume_id = v AND inode_id = p_inode AND is_at(p, since, until, is_live)
                                AND start >= p_from - p_from % 1048576 AND start < p_from
                              ORDER BY start DESC LIMIT 1), p_from)
      AND start < p_to AND start + length > p_from AND NOT gone @> start
    ORDER BY start LIMIT p_limit)
  UNION ALL SELECT start, length, blob_id, blob_offset FROM unnest(added)
  ORDER BY 1 LIMIT p_limit;
END
$$;

CREATE OR REPLACE FUNCTION xattrs_at(v bigint, p bigint, p_inode bigint) RETURNS TABLE (name bytea, value bytea)
LANGUAGE plpgsql STABLE AS $$
DECLARE
  records journal[] := ARRAY(SELECT j FROM tail(v) j WHERE position <= p AND p_inode = ANY (inode_ids));
BEGIN
  RETURN QUERY
  WITH newest AS (SELECT * FROM xattr_versions(records) WHERE inode_id = p_inode AND until = latest())
  SELECT a.name, a.value FROM xattr_version a
   WHERE volume_id = v AND inode_id = p_inode AND is_at(p, since, until, is_live) AND a.name NOT IN (SELECT n.name FROM newest n)
  UNION ALL SELECT n.name, n.value FROM newest n WHERE n.value IS NOT NULL;
END
$$;

-- The tail's records after one position and up to another.
CREATE OR REPLACE FUNCTION records_between(v bigint, p_low bigint, p_high bigint) RETURNS journal[]
LANGUAGE sql STABLE AS 'SELECT ARRAY(SELECT j FROM tail(v) j WHERE position > p_low AND position <= p_high)';

-- All names of some files. For the past, it goes through the names that have gone since.
CREATE OR REPLACE FUNCTION names_of(v bigint, p bigint, p_inodes bigint[]) RETURNS SETOF entry
LANGUAGE plpgsql STABLE AS $$
DECLARE
  candidate record;
  e entry;
BEGIN
  FOR candidate IN
    SELECT n.* FROM unnest(p_inodes) number, LATERAL (
      SELECT directory_id, name, since FROM entry WHERE volume_id = v AND inode_id = number AND since + 0 <= p OFFSET 0) n
    UNION ALL
    SELECT directory_id, name, since FROM entry_history
     WHERE volume_id = v AND until + 0 > p AND since <= p AND (inode_id IN (SELECT unnest(p_inodes))) IS TRUE
  LOOP
    e := entry_at(v, p, candidate.directory_id, candidate.name);
    IF e.since = candidate.since THEN -- Otherwise the tail has replaced it.
      RETURN NEXT e;
    END IF;
  END LOOP;
  RETURN QUERY
  SELECT volume_id, directory_id, cookie, inode_id, name, since FROM entry_versions(records_between(v, 0, p))
   WHERE until = latest() AND inode_id IN (SELECT unnest(p_inodes));
END
$$;
