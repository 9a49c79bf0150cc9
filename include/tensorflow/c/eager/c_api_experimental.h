/* More of the eager API: executors, cancellation, and closer access to ops and handles. In tfc it is as stable as the
 * rest. */
#ifndef TENSORFLOW_C_EAGER_C_API_EXPERIMENTAL_H_
#define TENSORFLOW_C_EAGER_C_API_EXPERIMENTAL_H_

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/c_api_macros.h"
#include "tensorflow/c/eager/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

/* ---- Executors ---- */

/* An asynchronous executor runs its ops in order on a thread of its own. After one fails, the queued ops, new ops and
 * every wait give its error, until that is cleared. In the child of a fork, ops that were still queued never run:
 * their handles give TF_ABORTED, and the executor takes new ops. */
typedef struct TFE_Executor TFE_Executor;

/* With a positive limit, TFE_Execute waits while that many ops are queued. Streaming concerns only remote workers. */
TF_CAPI_EXPORT extern TFE_Executor *TFE_NewExecutor(bool is_async, bool enable_streaming_enqueue,
                                                    int in_flight_nodes_limit);

/* Does not wait. Queued ops still run, and threads that use the executor go on doing so. */
TF_CAPI_EXPORT extern void TFE_DeleteExecutor(TFE_Executor *executor);
TF_CAPI_EXPORT extern bool TFE_ExecutorIsAsync(TFE_Executor *executor);

/* Returns when the ops queued so far have run and have dropped their inputs. */
TF_CAPI_EXPORT extern void TFE_ExecutorWaitForAllPendingNodes(TFE_Executor *executor, TF_Status *status);

/* Lets new ops run again. Handles that have failed stay so. */
TF_CAPI_EXPORT extern void TFE_ExecutorClearError(TFE_Executor *executor);

/* The executor of the calling thread's ops in this context. The caller deletes the one that it gets. */
TF_CAPI_EXPORT extern void TFE_ContextSetExecutorForThread(TFE_Context *ctx, TFE_Executor *executor);
TF_CAPI_EXPORT extern TFE_Executor *TFE_ContextGetExecutorForThread(TFE_Context *ctx);

/* Waits for the executors of all threads. Gives the first error among them, and clears all. */
TF_CAPI_EXPORT extern void TFE_ContextAsyncWait(TFE_Context *ctx, TF_Status *status);

/* ---- Cancellation ---- */

/* Any number of threads may share one. */
typedef struct TFE_CancellationManager TFE_CancellationManager;
typedef int64_t TFE_CancellationToken;

typedef struct TFE_CancelCallback {
  void (*callback)(void *context);
  void *context;
} TFE_CancelCallback;

TF_CAPI_EXPORT extern TFE_CancellationManager *TFE_NewCancellationManager(void);

/* Cancels first if any callback is still registered. */
TF_CAPI_EXPORT extern void TFE_DeleteCancellationManager(TFE_CancellationManager *manager);

/* The first call runs each registered callback on the calling thread. Meanwhile the manager is cancelling, and
 * afterwards it is cancelled. */
TF_CAPI_EXPORT extern void TFE_CancellationManagerStartCancel(TFE_CancellationManager *manager);
TF_CAPI_EXPORT extern bool TFE_CancellationManagerIsCancelling(TFE_CancellationManager *manager);
TF_CAPI_EXPORT extern bool TFE_CancellationManagerIsCancelled(TFE_CancellationManager *manager);

/* A new number under which to register one callback. */
TF_CAPI_EXPORT extern TFE_CancellationToken TFE_CancellationManagerGetToken(TFE_CancellationManager *manager);

/* These return false once cancelling has begun. The second then waits until the callbacks have run, so a callback must
 * use the third, which does not. */
TF_CAPI_EXPORT extern bool TFE_CancellationManagerRegisterCallback(TFE_CancellationManager *manager,
                                                                   TFE_CancellationToken token,
                                                                   const TFE_CancelCallback *c_callback,
                                                                   const char *callback_name);
TF_CAPI_EXPORT extern bool TFE_CancellationManagerDeregisterCallback(TFE_CancellationManager *manager,
                                                                     TFE_CancellationToken token);
