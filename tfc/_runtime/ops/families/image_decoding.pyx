"""Decoding image files, whose first bytes tell their format."""

from libc.stdint cimport int64_t, uint16_t, uint8_t
from libc.string cimport memcmp, strlen

from tfc._runtime.core.base cimport Slice, slice_is
from tfc._runtime.core.dtype cimport ALL_TYPES, dtype_size
from tfc._runtime.core.public_types cimport TF_FLOAT, TF_INVALID_ARGUMENT, TF_UINT16, TF_UINT8, TF_UNIMPLEMENTED, CBool
from tfc._runtime.core.shape cimport UNKNOWN, Shape, shape_of_rank, shape_of_vector
from tfc._runtime.core.status cimport Status, either, status_fail
from tfc._runtime.core.tensor cimport Tensor, tensor_set_int, tensor_string
from tfc._runtime.formats.bmp cimport Bmp, bmp_parse, bmp_read_pixels
from tfc._runtime.formats.gif cimport Gif, gif_parse, gif_read_pixels
from tfc._runtime.ops.context cimport (
    allocate_output, attr_float, attr_int, attr_named, attr_string, check_rank, set_output_shape,
)
from tfc._runtime.ops.image_codecs cimport (
    FORMAT_BMP, FORMAT_GIF, FORMAT_JPEG, FORMAT_PNG, Codec, CodecSink, DecodeOptions, Image, ImageFormat, codec_failure,
    codec_load, codec_sink,
)
from tfc._runtime.ops.kernel cimport OP_OWN_OUTPUTS, OpContext, OpFunction
from tfc._runtime.ops.registry cimport define_op


# An op's variant: the formats that it takes, and whether its output always has an axis of frames.
cdef enum:
    ALL_BUT_BMP = 1 << FORMAT_JPEG | 1 << FORMAT_PNG | 1 << FORMAT_GIF
    BMP_ONLY = 1 << FORMAT_BMP
    GIVES_FRAMES = 1 << 8


cdef bint decode_shape(OpContext* ctx) noexcept nogil:
    cdef Shape image = shape_of_rank(3)
    cdef int64_t channels = attr_int(ctx, "channels")
    if channels not in (0, 1, 3, 4):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "channels must be 0, 1, 3 or 4, but is %ld", channels)
    image.dims[2] = channels if channels else UNKNOWN
    if not attr_int(ctx, "expand_animations"):  # With it, TensorFlow promises no rank.
        set_output_shape(ctx, 0, &image)
    return check_rank(ctx, 0, 0, 0, "contents")


cdef bint decode_gif_shape(OpContext* ctx) noexcept nogil:
    ctx.outputs[0].shape = shape_of_rank(4)
    ctx.outputs[0].shape.dims[3] = 3
    return check_rank(ctx, 0, 0, 0, "contents")


cdef bint decode_jpeg_shape(OpContext* ctx) noexcept nogil:
    cdef Slice method = attr_string(ctx, "dct_method")
    cdef int64_t ratio = attr_int(ctx, "ratio")
    if ratio not in (1, 2, 4, 8):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "ratio must be 1, 2, 4 or 8, but is %ld", ratio)
    if not (method.size == 0 or slice_is(method, "INTEGER_FAST") or slice_is(method, "INTEGER_ACCURATE")):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "dct_method must be INTEGER_FAST or INTEGER_ACCURATE")
    return decode_shape(ctx)


cdef bint has_at(Slice file, size_t offset, const char* text) noexcept nogil:
    return file.size >= offset + strlen(text) and memcmp(file.data + offset, text, strlen(text)) == 0


