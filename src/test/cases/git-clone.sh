# A clone of a repository with some hundred files passes fsck and has a clean work tree.
s=$(mktemp -d); git init -q --bare "$s"
origin() { git -C /usr/include --git-dir="$s" --work-tree=. -c user.name=t -c user.email=t@t "$@"; }
origin add 'linux/[n-s]*'; origin commit -qm headers
git clone -q --no-local "$s" clone; rm -rf "$s"; cold
git -C clone fsck --strict; [ -z "$(git -C clone status --porcelain)" ]
headers() { find "$1"/linux/[n-s]* -type f | sort | xargs cat; }
cmp <(headers /usr/include) <(headers clone)
