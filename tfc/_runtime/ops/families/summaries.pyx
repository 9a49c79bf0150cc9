"""Writing summaries for TensorBoard. Each goes to the file at once, so max_queue and flush_millis have no effect."""

from libc.stdint cimport int64_t

from tfc._runtime.core.base cimport Arena, Mutex, Slice, arena_free, mutex_lock, mutex_unlock
from tfc._runtime.core.dtype cimport ALL_TYPES, REAL_TYPES
from tfc._runtime.core.file cimport File, file_close
from tfc._runtime.core.file_writing cimport file_finish, file_sync
from tfc._runtime.core.objects cimport OBJECT_SUMMARY_WRITER, Object, object_new, object_retain
from tfc._runtime.core.public_types cimport TF_FLOAT, TF_INVALID_ARGUMENT, TF_NOT_FOUND
from tfc._runtime.core.resources cimport resource_name_is_anonymous, resources_obtain
from tfc._runtime.core.shape cimport UNKNOWN, shape_size
from tfc._runtime.core.status cimport Status, status_fail
from tfc._runtime.core.tensor cimport tensor_int, tensor_string
from tfc._runtime.formats.event_file cimport event_file_add_scalar, event_file_add_tensor, event_file_create
from tfc._runtime.ops.context cimport attr_string, check_rank, input_shape, scalar_shapes, unknown_shapes
from tfc._runtime.ops.conversion cimport convert_numbers
from tfc._runtime.ops.handles cimport input_resource, output_resource
from tfc._runtime.ops.kernel cimport OP_READS_RESOURCE, OpContext
from tfc._runtime.ops.registry cimport define_op


cdef struct SummaryWriter:
    Object header
    Mutex lock
    bint is_open
    File file
    Arena paths


ctypedef bint (*WriterAction)(OpContext* ctx, SummaryWriter* writer) noexcept nogil


cdef void finalize(void* instance) noexcept nogil:
    cdef SummaryWriter* writer = <SummaryWriter*>instance
    if writer.is_open:
        file_close(&writer.file)
    arena_free(&writer.paths)


cdef void* new_writer(Slice name, Status* status) noexcept nogil:
    return object_new(sizeof(SummaryWriter), OBJECT_SUMMARY_WRITER, finalize, status)


cdef bint handle_compute(OpContext* ctx) noexcept nogil:
    cdef Slice name = attr_string(ctx, "shared_name")
    if resource_name_is_anonymous(name):
        return output_resource(ctx, new_writer(name, ctx.status))
    return output_resource(ctx, object_retain(resources_obtain(
        ctx.resources, OBJECT_SUMMARY_WRITER, attr_string(ctx, "container"), name, new_writer, ctx.status)))


cdef bint with_writer(OpContext* ctx, WriterAction action) noexcept nogil:
    cdef SummaryWriter* writer = <SummaryWriter*>input_resource(ctx, OBJECT_SUMMARY_WRITER, "a summary writer")
    cdef bint succeeded
    if writer == NULL:
        return False
    mutex_lock(&writer.lock)
    succeeded = action(ctx, writer)
    mutex_unlock(&writer.lock)
    return succeeded


cdef bint check_open(OpContext* ctx, const SummaryWriter* writer) noexcept nogil:
    return writer.is_open or status_fail(ctx.status, TF_NOT_FOUND,
                                         "the summary writer is closed, or CreateSummaryFileWriter has not run")


cdef bint create_shape(OpContext* ctx) noexcept nogil:
    return (check_rank(ctx, 1, 0, 0, "logdir") and check_rank(ctx, 2, 0, 0, "max_queue")
            and check_rank(ctx, 3, 0, 0, "flush_millis") and check_rank(ctx, 4, 0, 0, "filename_suffix"))


cdef bint open_log(OpContext* ctx, SummaryWriter* writer) noexcept nogil:
    if not writer.is_open:
        arena_free(&writer.paths)
        writer.is_open = event_file_create(&writer.file, tensor_string(ctx.inputs[1], 0),
                                           tensor_string(ctx.inputs[4], 0), &writer.paths, ctx.status)
    return writer.is_open


cdef bint create_compute(OpContext* ctx) noexcept nogil:
    return with_writer(ctx, open_log)


cdef bint scalar_summary_shape(OpContext* ctx) noexcept nogil:
    cdef int64_t size = shape_size(input_shape(ctx, 3))
    if size != UNKNOWN and size != 1:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "value must have one element, but has %ld", size)
    return check_rank(ctx, 1, 0, 0, "step") and check_rank(ctx, 2, 0, 0, "tag")


cdef bint add_scalar(OpContext* ctx, SummaryWriter* writer) noexcept nogil:
    cdef float value
    convert_numbers(ctx.inputs[3].dtype, ctx.inputs[3].data, TF_FLOAT, &value, 1)
    return check_open(ctx, writer) and event_file_add_scalar(&writer.file, tensor_int(ctx.inputs[1], 0),
                                                             tensor_string(ctx.inputs[2], 0), value, ctx.status)


cdef bint scalar_summary_compute(OpContext* ctx) noexcept nogil:
    return with_writer(ctx, add_scalar)


cdef bint tensor_summary_shape(OpContext* ctx) noexcept nogil:
    return (check_rank(ctx, 1, 0, 0, "step") and check_rank(ctx, 3, 0, 0, "tag")
            and check_rank(ctx, 4, 0, 0, "summary_metadata"))


cdef bint add_tensor(OpContext* ctx, SummaryWriter* writer) noexcept nogil:
    return check_open(ctx, writer) and event_file_add_tensor(
        &writer.file, tensor_int(ctx.inputs[1], 0), tensor_string(ctx.inputs[3], 0), ctx.inputs[2],
        tensor_string(ctx.inputs[4], 0), ctx.status)


cdef bint tensor_summary_compute(OpContext* ctx) noexcept nogil:
    return with_writer(ctx, add_tensor)


cdef bint sync_log(OpContext* ctx, SummaryWriter* writer) noexcept nogil:
    return check_open(ctx, writer) and file_sync(&writer.file, ctx.status)


cdef bint flush_compute(OpContext* ctx) noexcept nogil:
    return with_writer(ctx, sync_log)


cdef bint close_log(OpContext* ctx, SummaryWriter* writer) noexcept nogil:
    if not check_open(ctx, writer):
        return False
    writer.is_open = False
    return file_finish(&writer.file, file_sync(&writer.file, ctx.status), ctx.status)


cdef bint close_compute(OpContext* ctx) noexcept nogil:
    return with_writer(ctx, close_log)


cdef public void define_summary_ops() noexcept nogil:
    define_op("SummaryWriter", scalar_shapes, handle_compute, ALL_TYPES, OP_READS_RESOURCE)
    define_op("CreateSummaryFileWriter", create_shape, create_compute, ALL_TYPES, 0)
    define_op("WriteScalarSummary", scalar_summary_shape, scalar_summary_compute, REAL_TYPES, 0)
    define_op("WriteSummary", tensor_summary_shape, tensor_summary_compute, ALL_TYPES, 0)
    define_op("FlushSummaryWriter", unknown_shapes, flush_compute, ALL_TYPES, 0)
    define_op("CloseSummaryWriter", unknown_shapes, close_compute, ALL_TYPES, 0)
