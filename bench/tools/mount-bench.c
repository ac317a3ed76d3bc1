// Times system calls in the current directory, which should be on an NFS mount.
//
//   cc -O2 -o mount-bench mount-bench.c
//   mount-bench basic SCALE               the kinds of work in Connectathon's nine basic tests
//   mount-bench transfer KIB              writes a file, flushes it, and reads it from the server
//   mount-bench direct WRITERS SECONDS    O_DIRECT writers, each on its own part of one file
//
// Prints "row<TAB>figure<TAB>unit" per row. It checks what it did, and leaves nothing behind.
#define _GNU_SOURCE
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { KIB = 1 << 10, MIB = 1 << 20, FEW_FILES = 10, MAX_WRITERS = 64 };

static double scale = 1, started;

#define CHECK(condition) check((condition), #condition)
static void check(int holds, const char *what) {
  if (holds) return;
  fprintf(stderr, "mount-bench: not so: %s (last error: %s)\n", what, strerror(errno));
  exit(1);
}

static double now(void) {
  struct timespec t;
  clock_gettime(CLOCK_MONOTONIC, &t);
  return t.tv_sec + t.tv_nsec / 1e9;
}

static void start(void) { started = now(); }

static void report(const char *row, double work, const char *unit) {
  printf("%s\t%g\t%s\n", row, work / (now() - started), unit);
}

static int scaled(int full) { return full * scale < 1 ? 1 : full * scale + 0.5; }

// The result lasts until the next call but one.
static const char *name(const char *kind, int n) {
  static char texts[2][32];
  static int turn;
  turn ^= 1;
  snprintf(texts[turn], sizeof texts[turn], "%s.%d", kind, n);
  return texts[turn];
}

// Bytes that neither compress nor repeat, at an address that O_DIRECT accepts.
static char *noise(size_t length) {
  uint64_t *words = aligned_alloc(4 * KIB, (length / (4 * KIB) + 1) * 4 * KIB), x = getpid();
  CHECK(words != NULL);
  for (size_t i = 0; i <= length / 8; i++) {
    x ^= x << 13, x ^= x >> 7, x ^= x << 17;
    words[i] = x;
  }
  return (char *)words;
}

static int open_file(const char *path, int flags) {
  int file = open(path, flags, 0644);
  CHECK(file >= 0);
  return file;
}

static void create_files(int count) {
  for (int i = 0; i < count; i++) CHECK(!close(open_file(name("file", i), O_CREAT | O_EXCL | O_WRONLY)));
}

static void remove_files(int count) {
  for (int i = 0; i < count; i++) CHECK(!unlink(name("file", i)));
}

static void write_all(int file, const char *data, size_t length, size_t step) {
  for (size_t at = 0; at < length; at += step) {
    ssize_t count = length - at < step ? length - at : step;
    CHECK(pwrite(file, data + at, count, at) == count);
  }
}

// Reads from the server, since the client's copy is dropped first.
static void read_all(int file, char *to, size_t length, size_t step) {
  CHECK(!posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED));
  for (size_t at = 0; at < length; at += step) {
    ssize_t count = length - at < step ? length - at : step;
    CHECK(pread(file, to + at, count, at) == count);
  }
}

// Each level has five files and two directories. Returns how many of both were made or removed.
static int walk_tree(int levels, int is_making) {
  enum { FILES = 5, DIRECTORIES = 2 };
  if (!levels) return 0;
  int count = FILES + DIRECTORIES;
  (is_making ? create_files : remove_files)(FILES);
  for (int i = 0; i < DIRECTORIES; i++) {
    if (is_making) CHECK(!mkdir(name("directory", i), 0755));
    CHECK(!chdir(name("directory", i)));
    count += walk_tree(levels - 1, is_making);
    CHECK(!chdir(".."));
    if (!is_making) CHECK(!rmdir(name("directory", i)));
  }
  return count;
}

static void trees(void) {
  start();
  report("create a tree", walk_tree(scaled(5), 1), "entry/s");
  start();
  report("remove the tree", walk_tree(scaled(5), 0), "entry/s");
}

static void look_ups(void) {
  char path[4096];
  struct stat found;
  int count = scaled(250);
  start();
  for (int i = 0; i < count; i++) CHECK(getcwd(path, sizeof path) && !stat(path, &found));
  report("getcwd and stat", count, "pair/s");
}

static void attributes(void) {
  struct stat found;
  int count = scaled(100) * FEW_FILES;
  create_files(FEW_FILES);
  start();
  for (int i = 0; i < count; i++) {
    const char *file = name("file", i % FEW_FILES);
    mode_t mode = i / FEW_FILES % 2 ? 0666 : 0600;
    CHECK(!chmod(file, mode) && !stat(file, &found) && (found.st_mode & 0777) == mode);
  }
  report("chmod and stat", count, "pair/s");
  remove_files(FEW_FILES);
}

static void contents(void) {
  char *data = noise(MIB), *copy = calloc(1, MIB);
  int count = scaled(10);
  start();
  for (int i = 0; i < count; i++) {
    int file = open_file("big", O_CREAT | O_TRUNC | O_WRONLY);
    write_all(file, data, MIB, 8 * KIB);
    CHECK(!close(file));
  }
  report("write 1 MiB", count, "MiB/s");
  start();
  for (int i = 0; i < count; i++) {
    int file = open_file("big", O_RDONLY);
    read_all(file, copy, MIB, 8 * KIB);
    CHECK(!close(file));
  }
  report("read it", count, "MiB/s");
  CHECK(!memcmp(data, copy, MIB) && !unlink("big"));
}

