# A C project is unpacked, built and run, and a second make finds nothing to do.
s=$(mktemp -d); mkdir -p "$s/p/src"
for i in $(seq 12); do
  echo "int f$i(void) { return $i; }" >"$s/p/src/f$i.c"; echo "int f$i(void);" >>"$s/p/src/all.h"
done
printf '#include <stdio.h>\n#include "all.h"\nint main(void) { printf("%%d\\n", %s); }\n' "$(seq -s+ -f 'f%g()' 12)" >"$s/p/main.c"
printf 'sum: main.c libf.a\n\t$(CC) -Isrc -o $@ $^\nlibf.a: $(patsubst %%.c,%%.o,$(wildcard src/*.c))\n\t$(AR) rcs $@ $^\n' >"$s/p/Makefile"
ln -s src/all.h "$s/p/all.h"; ln "$s/p/main.c" "$s/p/main.bak"
tar -C "$s" -czf p.tgz p; rm -r "$s"
tar -xzf p.tgz; cold; tar -dzf p.tgz
make -s -j3 -C p; cold; [ "$(p/sum)" = 78 ]; make -q -C p