TF_CAPI_EXPORT extern bool TFE_CancellationManagerTryDeregisterCallback(TFE_CancellationManager *manager,
                                                                        TFE_CancellationToken token);

/* Once cancelling has begun, a function gives TF_CANCELLED, before it starts or between two steps. A plain op
 * still runs. */
TF_CAPI_EXPORT extern void TFE_OpSetCancellationManager(TFE_Op *op, TFE_CancellationManager *cancellation_manager,
                                                        TF_Status *status);

/* ---- Ops ---- */

/* Makes the op like a new one of this type. The device may be NULL. On failure the op stays as it was. */
TF_CAPI_EXPORT extern void TFE_OpReset(TFE_Op *op_to_reset, const char *op_or_function_name,
                                       const char *raw_device_name, TF_Status *status);

/* Takes a serialized AttrValue. */
TF_CAPI_EXPORT extern void TFE_OpSetAttrValueProto(const TFE_Op *op, const char *attr_name, const void *proto,
                                                   size_t proto_len, TF_Status *status);

/* The attributes of an op, borrowed from it. */
typedef struct TFE_OpAttrs TFE_OpAttrs;
TF_CAPI_EXPORT extern const TFE_OpAttrs *TFE_OpGetAttrs(const TFE_Op *op);

/* Copies those that the op does not have yet. */
TF_CAPI_EXPORT extern void TFE_OpAddAttrs(TFE_Op *op, const TFE_OpAttrs *attrs);

/* As a NameAttrList, with the op's type for a name and with defaults filled in. */
TF_CAPI_EXPORT extern void TFE_OpAttrsSerialize(const TFE_OpAttrs *attrs, TF_Buffer *buf, TF_Status *status);

/* ---- Handles ---- */

/* As TF_AllocateTensor, of just the size that the shape needs. */
TF_CAPI_EXPORT extern TF_Tensor *TFE_AllocateHostTensor(TFE_Context *ctx, TF_DataType dtype, const int64_t *dims,
                                                        int num_dims, TF_Status *status);

/* As TFE_NewTensorHandle. */
TF_CAPI_EXPORT extern TFE_TensorHandle *TFE_NewTensorHandleFromTensor(TFE_Context *ctx, TF_Tensor *t,
                                                                      TF_Status *status);

/* Uses the memory as it is, at any alignment. The deallocator, if any, runs once: on the thread that drops the last
 * reference, or before a failure is returned. */
TF_CAPI_EXPORT extern TFE_TensorHandle *TFE_NewTensorHandleFromDeviceMemory(
    TFE_Context *ctx, const char *device_name, TF_DataType dtype, const int64_t *dims, int num_dims, void *data,
    size_t len, void (*deallocator)(void *data, size_t len, void *arg), void *deallocator_arg, TF_Status *status);

/* The data, which lasts as long as the handle, and its size in bytes. For a handle on a custom device, the first gives
 * the data that it was made with. */
TF_CAPI_EXPORT extern void *TFE_TensorHandleDevicePointer(TFE_TensorHandle *h, TF_Status *status);
TF_CAPI_EXPORT extern size_t TFE_TensorHandleDeviceMemorySize(TFE_TensorHandle *h, TF_Status *status);

/* The last two parts of the device's name, such as "CPU" and 0. */
TF_CAPI_EXPORT extern const char *TFE_TensorHandleDeviceType(TFE_TensorHandle *h, TF_Status *status);
TF_CAPI_EXPORT extern int TFE_TensorHandleDeviceID(TFE_TensorHandle *h, TF_Status *status);

/* Waits for the handle, and gives the error of its op, if any. */
TF_CAPI_EXPORT extern void TFE_TensorHandleGetStatus(TFE_TensorHandle *h, TF_Status *status);

/* ---- Logical CPUs and packed handles ---- */

/* Adds CPU:1 and so on, to make num_cpus, as device_count in a ConfigProto does. They share memory and cores, but each
 * has its own named variables. An op with a resource for an input runs on that resource's CPU. The prefix gives the
 * job, replica and task, and may be NULL. TF_INVALID_ARGUMENT if one of them exists. */
