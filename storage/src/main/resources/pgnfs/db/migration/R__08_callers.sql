-- The schema "pgnfs" is the SQL API. Its functions run with their owner's rights, and each starts
-- by checking the caller's grant.

-- Within the API, current_user is the owner. This is the role of the session, after any SET ROLE.
CREATE OR REPLACE FUNCTION caller() RETURNS name LANGUAGE sql STABLE
RETURN coalesce(nullif(current_setting('role'), 'none')::name, session_user);

-- The caller as the author of a row, and the parts of any author.
CREATE OR REPLACE FUNCTION role_author() RETURNS bytea LANGUAGE sql STABLE RETURN convert_to(' ' || caller(), 'UTF8');

CREATE OR REPLACE FUNCTION show_author(p_author bytea) RETURNS TABLE (uid bigint, client text, role text)
LANGUAGE sql STABLE AS $$
  SELECT number::bigint, CASE WHEN number IS NOT NULL THEN rest END, CASE WHEN number IS NULL THEN rest END
    FROM convert_from(p_author, 'UTF8') whole, nullif(split_part(whole, ' ', 1), '') number,
         nullif(substr(whole, strpos(whole, ' ') + 1), '') rest
$$;

CREATE OR REPLACE FUNCTION this_cluster() RETURNS bigint LANGUAGE sql STABLE
RETURN (pg_control_system()).system_identifier;

-- Returns the role that has a grant, or null if there is none. In the cluster that the grant is pinned to, the oid
-- must match, so that a new role does not inherit from a dropped one of the same name. After a restore into another
-- cluster, or pg_upgrade, only the name is left to go by.
CREATE OR REPLACE FUNCTION grantee(g volume_grant) RETURNS oid LANGUAGE sql STABLE AS $$
  SELECT named FROM CAST(to_regrole(quote_ident(g.role)) AS oid) named
   WHERE named = g.role_oid OR g.cluster IS DISTINCT FROM this_cluster()
$$;

-- Pins to this cluster the grants that go by name alone. Deletes those of dropped roles, which a dump would
-- otherwise carry to where only the name counts, and returns those names. A grant from another cluster
-- waits for its role to be created.
CREATE OR REPLACE FUNCTION pin_grants() RETURNS SETOF text
LANGUAGE plpgsql SET enable_seqscan = on AS $$
DECLARE
  here bigint := this_cluster();
  g volume_grant;
  holder oid;
BEGIN
  FOR g IN SELECT * FROM volume_grant ORDER BY volume_id, role LOOP
    holder := grantee(g);
    -- Each statement leaves alone a row that has been granted anew meanwhile.
    IF holder IS NULL AND coalesce(g.cluster, here) = here THEN
      DELETE FROM volume_grant
       WHERE volume_id = g.volume_id AND role = g.role AND role_oid IS NOT DISTINCT FROM g.role_oid;
      RETURN NEXT g.role;
    ELSIF holder IS NOT NULL AND g.cluster IS DISTINCT FROM here THEN
      UPDATE volume_grant SET role_oid = holder, cluster = here
       WHERE volume_id = g.volume_id AND role = g.role AND cluster IS DISTINCT FROM here;
    END IF;
  END LOOP;
END
$$;

-- Adds to a role's rights on a volume, and tells whether it lacked any of them.
CREATE OR REPLACE FUNCTION grant_volume(p_volume bigint, p_role text, p_writes boolean, p_manages boolean) RETURNS boolean
LANGUAGE plpgsql AS $$
DECLARE
  holder oid := (SELECT oid FROM pg_roles WHERE rolname::text = p_role);
  here bigint := this_cluster();
  old volume_grant;
BEGIN
  IF holder IS NULL THEN
    RAISE undefined_object USING MESSAGE = format('there is no database role named %s', p_role);
  END IF;
  -- A dropped role's right to write must not pass to a new role of the same name.
  DELETE FROM volume_grant WHERE volume_id = p_volume AND role = p_role AND cluster = here AND role_oid <> holder;
  SELECT * INTO old FROM volume_grant WHERE volume_id = p_volume AND role = p_role;
  INSERT INTO volume_grant VALUES (p_volume, p_role, p_writes, holder, here, p_manages)
      ON CONFLICT (volume_id, role) DO UPDATE
     SET may_write = volume_grant.may_write OR excluded.may_write, may_manage = volume_grant.may_manage OR excluded.may_manage,
         role_oid = holder, cluster = here;
  RETURN old.role IS NULL OR p_writes > old.may_write OR p_manages > old.may_manage;
END
$$;

CREATE OR REPLACE FUNCTION may_use(p_volume bigint, p_writes boolean, p_manages boolean DEFAULT false) RETURNS boolean
LANGUAGE plpgsql STABLE AS $$
DECLARE
  g volume_grant;
BEGIN
  IF pg_has_role(caller(), current_user, 'USAGE') THEN
    RETURN true;
  END IF;
  -- The roles are looked at outside the query, since on a worker of Citus the caller would be the owner.
  FOR g IN SELECT * FROM volume_grant WHERE volume_id = p_volume AND may_write >= p_writes AND may_manage >= p_manages LOOP
    IF pg_has_role(caller(), grantee(g), 'USAGE') THEN
      RETURN true;
    END IF;
  END LOOP;
  RETURN false;
END
$$;

-- Returns a volume that the caller may read, or also write, or also manage.
CREATE OR REPLACE FUNCTION volume_named(p_name text, p_writes boolean, p_manages boolean DEFAULT false) RETURNS volume
LANGUAGE plpgsql STABLE AS $$
DECLARE
  v volume;
BEGIN
  SELECT * INTO v FROM volume WHERE name = p_name COLLATE "C";
  IF NOT FOUND THEN
    RAISE undefined_object USING MESSAGE = format('there is no volume named %s%s', p_name,
      CASE WHEN NOT EXISTS (SELECT FROM installation) THEN ': the first start of pgnfs serve creates "data"' END);
  ELSIF NOT may_use(v.id, p_writes, p_manages) THEN
    RAISE insufficient_privilege USING MESSAGE = format('role %s may not %s volume %s',
      caller(), CASE WHEN p_manages THEN 'manage' WHEN p_writes THEN 'write to' ELSE 'read' END, p_name);
  END IF;
  RETURN v;
END
$$;

CREATE OR REPLACE FUNCTION volume_for(p_name text, p_writes boolean) RETURNS bigint
LANGUAGE plpgsql STABLE AS 'BEGIN RETURN (volume_named(p_name, p_writes)).id; END';

CREATE OR REPLACE FUNCTION require_writable(p_volume bigint) RETURNS void
LANGUAGE plpgsql AS $$
DECLARE
  v volume := (SELECT o FROM the_volume(p_volume) o);
BEGIN
  IF v.read_only THEN
    RAISE object_not_in_prerequisite_state USING MESSAGE = format('volume %s is read-only', v.name),
      HINT = format('Make it writable with: pgnfs volume set %s --read-only=off', v.name);
  END IF;
END
$$;

-- The volumes that the caller may read.
CREATE OR REPLACE FUNCTION pgnfs.volumes() RETURNS TABLE (volume text, writable boolean)
LANGUAGE sql STABLE SECURITY DEFINER AS $$
  SELECT name, may_use(id, true) AND NOT read_only FROM all_volumes() WHERE name IS NOT NULL AND may_use(id, false) ORDER BY name
$$;
