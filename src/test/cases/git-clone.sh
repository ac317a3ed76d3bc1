# A clone of a repository with some hundred files passes fsck and has a clean work tree.
s=$(mktemp -d); cp -r /usr/include/linux "$s"; git -C "$s" init -q; git -C "$s" add .
git -C "$s" -c user.name=t -c user.email=t@t commit -qm headers
git clone -q --no-local "$s" clone; rm -rf "$s"; cold
git -C clone fsck --strict; [ -z "$(git -C clone status --porcelain)" ]; diff -r /usr/include/linux clone/linux
