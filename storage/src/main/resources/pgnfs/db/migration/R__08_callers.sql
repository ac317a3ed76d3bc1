-- The schema "pgnfs" is the SQL API. Its functions run with their owner's rights, and each starts
-- by checking the caller's grant.

-- Within the API, current_user is the owner. This is the role of the session, after any SET ROLE.
CREATE OR REPLACE FUNCTION caller() RETURNS name LANGUAGE sql STABLE
RETURN coalesce(nullif(current_setting('role'), 'none')::name, session_user);

CREATE OR REPLACE FUNCTION may_use(p_volume bigint, p_writes boolean) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
DECLARE
  roles text[];
BEGIN
  IF pg_has_role(caller(), current_user, 'USAGE') THEN
    RETURN true;
  END IF;
  -- In two steps, since on a worker of Citus the caller would be the owner.
  roles := ARRAY(SELECT role FROM volume_grant WHERE volume_id = p_volume AND (may_write OR NOT p_writes));
  RETURN EXISTS (
    SELECT FROM unnest(roles) role WHERE pg_has_role(caller(), to_regrole(quote_ident(role))::oid, 'USAGE'));
END
$$;

-- Returns the id of a volume that the caller may read, or write.
CREATE OR REPLACE FUNCTION volume_for(p_name text, p_writes boolean) RETURNS bigint
LANGUAGE plpgsql STABLE AS $$
DECLARE
  v bigint := (SELECT id FROM volume WHERE name = p_name COLLATE "C");
BEGIN
  IF v IS NULL THEN
    RAISE undefined_object USING MESSAGE = format('there is no volume named %s%s', p_name,
      CASE WHEN NOT EXISTS (SELECT FROM installation) THEN ': the first start of pgnfs serve creates "data"' END);
  END IF;
  IF NOT may_use(v, p_writes) THEN
    RAISE insufficient_privilege USING MESSAGE = format('role %s may not %s volume %s',
      caller(), CASE WHEN p_writes THEN 'write to' ELSE 'read' END, p_name);
  END IF;
  RETURN v;
END
$$;

-- The volumes that the caller may read.
CREATE OR REPLACE FUNCTION pgnfs.volumes() RETURNS TABLE (volume text, writable boolean)
LANGUAGE sql STABLE SECURITY DEFINER AS $$
  SELECT name, may_use(id, true) FROM all_volumes() WHERE name IS NOT NULL AND may_use(id, false) ORDER BY name
$$;
