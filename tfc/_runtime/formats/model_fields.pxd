# More of the field numbers of SavedModel and its parts.

cdef enum:
    MODEL_SCHEMA_VERSION = 1
    MODEL_META_GRAPH = 2

cdef enum:
    META_GRAPH_INFO = 1
    META_GRAPH_GRAPH_DEF = 2
    META_GRAPH_SAVER = 3
    META_GRAPH_COLLECTION = 4
    META_GRAPH_ASSET = 6
    META_GRAPH_MESSAGES = 0b1111110  # All of the above and the signatures, as a bit mask.

cdef enum:
    INFO_TAG = 4  # Of a MetaInfoDef.
    SIGNATURE_METHOD = 3

cdef enum:
    INFO_DTYPE = 2  # Of a TensorInfo.
    INFO_SHAPE = 3

cdef enum:
    SAVER_FILENAME_TENSOR = 1
    SAVER_SAVE_TENSOR = 2
    SAVER_RESTORE_OP = 3
    SAVER_VERSION = 7