cdef bint find_format(Slice file, ImageFormat* format, Status* status) noexcept nogil:
    cdef const char* unsupported = NULL
    if has_at(file, 0, b"\xff\xd8\xff"):
        format[0] = FORMAT_JPEG
    elif has_at(file, 0, b"\x89PNG\r\n\x1a\n"):
        format[0] = FORMAT_PNG
    elif has_at(file, 0, "BM"):
        format[0] = FORMAT_BMP
    elif has_at(file, 0, "GIF8"):
        format[0] = FORMAT_GIF
    elif has_at(file, 0, "RIFF") and has_at(file, 8, "WEBP"):
        unsupported = "WebP"
    elif has_at(file, 0, b"\xff\n") or has_at(file, 4, "JXL "):
        unsupported = "JPEG XL"
    else:
        return status_fail(status, TF_INVALID_ARGUMENT, "contents of %zu bytes are in no known image format", file.size)
    return unsupported == NULL or status_fail(status, TF_UNIMPLEMENTED,
                                              "tfc decodes JPEG, PNG, GIF and BMP, but not %s", unsupported)


cdef bint allocate_frames(OpContext* ctx, bint has_frame_axis, int64_t frames, Image* image) noexcept nogil:
    """The samples go to the start of the output, whose type may be wider than theirs."""
    cdef Shape shape = shape_of_rank(4 if has_frame_axis else 3)
    shape.dims[0] = frames
    shape.dims[shape.rank - 3] = image.height
    shape.dims[shape.rank - 2] = image.width
    shape.dims[shape.rank - 1] = image.channels
    if not allocate_output(ctx, 0, &shape):
        return False
    image.pixels = ctx.outputs[0].data
    return True


cdef CBool allocate_image(void* target, Image* image) noexcept nogil:
    cdef OpContext* ctx = <OpContext*>target
    return allocate_frames(ctx, ctx.kernel.variant & GIVES_FRAMES, 1, image)


cdef bint decode_gif(OpContext* ctx, Slice file, Image* image) noexcept nogil:
    cdef bint has_frame_axis = ctx.kernel.variant & GIVES_FRAMES or attr_int(ctx, "expand_animations") != 0
    cdef Gif gif
    if attr_int(ctx, "channels") not in (0, 3):
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "channels must be 0 or 3 for a GIF")
    if not gif_parse(file, &gif, ctx.status):
        return False
    if gif.frames > 1 and not has_frame_axis:
        if attr_named(ctx, "expand_animations").count == 0:
            return status_fail(ctx.status, TF_INVALID_ARGUMENT,
                               "the contents are a GIF of %ld frames, so they need DecodeGif or DecodeImage",
                               gif.frames)
        gif.frames = 1
    image[0] = Image(height=gif.height, width=gif.width, channels=3, bits=8, pixels=NULL)
    return (allocate_frames(ctx, has_frame_axis, gif.frames, image)
            and gif_read_pixels(&gif, <uint8_t*>image.pixels, ctx.status))


cdef bint decode_bmp(OpContext* ctx, Slice file, Image* image) noexcept nogil:
    cdef int64_t channels = attr_int(ctx, "channels")
    cdef Bmp bmp
    if channels == 1:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "channels must be 0, 3 or 4 for a BMP")
    if not bmp_parse(file, &bmp, ctx.status):
        return False
    image[0] = Image(height=bmp.height, width=bmp.width, channels=channels or bmp.channels, bits=8, pixels=NULL)
    if not allocate_image(ctx, image):
        return False
    bmp_read_pixels(&bmp, image.channels, <uint8_t*>image.pixels)
    return True


cdef bint decode_by_codec(OpContext* ctx, ImageFormat format, Slice file, Image* image) noexcept nogil:
    cdef bint has_jpeg_attrs = attr_int(ctx, "ratio") != 0
    cdef DecodeOptions options = DecodeOptions(
        channels=<int>attr_int(ctx, "channels"), keeps_16_bits=ctx.outputs[0].dtype != TF_UINT8,
        ratio=<int>attr_int(ctx, "ratio") if has_jpeg_attrs else 1,
        fancy_upscaling=attr_int(ctx, "fancy_upscaling") != 0 or not has_jpeg_attrs,
        accurate_dct=slice_is(attr_string(ctx, "dct_method"), "INTEGER_ACCURATE"),
        recovers_truncated=attr_int(ctx, "try_recover_truncated"),
        acceptable_fraction=attr_float(ctx, "acceptable_fraction") if has_jpeg_attrs else 1)
    cdef CodecSink sink = codec_sink(ctx)
    if ctx.kernel.variant & GIVES_FRAMES:
        options.channels = 3
    if format == FORMAT_JPEG and options.channels == 4:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "channels must be 0, 1 or 3 for a JPEG")
    cdef const Codec* codec = codec_load(format, ctx.status)
    sink.allocate = allocate_image
    return codec != NULL and (codec.decode(file, &options, image, &sink) or codec_failure(
        &sink, TF_INVALID_ARGUMENT, either(format == FORMAT_JPEG, "decode the JPEG", "decode the PNG"), ctx.status))


