ALTER TABLE client
  -- Where an NFSv4 client called from. A caller that the rules trust less cannot return in its name.
  ADD COLUMN origin      text,
  -- The only locks and deny modes that it may reclaim, if it may have missed others in the last grace period.
  ADD COLUMN reclaimable bytea;
