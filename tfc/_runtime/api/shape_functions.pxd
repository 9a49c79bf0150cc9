from tfc._runtime.ops.kernel cimport OpContext


cdef struct ShapeInference "TF_ShapeInferenceContext":
    OpContext* op
