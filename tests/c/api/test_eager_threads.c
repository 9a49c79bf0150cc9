/* One context, shared by threads that each use it in their own way. */
#include "eager.h"

enum { THREADS = 32, ROUNDS = 12, SIDE_FOR_WORKERS = 128 };

static TFE_Context *context;
static TFE_CancellationManager *manager;
static Handle *common;
static atomic_int started, registered, called;

static void count_call(void *unused) { called += !unused; }

static void *work(void *unused) {
  LOCAL_STATUS;
  int index = started++;
  if (index % 3) TFE_DeleteExecutor(use_executor(context, index % 3 == 1, index % 2));
  for (int round = 0; round < ROUNDS; round++) {
    exercise(context, (char)('A' + index % 16 + index / 16 * 32), round == index ? SIDE_FOR_WORKERS : 1 + round % 3);
    assign(context, "contested", apply(context, "z", shared(common), NULL));
    check_value(read_variable(context, "contested"), 4);
    TFE_CancellationToken token = TFE_CancellationManagerGetToken(manager);
    registered += TFE_CancellationManagerRegisterCallback(manager, token, &(TFE_CancelCallback){count_call, NULL}, "");
    if (round % 2) registered -= TFE_CancellationManagerDeregisterCallback(manager, token);
  }
  TF_Buffer *metadata = TF_NewBuffer();
  TFE_ContextExportRunMetadata(context, metadata, status);
  CHECK_OK(status);
  TF_DeleteBuffer(metadata);
  TFE_ContextClearCaches(context);
  TFE_CancellationManagerStartCancel(manager);
  return unused;
}

int main(void) {
  pthread_t threads[THREADS];
  setenv("TFC_NUM_THREADS", "3", 1);
  for (int is_async = 0; is_async < 2; is_async++) {
    started = 0;
    context = new_context(is_async);
    manager = TFE_NewCancellationManager();
    add_negation(context, 'z');
    common = apply(context, "Neg", matrix(4, 2), NULL);
    TFE_ContextEnableRunMetadata(context);
    for (int i = 0; i < THREADS; i++) threads[i] = spawn(work, NULL);
    for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);
    CHECK(called == registered && called > 0);
    check_value(common, -4);
    TFE_DeleteCancellationManager(manager);
    TFE_DeleteContext(context);
  }
}