TF_CAPI_EXPORT extern void TFE_SetLogicalCpuDevices(TFE_Context *ctx, int num_cpus, const char *prefix,
                                                    TF_Status *status);

/* One handle, on a COMPOSITE device, for several of one dtype. An op reads the one that lies on its own CPU. A function
 * takes it only on a parallel device. If any of the handles lies on a custom device, that device packs them. */
TF_CAPI_EXPORT extern TFE_TensorHandle *TFE_CreatePackedTensorHandle(TFE_Context *ctx, TFE_TensorHandle **handles,
                                                                     int *num_handles, TF_Status *status);

/* ---- Custom devices ----
 *
 * In C, set each struct's version and zero the optional members; C++ does both. The methods run on the calling thread,
 * borrow the handles that they get, and give handles that the caller deletes. */

#define TFE_CUSTOM_DEVICE_VERSION 4

/* clang-format off */
typedef struct TFE_CustomDevice {
  int version
#ifdef __cplusplus
      = TFE_CUSTOM_DEVICE_VERSION
#endif
      ;
  TFE_TensorHandle *(*copy_tensor_to_device)(TFE_Context *context, TFE_TensorHandle *tensor, TF_Status *status,
                                             void *device_info);

  /* Also serves TFE_TensorHandleResolve, and ops that run on a CPU. */
  TFE_TensorHandle *(*copy_tensor_from_device)(TFE_Context *context, TFE_TensorHandle *tensor,
                                               const char *target_device_name, TF_Status *status, void *device_info);

  /* Gets ops that are placed on the device, ops whose first resource lies on it, and unplaced ops without a resource
   * that have an input on it. *num_outputs holds how many outputs the op has. Another number, a NULL or a wrong dtype
   * among them makes TFE_Execute give TF_INTERNAL. After a failure the outputs are ignored. */
  void (*execute)(const TFE_Op *op, int *num_outputs, TFE_TensorHandle **outputs, TF_Status *s, void *device_info);

  /* Called once: by TFE_DeleteContext, or if registering fails. Handles on the device may be deleted later. */
  void (*delete_device)(void *device_info);

  /* Optional, for TFE_CreatePackedTensorHandle, which otherwise gives TF_UNIMPLEMENTED. */
  TFE_TensorHandle *(*pack)(TFE_Context *context, TFE_TensorHandle **handles, int num_handles, TF_Status *s,
                            void *device_info)
#ifdef __cplusplus
      = nullptr
#endif
      ;

  /* Optional. Decides, in place of the rules about inputs above, whether an op with an input here runs here. */
  bool (*shall_pin_to_this_device)(const TFE_Op *op, TF_Status *s)
#ifdef __cplusplus
      = nullptr
#endif
      ;
} TFE_CustomDevice;

typedef struct TFE_CustomDeviceTensorHandleMethods {
  int version
#ifdef __cplusplus
      = TFE_CUSTOM_DEVICE_VERSION
#endif
      ;

  /* Called when the shape is first needed. -1 stands for an unknown rank or size. */
  int (*num_dims)(void *data, TF_Status *status);
  int64_t (*dim)(void *data, int dim_index, TF_Status *status);

  /* Called once: after the last reference to the handle is dropped, or if making it fails. */
  void (*deallocator)(void *data);

  /* Optional, and never called, since no function of the C API prints a handle. */
  TF_Buffer *(*summarize)(void *data, TF_Status *status)
#ifdef __cplusplus
      = nullptr
#endif
      ;
} TFE_CustomDeviceTensorHandle;
/* clang-format on */

/* The name is a full one, such as "/job:localhost/replica:0/task:0/device:CUSTOM:0". TF_ALREADY_EXISTS if any device
 * has it. */
TF_CAPI_EXPORT extern void TFE_RegisterCustomDevice(TFE_Context *ctx, TFE_CustomDevice device, const char *device_name,
                                                    void *device_info, TF_Status *status);

/* These two take the name that the device was registered with. */
TF_CAPI_EXPORT extern bool TFE_IsCustomDevice(TFE_Context *ctx, const char *device_name);
TF_CAPI_EXPORT extern TFE_TensorHandle *TFE_NewCustomDeviceTensorHandle(TFE_Context *ctx, const char *device_name,
                                                                        TF_DataType dtype, void *data,
                                                                        TFE_CustomDeviceTensorHandle methods,
                                                                        TF_Status *status);

