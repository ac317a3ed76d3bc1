// Fills one directory, then lists and empties it, to show how the time per entry grows with its size.
//
//   cc -O2 -o nfs-scale nfs-scale.c -lnfs          (Debian: libnfs-dev)
//   nfs-scale 'nfs://127.0.0.1/data?nfsport=2049&mountport=2049' ENTRIES...
//
// Prints the microseconds per entry of each step. Sixteen clients fill and empty, and one lists.
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include <nfsc/libnfs.h>

enum { CLIENTS = 16 };

static const char *url;
static char directory[64];
static long entries;
static struct nfs_context *nfs;

static void must(int result, const char *what) {
  if (result < 0) {
    fprintf(stderr, "nfs-scale: %s: %s\n", what, nfs_get_error(nfs));
    exit(1);
  }
}

static void connect_client(void) {
  nfs = nfs_init_context();
  struct nfs_url *parsed = nfs_parse_url_dir(nfs, url);
  must(parsed ? 0 : -1, "url");
  nfs_set_dircache(nfs, 0);
  must(nfs_mount(nfs, parsed->server, parsed->path), "mount");
}

static const char *entry(long n) {
  static char path[96];
  snprintf(path, sizeof path, "%s/entry-%ld", directory, n);
  return path;
}

static void fill(int client) {
  for (long n = client; n < entries; n += CLIENTS) {
    struct nfsfh *file;
    must(nfs_create(nfs, entry(n), O_CREAT | O_WRONLY, 0644, &file), "create");
    must(nfs_close(nfs, file), "close");
  }
}

static void list(int client) {
  struct nfsdir *listing;
  long seen = 0;
  must(nfs_opendir(nfs, directory, &listing), "opendir");
  for (struct nfsdirent *each; (each = nfs_readdir(nfs, listing));) seen += each->name[0] != '.';
  must(seen == entries ? 0 : -1, "the listing has the wrong length");
}

static void empty(int client) {
  for (long n = client; n < entries; n += CLIENTS) must(nfs_unlink(nfs, entry(n)), "unlink");
}

static double micros_per_entry(void (*step)(int client), int clients) {
  struct timespec start, end;
  clock_gettime(CLOCK_MONOTONIC, &start);
  for (int client = 0; client < clients; client++) {
    if (fork()) continue;
    connect_client();
    step(client);
    _exit(0);
  }
  for (int status; wait(&status) > 0;)
    if (status) exit(1);
  clock_gettime(CLOCK_MONOTONIC, &end);
  return ((end.tv_sec - start.tv_sec) * 1e6 + (end.tv_nsec - start.tv_nsec) / 1e3) / entries;
}

int main(int argc, char **argv) {
  if (argc < 3) return fprintf(stderr, "usage: nfs-scale NFS_URL ENTRIES...\n"), 2;
  url = argv[1];
  setbuf(stdout, NULL);
  connect_client();
  printf("entries\tfill\tlist\tempty\n");
  for (int a = 2; a < argc; a++) {
    entries = atol(argv[a]);
    snprintf(directory, sizeof directory, "/nfs-scale-%d-%d", getpid(), a);
    must(nfs_mkdir(nfs, directory), "mkdir");
    printf("%ld", entries);
    printf("\t%.1f", micros_per_entry(fill, CLIENTS));
    printf("\t%.1f", micros_per_entry(list, 1));
    printf("\t%.1f\n", micros_per_entry(empty, CLIENTS));
    must(nfs_rmdir(nfs, directory), "rmdir");
  }
  return 0;
}
