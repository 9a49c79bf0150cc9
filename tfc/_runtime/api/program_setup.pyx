"""Conveniences for starting a program: its flags, a port, and ready-made options."""

from libc.stdint cimport int64_t, uint16_t, uint32_t
from libc.string cimport memset
from posix.unistd cimport close

from tfc._runtime.api.support cimport buffer_from
from tfc._runtime.core.base cimport (
    WIRE_VARINT, WireWriter, slice_of, wire_begin, wire_end, wire_put_bytes, wire_put_number, wire_writer,
)
from tfc._runtime.core.public_types cimport TF_Buffer
from tfc._runtime.core.status cimport Status, status_ok


cdef extern from "<netinet/in.h>" nogil:
    enum:
        AF_INET, SOCK_STREAM, SOCK_CLOEXEC, INADDR_LOOPBACK
    ctypedef unsigned int socklen_t
    struct sockaddr:
        pass
    struct in_addr:
        uint32_t s_addr
    struct sockaddr_in:
        int sin_family
        uint16_t sin_port
        in_addr sin_addr
    uint32_t htonl(uint32_t value)
    uint16_t ntohs(uint16_t value)
    int socket(int family, int type, int protocol)
    int bind(int descriptor, const sockaddr* address, socklen_t size)
    int getsockname(int descriptor, sockaddr* address, socklen_t* size)

cdef enum:
    CONFIG_DEVICE_COUNT = 1  # Fields of ConfigProto and of the messages in it.
    CONFIG_INTER_OP_THREADS = 5
    CONFIG_GPU_OPTIONS = 6
    CONFIG_GRAPH_OPTIONS = 10
    DEVICE_COUNT_KEY = 1
    DEVICE_COUNT_VALUE = 2
    GPU_ALLOW_GROWTH = 4
    GRAPH_OPTIMIZER_OPTIONS = 3
    OPTIMIZER_JIT_LEVEL = 5
    JIT_ON = 1
    JIT_OFF = -1

cdef enum:
    RUN_TRACE_LEVEL = 1
    FULL_TRACE = 3


cdef public void TF_InitMain(const char* usage, int* argc, char*** argv) noexcept nogil:
    """No effect: the library starts itself on first use, and takes no flags."""


cdef public int TF_PickUnusedPortOrDie() noexcept nogil:
    cdef int port = -1, descriptor = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)
    cdef sockaddr_in address
    cdef socklen_t size = sizeof(address)
    if descriptor < 0:
        return port
    memset(&address, 0, size)
    address.sin_family = AF_INET
    address.sin_addr.s_addr = htonl(INADDR_LOOPBACK)
    if bind(descriptor, <sockaddr*>&address, size) == 0 and getsockname(descriptor, <sockaddr*>&address, &size) == 0:
        port = ntohs(address.sin_port)
    close(descriptor)
    return port


cdef public TF_Buffer* TF_CreateConfig(unsigned char enables_xla, unsigned char allows_growth,
                                       unsigned int cpu_count) noexcept nogil:
    cdef WireWriter config = wire_writer()
    cdef Status ignored = status_ok()
    cdef size_t inner, outer = wire_begin(&config, CONFIG_DEVICE_COUNT)
    wire_put_bytes(&config, DEVICE_COUNT_KEY, slice_of("CPU"))
    wire_put_number(&config, DEVICE_COUNT_VALUE, WIRE_VARINT, <int64_t><int>cpu_count)
    wire_end(&config, outer)
    wire_put_number(&config, CONFIG_INTER_OP_THREADS, WIRE_VARINT, 1)
    outer = wire_begin(&config, CONFIG_GPU_OPTIONS)
    if allows_growth:
        wire_put_number(&config, GPU_ALLOW_GROWTH, WIRE_VARINT, True)
    wire_end(&config, outer)
    outer = wire_begin(&config, CONFIG_GRAPH_OPTIONS)
    inner = wire_begin(&config, GRAPH_OPTIMIZER_OPTIONS)
    wire_put_number(&config, OPTIMIZER_JIT_LEVEL, WIRE_VARINT, <int64_t>(JIT_ON if enables_xla else JIT_OFF))
    wire_end(&config, inner)
    wire_end(&config, outer)
    return buffer_from(&config, &ignored)


cdef public TF_Buffer* TF_CreateRunOptions(unsigned char enables_full_trace) noexcept nogil:
    cdef WireWriter options = wire_writer()
    cdef Status ignored = status_ok()
    if enables_full_trace:
        wire_put_number(&options, RUN_TRACE_LEVEL, WIRE_VARINT, FULL_TRACE)
    return buffer_from(&options, &ignored)