/* ---- Contexts ---- */

/* A function of the context: as a serialized FunctionDef, or as a copy for the caller to delete. */
TF_CAPI_EXPORT extern void TFE_ContextGetFunctionDef(TFE_Context *ctx, const char *function_name, TF_Buffer *buf,
                                                     TF_Status *status);
TF_CAPI_EXPORT extern TF_Function *TFE_ContextGetFunction(TFE_Context *ctx, const char *name, TF_Status *status);

/* Leaves the buffer empty, since a function that came through the C API carries no stack traces. */
TF_CAPI_EXPORT extern void TFE_ContextGetGraphDebugInfo(TFE_Context *ctx, const char *function_name, TF_Buffer *buf,
                                                        TF_Status *status);

/* While enabled, the definition of each function that is executed by name is recorded, for
 * TFE_ContextExportRunMetadata. Disabling is TFE_ContextDisableRunMetadata. */
TF_CAPI_EXPORT extern void TFE_ContextEnableGraphCollection(TFE_Context *ctx);
TF_CAPI_EXPORT extern void TFE_ContextDisableGraphCollection(TFE_Context *ctx);

/* Whether an op that is placed on an absent device runs on the CPU. */
TF_CAPI_EXPORT extern void TFE_ContextSetSoftDevicePlacement(TFE_Context *ctx, unsigned char enable, TF_Status *status);

/* Whether each op is logged, provided that TFC_LOG is set. */
TF_CAPI_EXPORT extern void TFE_ContextSetLogDevicePlacement(TFE_Context *ctx, unsigned char enable, TF_Status *status);

/* The job, replica and task of this process, as text without a NUL. */
TF_CAPI_EXPORT extern void TFE_HostAddressSpace(TFE_Context *ctx, TF_Buffer *buf);

/* These choose among TensorFlow's own runtimes and compilers, and have no effect. The last leaves the buffer empty. */
TF_CAPI_EXPORT extern void TFE_ContextOptionsSetTfrt(TFE_ContextOptions *options, bool use_tfrt);
TF_CAPI_EXPORT extern void TFE_ContextSetRunEagerOpAsFunction(TFE_Context *ctx, unsigned char enable,
                                                              TF_Status *status);
TF_CAPI_EXPORT extern void TFE_ContextSetJitCompileRewrite(TFE_Context *ctx, unsigned char enable, TF_Status *status);
TF_CAPI_EXPORT extern void TFE_GetExecutedOpNames(TFE_Context *ctx, TF_Buffer *buf, TF_Status *status);

/* ---- Monitoring ----
 *
 * A metric has a cell for each combination of values of its labels, which is made when first asked for and lasts as
 * long as the metric. The digit in a name is the number of labels. A metric's name must be unique among those that
 * exist, else TF_ALREADY_EXISTS. Any thread may use any of these functions. A function without a status ignores NULL.
 */

typedef struct TFE_MonitoringCounterCell TFE_MonitoringCounterCell;
/* Counts up from 0. A negative step is ignored. */
TF_CAPI_EXPORT extern void TFE_MonitoringCounterCellIncrementBy(TFE_MonitoringCounterCell *cell, int64_t value);
TF_CAPI_EXPORT extern int64_t TFE_MonitoringCounterCellValue(TFE_MonitoringCounterCell *cell);

typedef struct TFE_MonitoringCounter0 TFE_MonitoringCounter0;
TF_CAPI_EXPORT extern TFE_MonitoringCounter0 *TFE_MonitoringNewCounter0(const char *name, TF_Status *status,
                                                                        const char *description);
TF_CAPI_EXPORT extern void TFE_MonitoringDeleteCounter0(TFE_MonitoringCounter0 *counter);
TF_CAPI_EXPORT extern TFE_MonitoringCounterCell *TFE_MonitoringGetCellCounter0(TFE_MonitoringCounter0 *counter);

