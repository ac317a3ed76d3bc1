-- What differs between two positions. The keys that changed between them come from history and the tail, and each is
-- then read at both, so the cost follows the changes.

CREATE OR REPLACE FUNCTION changed_names(v bigint, p_low bigint, p_high bigint) RETURNS TABLE (directory_id bigint, name bytea)
LANGUAGE sql STABLE AS $$
  SELECT directory_id, name FROM entry_history WHERE volume_id = v AND until + 0 > p_low AND until + 0 <= p_high AND since <= p_low
  UNION
  SELECT directory_id, name FROM entry_history WHERE volume_id = v AND since > 1 AND since > p_low AND since <= p_high AND until > p_high
  UNION
  SELECT directory_id, name FROM entry WHERE volume_id = v AND since > 1 AND since > p_low AND since <= p_high
  UNION
  SELECT directory_id, name FROM entry_versions(records_between(v, p_low, p_high))
$$;

-- Among others, all files that existed at the first position and had changed by the second.
CREATE OR REPLACE FUNCTION changed_files(v bigint, p_low bigint, p_high bigint) RETURNS SETOF bigint
LANGUAGE sql STABLE AS $$
  SELECT id FROM inode_history WHERE volume_id = v AND until + 0 > p_low AND until + 0 <= p_high AND since <= p_low
  UNION
  SELECT unnest(inode_ids) FROM unnest(records_between(v, p_low, p_high))
$$;

-- The paths of directories in hex, by id, each with a closing slash. A directory is taken as it is at b, or else as at a.
-- Each is read once, however many lie below it.
CREATE OR REPLACE FUNCTION directory_paths(v bigint, a bigint, b bigint, p_directories bigint[], p_has_tail boolean) RETURNS jsonb
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN (
    WITH RECURSIVE
      up (id, parent, name) AS (
        SELECT NULL::bigint, unnest(p_directories), NULL::bytea
        UNION
        SELECT up.parent, (d).parent, (d).name
          FROM up, LATERAL (SELECT inode_at(v, b, up.parent, p_has_tail) AS later OFFSET 0) l,
               LATERAL (SELECT CASE WHEN (later).id IS NULL THEN inode_at(v, a, up.parent, p_has_tail) ELSE later END AS d OFFSET 0) r
         WHERE up.parent <> 1),
      below AS (SELECT parent, jsonb_object_agg(id, encode(name, 'hex')) AS names FROM up WHERE id IS NOT NULL AND parent IS NOT NULL GROUP BY parent),
      down (id, path) AS (
        SELECT '1', '2f'
        UNION ALL
        SELECT key, path || value || '2f' FROM down, jsonb_each_text((SELECT jsonb_object_agg(parent, names) FROM below) -> down.id))
    SELECT jsonb_object_agg(id, path) FROM down);
END
$$;

CREATE OR REPLACE FUNCTION path_among(p_paths jsonb, p_directory bigint, p_name bytea) RETURNS bytea LANGUAGE sql STABLE
RETURN decode(p_paths ->> p_directory::text, 'hex') || p_name;

-- How a file at one position differs from a file of the same type at another, as kinds of change. Contents
-- count as written if the size, the modification time or the extents differ.
CREATE OR REPLACE FUNCTION differences(a bigint, p_old inode_version, b bigint, p_new inode_version) RETURNS text[]
LANGUAGE plpgsql STABLE AS $$
DECLARE
  v bigint := p_old.volume_id;
  kinds text[] := '{}';
  differs boolean := p_new.type <> 'd' AND (p_old.size, p_old.used, p_old.mtime, p_old.device, p_old.target)
                                            IS DISTINCT FROM (p_new.size, p_new.used, p_new.mtime, p_new.device, p_new.target);
