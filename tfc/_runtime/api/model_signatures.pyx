from libc.stdint cimport int64_t

from tfc._runtime.api.support cimport begin_call
from tfc._runtime.core.named_list cimport named_list_get
from tfc._runtime.core.public_types cimport CBool, TF_DataType
from tfc._runtime.core.shape cimport UNKNOWN
from tfc._runtime.core.status cimport Status
from tfc._runtime.graph.graph cimport TF_Output
from tfc._runtime.model.signatures cimport ModelSignature, TensorSpec, tensor_spec_check_usable


cdef public const char* TFC_SignatureKey(const ModelSignature* signature) noexcept nogil:
    return <const char*>NULL if signature == NULL else signature.key


cdef public int TFC_SignatureNumInputs(const ModelSignature* signature) noexcept nogil:
    return 0 if signature == NULL else signature.inputs.count


cdef public int TFC_SignatureNumOutputs(const ModelSignature* signature) noexcept nogil:
    return 0 if signature == NULL else signature.outputs.count


cdef public const TensorSpec* TFC_SignatureInput(const ModelSignature* signature, int index,
                                                 Status* status) noexcept nogil:
    if not begin_call(signature, "the signature", status):
        return NULL
    return <const TensorSpec*>named_list_get(&signature.inputs, index, "input", status)


cdef public const TensorSpec* TFC_SignatureOutput(const ModelSignature* signature, int index,
                                                  Status* status) noexcept nogil:
    if not begin_call(signature, "the signature", status):
        return NULL
    return <const TensorSpec*>named_list_get(&signature.outputs, index, "output", status)


cdef public const char* TFC_TensorSpecName(const TensorSpec* spec) noexcept nogil:
    return <const char*>NULL if spec == NULL else spec.name


cdef public TF_DataType TFC_TensorSpecType(const TensorSpec* spec) noexcept nogil:
    return <TF_DataType>0 if spec == NULL else spec.dtype


cdef public int TFC_TensorSpecNumDims(const TensorSpec* spec) noexcept nogil:
    return UNKNOWN if spec == NULL else spec.shape.rank


cdef public int64_t TFC_TensorSpecDim(const TensorSpec* spec, int dim_index) noexcept nogil:
    return spec.shape.dims[dim_index] if 0 <= dim_index < TFC_TensorSpecNumDims(spec) else UNKNOWN


cdef public CBool TFC_TensorSpecHasDefault(const TensorSpec* spec) noexcept nogil:
    return spec != NULL and spec.has_default


cdef public CBool TFC_TensorSpecIsComposite(const TensorSpec* spec) noexcept nogil:
    return spec != NULL and spec.is_composite


cdef public TF_Output TFC_TensorSpecGraphOutput(const TensorSpec* spec, Status* status) noexcept nogil:
    if begin_call(spec, "the tensor spec", status) and tensor_spec_check_usable(spec, status):
        return spec.output
    return TF_Output(NULL, 0)
