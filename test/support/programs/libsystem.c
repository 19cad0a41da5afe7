// Stands in for the sysctl calls of macOS's libSystem. It answers from /proc, in the layouts of xnu's sys/sysctl.h.
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum { CTL_KERN = 1, KERN_PROC = 14, KERN_PROC_PID = 1, KERN_PROCARGS2 = 49, SRUN = 2, SSTOP = 4, SZOMB = 5 };

struct kinfo_proc {
  int64_t start_seconds, start_microseconds;
  char before_state[20], state, before_parent[523];
  int32_t parent;
  char rest[84];
};

static size_t read_proc(int pid, const char *name, char *into, size_t room) {
  char path[64];
  snprintf(path, sizeof path, "/proc/%d/%s", pid, name);
  FILE *file = fopen(path, "r");
  if (!file) return 0;
  size_t size = fread(into, 1, room, file);
  fclose(file);
  return size;
}

static long boot_time(void) {
  char line[256];
  long seconds = 0;
  FILE *file = fopen("/proc/stat", "r");
  while (fgets(line, sizeof line, file) && sscanf(line, "btime %ld", &seconds) != 1) {}
  fclose(file);
  return seconds;
}

// For a process that does not exist, the call succeeds and returns no bytes.
static int describe(int pid, struct kinfo_proc *info, size_t *size) {
  char stat[1024] = {0}, state;
  long ticks;
  if (*size < sizeof *info) return -1;
  *size = 0;
  if (!read_proc(pid, "stat", stat, sizeof stat - 1)) return 0;
  const char *fields = " %c %d %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %ld";
  sscanf(strrchr(stat, ')') + 1, fields, &state, &info->parent, &ticks);
  info->state = state == 'Z' ? SZOMB : state == 'T' ? SSTOP : SRUN;
  info->start_seconds = boot_time() + ticks / sysconf(_SC_CLK_TCK);
  *size = sizeof *info;
  return 0;
}

// The count, the program's path, padding, the arguments, and then the environment.
static int arguments(int pid, char *into, size_t *size) {
  static const char path[16] = "/bin/program";
  char *words = into + 4 + sizeof path;
  size_t length = read_proc(pid, "cmdline", words, *size - 4 - sizeof path);
  if (!length) return -1;
  int32_t count = 0;
  for (size_t at = 0; at < length; at++) count += !words[at];
  memcpy(into, &count, 4);
  memcpy(into + 4, path, sizeof path);
  size_t used = words - into + length;
  *size = used + read_proc(pid, "environ", into + used, *size - used);
  return 0;
}

int sysctl(int *name, unsigned count, void *into, size_t *size, void *new_value, size_t new_size) {
  if (name[0] != CTL_KERN) return -1;
  if (count == 4 && name[1] == KERN_PROC && name[2] == KERN_PROC_PID) return describe(name[3], into, size);
  return count == 3 && name[1] == KERN_PROCARGS2 ? arguments(name[2], into, size) : -1;
}

// This Mac always has 75% of its memory available.
int sysctlbyname(const char *name, void *into, size_t *size, void *new_value, size_t new_size) {
  if (!strcmp(name, "kern.memorystatus_level") && *size >= 4) {
    *(int32_t *)into = 75;
    *size = 4;
    return 0;
  }
  if (strcmp(name, "kern.bootsessionuuid") || *size < 37) return -1;
  FILE *file = fopen("/proc/sys/kernel/random/boot_id", "r");
  *size = fread(into, 1, 36, file) + 1;
  ((char *)into)[36] = 0;
  return fclose(file);
}
