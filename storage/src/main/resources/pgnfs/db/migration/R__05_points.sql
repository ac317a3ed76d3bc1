-- A point is a state of a volume that can be read: a snapshot's name, or "@" and an instant in the window of history.

CREATE OR REPLACE FUNCTION existing_snapshot(p_volume bigint, p_name text) RETURNS snapshot
LANGUAGE plpgsql STABLE AS $$
DECLARE
  wanted snapshot;
BEGIN
  SELECT * INTO wanted FROM snapshot
   WHERE volume_id = p_volume AND name = p_name AND position IS NOT NULL AND holder IS NULL;
  IF NOT FOUND THEN
    RAISE undefined_object USING MESSAGE = format('there is no snapshot named %s', p_name);
  END IF;
  RETURN wanted;
END
$$;

-- Reads an instant as people type it, by the session's time zone. Returns null if the text is none.
CREATE OR REPLACE FUNCTION parse_instant(p_text text, p_now bigint) RETURNS timestamptz
LANGUAGE plpgsql STABLE AS $$
DECLARE
  -- PostgreSQL would read UTC+2 as POSIX does, which is west of Greenwich.
  typed text := regexp_replace(btrim(p_text) COLLATE "C", '(UTC|GMT) ?([+-])', '\2', 'i');
  instant timestamptz;
BEGIN
  IF typed COLLATE "C" ~* ' ago$' THEN
    instant := to_time(p_now) + typed::interval;
  ELSIF typed COLLATE "C" ~ '^[0-9]{1,2}:[0-9]{2}' THEN
    instant := ('today ' || typed)::timestamptz;
  ELSE
    instant := typed::timestamptz;
  END IF;
  RETURN CASE WHEN isfinite(instant) THEN instant END;
EXCEPTION WHEN data_exception THEN
  RETURN NULL;
END
$$;

CREATE OR REPLACE FUNCTION instant_of(p_point text, p_now bigint) RETURNS timestamptz
LANGUAGE plpgsql STABLE AS $$
DECLARE
  instant timestamptz := parse_instant(substr(p_point, 2), p_now);
BEGIN
  IF instant IS NULL THEN
    RAISE invalid_datetime_format USING MESSAGE = format(
      '"%s" is no instant: give one such as "2026-12-25 10:00", "2026-12-25T10:00:00Z" or "10m ago"', substr(p_point, 2));
  END IF;
  RETURN instant;
END
$$;

-- The point of an instant, in the form that .snapshots takes too.
CREATE OR REPLACE FUNCTION show_instant(p_instant timestamptz) RETURNS text LANGUAGE sql STABLE
RETURN replace(to_char(p_instant AT TIME ZONE 'UTC', '"@"YYYY-MM-DD"T"HH24:MI:SS.US"Z"'), '.000000', '');

-- Spells out an instant, so that it means the same later, and in any session.
CREATE OR REPLACE FUNCTION fixed_point(p_point text, p_now bigint) RETURNS text
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN CASE WHEN left(p_point, 1) = '@' THEN show_instant(instant_of(p_point, p_now)) ELSE p_point END;
END
$$;

-- Returns the oldest instant that can be read, or null if the volume keeps no history.
CREATE OR REPLACE FUNCTION window_reach(p_volume bigint, p_now bigint) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
DECLARE
  v volume := (SELECT o FROM the_volume(p_volume) o);
BEGIN
  RETURN CASE WHEN v.history IS NOT NULL THEN
    greatest(p_now - v.history, (SELECT time FROM log WHERE volume_id = p_volume AND position = v.history_from)) END;
END
$$;

-- Returns a point's snapshot, or for an instant what one taken then would have.
CREATE OR REPLACE FUNCTION find_point(p_volume bigint, p_point text, p_now bigint) RETURNS snapshot
LANGUAGE plpgsql STABLE AS $$
DECLARE
  s snapshot;
  place bigint;
  reach bigint;
BEGIN
  IF left(p_point, 1) IS DISTINCT FROM '@' THEN
    RETURN existing_snapshot(p_volume, p_point COLLATE "C");
  END IF;
  s.time := to_nanos(instant_of(p_point, p_now));
  place := position_of_instant(p_volume, s.time, p_now);
  SELECT volume_id, position, change_set, used_bytes, used_files INTO s.volume_id, s.position, s.change_set, s.used_bytes, s.used_files
    FROM log WHERE volume_id = p_volume AND position = place;
  IF NOT FOUND THEN
    reach := window_reach(p_volume, p_now);
    RAISE undefined_object USING MESSAGE = format('the volume''s history does not cover %s: %s', p_point,
      CASE WHEN reach IS NULL THEN 'it has no --history'
           WHEN s.time > p_now THEN 'that is in the future'
           WHEN s.time < reach THEN 'it goes back to ' || show_instant(to_time(reach))
           ELSE 'a clock was wrong then' END);
  END IF;
  RETURN s;
END
$$;

-- Like find_point, and keeps the point readable until this transaction ends. The caller has the log, which keeps
-- the snapshots, and the lock on the volume's row keeps the window from moving on.
CREATE OR REPLACE FUNCTION hold_point(p_volume bigint, p_point text, p_now bigint) RETURNS snapshot
LANGUAGE plpgsql AS $$
BEGIN
  IF left(p_point, 1) = '@' THEN
    PERFORM FROM volume WHERE id = p_volume FOR NO KEY UPDATE;
  END IF;
  RETURN (SELECT s FROM find_point(p_volume, p_point, p_now) s);
END
$$;

-- Returns the position of a point, or for null of the present.
CREATE OR REPLACE FUNCTION position_of(p_volume bigint, p_as_of text) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
BEGIN
  RETURN CASE WHEN p_as_of IS NULL THEN latest() ELSE (find_point(p_volume, p_as_of, to_nanos(clock_timestamp()))).position END;
END
$$;
