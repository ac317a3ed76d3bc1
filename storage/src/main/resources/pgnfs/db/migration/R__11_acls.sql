-- An ACL starts with a byte that is 255 if its entries hold as they are. Otherwise they are seen through
-- the mode, and the byte has the three bits that bound named users and groups. So chmod rewrites no entry.
-- With 8 added, those bits bound every entry and the order stays, as when a file inherits under a umask.
-- An entry has 11 bytes: A or D; o, g or e for OWNER@, GROUP@ or EVERYONE@, or U or G for a user or a
-- group; the flags; and four each for the rights and the id. Flags and rights are those of RFC 8881 6.2.1.
--
-- These functions are the counterparts of the server's classes Acl and StoredAcl. Of the rights they
-- need only the low byte.

CREATE OR REPLACE FUNCTION acl_entries(p_acl bytea)
RETURNS TABLE (place integer, bytes bytea, allows boolean, who integer, flags integer, applies boolean, rights integer)
LANGUAGE sql IMMUTABLE AS $$
  SELECT n, e, get_byte(e, 0) = ascii('A'), get_byte(e, 1), get_byte(e, 2), get_byte(e, 2) & 8 = 0, get_byte(e, 6)
    FROM generate_series(2, length(p_acl) - 10, 11) n, substr(p_acl, n, 11) e
$$;

-- The nine bits that the entries stand for. A right that none of them mentions is as in p_otherwise.
CREATE OR REPLACE FUNCTION acl_mode(p_acl bytea, p_otherwise integer) RETURNS integer
LANGUAGE sql IMMUTABLE AS $$
  SELECT 511 & ~coalesce(bit_or(mode_bit << shift), 0)
    FROM (VALUES ('o', 6), ('g', 3), ('e', 0)) classes (class, shift),
         (VALUES (4, 1), (2, 2), (2, 4), (1, 32)) needs (mode_bit, needed)
   WHERE NOT coalesce((SELECT allows FROM acl_entries(p_acl)
                        WHERE applies AND who IN (ascii(class), ascii('e')) AND rights & needed <> 0
                        ORDER BY place LIMIT 1),
                      p_otherwise & (mode_bit << shift) <> 0)
$$;

CREATE OR REPLACE FUNCTION acl_after_chmod(p_acl bytea, p_mode integer) RETURNS bytea LANGUAGE sql IMMUTABLE
RETURN set_byte(p_acl, 0, (p_mode >> 3) & 7);

-- The ACL of a new file that is given a mode, or null if its directory's hands nothing down. The flags
-- are 1 for files, 2 for directories, 4 for one level only, and 8 for an entry that is only handed down.
CREATE OR REPLACE FUNCTION inherited_acl(p_directory_acl bytea, p_type "char", p_mode integer) RETURNS bytea
LANGUAGE sql IMMUTABLE STRICT AS $$
  SELECT acl_after_chmod(decode('00', 'hex') || string_agg(set_byte(bytes, 2, kept), '' ORDER BY place), p_mode)
    FROM acl_entries(p_directory_acl),
         LATERAL (SELECT CASE WHEN p_type <> 'd' THEN CASE WHEN flags & 1 = 1 THEN 0 END
                              WHEN flags & 6 = 6 THEN 0
                              WHEN flags & 2 = 2 THEN flags & 3
                              WHEN flags & 5 = 1 THEN 9 END) handed (kept)
   WHERE kept IS NOT NULL AND p_type <> 'l'
$$;

-- Lets a new file inherit as if a program had asked for 0666, or 0777, under a umask that leaves its mode.
CREATE OR REPLACE FUNCTION with_inherited_acl(i inode, p_directory_acl bytea) RETURNS inode
LANGUAGE plpgsql IMMUTABLE AS $$
DECLARE
  wanted integer := CASE i.type WHEN 'd' THEN 511 ELSE 438 END;
  names_owner boolean;
BEGIN
  i.acl := inherited_acl(p_directory_acl, i.type, wanted);
  IF i.acl IS NOT NULL THEN
    names_owner := EXISTS (SELECT FROM acl_entries(i.acl) WHERE applies AND who = ascii('o'));
    i.mode := wanted & acl_mode(i.acl, CASE WHEN names_owner THEN 0 ELSE i.mode END);
    i.acl := set_byte(i.acl, 0, 8 + (wanted & 7));
  END IF;
  RETURN i;
END
$$;
