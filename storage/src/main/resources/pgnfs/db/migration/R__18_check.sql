-- The checker. It reads a pinned position, one range of inode numbers at a time, so that no
-- transaction stays open. A range is after p_after and up to p_last.

-- The names in a range of directories, each with the file that it refers to, if that exists.
CREATE OR REPLACE FUNCTION names_in(v bigint, p bigint, p_after bigint, p_last bigint)
RETURNS TABLE (directory_id bigint, inode_id bigint, type "char", is_newest boolean)
LANGUAGE sql STABLE AS $$
  SELECT e.directory_id, e.inode_id, i.type, (i.parent = e.directory_id AND i.name = e.name) IS TRUE
    FROM entry_version e
    LEFT JOIN LATERAL (SELECT * FROM inode_version
                        WHERE volume_id = v AND id = e.inode_id AND is_at(p, since, until, is_live) LIMIT 1) i ON true
   WHERE e.volume_id = v AND e.directory_id > p_after AND e.directory_id <= p_last
     AND is_at(p, e.since, e.until, e.is_live)
$$;

-- An inode records one of its names. p_other_names has its number once for each of the others.
CREATE OR REPLACE FUNCTION check_names(v bigint, p bigint, p_after bigint, p_last bigint, p_other_names bigint[])
RETURNS TABLE (inode bigint, problem text)
LANGUAGE sql STABLE AS $$
  WITH RECURSIVE
    files AS MATERIALIZED (
      SELECT * FROM inode_version
       WHERE volume_id = v AND id > p_after AND id <= p_last AND is_at(p, since, until, is_live)),
    names AS MATERIALIZED (SELECT * FROM names_in(v, p, p_after, p_last)),
    contents AS (
      SELECT directory_id AS id, count(*) AS children, count(*) FILTER (WHERE type = 'd') AS directories
        FROM names GROUP BY directory_id),
    others AS (SELECT id, count(*) AS more FROM unnest(p_other_names) id GROUP BY id),
    up (first, id) AS (
      SELECT id, id FROM files WHERE type = 'd'
      UNION
      SELECT first, (SELECT parent FROM inode_version i
                      WHERE volume_id = v AND i.id = up.id AND is_at(p, since, until, is_live) LIMIT 1) FROM up)
  SELECT inode_id, 'it has a name but no inode' FROM names WHERE type IS NULL
  UNION ALL
  SELECT id, format('it has %s inodes', count(*)) FROM files GROUP BY id HAVING count(*) > 1
  UNION ALL
  SELECT 1, 'the root directory is missing'
   WHERE p_after < 1 AND NOT EXISTS (SELECT FROM files WHERE id = 1 AND type = 'd')
  UNION ALL
  SELECT first, 'the root does not lead to this directory' FROM up GROUP BY first HAVING NOT bool_or(id = 1)
  UNION ALL
  SELECT id, problem
    FROM files f FULL JOIN contents USING (id) FULL JOIN others USING (id),
         LATERAL (SELECT count(*) AS newest FROM entry_version e
                   WHERE e.volume_id = v AND e.directory_id = f.parent AND e.name = f.name AND e.inode_id = f.id
                     AND is_at(p, e.since, e.until, e.is_live)) n,
         LATERAL (SELECT newest + coalesce(more, 0) AS named, coalesce(children, 0) AS held,
                         CASE WHEN type = 'd' THEN 2 + coalesce(directories, 0)
                              ELSE newest + coalesce(more, 0) END AS due) c,
         LATERAL (VALUES
           (CASE WHEN held > 0 AND type IS DISTINCT FROM 'd'
                 THEN format('it holds %s names but is no directory', held) END),
           (CASE WHEN type = 'd' AND entries <> held
                 THEN format('it counts %s entries but has %s', entries, held) END),
           (CASE WHEN named = 0 AND links > 0 AND id <> 1 THEN 'no name leads to it'
                 WHEN links <> due THEN format('its link count is %s but should be %s', links, due) END),
           (CASE WHEN type = 'd' AND named > (id <> 1)::integer
                 THEN format('it is a directory with %s names', named) END),
           (CASE WHEN named > 0 AND newest = 0 AND (type = 'd' OR name IS NOT NULL)
                 THEN 'it records a parent and a name that it does not have' END)) found (problem)
   WHERE problem IS NOT NULL
$$;

