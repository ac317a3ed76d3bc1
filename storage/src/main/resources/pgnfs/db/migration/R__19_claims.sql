-- Claims. A claim is a volume that a program asked for under an id of its own, and that is mounted by a key. Its snapshots
-- may have such ids too, and those outlive it: the volume is then closed, which takes its key, and goes with the last of them.

-- The volume of a claim that has not been deleted.
CREATE OR REPLACE FUNCTION claimed_volume(p_claim text) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
  v bigint := (SELECT id FROM volume WHERE claim = p_claim AND mount_key IS NOT NULL);
BEGIN
  IF v IS NULL THEN
    RAISE undefined_object USING MESSAGE = format('there is no volume with the id %s', p_claim);
  END IF;
  RETURN v;
END
$$;

-- Takes the log of a claim's volume, after which the claim stays until the commit.
CREATE OR REPLACE FUNCTION lock_claim(p_claim text, v bigint) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  PERFORM pg_advisory_xact_lock(v);
  IF claimed_volume(p_claim) <> v THEN
    RAISE serialization_failure USING MESSAGE = format('the id %s has gone to another volume meanwhile', p_claim);
  END IF;
END
$$;

-- Makes a claim of a volume that this transaction has named, and gives it a better name if that is free.
CREATE OR REPLACE FUNCTION make_claim(v bigint, p_claim text, p_terms text, p_key text, p_key_id bigint, p_name text) RETURNS void
LANGUAGE plpgsql AS $$
BEGIN
  BEGIN
    UPDATE volume SET claim = p_claim, claim_terms = p_terms, mount_key = p_key, key_id = p_key_id WHERE id = v;
  EXCEPTION WHEN unique_violation THEN
    RAISE duplicate_object USING MESSAGE = format('a volume with the id %s exists already', p_claim);
  END;
  BEGIN
    PERFORM name_volume(v, p_name);
  EXCEPTION WHEN duplicate_object THEN
    RETURN;
  END;
END
$$;

