-- Every use of a volume starts here, so this waits for those under way and keeps out the next.
LOCK volume;

DROP FUNCTION IF EXISTS obtain_file;
