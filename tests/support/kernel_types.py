"""The dtypes that TensorFlow's CPU kernels take."""

import numpy as np
import tensorflow as tf
from tensorflow.python.framework import kernels, op_def_registry

from support.values import ALL_DTYPES


def kernel_dtypes(op):
    """Those of ALL_DTYPES that both the op's attribute T and one of its kernels allow."""
    allowed = next(attr.allowed_values.list.type for attr in op_def_registry.get(op).attr if attr.name == "T")
    registered = {
        code
        for kernel in kernels.get_registered_kernels_for_op(op).kernel
        for constraint in kernel.constraint
        if kernel.device_type == "CPU" and not kernel.label and constraint.name == "T"
        for code in constraint.allowed_values.list.type
        if code in allowed or not allowed
    }
    dtypes = [dtype for dtype in map(np.dtype, ALL_DTYPES) if tf.as_dtype(dtype).as_datatype_enum in registered]
    assert dtypes, op
    return dtypes