-- Raises a claim's quota, if it has one that is lower.
CREATE OR REPLACE FUNCTION grow_claim(p_claim text, p_bytes bigint, p_now bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  v bigint := claimed_volume(p_claim);
BEGIN
  PERFORM lock_claim(p_claim, v);
  IF (SELECT max_bytes BETWEEN 1 AND p_bytes - 1 FROM volume WHERE id = v) THEN
    PERFORM set_policy(v, p_bytes, NULL, NULL, NULL, NULL, NULL, NULL, NULL, p_now);
  END IF;
END
$$;

-- The snapshots that have ids. On Citus this asks every worker.
CREATE OR REPLACE VIEW claim_snapshot AS
SELECT s.request AS id, v.claim, s.volume_id, s.name, s.time, s.used_bytes
  FROM snapshot s JOIN volume v ON v.id = s.volume_id
 WHERE s.request IS NOT NULL AND v.name IS NOT NULL;

-- Takes a snapshot, unless one of any claim has that id. It gets the second name if the first is taken.
CREATE OR REPLACE FUNCTION take_claim_snapshot(p_id text, p_claim text, p_name text, p_spare_name text, p_now bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  v bigint;
  label text := p_name;
BEGIN
  -- No index can keep the ids apart, since a deleted volume's rows stay for a while.
  PERFORM pg_advisory_xact_lock(hashtextextended('snapshot ' || p_id, 0));
  IF EXISTS (SELECT id FROM claim_snapshot WHERE id = p_id) THEN -- Citus cannot gather rows with no column.
    RETURN;
  END IF;
  v := claimed_volume(p_claim);
  BEGIN
    PERFORM add_snapshot(v, label, NULL);
  EXCEPTION WHEN duplicate_object THEN
    label := p_spare_name;
    PERFORM add_snapshot(v, label, NULL);
  END;
  UPDATE snapshot SET request = p_id WHERE volume_id = v AND name = label;
  PERFORM lock_claim(p_claim, v);
  PERFORM place_snapshots(append_log(v, 's', p_now));
END
$$;

-- Deletes a snapshot, and returns its volume. If none has that id, it returns null.
CREATE OR REPLACE FUNCTION delete_claim_snapshot(p_id text, p_now bigint) RETURNS bigint
LANGUAGE plpgsql AS $$
DECLARE
  v bigint := (SELECT volume_id FROM claim_snapshot WHERE id = p_id);
  label text;
BEGIN
  PERFORM pg_advisory_xact_lock(v);
  label := (SELECT name FROM claim_snapshot WHERE volume_id = v AND id = p_id);
  IF label IS NOT NULL THEN
    UPDATE snapshot SET request = NULL WHERE volume_id = v AND name = label;
    PERFORM delete_snapshot(v, label, p_now);
  END IF;
  RETURN v;
END
$$;

CREATE OR REPLACE FUNCTION keep_only_claim_snapshots(v bigint, p_now bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  added log := append_log(v, 's', p_now);
  others text[] := ARRAY(SELECT name FROM snapshot WHERE volume_id = v AND request IS NULL AND holder IS NULL);
BEGIN
  PERFORM forget_snapshot(v, name) FROM unnest(others) name;
  PERFORM apply_settings(added);
END
$$;

-- Deletes a claim, if there is one. If snapshots keep its volume, that loses all else and gets an ending to its name.
CREATE OR REPLACE FUNCTION delete_claim(p_claim text, p_ending text, p_now bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  v bigint := (SELECT id FROM volume WHERE claim = p_claim AND mount_key IS NOT NULL);
  label text;
BEGIN
  PERFORM pg_advisory_xact_lock(v);
  label := (SELECT name FROM volume WHERE id = v AND mount_key IS NOT NULL);
  IF label IS NULL THEN
    RETURN;
  ELSIF NOT EXISTS (SELECT FROM snapshot WHERE volume_id = v AND request IS NOT NULL) THEN
    PERFORM delete_volume(label, p_now);
    RETURN;
  END IF;
  UPDATE volume SET mount_key = NULL, read_only = true, name = left(label, 128 - length(p_ending)) || p_ending WHERE id = v;
  DELETE FROM schedule WHERE volume_id = v;
  DELETE FROM volume_grant WHERE volume_id = v;
  PERFORM set_retention(v, 0, 0, p_now), keep_only_claim_snapshots(v, p_now);
END
$$;

-- Returns a closed volume to its newest snapshot, so that it holds nothing but what its snapshots do, or deletes it if it
-- has none. This is a transaction of its own, as it may have to wait for SQL writers or for room on the disk.
CREATE OR REPLACE FUNCTION trim_closed_claim(v bigint, p_now bigint) RETURNS void
LANGUAGE plpgsql SET lock_timeout = 0 AS $$
DECLARE
  closed volume;
  newest snapshot;
BEGIN
  -- These are the locks of restore_point, in its order.
  IF EXISTS (SELECT FROM snapshot WHERE volume_id = v AND request IS NOT NULL) THEN
    PERFORM set_config('lock_timeout', '2s', true);
    PERFORM pg_advisory_xact_lock(~v), catch_up_sequences(v);
    PERFORM set_config('lock_timeout', '0', true);
  END IF;
  PERFORM pg_advisory_xact_lock(v);
  SELECT * INTO closed FROM volume WHERE id = v AND name IS NOT NULL AND claim IS NOT NULL AND mount_key IS NULL;
  SELECT * INTO newest FROM snapshot WHERE volume_id = v AND request IS NOT NULL ORDER BY position DESC LIMIT 1;
  IF closed.id IS NULL OR closed.trimmed_to = newest.position THEN
    RETURN;
  ELSIF newest.name IS NULL THEN
    PERFORM delete_volume(closed.name, p_now);
    RETURN;
  END IF;
  UPDATE volume SET read_only = false WHERE id = v;
  PERFORM restore_point(v, newest.name, '/', p_now);
  UPDATE volume SET read_only = true, trimmed_to = newest.position WHERE id = v;
  PERFORM keep_only_claim_snapshots(v, p_now);
END
$$;