cdef void widen_samples(Tensor* output, int bits, ImageFormat format) noexcept nogil:
    """In place, so from the end. TensorFlow takes a PNG's bytes to the full 16 bits, and only shifts the others."""
    cdef bint is_png = format == FORMAT_PNG
    cdef float unit = <float>(1.0 / (65535 if is_png else 255))
    cdef int factor = 1 if bits == 16 else 257 if is_png else 256 if output.dtype == TF_UINT16 else 1
    cdef uint16_t sample
    cdef int64_t i
    for i in range(output.size - 1, -1, -1):
        sample = factor * ((<uint16_t*>output.data)[i] if bits == 16 else (<uint8_t*>output.data)[i])
        if output.dtype == TF_FLOAT:
            (<float*>output.data)[i] = sample * unit
        else:
            (<uint16_t*>output.data)[i] = sample


cdef bint decode_compute(OpContext* ctx) noexcept nogil:
    cdef Slice file = tensor_string(ctx.inputs[0], 0)
    cdef ImageFormat format = FORMAT_JPEG
    cdef Image image
    if not find_format(file, &format, ctx.status):
        return False
    if not ctx.kernel.variant >> <int>format & 1:
        return status_fail(ctx.status, TF_INVALID_ARGUMENT, "the contents are %s BMP, so they need DecodeImage",
                           either(format == FORMAT_BMP, "a", "not a"))
    if not (decode_bmp(ctx, file, &image) if format == FORMAT_BMP
            else decode_gif(ctx, file, &image) if format == FORMAT_GIF else decode_by_codec(ctx, format, file, &image)):
        return False
    if <size_t>image.bits < 8 * dtype_size(ctx.outputs[0].dtype):
        widen_samples(&ctx.outputs[0], image.bits, format)
    return True


cdef bint jpeg_dimensions_shape(OpContext* ctx) noexcept nogil:
    cdef Shape dimensions = shape_of_vector(3)
    return check_rank(ctx, 0, 0, 0, "contents") and set_output_shape(ctx, 0, &dimensions)


cdef bint jpeg_dimensions_compute(OpContext* ctx) noexcept nogil:
    cdef const Codec* codec = codec_load(FORMAT_JPEG, ctx.status)
    cdef CodecSink sink = codec_sink(NULL)
    cdef Image image
    if codec == NULL:
        return False
    if not codec.measure(tensor_string(ctx.inputs[0], 0), &image, &sink):
        return codec_failure(&sink, TF_INVALID_ARGUMENT, "read the JPEG's header", ctx.status)
    tensor_set_int(&ctx.outputs[0], 0, image.height)
    tensor_set_int(&ctx.outputs[0], 1, image.width)
    tensor_set_int(&ctx.outputs[0], 2, image.channels)
    return True


cdef void define_decoder(const char* name, OpFunction infer, int variant) noexcept nogil:
    define_op(name, infer, decode_compute, ALL_TYPES, OP_OWN_OUTPUTS).variant = variant


cdef public void define_image_decoding_ops() noexcept nogil:
    define_decoder("DecodeImage", decode_shape, ALL_BUT_BMP | BMP_ONLY)
    define_decoder("DecodeJpeg", decode_jpeg_shape, ALL_BUT_BMP)
    define_decoder("DecodePng", decode_shape, ALL_BUT_BMP)
    define_decoder("DecodeGif", decode_gif_shape, ALL_BUT_BMP | GIVES_FRAMES)
    define_decoder("DecodeBmp", decode_shape, BMP_ONLY)
    define_op("ExtractJpegShape", jpeg_dimensions_shape, jpeg_dimensions_compute, ALL_TYPES, 0)
