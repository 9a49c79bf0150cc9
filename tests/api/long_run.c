/* Repeats one kind of work, and prints the resident kB after each tenth of it. Arguments: the kind, and how often. */
#include "api/digits.h"
#include "api/eager.h"

static void load_run_and_delete(long round) {
  TF_Tensor *probabilities;
  CHECK(classify(example_file(""), &probabilities) == TF_OK, "round %ld", round);
  TF_DeleteTensor(probabilities);
}

static void run_eager_op(long round) {
  static TFE_Context *context;
  if (!context) context = new_context(false);
  int side = 1 + round % 7;
  const char *name = round % 2 ? "MatMul" : "Mul";
  check_value(apply(context, name, matrix(1, side), matrix(2, side)), round % 2 ? 2 * side : 2);
}

/* The shapes all differ, and their sizes are spread evenly over the rounds. */
static void run_new_shape(long round) {
  enum { WIDTH = 16, PERIOD = 101, OTHER_PERIOD = 103 };
  static TF_Session *session;
  static TF_Output x, y;
  if (!session) {
    TF_Graph *graph = TF_NewGraph();
    x = placeholder(graph, "x");
    TF_Output weights = constant(graph, square_matrix(2, WIDTH));
    y = binary(graph, "AddV2", "y", binary(graph, "BatchMatMulV2", "product", x, weights), x);
    session = new_session(graph);
  }
  TF_Tensor *input = filled(1, (int64_t[]){1 + round % PERIOD, 1 + round % OTHER_PERIOD, WIDTH}, 3);
  check_all_equal(run(session, x, input, y), 2 * WIDTH + 1);
}

static long resident_kb(void) {
  long pages;
  FILE *file = fopen("/proc/self/statm", "r");
  CHECK(file && fscanf(file, "%*d %ld", &pages) == 1 && fclose(file) == 0);
  return pages * getpagesize() / 1024;
}

int main(int argc, char **argv) {
  CHECK(argc == 3);
  void (*work)(long) = NULL;
  if (strcmp(argv[1], "models") == 0) work = load_run_and_delete;
  if (strcmp(argv[1], "eager-ops") == 0) work = run_eager_op;
  if (strcmp(argv[1], "shapes") == 0) work = run_new_shape;
  for (long round = 1, rounds = atol(argv[2]); round <= rounds; round++) {
    work(round);
    if (round % (rounds / 10) == 0) printf("%ld\n", resident_kb());
  }
}
