/* Each allocation of a save, a merge, a read and a tidying up fails in turn. No memory, descriptor or checkpoint is
 * lost. */
#include <tensorflow/c/c_api_experimental.h>
#include <tensorflow/c/env.h>

#include "client.h"
#include "failing_allocator.h"

static TF_Status *status;

static TF_Output strings(TF_Graph *graph, int rank, int64_t count, const char **texts) {
  TF_Tensor *tensor = TF_AllocateTensor(TF_STRING, &count, rank, (size_t)count * sizeof(TF_TString));
  for (int i = 0; i < count; i++) TF_StringCopy((TF_TString *)TF_TensorData(tensor) + i, texts[i], strlen(texts[i]));
  return constant(graph, tensor);
}

/* Saves the value, a vector of two, as both halves of "w". */
static const TF_Operation *add_save(TF_Graph *graph, const char *prefix, TF_Output value) {
  TF_Output listing[] = {strings(graph, 0, 1, &prefix), strings(graph, 1, 3, (const char *[]){"w", "w", "text"}),
                         strings(graph, 1, 3, (const char *[]){"4 0,2", "4 2,2", ""})};
  TF_OperationDescription *description = TF_NewOperation(graph, "SaveV2", prefix);
  for (size_t i = 0; i < COUNT(listing); i++) TF_AddInput(description, listing[i]);
  TF_AddInputList(description, (TF_Output[]){value, value, listing[1]}, 3);
  return finish(description).oper;
}

static const TF_Operation *add_merge(TF_Graph *graph, const char *source, const char *prefix, TF_Output value) {
  TF_Output inputs[] = {strings(graph, 1, 1, &source), strings(graph, 0, 1, &prefix)};
  TF_Operation *save = (TF_Operation *)add_save(graph, source, value);
  TF_OperationDescription *description = TF_NewOperation(graph, "MergeV2Checkpoints", "merge");
  for (size_t i = 0; i < COUNT(inputs); i++) TF_AddInput(description, inputs[i]);
  TF_AddControlInput(description, save);
  return finish(description).oper;
}

static bool succeeded(void) { return withstood(TF_GetCode(status)); }

static bool holds(const char *prefix, float expected) {
  TF_CheckpointReader *reader = TF_NewCheckpointReader(prefix, status);
  TF_Tensor *tensor = reader ? TF_CheckpointReaderGetTensor(reader, "w", status) : NULL;
  TF_DeleteCheckpointReader(reader);
  if (tensor) check_all_equal(tensor, expected);
  return succeeded();
}

static int count_children(const char *folder) {
  TF_StringStream *children = TF_GetChildren(folder, status);
  int count = 0;
  for (const char *name; TF_StringStreamNext(children, &name);) count++;
  TF_StringStreamDone(children);
  return succeeded() ? count : -1;
}

static bool run_save(TF_Session *session, const TF_Operation *target, TF_Output input, float value, bool may_fail) {
  TF_Tensor *tensor = filled(value, (int64_t[]){2}, 1);
  set_counting(may_fail);
  TF_SessionRun(session, NULL, &input, &tensor, 1, NULL, NULL, 0, &target, 1, NULL, status);
  set_counting(false);
  TF_DeleteTensor(tensor);
  return succeeded();
}

static void test_saving(TF_Session *session, const TF_Operation *target, TF_Output input) {
  while (fail_next_allocation("a checkpoint's save")) {
    CHECK(run_save(session, target, input, 1, false));
    bool saved = run_save(session, target, input, 2, true);
    CHECK(holds("saved/w", saved ? 2 : 1) && count_children("saved") == 2, "allocation %ld", allocations_spared);
  }
}

static void test_reading_and_removing(TF_Session *session, const TF_Operation *save, TF_Output input) {
  long failed_reads = 0;
  while (fail_next_allocation("a checkpoint's reading and removal")) {
    int64_t files, folders;
    CHECK(run_save(session, save, input, 3, false));
    TF_CreateDir("saved/inner", status);
    set_counting(true);
    failed_reads += !holds("saved/w", 3) + (count_children("saved") < 0);
    TF_DeleteRecursively("saved", &files, &folders, status);
    set_counting(false);
    CHECK(succeeded() == (access("saved", F_OK) != 0) && succeeded() == (files + folders == 0));
  }
  CHECK(failed_reads > 0);
}

int main(void) {
  setenv("TFC_NUM_THREADS", "1", 1);
  status = TF_NewStatus();
  int descriptors = count_children("/proc/self/fd");
  TF_Graph *graph = TF_NewGraph();
  TF_Output input = placeholder(graph, "value");
  const TF_Operation *save = add_save(graph, "saved/w", input), *merge = add_merge(graph, "temp/w", "saved/w", input);
  TF_Session *session = new_session(graph);

  test_saving(session, save, input);
  test_saving(session, merge, input);
  test_reading_and_removing(session, save, input);

  CHECK(count_children("/proc/self/fd") == descriptors);
  delete_session(session);
  TF_DeleteGraph(graph);
  TF_DeleteStatus(status);
}
