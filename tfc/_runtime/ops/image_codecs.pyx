from posix.dlfcn cimport dlerror

from tfc._runtime.core.base cimport pointer_load, pointer_publish
from tfc._runtime.core.public_types cimport TF_FAILED_PRECONDITION
from tfc._runtime.core.status cimport Status, either, status_fail


cdef extern from "base/companion.h" nogil:
    const void* companion_symbol(const char* file_name, const char* symbol)

cdef void* loaded_codecs[2]


cdef const Codec* codec_load(ImageFormat format, Status* status) noexcept nogil:
    cdef bint is_jpeg = format == FORMAT_JPEG
    cdef const void* codec = pointer_load(&loaded_codecs[<int>format])
    if codec != NULL:
        return <const Codec*>codec
    codec = companion_symbol(either(is_jpeg, "libtfc_jpeg.so", "libtfc_png.so"), "tfc_codec")
    if codec == NULL:
        status_fail(status, TF_FAILED_PRECONDITION, "the %s codec is missing (%s): install %s, and then tfc again",
                    either(is_jpeg, "JPEG", "PNG"), dlerror(),
                    either(is_jpeg, "libjpeg-turbo with its headers (Debian's libjpeg62-turbo-dev)",
                           "libpng with its headers (Debian's libpng-dev)"))
    else:
        pointer_publish(&loaded_codecs[<int>format], <void*>codec)
    return <const Codec*>codec