typedef struct TFE_MonitoringCounter1 TFE_MonitoringCounter1;
TF_CAPI_EXPORT extern TFE_MonitoringCounter1 *TFE_MonitoringNewCounter1(const char *name, TF_Status *status,
                                                                        const char *description, const char *label1);
TF_CAPI_EXPORT extern void TFE_MonitoringDeleteCounter1(TFE_MonitoringCounter1 *counter);
TF_CAPI_EXPORT extern TFE_MonitoringCounterCell *TFE_MonitoringGetCellCounter1(TFE_MonitoringCounter1 *counter,
                                                                               const char *label1);

typedef struct TFE_MonitoringCounter2 TFE_MonitoringCounter2;
TF_CAPI_EXPORT extern TFE_MonitoringCounter2 *TFE_MonitoringNewCounter2(const char *name, TF_Status *status,
                                                                        const char *description, const char *label1,
                                                                        const char *label2);
TF_CAPI_EXPORT extern void TFE_MonitoringDeleteCounter2(TFE_MonitoringCounter2 *counter);
TF_CAPI_EXPORT extern TFE_MonitoringCounterCell *TFE_MonitoringGetCellCounter2(TFE_MonitoringCounter2 *counter,
                                                                               const char *label1, const char *label2);

typedef struct TFE_MonitoringIntGaugeCell TFE_MonitoringIntGaugeCell;
TF_CAPI_EXPORT extern void TFE_MonitoringIntGaugeCellSet(TFE_MonitoringIntGaugeCell *cell, int64_t value);
TF_CAPI_EXPORT extern int64_t TFE_MonitoringIntGaugeCellValue(TFE_MonitoringIntGaugeCell *cell);

typedef struct TFE_MonitoringIntGauge0 TFE_MonitoringIntGauge0;
TF_CAPI_EXPORT extern TFE_MonitoringIntGauge0 *TFE_MonitoringNewIntGauge0(const char *name, TF_Status *status,
                                                                          const char *description);
TF_CAPI_EXPORT extern void TFE_MonitoringDeleteIntGauge0(TFE_MonitoringIntGauge0 *gauge);
TF_CAPI_EXPORT extern TFE_MonitoringIntGaugeCell *TFE_MonitoringGetCellIntGauge0(TFE_MonitoringIntGauge0 *gauge);

typedef struct TFE_MonitoringIntGauge1 TFE_MonitoringIntGauge1;
TF_CAPI_EXPORT extern TFE_MonitoringIntGauge1 *TFE_MonitoringNewIntGauge1(const char *name, TF_Status *status,
                                                                          const char *description, const char *label1);
TF_CAPI_EXPORT extern void TFE_MonitoringDeleteIntGauge1(TFE_MonitoringIntGauge1 *gauge);
TF_CAPI_EXPORT extern TFE_MonitoringIntGaugeCell *TFE_MonitoringGetCellIntGauge1(TFE_MonitoringIntGauge1 *gauge,
                                                                                 const char *label1);

typedef struct TFE_MonitoringIntGauge2 TFE_MonitoringIntGauge2;
TF_CAPI_EXPORT extern TFE_MonitoringIntGauge2 *TFE_MonitoringNewIntGauge2(const char *name, TF_Status *status,
                                                                          const char *description, const char *label1,
                                                                          const char *label2);
TF_CAPI_EXPORT extern void TFE_MonitoringDeleteIntGauge2(TFE_MonitoringIntGauge2 *gauge);
TF_CAPI_EXPORT extern TFE_MonitoringIntGaugeCell *TFE_MonitoringGetCellIntGauge2(TFE_MonitoringIntGauge2 *gauge,
                                                                                 const char *label1,
                                                                                 const char *label2);

typedef struct TFE_MonitoringStringGaugeCell TFE_MonitoringStringGaugeCell;
/* The text is copied. It is read into an empty buffer, without a NUL. */
TF_CAPI_EXPORT extern void TFE_MonitoringStringGaugeCellSet(TFE_MonitoringStringGaugeCell *cell, const char *value);
TF_CAPI_EXPORT extern void TFE_MonitoringStringGaugeCellValue(TFE_MonitoringStringGaugeCell *cell, TF_Buffer *buf);

