/* Parallel devices among threads, and across a fork. The sanitizers' allocator is not safe in a child that was forked
 * among busy threads, so that part runs only when an argument asks for it. */
#include <dirent.h>
#include <sys/wait.h>

#include "parallel.h"

enum { ROUNDS = 150, FORKS = 10 };

/* They overlap in a ring, which would deadlock if each took its CPUs in its own order. */
static const char *const DEVICES[] = {PARALLEL(0), PARALLEL(1), PARALLEL(2), PARALLEL(3)};
static const char *const COMPONENTS[][2] = {
    {"CPU:0", "CPU:1"}, {"CPU:1", "CPU:2"}, {"CPU:2", "CPU:0"}, {"CPU:1", "CPU:0"}};

static TFE_Context *context;
static atomic_bool is_over;

static void set_up(void) {
  LOCAL_STATUS;
  context = new_context(false);
  TFE_ContextAddFunctionDef(context, SUM_OF_TWO, sizeof SUM_OF_TWO - 1, status);
  CHECK_OK(status);
  for (size_t i = 0; i < COUNT(DEVICES); i++) {
    TFC_RegisterParallelDevice(context, DEVICES[i], COMPONENTS[i], 2, status);
    CHECK_OK(status);
  }
  is_over = false;
}

static void check_sum(const char *device, float value) {
  LOCAL_STATUS;
  Handle *parts[] = {matrix(value, 2), matrix(1, 2)};
  Handle *sum = apply(context, "s", TFC_ParallelDevicePack(context, device, parts, 2, status), NULL);
  for (int i = 0; i < 2; i++) TFE_DeleteTensorHandle(parts[i]);
  TFC_ParallelDeviceUnpack(context, device, sum, parts, 2, status);
  CHECK_OK(status);
  for (int i = 0; i < 2; i++) check_value(parts[i], value + 1);
  TFE_DeleteTensorHandle(sum);
}

static void *sum_on_each_device(void *first) {
  for (size_t round = (size_t)first; round < ROUNDS; round++) check_sum(DEVICES[round % COUNT(DEVICES)], (float)round);
  return NULL;
}

/* Removing a function waits for all that run one. */
static void *replace_functions(void *unused) {
  while (!is_over) {
    add_negation(context, 'f');
    remove_function(context, 'f');
    usleep(200);
  }
  return unused;
}

static void *sum_until_over(void *unused) {
  while (!is_over) check_sum(DEVICES[1], 5);
  return unused;
}

static int device_threads(void) {
  DIR *tasks = opendir("/proc/self/task");
  int count = 0;
  for (struct dirent *task; (task = readdir(tasks));) {
    char path[300], name[32] = "";
    snprintf(path, sizeof path, "/proc/self/task/%s/comm", task->d_name);
    FILE *file = fopen(path, "r");
    if (!file) continue;
    count += fgets(name, sizeof name, file) && strcmp(name, "tfc-device\n") == 0;
    fclose(file);
  }
  closedir(tasks);
  return count;
}

static void test_clients_share_one_thread_for_each_cpu(void) {
  pthread_t clients[4];
  set_up();
  pthread_t remover = spawn(replace_functions, NULL);
  for (size_t i = 0; i < COUNT(clients); i++) clients[i] = spawn(sum_on_each_device, (void *)i);
  for (size_t i = 0; i < COUNT(clients); i++) pthread_join(clients[i], NULL);
  is_over = true;
  pthread_join(remover, NULL);
  CHECK(device_threads() == 3);
  TFE_DeleteContext(context);
  while (device_threads() > 0) usleep(1000); /* The system lists a thread for a moment after it has been joined. */
}

static void test_the_child_of_a_fork_works(void) {
  set_up();
  pthread_t busy = spawn(sum_until_over, NULL);
  for (int i = 0; i < FORKS; i++) {
    int outcome;
    check_sum(DEVICES[0], 1);
    pid_t child = fork();
    if (child == 0) {
      alarm(60);
      for (size_t device = 0; device < COUNT(DEVICES) && i % 2; device++) check_sum(DEVICES[device], 2);
      TFE_DeleteContext(context);
      _exit(0);
    }
    CHECK(waitpid(child, &outcome, 0) == child && outcome == 0, "%d", outcome);
  }
  is_over = true;
  pthread_join(busy, NULL);
  TFE_DeleteContext(context);
}

int main(int argument_count, char **arguments) {
  (void)arguments;
  alarm(100);
  test_clients_share_one_thread_for_each_cpu();
  if (argument_count > 1) test_the_child_of_a_fork_works();
}
