from tfc._runtime.core.public_types cimport TF_DataType


cdef extern from *:
    """
    static const struct { const char *name; size_t size; } DTYPES[] = {
      [0] = {"invalid", 0},
      [TF_FLOAT] = {"float32", 4}, [TF_DOUBLE] = {"float64", 8}, [TF_HALF] = {"float16", 2},
      [TF_BFLOAT16] = {"bfloat16", 2}, [TF_COMPLEX64] = {"complex64", 8}, [TF_COMPLEX128] = {"complex128", 16},
      [TF_INT8] = {"int8", 1}, [TF_INT16] = {"int16", 2}, [TF_INT32] = {"int32", 4}, [TF_INT64] = {"int64", 8},
      [TF_UINT8] = {"uint8", 1}, [TF_UINT16] = {"uint16", 2}, [TF_UINT32] = {"uint32", 4}, [TF_UINT64] = {"uint64", 8},
      [TF_QINT8] = {"qint8", 1}, [TF_QINT16] = {"qint16", 2}, [TF_QINT32] = {"qint32", 4},
      [TF_QUINT8] = {"quint8", 1}, [TF_QUINT16] = {"quint16", 2}, [TF_BOOL] = {"bool", 1},
      [TF_STRING] = {"string", sizeof(TF_TString)},
      [TF_RESOURCE] = {"resource", sizeof(void *)}, [TF_VARIANT] = {"variant", sizeof(void *)},
      [TF_FLOAT8_E5M2] = {"float8_e5m2", 1}, [TF_FLOAT8_E4M3FN] = {"float8_e4m3fn", 1},
      [TF_FLOAT8_E4M3FNUZ] = {"float8_e4m3fnuz", 1}, [TF_FLOAT8_E4M3B11FNUZ] = {"float8_e4m3b11fnuz", 1},
      [TF_FLOAT8_E5M2FNUZ] = {"float8_e5m2fnuz", 1}, [TF_FLOAT4_E2M1FN] = {"float4_e2m1fn", 1},
      [TF_INT4] = {"int4", 1}, [TF_UINT4] = {"uint4", 1}, [TF_INT2] = {"int2", 1}, [TF_UINT2] = {"uint2", 1},
    };
    #define DTYPE_ROW(dtype) DTYPES[(unsigned)(dtype) < sizeof DTYPES / sizeof *DTYPES ? (dtype) : 0]
    """
    ctypedef struct DTypeRow:
        const char* name
        size_t size
    DTypeRow DTYPE_ROW(TF_DataType dtype) nogil


cdef const char* dtype_name(TF_DataType dtype) noexcept nogil:
    return DTYPE_ROW(dtype).name


cdef size_t dtype_size(TF_DataType dtype) noexcept nogil:
    return DTYPE_ROW(dtype).size
