# Holes are found, filled by fallocate and punched, and take no space. Needs NFSv4.2.
map() { cold; python3 -c 'import os
f=os.open("f",os.O_RDONLY); hole=os.lseek(f,0,os.SEEK_HOLE); data=os.lseek(f,hole,os.SEEK_DATA); s=os.fstat(f)
print(*(n>>10 for n in (hole,data,os.lseek(f,data,os.SEEK_HOLE),s.st_size,s.st_blocks*512)))'; }
head -c 4M /dev/zero | tr '\0' Q >f; fallocate --length 6M f
fallocate --punch-hole --offset 1000K --length 2M f
[ "$(map)" = '1000 3048 6144 6144 4096' ]; [ "$(tr -d '\0' <f | wc -c)" = $((2 << 20)) ]
