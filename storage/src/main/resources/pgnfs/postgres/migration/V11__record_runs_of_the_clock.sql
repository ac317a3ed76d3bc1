-- A stretch of a volume's log during which the wall clock kept pace with a monotonic one. It reaches
-- up to the next run. Only the last run of a volume changes.
CREATE TABLE clock_run (
  volume_id     bigint NOT NULL,
  number        bigint NOT NULL,
  -- Its first position in the log, and the feed's last cursor before that.
  position      bigint NOT NULL,
  cursor        bigint NOT NULL,
  -- The wall clock at its start, and when it was last seen to keep pace.
  time          bigint NOT NULL,
  until         bigint NOT NULL,
  -- Which monotonic clock that was, and its reading and the end of the log at that moment.
  boot          text NOT NULL,
  uptime        bigint NOT NULL,
  last_position bigint NOT NULL,
  last_cursor   bigint NOT NULL,
  PRIMARY KEY (volume_id, number)
) WITH (fillfactor = 50);

DO $$
BEGIN
  IF to_regproc('commit_changes_on_worker') IS NOT NULL THEN
    PERFORM create_distributed_table('pgnfs_store.clock_run', 'volume_id', colocate_with => 'pgnfs_store.blob');
  END IF;
END
$$;

-- The times that are in the log already are believed, except for those in the future.
INSERT INTO clock_run
SELECT volume_id, 1, 0, 0, 0, max(time), '', 0, max(position), max(cursor)
  FROM log WHERE time <= (extract(epoch FROM now()) * 1e9)::bigint GROUP BY volume_id;

DROP FUNCTION IF EXISTS follow_schedules(bigint, bigint);
DROP FUNCTION IF EXISTS prune_for_server(bigint, bigint);
DROP FUNCTION IF EXISTS prune_log(bigint, bigint, bigint, bigint, bigint, bigint);
DROP FUNCTION IF EXISTS expire_changes(bigint, bigint);
DROP FUNCTION IF EXISTS window_start(bigint, bigint);
DROP FUNCTION IF EXISTS position_at(bigint, bigint);