-- Returns what is wrong with a file's ACL, or null.
CREATE OR REPLACE FUNCTION acl_problem(p_acl bytea, p_type "char", p_mode integer) RETURNS text
LANGUAGE sql IMMUTABLE STRICT AS $$
  SELECT CASE
    WHEN length(p_acl) % 11 <> 1 THEN 'its ACL is cut short'
    WHEN get_byte(p_acl, 0) BETWEEN 16 AND 254 OR p_type = 'l' OR EXISTS (
           SELECT FROM acl_entries(p_acl)
            WHERE position(substr(bytes, 1, 1) IN 'AD') = 0 OR position(substr(bytes, 2, 1) IN 'ogeUG') = 0
               OR flags > CASE p_type WHEN 'd' THEN 15 ELSE 0 END OR flags & 11 = 8
               OR ('x' || encode(substr(bytes, 4, 4), 'hex'))::bit(32) & ~x'001f07ff' <> x'00000000'
               OR (NOT allows AND (rights & 128 <> 0 OR get_byte(bytes, 4) & 2 <> 0))
               OR (who >= ascii('a') AND substr(bytes, 8) <> int4send(0)))
         OR (SELECT count(*) > 320 OR count(*) FILTER (WHERE flags & 3 <> 0) > 128
                 OR count(*) FILTER (WHERE applies AND who < ascii('a')) > 128 FROM acl_entries(p_acl))
      THEN 'its ACL is damaged'
    WHEN get_byte(p_acl, 0) = 255 AND acl_mode(p_acl, 0) <> p_mode & 511 THEN 'its mode disagrees with its ACL'
  END
$$;

CREATE OR REPLACE FUNCTION check_contents(v bigint, p bigint, p_after bigint, p_last bigint)
RETURNS TABLE (inode bigint, problem text)
LANGUAGE sql STABLE AS $$
  WITH
    files AS (
      SELECT * FROM inode_version
       WHERE volume_id = v AND id > p_after AND id <= p_last AND is_at(p, since, until, is_live)),
    extents AS (
      SELECT *, lag(start::numeric + length) OVER (PARTITION BY inode_id ORDER BY start) AS last_end
        FROM extent_version
       WHERE volume_id = v AND inode_id > p_after AND inode_id <= p_last AND is_at(p, since, until, is_live)),
    mapped AS (
      SELECT inode_id AS id, sum(length) AS bytes, max(start::numeric + length) AS reach,
             min(start) FILTER (WHERE start < last_end) AS overlap,
             min(start) FILTER (WHERE start < 0 OR length <= 0 OR start % 1048576 + length > 1048576) AS misfit,
             min(start) FILTER (WHERE (blob_offset >= 0 AND blob_offset::bigint + length <= (
               SELECT b.length FROM blob b WHERE b.pool_id = (SELECT pool_id FROM volume WHERE id = v) AND in_shard(b.pool_id, v) AND b.id = blob_id)) IS NOT TRUE) AS unbacked
        FROM extents GROUP BY inode_id),
    attached AS (
      SELECT inode_id AS id, sum(length(name) + length(value)) AS found FROM xattr_version
       WHERE volume_id = v AND inode_id > p_after AND inode_id <= p_last AND is_at(p, since, until, is_live)
       GROUP BY inode_id)
  SELECT id, problem
    FROM files FULL JOIN mapped USING (id) FULL JOIN attached USING (id),
         LATERAL (VALUES
           (CASE WHEN bytes IS NOT NULL AND type IS DISTINCT FROM 'f'
                  AND (SELECT true FROM remnant WHERE volume_id = v AND inode_id = id AND position <= p) IS NULL
                 THEN 'it has contents but is no regular file' END),
           (CASE WHEN used <> coalesce(bytes, 0)
                 THEN format('it counts %s bytes of contents but has %s', used, coalesce(bytes, 0)) END),
           (CASE WHEN reach > size THEN format('its contents go on to %s, beyond its size of %s', reach, size) END),
           (acl_problem(acl, type, mode)),
           ('two extents overlap at ' || overlap),
           ('the extent at ' || misfit || ' is empty or crosses a multiple of 1 MiB'),
           ('the extent at ' || unbacked || ' has no blob, or one that is too short'),
           (CASE WHEN coalesce(xattr_bytes, 0) <> coalesce(found, 0)
                 THEN format('it counts %s bytes of extended attributes but has %s', coalesce(xattr_bytes, 0), coalesce(found, 0))
             END)) problems (problem)
   WHERE problem IS NOT NULL
$$;