typedef struct TFE_MonitoringStringGauge0 TFE_MonitoringStringGauge0;
TF_CAPI_EXPORT extern TFE_MonitoringStringGauge0 *TFE_MonitoringNewStringGauge0(const char *name, TF_Status *status,
                                                                                const char *description);
TF_CAPI_EXPORT extern void TFE_MonitoringDeleteStringGauge0(TFE_MonitoringStringGauge0 *gauge);
TF_CAPI_EXPORT extern TFE_MonitoringStringGaugeCell *TFE_MonitoringGetCellStringGauge0(
    TFE_MonitoringStringGauge0 *gauge);

typedef struct TFE_MonitoringStringGauge1 TFE_MonitoringStringGauge1;
TF_CAPI_EXPORT extern TFE_MonitoringStringGauge1 *TFE_MonitoringNewStringGauge1(const char *name, TF_Status *status,
                                                                                const char *description,
                                                                                const char *label1);
TF_CAPI_EXPORT extern void TFE_MonitoringDeleteStringGauge1(TFE_MonitoringStringGauge1 *gauge);
TF_CAPI_EXPORT extern TFE_MonitoringStringGaugeCell *TFE_MonitoringGetCellStringGauge1(
    TFE_MonitoringStringGauge1 *gauge, const char *label1);

typedef struct TFE_MonitoringStringGauge2 TFE_MonitoringStringGauge2;
TF_CAPI_EXPORT extern TFE_MonitoringStringGauge2 *TFE_MonitoringNewStringGauge2(const char *name, TF_Status *status,
                                                                                const char *description,
                                                                                const char *label1, const char *label2);
TF_CAPI_EXPORT extern void TFE_MonitoringDeleteStringGauge2(TFE_MonitoringStringGauge2 *gauge);
TF_CAPI_EXPORT extern TFE_MonitoringStringGaugeCell *TFE_MonitoringGetCellStringGauge2(
    TFE_MonitoringStringGauge2 *gauge, const char *label1, const char *label2);

typedef struct TFE_MonitoringStringGauge3 TFE_MonitoringStringGauge3;
TF_CAPI_EXPORT extern TFE_MonitoringStringGauge3 *TFE_MonitoringNewStringGauge3(const char *name, TF_Status *status,
                                                                                const char *description,
                                                                                const char *label1, const char *label2,
                                                                                const char *label3);
TF_CAPI_EXPORT extern void TFE_MonitoringDeleteStringGauge3(TFE_MonitoringStringGauge3 *gauge);
TF_CAPI_EXPORT extern TFE_MonitoringStringGaugeCell *TFE_MonitoringGetCellStringGauge3(
    TFE_MonitoringStringGauge3 *gauge, const char *label1, const char *label2, const char *label3);

typedef struct TFE_MonitoringStringGauge4 TFE_MonitoringStringGauge4;
TF_CAPI_EXPORT extern TFE_MonitoringStringGauge4 *TFE_MonitoringNewStringGauge4(const char *name, TF_Status *status,
                                                                                const char *description,
                                                                                const char *label1, const char *label2,
                                                                                const char *label3, const char *label4);
TF_CAPI_EXPORT extern void TFE_MonitoringDeleteStringGauge4(TFE_MonitoringStringGauge4 *gauge);
TF_CAPI_EXPORT extern TFE_MonitoringStringGaugeCell *TFE_MonitoringGetCellStringGauge4(
    TFE_MonitoringStringGauge4 *gauge, const char *label1, const char *label2, const char *label3, const char *label4);

typedef struct TFE_MonitoringBoolGaugeCell TFE_MonitoringBoolGaugeCell;
TF_CAPI_EXPORT extern void TFE_MonitoringBoolGaugeCellSet(TFE_MonitoringBoolGaugeCell *cell, bool value);
TF_CAPI_EXPORT extern bool TFE_MonitoringBoolGaugeCellValue(TFE_MonitoringBoolGaugeCell *cell);

typedef struct TFE_MonitoringBoolGauge0 TFE_MonitoringBoolGauge0;
TF_CAPI_EXPORT extern TFE_MonitoringBoolGauge0 *TFE_MonitoringNewBoolGauge0(const char *name, TF_Status *status,
                                                                            const char *description);
