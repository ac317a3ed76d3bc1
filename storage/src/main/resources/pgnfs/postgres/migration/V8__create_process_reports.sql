-- What each running server process last said of itself. It is rewritten every few seconds and is
-- worthless after a crash, so it stays out of the write-ahead log.
CREATE UNLOGGED TABLE process_report (
  process bigint PRIMARY KEY,
  server  text NOT NULL,
  written timestamptz NOT NULL,
  report  text NOT NULL
);
