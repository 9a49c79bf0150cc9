# The codecs of image files. csrc/codecs/codec.h has the contracts of what is declared from it.

from libc.stdint cimport int64_t
from libc.string cimport memset

from tfc._runtime.core.base cimport Slice
from tfc._runtime.core.public_types cimport TF_Code
from tfc._runtime.core.status cimport Status, allocated, status_fail


cdef extern from "codecs/codec.h" nogil:
    ctypedef bint CBool "bool"
    ctypedef struct Image:
        int64_t height
        int64_t width
        int64_t channels
        int bits
        void* pixels
    ctypedef struct CodecSink:
        void* target
        CBool (*allocate)(void* target, Image* image) noexcept nogil
        CBool (*append)(void* target, Slice bytes) noexcept nogil
        bint out_of_memory
        char problem[200]
    ctypedef struct DecodeOptions:
        int channels
        bint keeps_16_bits
        int ratio
        bint fancy_upscaling
        bint accurate_dct
        bint recovers_truncated
        float acceptable_fraction
    ctypedef struct EncodeOptions:
        int compression
        int quality
        int x_density
        int y_density
        bint progressive
        bint optimize_size
        bint chroma_downsampling
        bint density_per_cm
        Slice xmp_metadata
    ctypedef struct Codec:
        CBool (*decode)(Slice file, const DecodeOptions* options, Image* image, CodecSink* sink) noexcept nogil
        CBool (*encode)(const Image* image, const EncodeOptions* options, CodecSink* sink) noexcept nogil
        CBool (*measure)(Slice file, Image* image, CodecSink* sink) noexcept nogil

cdef enum ImageFormat:
    FORMAT_JPEG, FORMAT_PNG, FORMAT_BMP, FORMAT_GIF

# Of JPEG or PNG, loaded on first use. TF_FAILED_PRECONDITION if it is not installed.
cdef extern const Codec* codec_load(ImageFormat format, Status* status) noexcept nogil

cdef inline CodecSink codec_sink(void* target) noexcept nogil:
    cdef CodecSink sink
    memset(&sink, 0, sizeof(sink))
    sink.target = target
    return sink

# After a codec has failed. `task` completes "cannot ...".
cdef inline bint codec_failure(const CodecSink* sink, TF_Code code, const char* task, Status* status) noexcept nogil:
    return allocated(not sink.out_of_memory, status) and status_fail(status, code, "cannot %s: %s", task, sink.problem)
