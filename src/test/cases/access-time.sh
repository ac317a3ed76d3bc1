# A cleaner that goes by access times spares a file that has just been read, and only that one.
echo a >used; echo b >idle; touch -d '40 days ago' used idle; before=$(stat -c %y%z used)
cold; cat used >/dev/null; cold
[ "$(find . -type f -atime +30)" = ./idle ]; [ "$(stat -c %y%z used)" = "$before" ]
