"""Ops that read and write whole files."""

from tfc._runtime.core.base cimport Arena, Slice, arena_empty, arena_free, memory_free, slice_make, slice_of
from tfc._runtime.core.dtype cimport ALL_TYPES
from tfc._runtime.core.file cimport File, file_read_whole, path_join
from tfc._runtime.core.file_writing cimport file_append, file_create, file_finish
from tfc._runtime.core.folders cimport folders_create_above
from tfc._runtime.core.tensor cimport tensor_string
from tfc._runtime.ops.context cimport check_rank, scalar_shapes
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.registry cimport define_op
from tfc._runtime.ops.string_elements cimport string_store_bytes


cdef const char* input_path(OpContext* ctx, Arena* arena) noexcept nogil:
    return path_join(tensor_string(ctx.inputs[0], 0), "", slice_of(""), arena, ctx.status)


cdef bint file_shape(OpContext* ctx) noexcept nogil:
    return (check_rank(ctx, 0, 0, 0, "filename") and (ctx.input_count == 1 or check_rank(ctx, 1, 0, 0, "contents"))
            and scalar_shapes(ctx))


cdef bint read_file_compute(OpContext* ctx) noexcept nogil:
    cdef Arena scratch = arena_empty()
    cdef const char* path = input_path(ctx, &scratch)
    cdef Slice contents = slice_make(NULL, 0)
    try:
        return (path != NULL and file_read_whole(path, &contents, ctx.status)
                and string_store_bytes(&ctx.outputs[0], 0, contents, ctx.status))
    finally:
        memory_free(<void*>contents.data)
        arena_free(&scratch)


cdef bint write_file_compute(OpContext* ctx) noexcept nogil:
    cdef Arena scratch = arena_empty()
    cdef const char* path = input_path(ctx, &scratch)
    cdef File file
    try:
        return (path != NULL and folders_create_above(path, &scratch, ctx.status)
                and file_create(&file, path, ctx.status)
                and file_finish(&file, file_append(&file, tensor_string(ctx.inputs[1], 0), ctx.status), ctx.status))
    finally:
        arena_free(&scratch)


cdef public void define_file_ops() noexcept nogil:
    define_op("ReadFile", file_shape, read_file_compute, ALL_TYPES, 0)
    define_op("WriteFile", file_shape, write_file_compute, ALL_TYPES, 0)
