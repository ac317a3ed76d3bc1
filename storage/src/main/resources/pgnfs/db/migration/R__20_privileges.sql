-- Keeping the private schema private. Its tables have every file, and the key that signs handles.

-- Revokes what others were granted on the private schema and its objects, and returns their names. PostgreSQL
-- applies the owner's default privileges to whatever is created, by a migration or by restoring a dump. Unless
-- p_from_all is set, only the roles that have such defaults lose theirs, so that a deliberate grant stays.
-- The role pg_read_all_data needs no grant, so backups by its members go on.
CREATE OR REPLACE FUNCTION revoke_private_grants(p_from_all boolean) RETURNS SETOF text
LANGUAGE plpgsql SET enable_seqscan = on AS $$
DECLARE
  g record;
  target text;
BEGIN
  FOR g IN
    SELECT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS role,
           array_agg(DISTINCT name) AS targets
      FROM (SELECT 'SCHEMA pgnfs_store', nspowner, nspacl FROM pg_namespace WHERE nspname = 'pgnfs_store'
            UNION ALL
            SELECT CASE relkind WHEN 'S' THEN 'SEQUENCE ' ELSE 'TABLE ' END || oid::regclass, relowner, relacl
              FROM pg_class WHERE relnamespace = 'pgnfs_store'::regnamespace
            UNION ALL
            SELECT 'FUNCTION ' || oid::regprocedure, proowner, coalesce(proacl, acldefault('f', proowner))
              FROM pg_proc WHERE pronamespace = 'pgnfs_store'::regnamespace) objects (name, owner, acl),
           aclexplode(acl)
     WHERE grantee <> owner
       AND (p_from_all OR grantee = 0
            OR grantee IN (SELECT d.grantee FROM pg_default_acl, aclexplode(defaclacl) d))
     GROUP BY grantee
  LOOP
    FOREACH target IN ARRAY g.targets LOOP
      -- This CASCADE only takes back what the role has granted to others in turn.
      EXECUTE format('REVOKE ALL ON %s FROM %s CASCADE', target, g.role);
    END LOOP;
    RETURN NEXT g.role;
  END LOOP;
END
$$;
