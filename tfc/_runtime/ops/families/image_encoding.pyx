"""Encoding images as JPEG and PNG files."""

from libc.stdint cimport INT32_MAX, int64_t

from tfc._runtime.core.base cimport (
    Slice, WireWriter, slice_is, wire_append, wire_writer, wire_writer_free, wire_written,
)
from tfc._runtime.core.dtype cimport ALL_TYPES, dtype_size
from tfc._runtime.core.public_types cimport TF_INTERNAL, TF_INVALID_ARGUMENT, CBool, TF_TString
from tfc._runtime.core.shape cimport MAX_RANK, UNKNOWN, Shape, shape_text
from tfc._runtime.core.status cimport status_fail
from tfc._runtime.core.tensor cimport Tensor, string_assign, tensor_element, tensor_int
from tfc._runtime.ops.context cimport (
    attr_int, attr_string, check_rank, input_shape, input_with_rank, merge_dim, scalar_shapes, set_output_shape,
)
from tfc._runtime.ops.image_codecs cimport (
    FORMAT_JPEG, FORMAT_PNG, Codec, CodecSink, EncodeOptions, Image, ImageFormat, codec_failure, codec_load, codec_sink,
)
from tfc._runtime.ops.kernel cimport OpContext
from tfc._runtime.ops.registry cimport define_op


cdef bint check_size(OpContext* ctx) noexcept nogil:
    """Also bounds the sides of an empty image, which a codec holds in 32 bits."""
    cdef const Shape* shape = input_shape(ctx, 0)
    if shape.rank == UNKNOWN or max(ctx.inputs[0].size, shape.dims[shape.rank - 3],
                                    shape.dims[shape.rank - 2]) < INT32_MAX:
        return True
    return status_fail(ctx.status, TF_INVALID_ARGUMENT, "an image of shape %s is too large to encode",
                       shape_text(shape).chars)


cdef bint check_range(OpContext* ctx, int64_t value, int least, int most, const char* what) noexcept nogil:
    return least <= value <= most or status_fail(ctx.status, TF_INVALID_ARGUMENT, "%s must be in [%d, %d], but is %ld",
                                                 what, least, most, value)


cdef bint encode_jpeg_shape(OpContext* ctx) noexcept nogil:
    cdef Slice format = attr_string(ctx, "format")
    cdef Shape image
    if not (input_with_rank(ctx, 0, 3, "image", &image) and check_size(ctx)
            and (ctx.input_count == 1 or check_rank(ctx, 1, 0, 0, "quality"))):
        return False
    if image.dims[2] not in (UNKNOWN, 1, 3):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "image must have 1 or 3 channels, but has %ld",
                           image.dims[2])
    return scalar_shapes(ctx) and (format.size == 0 or merge_dim(
        ctx, &image.dims[2], 3 if slice_is(format, "rgb") else 1, "the channels of the image and of the format"))


cdef bint encode_png_shape(OpContext* ctx) noexcept nogil:
    cdef Shape batch = input_shape(ctx, 0)[0]
    if not (check_range(ctx, attr_int(ctx, "compression"), -1, 9, "compression")
            and check_rank(ctx, 0, 3, MAX_RANK, "image") and check_size(ctx)):
        return False
    if batch.rank == UNKNOWN:
        return True
    cdef int64_t channels = batch.dims[batch.rank - 1]
    batch.rank -= 3
    return (channels == UNKNOWN or check_range(ctx, channels, 1, 4, "channels")) and set_output_shape(ctx, 0, &batch)


cdef CBool append_to_file(void* file, Slice bytes) noexcept nogil:
    wire_append(<WireWriter*>file, bytes)
    return not (<WireWriter*>file).out_of_memory


cdef bint encode_image(OpContext* ctx, const Codec* codec, const EncodeOptions* options, int64_t index) noexcept nogil:
    cdef const Tensor* images = ctx.inputs[0]
    cdef const int64_t* dims = &images.shape.dims[images.shape.rank - 3]
    cdef Image image = Image(height=dims[0], width=dims[1], channels=dims[2], bits=8 * dtype_size(images.dtype),
                             pixels=tensor_element(images, index * dims[0] * dims[1] * dims[2]))
    cdef WireWriter file = wire_writer()
    cdef CodecSink sink = codec_sink(&file)
    sink.append = append_to_file
    try:
        if not codec.encode(&image, options, &sink):
            return codec_failure(&sink, TF_INTERNAL, "encode the image", ctx.status)
        return string_assign(<TF_TString*>ctx.outputs[0].data + index, wire_written(&file), ctx.status)
    finally:
        wire_writer_free(&file)


cdef bint encode_images(OpContext* ctx, ImageFormat format, const EncodeOptions* options) noexcept nogil:
    cdef const Codec* codec = codec_load(format, ctx.status)
    cdef int64_t index
    for index in range(ctx.outputs[0].size):
        if codec == NULL or not encode_image(ctx, codec, options, index):
            return False
    return True


cdef EncodeOptions options_from_attrs(const OpContext* ctx) noexcept nogil:
    return EncodeOptions(
        compression=<int>attr_int(ctx, "compression"), quality=<int>attr_int(ctx, "quality"),
        x_density=<int>attr_int(ctx, "x_density"), y_density=<int>attr_int(ctx, "y_density"),
        progressive=attr_int(ctx, "progressive"), optimize_size=attr_int(ctx, "optimize_size"),
        chroma_downsampling=attr_int(ctx, "chroma_downsampling"),
        density_per_cm=slice_is(attr_string(ctx, "density_unit"), "cm"), xmp_metadata=attr_string(ctx, "xmp_metadata"))


cdef bint encode_jpeg_compute(OpContext* ctx) noexcept nogil:
    cdef EncodeOptions options = options_from_attrs(ctx)
    cdef int64_t quality = attr_int(ctx, "quality")
    if ctx.input_count == 2:  # EncodeJpegVariableQuality has no attributes, and takes the defaults of EncodeJpeg.
        quality = options.quality = <int>tensor_int(ctx.inputs[1], 0)
        options.chroma_downsampling = True
        options.x_density = options.y_density = 300
    return check_range(ctx, quality, 0, 100, "quality") and encode_images(ctx, FORMAT_JPEG, &options)


cdef bint encode_png_compute(OpContext* ctx) noexcept nogil:
    cdef EncodeOptions options = options_from_attrs(ctx)
    return encode_images(ctx, FORMAT_PNG, &options)


cdef public void define_image_encoding_ops() noexcept nogil:
    define_op("EncodeJpeg", encode_jpeg_shape, encode_jpeg_compute, ALL_TYPES, 0)
    define_op("EncodeJpegVariableQuality", encode_jpeg_shape, encode_jpeg_compute, ALL_TYPES, 0)
    define_op("EncodePng", encode_png_shape, encode_png_compute, ALL_TYPES, 0)
