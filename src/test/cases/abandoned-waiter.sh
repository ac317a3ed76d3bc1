# A lock waiter that gives up leaves the lock usable. Needs locks.
touch l; flock l sh -c 'touch held; sleep 4' & h=$!
for i in $(seq 100); do [ -e held ] && break; sleep .1; done
no flock -w 1 l true; wait $h; flock -w 40 l true
