-- Copying a file or a tree by sharing its contents.

-- A file and all below it, each directory just before what it holds. It is one query, so it sees one state.
-- "below" is the path from the top, with a slash before each name.
CREATE OR REPLACE FUNCTION whole_tree(v bigint, p bigint, p_top bigint)
RETURNS TABLE (depth integer, name bytea, below bytea, file inode_version, extents extent[], xattrs xattr[])
LANGUAGE sql STABLE AS $$
  WITH RECURSIVE walk (depth, name, below, place, file) AS (
    SELECT 1, NULL::bytea, ''::bytea, ''::bytea, ROW(i.*)::inode_version
      FROM inode_version i WHERE volume_id = v AND id = p_top AND is_at(p, since, until, is_live)
    UNION ALL
    SELECT w.depth + 1, e.name, w.below || '/'::bytea || e.name, w.place || int8send(e.cookie), ROW(i.*)::inode_version
      FROM walk w,
           LATERAL (SELECT * FROM entry_version WHERE volume_id = v AND directory_id = (w.file).id AND is_at(p, since, until, is_live) OFFSET 0) e,
           LATERAL (SELECT * FROM inode_version WHERE volume_id = v AND id = e.inode_id AND is_at(p, since, until, is_live) LIMIT 1) i
     WHERE (w.file).type = 'd')
  SELECT depth, name, below, file,
         ARRAY(SELECT (v, inode_id, start, blob_id, length, blob_offset, since)::extent FROM extent_version
                WHERE volume_id = v AND inode_id = (file).id AND is_at(p, since, until, is_live) AND (file).used > 0),
         ARRAY(SELECT (v, inode_id, a.name, value, since)::xattr FROM xattr_version a
                WHERE volume_id = v AND inode_id = (file).id AND is_at(p, since, until, is_live) AND (file).xattr_bytes > 0)
    FROM walk ORDER BY place
$$;

-- Blob GC may have dropped what an older snapshot of the database still shows.
CREATE OR REPLACE FUNCTION share_blobs(v bigint, p_blobs bigint[]) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  IF NOT lock_blobs(v, p_blobs) THEN
    RAISE serialization_failure USING MESSAGE = 'the source has changed meanwhile', HINT = 'Try the transaction again.';
  END IF;
END
$$;

-- A copy has its source's owner, mode, ACL, extended attributes and modification time. Hard links become separate files.
CREATE OR REPLACE FUNCTION pgnfs.copy(volume text, path text, new_path text, overwrite boolean DEFAULT true, as_of text DEFAULT NULL)
RETURNS void
LANGUAGE plpgsql SECURITY DEFINER AS $$
DECLARE
  w writer := writer_for(volume);
  p bigint := position_of(w.volume_id, as_of);
  names bytea[] := parse_path(path);
  new_names bytea[] := parse_path(new_path);
  top bytea := join_path(new_names);
  source inode_version := find_file(w.volume_id, p, names, false);
  directory inode;
  -- The directory at each depth that is being filled.
  holders bigint[];
  directories bigint[];
  r record;
  i inode;
  e entry;
  old inode;
BEGIN
  PERFORM require_type(source.type, source.type, names);
  IF as_of IS NULL AND new_names[1:cardinality(names)] = names THEN
    PERFORM refuse('invalid_parameter_value', names, 'cannot be copied onto or into itself');
  END IF;
  directory := lock_parent(w, new_names, true);
  holders := ARRAY[directory.id];
  directory.acl := NULL;
  FOR r IN SELECT * FROM whole_tree(w.volume_id, p, source.id) LOOP
    i := new_file(w, directory, coalesce(r.name, new_names[cardinality(new_names)]), (r.file).type, NULL, NULL, NULL);
    SELECT holders[r.depth], f.mode, f.uid, f.gid, f.size, f.used, f.device, f.mtime, f.xattr_bytes, f.target, f.acl
      INTO i.parent, i.mode, i.uid, i.gid, i.size, i.used, i.device, i.mtime, i.xattr_bytes, i.target, i.acl FROM (SELECT (r.file).*) f;
    IF r.depth > 1 THEN
      PERFORM insert_file(w, i, top || r.below);
    ELSE
      e := insert_or_lock(w, directory, i, new_names, overwrite AND i.type = 'f');
      IF e.name IS NOT NULL THEN
        old := lock_file(e);
        PERFORM require_type(old.type, 'f', new_names), replace_file(w, e, old, i, new_names);
      END IF;
    END IF;
    IF i.type = 'd' THEN
      holders[r.depth + 1] := i.id;
      directories := directories || i.id;
    END IF;
    IF i.used > 0 THEN
      PERFORM share_blobs(w.volume_id, ARRAY(SELECT blob_id FROM unnest(r.extents)));
      INSERT INTO extent SELECT volume_id, i.id, start, blob_id, length, blob_offset, w.pending FROM unnest(r.extents);
    END IF;
    IF i.xattr_bytes > 0 THEN
      INSERT INTO xattr SELECT volume_id, i.id, name, value, w.pending FROM unnest(r.xattrs);
    END IF;
  END LOOP;
  INSERT INTO step (volume_id, parent, sets_time) SELECT w.volume_id, unnest(directories), true;
  IF i.id IS NULL OR (as_of IS NOT NULL AND NOT is_kept(w.volume_id, p)) THEN
    RAISE serialization_failure USING MESSAGE = 'the source has gone meanwhile', HINT = 'Try the transaction again.';
  END IF;
END
$$;
