-- Time in a volume's log, given wall clocks that may be wrong for a while.
--
-- The log is divided into runs, in each of which the wall clock kept pace with a monotonic one. Times
-- never decrease within a run, and may jump either way between two. A row's age is the length of the
-- runs after it. That is never more than its true age, whatever the wall clock said, and only that age
-- lets anything expire. Commits know nothing of runs.

-- A difference of up to 2 s between two readings may be the delay between them.
CREATE OR REPLACE FUNCTION clock_tolerance() RETURNS bigint LANGUAGE sql IMMUTABLE RETURN 2000000000;

-- The server's clock and the database's may differ by a minute before the rows of one are corrected.
CREATE OR REPLACE FUNCTION clock_skew() RETURNS bigint LANGUAGE sql IMMUTABLE RETURN 60000000000;

-- Has those who act on a volume's clock take turns. It comes before the lock on the log.
CREATE OR REPLACE FUNCTION lock_clock(p_volume bigint) RETURNS void
LANGUAGE sql AS 'SELECT pg_advisory_xact_lock(hashint8(p_volume), 0)';

-- Returns the last position in a range whose time is at most the given one, or null if there is none.
-- It bisects, since an index on the time would cost every commit.
CREATE OR REPLACE FUNCTION position_at(p_volume bigint, p_time bigint, p_first bigint, p_last bigint)
RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
DECLARE
  low bigint := greatest(p_first, (SELECT min(position) FROM log WHERE volume_id = p_volume));
  high bigint := least(p_last, (SELECT max(position) FROM log WHERE volume_id = p_volume));
  middle bigint;
  answer bigint;
BEGIN
  WHILE low <= high LOOP
    middle := low + (high - low) / 2;
    IF (SELECT time <= p_time FROM log WHERE volume_id = p_volume AND position = middle) THEN
      answer := middle;
      low := middle + 1;
    ELSE
      high := middle - 1;
    END IF;
  END LOOP;
  RETURN answer;
END
$$;

-- Returns the log's position at an instant, or null if a wrong clock leaves that in doubt.
CREATE OR REPLACE FUNCTION position_by_clock(p_volume bigint, p_time bigint, p_now bigint) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
DECLARE
  r record;
  answer bigint;
  following bigint;
  witnessed bigint;
  ceiling bigint;
BEGIN
  -- Of the runs that went through the instant the present one is believed, or else the longest. Failing
  -- those it is the one that ended last before it, unless the log had got beyond the instant before that
  -- run began. A time that is still in the future does not count there, as it is known to be wrong.
  SELECT position, until, last INTO r
    FROM (SELECT number, position, time, until, lead(position) OVER runs - 1 AS last,
                 max(until) FILTER (WHERE until <= p_now + clock_tolerance()) OVER runs AS reached
            FROM clock_run WHERE volume_id = p_volume WINDOW runs AS (ORDER BY number)) run
   WHERE time <= p_time
     AND (p_time <= until OR last IS NULL OR (reached <= p_time AND NOT (number = 1 AND EXISTS (
            SELECT FROM log WHERE volume_id = p_volume AND position = run.position - 1 AND time > p_time))))
   ORDER BY last IS NULL AND p_time <= until + clock_tolerance() DESC, least(until, p_time) DESC, until - time DESC
   LIMIT 1;
  IF NOT FOUND THEN
    SELECT 0::bigint AS position, 0::bigint AS until, min(position) - 1 AS last INTO r
      FROM clock_run WHERE volume_id = p_volume;
  END IF;
  answer := coalesce(position_at(p_volume, p_time, r.position, r.last), r.position - 1);
  IF NOT EXISTS (SELECT FROM log WHERE volume_id = p_volume AND position = answer) THEN
    RETURN NULL;
  ELSIF p_time <= r.until THEN
    RETURN answer;
  END IF;
  -- Nobody watched the clock then, so the next commit must have a time that fits between its neighbours.
  following := (SELECT time FROM log WHERE volume_id = p_volume AND position = answer + 1);
  -- A later run speaks against that time only if it is the present one, or outlasted the run that saw the commit.
  witnessed := (SELECT CASE WHEN following <= until THEN until - time END
                  FROM clock_run WHERE volume_id = p_volume AND position <= answer + 1 ORDER BY number DESC LIMIT 1);
  SELECT time INTO ceiling
    FROM (SELECT *, lead(number) OVER (ORDER BY number) IS NULL AS is_last FROM clock_run WHERE volume_id = p_volume) run
   WHERE position > answer + 1 AND (is_last OR until - time >= coalesce(witnessed, 0))
   ORDER BY number LIMIT 1;
  RETURN CASE WHEN following IS NULL OR following BETWEEN p_time AND coalesce(ceiling, p_now) + clock_tolerance()
              THEN answer END;
END
$$;

-- Finds the moment that has a given age, as a time in a run. All that came before the run is older, and
-- so is what has at most that time within it. Everything is null if the runs are too short.
CREATE OR REPLACE FUNCTION moment_of_age(
  p_volume bigint, p_age bigint, OUT run bigint, OUT moment bigint,
  OUT first_position bigint, OUT last_position bigint, OUT first_cursor bigint, OUT last_cursor bigint)
LANGUAGE plpgsql STABLE AS $$
BEGIN
  SELECT number, time + (age - p_age), position, next_position - 1, cursor + 1, next_cursor
    INTO run, moment, first_position, last_position, first_cursor, last_cursor
    FROM (SELECT number, time, position, cursor, sum(until - time) OVER back AS age,
                 lag(position, 1, latest()) OVER back AS next_position, lag(cursor, 1, latest()) OVER back AS next_cursor
            FROM clock_run WHERE volume_id = p_volume WINDOW back AS (ORDER BY number DESC)) runs
   WHERE age >= p_age
   ORDER BY number DESC LIMIT 1;