TF_CAPI_EXPORT extern void TFE_MonitoringDeleteBoolGauge0(TFE_MonitoringBoolGauge0 *gauge);
TF_CAPI_EXPORT extern TFE_MonitoringBoolGaugeCell *TFE_MonitoringGetCellBoolGauge0(TFE_MonitoringBoolGauge0 *gauge);

typedef struct TFE_MonitoringBoolGauge1 TFE_MonitoringBoolGauge1;
TF_CAPI_EXPORT extern TFE_MonitoringBoolGauge1 *TFE_MonitoringNewBoolGauge1(const char *name, TF_Status *status,
                                                                            const char *description,
                                                                            const char *label1);
TF_CAPI_EXPORT extern void TFE_MonitoringDeleteBoolGauge1(TFE_MonitoringBoolGauge1 *gauge);
TF_CAPI_EXPORT extern TFE_MonitoringBoolGaugeCell *TFE_MonitoringGetCellBoolGauge1(TFE_MonitoringBoolGauge1 *gauge,
                                                                                   const char *label1);

typedef struct TFE_MonitoringBoolGauge2 TFE_MonitoringBoolGauge2;
TF_CAPI_EXPORT extern TFE_MonitoringBoolGauge2 *TFE_MonitoringNewBoolGauge2(const char *name, TF_Status *status,
                                                                            const char *description, const char *label1,
                                                                            const char *label2);
TF_CAPI_EXPORT extern void TFE_MonitoringDeleteBoolGauge2(TFE_MonitoringBoolGauge2 *gauge);
TF_CAPI_EXPORT extern TFE_MonitoringBoolGaugeCell *TFE_MonitoringGetCellBoolGauge2(TFE_MonitoringBoolGauge2 *gauge,
                                                                                   const char *label1,
                                                                                   const char *label2);

typedef struct TFE_MonitoringSamplerCell TFE_MonitoringSamplerCell;
/* The samples are read into an empty buffer, as a serialized HistogramProto. */
TF_CAPI_EXPORT extern void TFE_MonitoringSamplerCellAdd(TFE_MonitoringSamplerCell *cell, double value);
TF_CAPI_EXPORT extern void TFE_MonitoringSamplerCellValue(TFE_MonitoringSamplerCell *cell, TF_Buffer *buf);

/* Buckets that end at scale, scale * growth_factor and so on, and one more for the rest. A sampler copies them, and
 * refuses limits that do not rise. */
typedef struct TFE_MonitoringBuckets TFE_MonitoringBuckets;
TF_CAPI_EXPORT extern TFE_MonitoringBuckets *TFE_MonitoringNewExponentialBuckets(double scale, double growth_factor,
                                                                                 int bucket_count);
TF_CAPI_EXPORT extern void TFE_MonitoringDeleteBuckets(TFE_MonitoringBuckets *buckets);

typedef struct TFE_MonitoringSampler0 TFE_MonitoringSampler0;
TF_CAPI_EXPORT extern TFE_MonitoringSampler0 *TFE_MonitoringNewSampler0(const char *name,
                                                                        TFE_MonitoringBuckets *buckets,
                                                                        TF_Status *status, const char *description);
TF_CAPI_EXPORT extern void TFE_MonitoringDeleteSampler0(TFE_MonitoringSampler0 *sampler);
TF_CAPI_EXPORT extern TFE_MonitoringSamplerCell *TFE_MonitoringGetCellSampler0(TFE_MonitoringSampler0 *sampler);

typedef struct TFE_MonitoringSampler1 TFE_MonitoringSampler1;
TF_CAPI_EXPORT extern TFE_MonitoringSampler1 *TFE_MonitoringNewSampler1(const char *name,
                                                                        TFE_MonitoringBuckets *buckets,
                                                                        TF_Status *status, const char *description,
                                                                        const char *label1);
TF_CAPI_EXPORT extern void TFE_MonitoringDeleteSampler1(TFE_MonitoringSampler1 *sampler);
TF_CAPI_EXPORT extern TFE_MonitoringSamplerCell *TFE_MonitoringGetCellSampler1(TFE_MonitoringSampler1 *sampler,
                                                                               const char *label1);

