/* Counts requests by their outcome from several threads, and takes over what ops print.
 *
 *   cc count_requests.c $(tfc config --cflags --libs) -lpthread -o count_requests */
#include <pthread.h>
#include <stdio.h>

#include "tensorflow/c/eager/c_api_experimental.h"

enum { THREADS = 4, REQUESTS = 10000 };

static void *serve(void *requests) {
  for (int i = 0; i < REQUESTS; i++) {
    TFE_MonitoringCounterCellIncrementBy(TFE_MonitoringGetCellCounter1(requests, i % 100 ? "served" : "refused"), 1);
  }
  return NULL;
}

static void listen(const char *message) { printf("heard: %s", message); }

static void print_by_op(const char *text, size_t length, TF_Status *status) {
  TFE_ContextOptions *options = TFE_NewContextOptions();
  TFE_Context *context = TFE_NewContext(options, status);
  TF_Tensor *tensor = TF_AllocateTensor(TF_STRING, NULL, 0, sizeof(TF_TString));
  TF_StringInit(TF_TensorData(tensor));
  TF_StringCopy(TF_TensorData(tensor), text, length);
  TFE_TensorHandle *handle = TFE_NewTensorHandle(tensor, status);
  TFE_Op *op = TFE_NewOp(context, "PrintV2", status);
  int outputs = 0;
  TFE_OpAddInput(op, handle, status);
  TFE_Execute(op, NULL, &outputs, status);
  TFE_DeleteOp(op);
  TFE_DeleteTensorHandle(handle);
  TF_DeleteTensor(tensor);
  TFE_DeleteContext(context);
  TFE_DeleteContextOptions(options);
}

int main(void) {
  TF_Status *status = TF_NewStatus();
  TFE_MonitoringCounter1 *requests = TFE_MonitoringNewCounter1("/example/requests", status, "Requests", "outcome");
  if (TF_GetCode(status) != TF_OK) return fprintf(stderr, "%s\n", TF_Message(status)), 1;
  pthread_t threads[THREADS];
  for (int i = 0; i < THREADS; i++) pthread_create(&threads[i], NULL, serve, requests);
  for (int i = 0; i < THREADS; i++) pthread_join(threads[i], NULL);

  char report[64];
  long served = TFE_MonitoringCounterCellValue(TFE_MonitoringGetCellCounter1(requests, "served"));
  long refused = TFE_MonitoringCounterCellValue(TFE_MonitoringGetCellCounter1(requests, "refused"));
  TF_RegisterLogListener(listen);
  print_by_op(report, snprintf(report, sizeof report, "%ld served, %ld refused", served, refused), status);
  int failed = TF_GetCode(status) != TF_OK;
  TFE_MonitoringDeleteCounter1(requests);
  TF_DeleteStatus(status);
  return failed;
}