END
$$;

-- Deletes the runs that neither an instant nor an age can lie in any more.
CREATE OR REPLACE FUNCTION prune_clock_runs(p_volume bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  longest bigint := greatest(0, (SELECT greatest(history, feed) FROM volume WHERE id = p_volume),
                             (SELECT max(keep) + clock_tolerance() FROM schedule WHERE volume_id = p_volume));
  aged bigint := (SELECT run FROM moment_of_age(p_volume, longest));
  oldest bigint := coalesce((SELECT history_from FROM volume WHERE id = p_volume AND history IS NOT NULL), latest());
  needed bigint := (SELECT max(number) FROM clock_run WHERE volume_id = p_volume AND number <= aged AND position <= oldest);
BEGIN
  DELETE FROM clock_run WHERE volume_id = p_volume AND number < needed;
END
$$;

-- Takes a reading of a wall clock and of a monotonic one, and lengthens the last run or starts another.
-- A process other than the volume's server starts none while that is running. Tells whether a clock has jumped.
-- The server stores few readings of an idle volume. Up to the uptime p_quiet it saw neither a commit nor a jump.
CREATE OR REPLACE FUNCTION follow_clock(
  p_volume bigint, p_now bigint, p_boot text, p_uptime bigint, p_is_server boolean, p_quiet bigint)
RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
  r clock_run;
  tip log;
  elapsed bigint;
  is_steady boolean;
  is_ahead boolean;
  earlier bigint;
  fed bigint;
BEGIN
  PERFORM lock_clock(p_volume);
  SELECT * INTO r FROM clock_run WHERE volume_id = p_volume ORDER BY number DESC LIMIT 1;
  IF r.boot = p_boot AND r.uptime < p_quiet THEN
    UPDATE clock_run SET until = until + (p_quiet - uptime), uptime = p_quiet
     WHERE volume_id = p_volume AND number = r.number RETURNING * INTO r;
  END IF;
  SELECT * INTO tip FROM log WHERE volume_id = p_volume ORDER BY position DESC LIMIT 1;
  elapsed := CASE WHEN r.boot = p_boot THEN p_uptime - r.uptime END;
  is_steady := (abs(p_now - r.until - elapsed) <= clock_tolerance()) IS TRUE;
  IF tip.position IS NULL OR (elapsed < 0 AND (is_steady OR elapsed > -clock_skew())) THEN
    RETURN false; -- The volume has gone, or a later reading has overtaken this one.
  ELSIF NOT p_is_server AND NOT is_steady AND r.number IS NOT NULL AND is_served(p_volume) THEN
    RETURN false;
  END IF;

  -- What was committed after the last reading is no older than that, though its clock may have been behind.
  IF (is_steady OR elapsed BETWEEN 0 AND clock_skew()) AND r.until - clock_skew() >
     (SELECT time FROM log WHERE volume_id = p_volume AND position = r.last_position + 1)
  THEN
    PERFORM apply_journal(p_volume); -- It has rows of the feed.
    UPDATE log SET time = r.until WHERE volume_id = p_volume AND position > r.last_position AND time < r.until;
    UPDATE change SET time = r.until WHERE volume_id = p_volume AND cursor > r.last_cursor AND time < r.until;
    SELECT * INTO tip FROM log WHERE volume_id = p_volume ORDER BY position DESC LIMIT 1;
  END IF;

  is_ahead := tip.time > least(p_now + clock_skew(), greatest(p_now, to_nanos(clock_timestamp())) + clock_tolerance());
  IF is_ahead THEN
    -- Each commit takes at least the time of the row before it, so one that has the present time frees them all.
    tip := append_log(p_volume, 's', p_now);
    UPDATE log SET time = p_now WHERE volume_id = p_volume AND position = tip.position;
  END IF;
  IF is_steady AND is_ahead THEN
    -- Our clock has kept pace, so another is wrong, and its rows get our time. With a new run for each
    -- of its commits instead, nothing would age.
    earlier := coalesce(position_at(p_volume, p_now, r.position, tip.position - 1), r.position - 1);
    fed := coalesce((SELECT cursor FROM log WHERE volume_id = p_volume AND position = earlier), r.cursor);
    UPDATE log SET time = p_now WHERE volume_id = p_volume AND position > earlier AND time > p_now;
    UPDATE snapshot SET time = p_now WHERE volume_id = p_volume AND position > earlier AND time > p_now;
    PERFORM apply_journal(p_volume);
    UPDATE change SET time = p_now WHERE volume_id = p_volume AND cursor > fed AND time > p_now;
  ELSIF is_steady THEN
    PERFORM set_config('synchronous_commit', 'off', true);
  END IF;
  IF is_steady THEN
    UPDATE clock_run
       SET until = greatest(until, p_now), uptime = p_uptime, last_position = tip.position, last_cursor = tip.cursor
     WHERE volume_id = p_volume AND number = r.number;
    RETURN is_ahead;
  ELSIF NOT is_ahead AND tip.time > p_now THEN
    -- What has been committed since the reading belongs to the new run.
    earlier := coalesce(position_at(p_volume, p_now, r.last_position, NULL), tip.position);
    SELECT * INTO tip FROM log WHERE volume_id = p_volume AND position = earlier;
  END IF;
  INSERT INTO clock_run
  VALUES (p_volume, coalesce(r.number, 0) + 1, CASE WHEN is_ahead THEN tip.position ELSE tip.position + 1 END,
          tip.cursor, p_now, p_now, p_boot, p_uptime, tip.position, tip.cursor);
  PERFORM prune_clock_runs(p_volume);
  RETURN is_ahead OR elapsed IS NOT NULL;
END
$$;
