-- Last, so that it covers all that the other scripts have made.
SELECT revoke_private_grants(true);