BEGIN
  IF NOT differs AND p_new.used > 0 THEN
    differs := EXISTS (SELECT * FROM extents_at(v, a, p_old.id, 0, p_old.size, NULL) EXCEPT SELECT * FROM extents_at(v, b, p_new.id, 0, p_new.size, NULL));
  END IF;
  IF differs THEN
    kinds := '{write}';
  END IF;
  differs := (p_old.mode, p_old.uid, p_old.gid, p_old.acl, p_old.xattr_bytes) IS DISTINCT FROM (p_new.mode, p_new.uid, p_new.gid, p_new.acl, p_new.xattr_bytes);
  IF NOT differs AND p_new.xattr_bytes > 0 THEN
    differs := EXISTS (SELECT * FROM xattrs_at(v, a, p_old.id) EXCEPT SELECT * FROM xattrs_at(v, b, p_new.id));
  END IF;
  RETURN CASE WHEN differs THEN kinds || 'attributes'::text ELSE kinds END;
END
$$;

-- The next two functions give each row the path that its name has, or would have, at the other position.

-- A file that lost one name and gained another was renamed. One that gave way to another of its type was changed,
-- and its name also gets a row of the kind 'replace', which is not shown.
CREATE OR REPLACE FUNCTION diff_names(v bigint, a bigint, b bigint, p_has_tail boolean)
RETURNS TABLE (kind text, path bytea, other_path bytea, file inode_version)
LANGUAGE sql STABLE AS $$
  WITH names AS MATERIALIZED (
         SELECT *, (entry_at(v, a, directory_id, name, p_has_tail)).inode_id AS old_id, (entry_at(v, b, directory_id, name, p_has_tail)).inode_id AS new_id
           FROM changed_names(v, least(a, b), greatest(a, b))),
       losers AS (SELECT array_agg(DISTINCT directory_id) AS ids FROM names WHERE old_id <> coalesce(new_id, 0)),
       gainers AS (SELECT array_agg(DISTINCT directory_id) AS ids FROM names WHERE new_id <> coalesce(old_id, 0)),
       gone AS MATERIALIZED (
         SELECT old_id AS id, row_number() OVER (PARTITION BY old_id ORDER BY directory_id, name) AS n, inode_at(v, a, old_id, p_has_tail) AS old_file,
                path_among((SELECT directory_paths(v, a, a, ids, p_has_tail) FROM losers), directory_id, name) AS old_path,
                path_among((SELECT directory_paths(v, a, b, ids, p_has_tail) FROM losers), directory_id, name) AS place
           FROM names WHERE old_id <> coalesce(new_id, 0)),
       added AS MATERIALIZED (
         SELECT new_id AS id, row_number() OVER (PARTITION BY new_id ORDER BY directory_id, name) AS n, inode_at(v, b, new_id, p_has_tail) AS new_file,
                path_among((SELECT directory_paths(v, b, b, ids, p_has_tail) FROM gainers), directory_id, name) AS new_path,
                path_among((SELECT directory_paths(v, b, a, ids, p_has_tail) FROM gainers), directory_id, name) AS earlier_path
           FROM names WHERE new_id <> coalesce(old_id, 0)),
       moves AS MATERIALIZED (SELECT * FROM gone FULL JOIN added USING (id, n)),
       removed AS (
         SELECT old_file, old_path, (old_file).type, place, row_number() OVER (PARTITION BY place, (old_file).type) AS n
           FROM moves WHERE new_path IS NULL),
       created AS (SELECT new_file, earlier_path, (new_file).type, new_path AS place, 1::bigint AS n FROM moves WHERE old_path IS NULL)
  SELECT 'rename', new_path, old_path, new_file FROM moves WHERE place <> new_path
  UNION ALL
  SELECT unnest(CASE WHEN (old_file).id IS NULL THEN '{create}' WHEN (new_file).id IS NULL THEN '{remove}'
                     ELSE 'replace'::text || differences(a, old_file, b, new_file) END),
         CASE WHEN (new_file).id IS NULL THEN old_path ELSE place END, CASE WHEN (new_file).id IS NULL THEN place ELSE earlier_path END,
         coalesce(new_file, old_file)
    FROM removed FULL JOIN created USING (place, type, n)
$$;

