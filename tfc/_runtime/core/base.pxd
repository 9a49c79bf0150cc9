# The primitives of csrc/base/. Their contracts are in the headers.

from libc.stdint cimport int64_t, uint16_t, uint32_t, uint64_t


cdef extern from "base/memory.h" nogil:
    enum:
        MEMORY_ALIGNMENT
    void* memory_alloc(size_t size)
    void* memory_alloc_zeroed(size_t count, size_t item_size)
    void* memory_alloc_aligned(size_t size)
    void memory_prefault(void* start, size_t size)
    void memory_free(void* block)
    size_t align_up(size_t size, size_t multiple)
    size_t divide_up(size_t size, size_t divisor)
    bint checked_mul(int64_t a, int64_t b, int64_t* result)
    bint checked_add(int64_t a, int64_t b, int64_t* result)
    size_t saturating_mul(size_t a, size_t b)
    size_t saturating_add(size_t a, size_t b)

cdef extern from "base/slice.h" nogil:
    ctypedef struct Slice:
        const char* data
        size_t size
    Slice slice_make(const void* data, size_t size)
    Slice slice_of(const char* text)
    bint slice_equal(Slice a, Slice b)
    bint slice_is(Slice slice, const char* text)
    int slice_compare(Slice a, Slice b)
    int slice_width(Slice slice)
    void copy_bytes(void* dst, const void* src, size_t size)

cdef extern from "base/arena.h" nogil:
    ctypedef struct Arena:
        pass
    Arena arena_empty()
    Arena arena_over(void* memory, size_t size)
    void* arena_reserve(Arena* arena, size_t size)
    void* arena_alloc(Arena* arena, size_t count, size_t item_size)
    char* arena_copy(Arena* arena, Slice bytes)
    void arena_adopt(Arena* arena, Arena* source)
    size_t arena_size(const Arena* arena)
    void arena_free(Arena* arena)

cdef extern from "base/vector.h" nogil:
    ctypedef struct Vector:
        void* items
        size_t count
    Vector vector_empty()
    Vector vector_over(void* items, size_t capacity)
    bint vector_reserve(Vector* vector, size_t extra, size_t item_size)
    void* vector_push(Vector* vector, size_t item_size)
    bint vector_push_pointer(Vector* vector, const void* pointer)
    void* vector_pointer(const Vector* vector, size_t index)
    void vector_free(Vector* vector)

cdef extern from "base/fingerprint.h" nogil:
    ctypedef struct Fingerprint:
        uint64_t low
    Fingerprint fingerprint_start()
    void fingerprint_add(Fingerprint* fingerprint, uint64_t word)
    void fingerprint_add_bytes(Fingerprint* fingerprint, Slice bytes)
    void fingerprint_combine(Fingerprint* fingerprint, Fingerprint other)
    bint fingerprint_equal(Fingerprint a, Fingerprint b)

cdef extern from "base/hash_map.h" nogil:
    ctypedef struct HashEntry:
        Slice key
        void* value
    ctypedef struct HashMap:
        HashEntry* entries
        size_t count
        size_t capacity
    HashMap hash_map_empty()
    void* hash_map_get(const HashMap* map, Slice key)
    bint hash_map_reserve(HashMap* map, size_t extra)
    bint hash_map_put(HashMap* map, Slice key, const void* value)
    void hash_map_remove(HashMap* map, Slice key)
    void hash_map_free(HashMap* map)

cdef extern from "base/sync.h" nogil:
    ctypedef struct Mutex:
        pass
    ctypedef struct SharedLock:
        pass
    ctypedef struct Once:
        pass
    int64_t counter_load(const int64_t* counter)
    void counter_store(int64_t* counter, int64_t value)
    int64_t counter_add(int64_t* counter, int64_t amount)
    int64_t counter_settle(int64_t* counter, int64_t value)
    bint counter_drop_unless_last(int64_t* counter)
    void* pointer_load(void** place)
    void* pointer_publish(void** place, void* pointer)
    void mutex_lock(Mutex* mutex)
    void mutex_unlock(Mutex* mutex)
    void lock_shared(SharedLock* lock)
    void lock_alone(SharedLock* lock)
    void lock_release(SharedLock* lock)
    void run_once(Once* once, void (*function)() noexcept nogil)

cdef extern from "base/monitor.h" nogil:
    void monitor_enter()
    void monitor_leave()
    void monitor_notify()
    void monitor_wait()
    bint monitor_wait_until(int64_t deadline_ns)
    int64_t monitor_epoch()
    int64_t monotonic_ns()

cdef extern from "base/float16.h" nogil:
    uint32_t float_to_bits(float value)
    float float_from_bits(uint32_t bits)
    float half_to_float(uint16_t bits)
    uint16_t half_from_float(float value)
    float bfloat16_to_float(uint16_t bits)
    uint16_t bfloat16_from_float(float value)

cdef extern from "base/cpu.h" nogil:
    ctypedef int Isa
    Isa cpu_isa()
    const char* isa_name(Isa isa)
    uint64_t float_mode_enter()
    void float_mode_restore(uint64_t saved)

cdef extern from "base/thread_pool.h" nogil:
    enum:
        MAX_THREADS
    int default_thread_count()
    bint thread_start(void* (*function)(void*) noexcept nogil, void* argument, const char* name)
    void parallel_for(int threads, size_t count, size_t item_cost,
                      void (*function)(void*, size_t, size_t, int) noexcept nogil, void* argument)

cdef extern from "base/compute.h" nogil:
    ctypedef struct Compute:
        int threads
    Compute compute_make(int threads)
    void* compute_scratch(Compute* compute, size_t size)
    void compute_free(Compute* compute)

cdef extern from "base/crc32c.h" nogil:
    uint32_t crc32c_extend(uint32_t crc, const void* data, size_t size)
    uint32_t crc32c_concatenate(uint32_t first, uint32_t second, size_t second_size)
    uint32_t crc32c_mask(uint32_t crc)

cdef extern from "base/wire.h" nogil:
    ctypedef enum WireType:
        WIRE_VARINT, WIRE_FIXED64, WIRE_BYTES, WIRE_FIXED32
    ctypedef struct WireReader:
        bint malformed
        uint32_t number
        WireType type
        uint64_t value
        Slice bytes
        Slice whole
    ctypedef struct WireNumbers:
        WireReader fields
        uint64_t value
    ctypedef struct WireWriter:
        Vector bytes
        bint out_of_memory
    WireReader wire_reader(Slice message)
    bint wire_next(WireReader* reader)
    bint wire_find(WireReader* reader, uint32_t number)
    size_t wire_count(Slice message, uint32_t number)
    Slice wire_get_bytes(Slice message, uint32_t number)
    uint64_t wire_get_value(Slice message, uint32_t number)
    bint wire_is_valid(Slice message)
    bint wire_is_valid_with(Slice message, uint64_t nested)
    bint wire_take(Slice* input, WireType type, uint64_t* value)
    WireNumbers wire_numbers(Slice message, uint32_t number, WireType type)
    bint wire_next_number(WireNumbers* numbers)
    WireWriter wire_writer()
    Slice wire_written(const WireWriter* writer)
    void wire_append(WireWriter* writer, Slice bytes)
    void wire_append_number(WireWriter* writer, WireType type, uint64_t value)
    void wire_put_number(WireWriter* writer, uint32_t number, WireType type, uint64_t value)
    void wire_put_bytes(WireWriter* writer, uint32_t number, Slice bytes)
    size_t wire_begin(WireWriter* writer, uint32_t number)
    void wire_end(WireWriter* writer, size_t begun)
    void wire_writer_free(WireWriter* writer)