// A file goes after each listing, so the client cannot answer the next from its cache.
static void listings(void) {
  int files = scaled(200);
  create_files(files);
  start();
  for (int left = files; left > 0; left--) {
    DIR *directory = opendir(".");
    CHECK(directory != NULL);
    int seen = 0;
    for (struct dirent *entry; (entry = readdir(directory));) seen += entry->d_name[0] != '.';
    CHECK(seen == left && !closedir(directory) && !unlink(name("file", left - 1)));
  }
  report("list and unlink", files, "pair/s");
}

static void links(void) {
  struct stat found;
  int count = scaled(10) * FEW_FILES;
  create_files(FEW_FILES);
  start();
  for (int i = 0; i < count; i++) {
    const char *old = name("file", i % FEW_FILES), *new = name("moved", i % FEW_FILES);
    CHECK(!rename(old, new) && stat(old, &found) < 0);
    CHECK(!link(new, old) && !stat(old, &found) && found.st_nlink == 2);
    CHECK(!unlink(new) && !stat(old, &found) && found.st_nlink == 1);
  }
  report("rename, link and unlink", count, "cycle/s");
  remove_files(FEW_FILES);
}

static void symbolic_links(void) {
  char found[32];
  int count = scaled(20) * FEW_FILES;
  start();
  for (int i = 0; i < count; i++) {
    const char *path = name("link", i % FEW_FILES), *target = name("/nowhere", i);
    ssize_t length = strlen(target);
    CHECK(!symlink(target, path) && readlink(path, found, sizeof found) == length);
    CHECK(!memcmp(found, target, length) && !unlink(path));
  }
  report("symlink, readlink and unlink", count, "cycle/s");
}

static void usage(void) {
  struct statvfs found;
  int count = scaled(1500);
  start();
  for (int i = 0; i < count; i++) CHECK(!statvfs(".", &found) && found.f_blocks > 0);
  report("statfs", count, "call/s");
}

static void basic(void) {
  char directory[] = "basic-XXXXXX";
  CHECK(mkdtemp(directory) && !chdir(directory));
  trees();
  look_ups();
  attributes();
  contents();
  listings();
  links();
  symbolic_links();
  usage();
  CHECK(!chdir("..") && !rmdir(directory));
}

static void transfer(size_t length) {
  char *data = noise(length), *copy = noise(length), path[] = "transfer-XXXXXX";
  memset(copy, 0, length);
  int file = mkstemp(path);
  CHECK(file >= 0);
  start();
  write_all(file, data, length, MIB);
  CHECK(!fsync(file));
  report("write", (double)length / MIB, "MiB/s");
  start();
  read_all(file, copy, length, MIB);
  report("read", (double)length / MIB, "MiB/s");
  CHECK(!memcmp(data, copy, length) && !close(file) && !unlink(path));
}

enum { BLOCK = 64 * KIB, PART_BLOCKS = 256 };

static off_t place_of(int writer, long n) { return ((off_t)writer * PART_BLOCKS + n % PART_BLOCKS) * BLOCK; }

// Each writer goes round its part. A block starts with its place, which is checked afterwards.
static void direct(int writers, double seconds) {
  char path[] = "direct-XXXXXX", *block = noise(BLOCK), *copy = noise(BLOCK);
  long *done = mmap(NULL, MAX_WRITERS * sizeof *done, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  int file = mkostemp(path, O_DIRECT), gate[2];
  CHECK(writers > 0 && writers <= MAX_WRITERS && done != MAP_FAILED && file >= 0 && !pipe(gate));
  for (int writer = 0; writer < writers; writer++) {
    pid_t child = fork();
    CHECK(child >= 0);
    if (child) continue;
    CHECK(!close(gate[1]) && read(gate[0], copy, 1) == 0);  // Waits until all have been forked.
    for (double until = now() + seconds; !done[writer] || now() < until; done[writer]++) {
      off_t place = place_of(writer, done[writer]);
      memcpy(block, &place, sizeof place);
      CHECK(pwrite(file, block, BLOCK, place) == BLOCK);
    }
    _exit(0);
  }
  start();
  CHECK(!close(gate[1]));
  for (int status; wait(&status) > 0;) CHECK(status == 0);
  double blocks = 0;
  for (int writer = 0; writer < writers; writer++) blocks += done[writer];
  report("write", blocks * BLOCK / MIB, "MiB/s");
  for (int writer = 0; writer < writers; writer++) {
    for (long n = 0; n < done[writer] && n < PART_BLOCKS; n++) {
      off_t place = place_of(writer, n);
      memcpy(block, &place, sizeof place);
      CHECK(pread(file, copy, BLOCK, place) == BLOCK && !memcmp(block, copy, BLOCK));
    }
  }
  CHECK(!close(file) && !unlink(path));
}

int main(int argc, char **argv) {
  if (argc == 3 && !strcmp(argv[1], "basic")) scale = atof(argv[2]), basic();
  else if (argc == 3 && !strcmp(argv[1], "transfer")) transfer(atol(argv[2]) * KIB);
  else if (argc == 4 && !strcmp(argv[1], "direct")) direct(atoi(argv[2]), atof(argv[3]));
  else return fprintf(stderr, "usage: mount-bench basic SCALE | transfer KIB | direct WRITERS SECONDS\n"), 2;
  return 0;
}