-- The changes to files that exist on both sides.
CREATE OR REPLACE FUNCTION diff_files(v bigint, a bigint, b bigint, p_has_tail boolean)
RETURNS TABLE (kind text, path bytea, other_path bytea, file inode_version)
LANGUAGE sql STABLE AS $$
  WITH changed AS MATERIALIZED (
         SELECT *, differences(a, old_file, b, new_file) AS kinds,
                (new_file).type <> 'd' AND ((new_file).links > 1 OR (new_file).name IS NULL) AS is_linked
           FROM (SELECT inode_at(v, a, number, p_has_tail) AS old_file, inode_at(v, b, number, p_has_tail) AS new_file
                   FROM changed_files(v, least(a, b), greatest(a, b)) number OFFSET 0) pairs
          WHERE (old_file).links > 0 AND (new_file).links > 0),
       linked AS (SELECT array_agg((new_file).id) AS ids FROM changed WHERE is_linked AND kinds <> '{}' HAVING count(*) > 0),
       named (kinds, new_file, directory_id, name, old_directory, old_name) AS MATERIALIZED (
         SELECT kinds, new_file, (new_file).parent, coalesce((new_file).name, ''), (old_file).parent, (old_file).name
           FROM changed WHERE NOT is_linked AND kinds <> '{}'
         UNION ALL
         SELECT differences(a, inode_at(v, a, inode_id, p_has_tail), b, new_file), new_file, directory_id, name, directory_id, name
           FROM (SELECT e.*, inode_at(v, b, e.inode_id, p_has_tail) AS new_file FROM linked, names_of(v, b, ids) e OFFSET 0) names)
  SELECT unnest(kinds),
         path_among((SELECT directory_paths(v, b, b, array_agg(DISTINCT directory_id), p_has_tail) FROM named), directory_id, name),
         path_among((SELECT directory_paths(v, b, a, array_agg(DISTINCT old_directory), p_has_tail) FROM named), old_directory, old_name),
         new_file
    FROM named
$$;

CREATE OR REPLACE FUNCTION is_within(p_path bytea, p_top bytea) RETURNS boolean LANGUAGE sql IMMUTABLE
RETURN p_top = '/' OR p_path = p_top OR substr(p_path, 1, length(p_top) + 1) = p_top || '/'::bytea;

CREATE OR REPLACE FUNCTION pgnfs.diff(volume text, from_point text, to_point text DEFAULT NULL, path text DEFAULT '/')
RETURNS SETOF pgnfs.difference
LANGUAGE plpgsql STABLE SECURITY DEFINER AS $$
DECLARE
  v bigint := volume_for(volume, false);
  a bigint := position_of(v, from_point);
  b bigint := position_of(v, to_point);
  names bytea[] := parse_path(path);
  top bytea := join_path(names);
  with_tail boolean := has_tail(v);
BEGIN
  IF (find_file(v, a, names)).id IS NULL AND (find_file(v, b, names)).id IS NULL THEN
    PERFORM refuse('undefined_object', names, 'exists at neither point');
  END IF;
  -- What a file with hard links has been through does not concern a name that it has only now.
  RETURN QUERY
  WITH named AS MATERIALIZED (SELECT * FROM diff_names(v, a, b, with_tail))
  SELECT d.kind, show_path(d.path), CASE WHEN d.kind = 'rename' THEN show_path(d.other_path) END, type_name((d.file).type), (d.file).size::bigint
    FROM (SELECT * FROM named WHERE kind <> 'replace'
          UNION ALL
          SELECT f.* FROM diff_files(v, a, b, with_tail) f
           WHERE f.path NOT IN (SELECT n.path FROM named n WHERE n.kind IN ('create', 'replace'))) d
   WHERE is_within(d.path, top) OR is_within(d.other_path, top) OR (d.kind = 'rename' AND (is_within(top, d.path) OR is_within(top, d.other_path)))
   ORDER BY d.path, array_position('{remove, rename, create, write, attributes}', d.kind);
END
$$;
