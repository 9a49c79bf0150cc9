from tfc._runtime.api.support cimport begin_call, buffer_bytes, buffer_from, client_bytes
from tfc._runtime.core.base cimport (
    WireWriter, arena_free, hash_map_free, memory_alloc_zeroed, memory_free, mutex_lock, mutex_unlock, wire_writer,
    wire_writer_free, wire_written,
)
from tfc._runtime.core.public_types cimport TF_FAILED_PRECONDITION, TF_Buffer
from tfc._runtime.core.status cimport Status, allocated, status_fail
from tfc._runtime.formats.api_def cimport ApiDefMap, api_def_write, api_defs_override, api_defs_start
from tfc._runtime.formats.text_parser cimport text_parse
from tfc._runtime.formats.text_schema cimport TEXT_API_DEFS


cdef public void TF_DeleteApiDefMap(ApiDefMap* map) noexcept nogil:
    if map != NULL:
        arena_free(&map.arena)
        hash_map_free(&map.by_name)
        memory_free(map)


cdef public ApiDefMap* TF_NewApiDefMap(TF_Buffer* op_list, Status* status) noexcept nogil:
    cdef ApiDefMap* map = <ApiDefMap*>memory_alloc_zeroed(1, sizeof(ApiDefMap))
    if (begin_call(op_list, "the OpList", status) and allocated(map != NULL, status)
            and api_defs_start(map, buffer_bytes(op_list), status)):
        return map
    TF_DeleteApiDefMap(map)
    return NULL


cdef public void TF_ApiDefMapPut(ApiDefMap* map, const char* text, size_t length, Status* status) noexcept nogil:
    cdef WireWriter proto = wire_writer()
    if begin_call(map, "the map", status) and text_parse(client_bytes(text, length), TEXT_API_DEFS, &proto, status):
        mutex_lock(&map.lock)
        if map.was_read:
            status_fail(status, TF_FAILED_PRECONDITION, "TF_ApiDefMapPut cannot follow TF_ApiDefMapGet")
        else:
            api_defs_override(map, wire_written(&proto), status)
        mutex_unlock(&map.lock)
    wire_writer_free(&proto)


cdef public TF_Buffer* TF_ApiDefMapGet(ApiDefMap* map, const char* name, size_t length, Status* status) noexcept nogil:
    cdef WireWriter writer = wire_writer()
    cdef bint found
    if not begin_call(map, "the map", status):
        return NULL
    mutex_lock(&map.lock)
    map.was_read = True
    found = api_def_write(&writer, map, client_bytes(name, length))
    mutex_unlock(&map.lock)
    return buffer_from(&writer, status) if found else NULL
