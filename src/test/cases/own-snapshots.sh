# A new directory has no .snapshots of the server's, so a project can bring its own.
mkdir project; [ ! -e project/.snapshots ]; mkdir project/.snapshots; echo golden >project/.snapshots/test
cp -r project copy; cold; [ "$(cat copy/.snapshots/test)" = golden ]; rm -r project copy
