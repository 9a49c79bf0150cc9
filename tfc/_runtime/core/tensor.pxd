# Tensors are plain structs over counted storage. A zeroed one is safe to release.

from libc.stdint cimport int64_t, uintptr_t

from tfc._runtime.core.base cimport Slice, counter_load, counter_settle, saturating_mul, slice_make
from tfc._runtime.core.dtype cimport dtype_size
from tfc._runtime.core.objects cimport Object, object_release, object_retain
from tfc._runtime.core.public_types cimport TF_DataType, TF_TString, TF_TString_GetDataPointer, TF_TString_GetSize
from tfc._runtime.core.shape cimport UNKNOWN, Shape, shape_of_rank, shape_size
from tfc._runtime.core.status cimport Status


ctypedef public void (*Deallocator)(void* data, size_t size, void* argument) noexcept nogil

# Who besides the library's ops has a stake in some data.
cdef enum Access:
    ACCESS_PRIVATE = 0
    ACCESS_EXPOSED  # A client has its address, so may change it between calls.
    ACCESS_LENT_READ_ONLY  # Likewise, but no other client may write to it.
    ACCESS_KEPT  # A variable, a list or a plan relies on it never to change.

cdef struct Storage:
    Object header
    TF_DataType dtype
    int64_t count  # Of the elements, which the bytes may outlast.
    void* data
    size_t bytes
    size_t spare_bytes  # Allocated after those, so that the data can make way for a packed form of itself.
    bint is_borrowed  # The client's memory, which goes back through the deallocator.
    int64_t access  # An Access. While the storage is shared, it changes only from ACCESS_PRIVATE.
    Deallocator deallocator
    void* deallocator_argument

cdef struct Tensor "TF_Tensor":
    TF_DataType dtype
    int64_t size  # Elements; UNKNOWN while the shape is.
    void* data  # NULL while only the type and shape are known; never NULL in a real tensor, even an empty one.
    Storage* storage  # NULL if the data lies in an arena, which is so only for plain dtypes.
    Shape shape

# The dtype and the shape that a client gave, as a tensor without data. Clients cannot make resources and variants,
# whose elements are the library's own pointers.
cdef extern bint tensor_describe(Tensor* tensor, TF_DataType dtype, const int64_t* dims, int rank,
                                 Status* status) noexcept nogil

# Gives data to a tensor that has only a dtype and a shape. Strings start empty, objects NULL, numbers undefined.
cdef extern bint tensor_allocate_data(Tensor* tensor, Status* status) noexcept nogil

# The rest of these overwrite their first argument without releasing it.
cdef extern bint tensor_allocate(Tensor* tensor, TF_DataType dtype, const Shape* shape, Status* status) noexcept nogil
cdef extern bint tensor_clone(Tensor* copy, const Tensor* source, Status* status) noexcept nogil

# A value that stays as it is for as long as it is held: shared if that is safe, else copied.
cdef extern bint tensor_keep(Tensor* kept, const Tensor* source, Status* status) noexcept nogil

# Shared if ops can read it where it is, else copied.
cdef extern bint tensor_share_aligned(Tensor* copy, const Tensor* source, Status* status) noexcept nogil

# Uninitialised but for strings and objects, and aligned.
cdef extern Storage* storage_new(TF_DataType dtype, int64_t count, size_t bytes, Status* status) noexcept nogil
cdef extern Storage* storage_borrow(void* data, size_t bytes, Deallocator deallocator, void* argument) noexcept nogil

# Overwrites initialised elements with copies that are independent of the source. Fails only for want of memory.
cdef extern bint copy_elements(TF_DataType dtype, void* dst, const void* src, int64_t count,
                               Status* status) noexcept nogil

cdef extern bint string_assign(TF_TString* string, Slice bytes, Status* status) noexcept nogil

# An element of a tensor of any integer type, or of bool.
cdef extern int64_t tensor_int(const Tensor* tensor, int64_t index) noexcept nogil

# Stores into an int32 or int64 tensor.
cdef extern void tensor_set_int(Tensor* tensor, int64_t index, int64_t value) noexcept nogil

# A tensor of which only this much is known.
cdef inline Tensor tensor_of_type(TF_DataType dtype, const Shape* shape) noexcept nogil:
    cdef Tensor tensor
    tensor.dtype = dtype
    tensor.data = NULL
    tensor.storage = NULL
    tensor.shape = shape_of_rank(UNKNOWN) if shape == NULL else shape[0]
    tensor.size = shape_size(&tensor.shape)
    return tensor

cdef inline void tensor_share(Tensor* copy, const Tensor* source) noexcept nogil:
    copy[0] = source[0]
    object_retain(source.storage)

cdef inline void tensor_move(Tensor* target, Tensor* source) noexcept nogil:
    target[0] = source[0]
    source.storage = NULL
    source.data = NULL

# Keeps the dtype and the shape.
cdef inline void tensor_release(Tensor* tensor) noexcept nogil:
    object_release(tensor.storage)
    tensor.storage = NULL
    tensor.data = NULL

cdef inline size_t tensor_bytes(const Tensor* tensor) noexcept nogil:
    return saturating_mul(tensor.size, dtype_size(tensor.dtype))

# Only memory that a client lends can lack the alignment of its elements.
cdef inline bint tensor_is_aligned(const Tensor* tensor) noexcept nogil:
    return <uintptr_t>tensor.data % 8 == 0 or <uintptr_t>tensor.data % dtype_size(tensor.dtype) == 0

# Before a client gets the address. Whether it may write there.
cdef inline bint storage_expose(Storage* storage) noexcept nogil:
    return counter_settle(&storage.access, ACCESS_EXPOSED) == ACCESS_EXPOSED

# Whether the data will stay as it is from now on.
cdef inline bint storage_keep(Storage* storage) noexcept nogil:
    return counter_settle(&storage.access, ACCESS_KEPT) == ACCESS_KEPT

cdef inline bint storage_is_clients(const Storage* storage) noexcept nogil:
    return counter_load(&storage.access) in (ACCESS_EXPOSED, ACCESS_LENT_READ_ONLY)

cdef inline void* tensor_element(const Tensor* tensor, int64_t index) noexcept nogil:
    return <char*>tensor.data + index * dtype_size(tensor.dtype)

cdef inline Slice tensor_string(const Tensor* tensor, int64_t index) noexcept nogil:
    cdef const TF_TString* string = <const TF_TString*>tensor.data + index
    return slice_make(TF_TString_GetDataPointer(string), TF_TString_GetSize(string))