typedef struct TFE_MonitoringSampler2 TFE_MonitoringSampler2;
TF_CAPI_EXPORT extern TFE_MonitoringSampler2 *TFE_MonitoringNewSampler2(const char *name,
                                                                        TFE_MonitoringBuckets *buckets,
                                                                        TF_Status *status, const char *description,
                                                                        const char *label1, const char *label2);
TF_CAPI_EXPORT extern void TFE_MonitoringDeleteSampler2(TFE_MonitoringSampler2 *sampler);
TF_CAPI_EXPORT extern TFE_MonitoringSamplerCell *TFE_MonitoringGetCellSampler2(TFE_MonitoringSampler2 *sampler,
                                                                               const char *label1, const char *label2);

/* ---- Clusters ----
 *
 * tfc runs in one process, so these give TF_UNIMPLEMENTED, write nothing else, and return 0 or false. */

TF_CAPI_EXPORT extern void TFE_ContextSetServerDefWithTimeout(TFE_Context *ctx, int keep_alive_secs, const void *proto,
                                                              size_t proto_len, int64_t init_timeout_in_ms,
                                                              TF_Status *status, bool clear_existing_contexts);
TF_CAPI_EXPORT extern void TFE_ContextSetServerDefWithTimeoutAndRetries(TFE_Context *ctx, int keep_alive_secs,
                                                                        const void *proto, size_t proto_len,
                                                                        int64_t init_timeout_in_ms, int retries,
                                                                        TF_Status *status,
                                                                        bool clear_existing_contexts);
TF_CAPI_EXPORT extern void TFE_ContextUpdateServerDef(TFE_Context *ctx, int keep_alive_secs, const void *proto,
                                                      size_t proto_len, TF_Status *status);
TF_CAPI_EXPORT extern void TFE_ContextUpdateServerDefWithTimeout(TFE_Context *ctx, int keep_alive_secs,
                                                                 const void *proto, size_t proto_len,
                                                                 int64_t init_timeout_in_ms, TF_Status *status);
TF_CAPI_EXPORT extern void TFE_InitializeLocalOnlyContext(TFE_Context *ctx, int keep_alive_secs, const void *proto,
                                                          size_t proto_len, TF_Status *status);
TF_CAPI_EXPORT extern bool TFE_ContextCheckAlive(TFE_Context *ctx, const char *worker_name, TF_Status *status);
TF_CAPI_EXPORT extern uint64_t TFE_GetContextId(TFE_Context *ctx);
TF_CAPI_EXPORT extern void TFE_InsertConfigKeyValue(TFE_Context *ctx, const char *key, const char *value,
                                                    TF_Status *status);
TF_CAPI_EXPORT extern void TFE_GetConfigKeyValue(TFE_Context *ctx, const char *key, int64_t timeout_in_ms,
                                                 TF_Buffer *value_buf, TF_Status *status);
TF_CAPI_EXPORT extern void TFE_DeleteConfigKeyValue(TFE_Context *ctx, const char *key, TF_Status *status);
TF_CAPI_EXPORT extern void TFE_ReportErrorToCluster(TFE_Context *ctx, int error_code, const char *error_message,
                                                    TF_Status *status);
TF_CAPI_EXPORT extern void TFE_WaitAtBarrier(TFE_Context *ctx, const char *barrier_id, int64_t barrier_timeout_in_ms,
                                             TF_Status *status);

/* TensorFlow takes the buffer as a C++ reference, which is passed just as a pointer is. */
#ifdef __cplusplus
TF_CAPI_EXPORT extern void TFE_GetTaskStates(TFE_Context *ctx, const TF_Buffer &tasks, void *states, TF_Status *status);
#endif
#ifndef __cplusplus
TF_CAPI_EXPORT extern void TFE_GetTaskStates(TFE_Context *ctx, const TF_Buffer *tasks, void *states, TF_Status *status);
#endif

#ifdef __cplusplus
}
#endif

#endif /* TENSORFLOW_C_EAGER_C_API_EXPERIMENTAL_H_ */