-- The list of orphans has no history, so this looks at the present.
CREATE OR REPLACE FUNCTION check_orphans(v bigint, p_after bigint, p_last bigint)
RETURNS TABLE (inode bigint, problem text)
LANGUAGE sql STABLE AS $$
  SELECT coalesce(id, inode_id),
         CASE WHEN id IS NULL THEN 'it is wrongly listed for deletion'
              ELSE 'it has no link but is not listed for deletion' END
    FROM (SELECT id FROM inode WHERE volume_id = v AND id > p_after AND id <= p_last AND links = 0) i
    FULL JOIN (SELECT inode_id FROM orphan WHERE volume_id = v AND inode_id > p_after AND inode_id <= p_last) o
      ON inode_id = id
   WHERE id IS NULL OR inode_id IS NULL
$$;

-- Finds the ids that the log does not count as used, and that could so be handed out again.
CREATE OR REPLACE FUNCTION check_ids(v bigint, p_after bigint, p_last bigint)
RETURNS TABLE (inode bigint, problem text)
LANGUAGE sql STABLE AS $$
  WITH tip AS (SELECT * FROM log WHERE volume_id = v ORDER BY position DESC LIMIT 1)
  SELECT DISTINCT id, 'it has an id that the volume does not count as used'
    FROM (SELECT id FROM inode WHERE volume_id = v AND id > p_after AND id <= p_last AND id > (SELECT last_inode FROM tip)
          UNION ALL
          SELECT inode_id FROM entry
           WHERE volume_id = v AND directory_id > p_after AND directory_id <= p_last
             AND cookie + 0 > (SELECT last_cookie FROM tip)
          UNION ALL
          SELECT inode_id FROM extent
           WHERE volume_id = v AND inode_id > p_after AND inode_id <= p_last
             AND blob_id + 0 > (SELECT last_blob FROM tip)) beyond
$$;

-- Finds what would keep the tail from being applied: a record that cannot be parsed fails the call.
CREATE OR REPLACE FUNCTION check_tail(v bigint) RETURNS TABLE (inode bigint, problem text)
LANGUAGE sql STABLE AS $$
  SELECT inode_id, 'the journal''s extent at ' || start || ' has no blob, or one that is too short'
    FROM tail(v) j, unnest(j.new_extents::extent[]) x
   WHERE (blob_offset + length <= (SELECT b.length FROM blob b WHERE b.pool_id = (SELECT pool_id FROM volume WHERE id = v) AND in_shard(b.pool_id, v) AND b.id = blob_id)) IS NOT TRUE
  UNION ALL
  SELECT id, 'the journal changes it, but it has no inode'
    FROM tail(v) j, unnest(j.changed_inodes::inode[]) WHERE (inode_at(v, j.position - 1, id)).id IS NULL
  UNION ALL
  SELECT inode_id, 'the journal gives it a name that is taken'
    FROM tail(v) j, unnest(j.new_entries::entry[])
   WHERE (directory_id, name) NOT IN (SELECT * FROM unnest(j.gone_entry_directories, j.gone_entry_names))
     AND (entry_at(v, j.position - 1, directory_id, name)).cookie IS NOT NULL
$$;

-- The files that use a blob: those at a position, and else each in its newest snapshot or commit.
CREATE OR REPLACE FUNCTION users_of_blob(v bigint, p bigint, p_blob bigint)
RETURNS TABLE (inode bigint, path text, is_past boolean, snapshot text)
LANGUAGE sql STABLE AS $$
  SELECT inode_id, path_at(v, coalesce(s.position, seen), inode_id), seen <> p, CASE WHEN seen <> p THEN s.name END
    FROM (SELECT DISTINCT ON (inode_id) inode_id, since, least(p, until - 1) AS seen
            FROM (SELECT x.*, coalesce((SELECT position FROM remnant r
                                         WHERE r.volume_id = v AND r.inode_id = x.inode_id),
                                       -- A file that has lost its name is known best by a snapshot.
                                       (SELECT since FROM inode i WHERE i.volume_id = v AND i.id = x.inode_id
                                           AND links = 0 AND i.since > x.since LIMIT 1),
                                       latest()) AS until
                    FROM extent x
                  UNION ALL SELECT * FROM extent_history) uses
           WHERE volume_id = v AND blob_id = p_blob
           ORDER BY inode_id, until DESC) files
    LEFT JOIN LATERAL (
         SELECT name, position FROM snapshot
          WHERE volume_id = v AND position BETWEEN since AND seen AND seen <> p AND holder IS NULL
          ORDER BY position DESC LIMIT 1) s ON true
$$;
