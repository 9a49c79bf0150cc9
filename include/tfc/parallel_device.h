/* A custom device that runs each op on several logical CPUs at once. docs/extending.md has an example. */
#ifndef TFC_PARALLEL_DEVICE_H_
#define TFC_PARALLEL_DEVICE_H_

#include "tensorflow/c/c_api.h"
#include "tensorflow/c/eager/c_api.h"

#ifdef __cplusplus
extern "C" {
#endif

/* The device's name is a full one, as for TFE_RegisterCustomDevice. Its components are distinct CPUs, such as "CPU:1".
 * Those that the context lacks are added to it.
 *
 * A tensor on the device has one part for each component. An op or a function runs once for each, on that component's
 * own thread, and TFE_Execute returns when all these replicas have ended, whatever the executor. An input that is not
 * on the device goes to every replica. CollectiveReduce and CollectiveReduceV2 combine the replicas' values. If a
 * replica fails, the others are cancelled, and its error is the op's.
 *
 * A rank or a size in which the parts differ is -1. Resolving a tensor of several parts, or copying it off the device,
 * gives TF_UNIMPLEMENTED. The device goes on working in the child of a fork. TFE_DeleteContext joins its threads. */
TF_CAPI_EXPORT extern void TFC_RegisterParallelDevice(TFE_Context *ctx, const char *device_name,
                                                      const char *const *components, int num_components,
                                                      TF_Status *status);

/* A tensor on the device, from one part for each component, all of one dtype. The same as executing
 * TPUReplicatedInput there. */
TF_CAPI_EXPORT extern TFE_TensorHandle *TFC_ParallelDevicePack(TFE_Context *ctx, const char *device_name,
                                                               TFE_TensorHandle *const *parts, int num_parts,
                                                               TF_Status *status);

/* The reverse, as by TPUReplicatedOutput. The caller deletes the parts, which are NULL after a failure. */
TF_CAPI_EXPORT extern void TFC_ParallelDeviceUnpack(TFE_Context *ctx, const char *device_name, TFE_TensorHandle *handle,
                                                    TFE_TensorHandle **parts, int num_parts, TF_Status *status);

/* The device, of any kind, for the calling thread's ops that name none. NULL or "" unsets it. It does not apply to ops
 * that a custom device executes itself. The second gives a full name, which lasts as long as the context, or "". */
TF_CAPI_EXPORT extern void TFC_ContextSetDeviceForThread(TFE_Context *ctx, const char *device_name, TF_Status *status);
TF_CAPI_EXPORT extern const char *TFC_ContextGetDeviceForThread(TFE_Context *ctx, TF_Status *status);

#ifdef __cplusplus
}
#endif

#endif /* TFC_PARALLEL_DEVICE_H_ */
