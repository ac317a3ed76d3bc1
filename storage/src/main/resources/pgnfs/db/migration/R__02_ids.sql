-- Inode numbers, cookies and blob ids come from sequences. Logical replication and some tools move the rows
-- without them, and a sequence that starts again would give a new file the number of an old one. So each
-- row of the log records how far its volume has drawn on them, and whoever is about to draw compares the two.

-- The last id that each sequence has handed out.
CREATE OR REPLACE FUNCTION drawn_ids(OUT inode bigint, OUT cookie bigint, OUT blob bigint)
LANGUAGE plpgsql AS $$
BEGIN
  inode := coalesce(pg_sequence_last_value('inode_ids'), 1);
  cookie := coalesce(pg_sequence_last_value('cookies'), 2);
  blob := coalesce(pg_sequence_last_value('blob_ids'), 0);
END
$$;

-- Another volume of the pool may have drawn further than this one's log says.
CREATE OR REPLACE FUNCTION last_blob_in_pool(p_volume bigint) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
  pool bigint := pool_of(p_volume);
BEGIN
  RETURN (SELECT max(id) FROM blob WHERE pool_id = pool);
END
$$;

CREATE OR REPLACE FUNCTION are_sequences_behind(p_volume bigint) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
  -- Read first, since the sequences may move on meanwhile but never back.
  tip log := (SELECT l FROM log_end(p_volume) l);
  last_blob bigint := greatest(tip.last_blob, last_blob_in_pool(p_volume));
  drawn record := drawn_ids();
BEGIN
  RETURN tip.last_inode > drawn.inode OR tip.last_cookie > drawn.cookie OR last_blob > drawn.blob;
END
$$;

-- If the sequences are behind a volume, moves them past the ids of all volumes.
CREATE OR REPLACE FUNCTION catch_up_sequences(p_volume bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  -- Room for the ids that others draw between nextval and setval, and for uploads that no commit has named.
  margin CONSTANT bigint := 1000000;
  used record;
BEGIN
  IF are_sequences_behind(p_volume) THEN
    PERFORM pg_advisory_xact_lock(0, 0);
    IF are_sequences_behind(p_volume) THEN
      SELECT max(last_inode) AS inode, max(last_cookie) AS cookie, max(last_blob) AS blob INTO used
        FROM all_volumes(), log_end(id);
      used.blob := greatest(used.blob, last_blob_in_pool(p_volume));
      PERFORM setval('inode_ids', greatest(used.inode, nextval('inode_ids')) + margin),
              setval('cookies', greatest(used.cookie, nextval('cookies')) + margin),
              setval('blob_ids', greatest(used.blob, nextval('blob_ids')) + margin);
    END IF;
  END IF;
END
$$;
