"""The files and folders of env.h."""

from libc.errno cimport EEXIST, errno
from libc.stdint cimport int64_t
from libc.stdlib cimport getenv
from libc.string cimport memcpy, strlen
from posix.fcntl cimport O_CLOEXEC, O_DIRECTORY, O_RDONLY, open
from posix.stat cimport S_ISDIR, mkdir, stat, struct_stat
from posix.unistd cimport W_OK, X_OK, access, close, rmdir, unlink

from tfc._runtime.api.support cimport begin_call
from tfc._runtime.core.base cimport (
    Arena, Slice, Vector, WireWriter, arena_copy, arena_free, memory_alloc, memory_alloc_zeroed, memory_free,
    slice_make, slice_of, vector_free, vector_pointer, vector_push_pointer, wire_append, wire_writer, wire_writer_free,
    wire_written,
)
from tfc._runtime.core.file cimport File
from tfc._runtime.core.file_writing cimport file_append, file_create, file_finish, file_sync
from tfc._runtime.core.folder_removal cimport Undeleted, folder_remove_tree
from tfc._runtime.core.folders cimport folder_list
from tfc._runtime.core.public_types cimport CBool
from tfc._runtime.core.status cimport Status, allocated, either, not_null, status_from_errno
from tfc._runtime.ops.bindings.text cimport text_add, text_add_byte


cdef extern from "tensorflow/c/env.h":
    ctypedef struct TF_FileStatistics:
        int64_t length
        int64_t mtime_nsec
        CBool is_directory

cdef extern from "<stdlib.h>" nogil:
    int mkostemps(char* pattern, int suffix_length, int flags)

cdef struct WritableFile "TF_WritableFileHandle":
    File file  # Its path follows the struct.

cdef struct StringStream "TF_StringStream":
    Vector strings
    size_t position
    Arena arena


cdef public void TF_CreateDir(const char* path, Status* status) noexcept nogil:
    if begin_call(path, "the path", status) and mkdir(path, 0o755) != 0:
        status_from_errno(status, errno if path[0] else EEXIST, path)  # The empty path is the current folder.


cdef public void TF_DeleteDir(const char* path, Status* status) noexcept nogil:
    if begin_call(path, "the path", status) and rmdir(path) != 0:
        status_from_errno(status, errno, path)


cdef public void TF_DeleteFile(const char* path, Status* status) noexcept nogil:
    if begin_call(path, "the path", status) and unlink(path) != 0:
        status_from_errno(status, errno, path)


cdef public void TF_DeleteRecursively(const char* path, int64_t* file_count, int64_t* folder_count,
                                      Status* status) noexcept nogil:
    cdef Undeleted undeleted = Undeleted(files=0, folders=1)
    if begin_call(path, "the path", status):
        undeleted = folder_remove_tree(path, status)
    if file_count != NULL:
        file_count[0] = undeleted.files
    if folder_count != NULL:
        folder_count[0] = undeleted.folders


cdef public void TF_FileStat(const char* path, TF_FileStatistics* statistics, Status* status) noexcept nogil:
    cdef struct_stat facts
    if (begin_call(path, "the path", status) and not_null(statistics, "the place for the statistics", status)
            and (stat(path, &facts) == 0 or status_from_errno(status, errno, path))):
        statistics.length = facts.st_size
        statistics.mtime_nsec = facts.st_mtim.tv_sec * 1_000_000_000 + facts.st_mtim.tv_nsec
        statistics.is_directory = S_ISDIR(facts.st_mode)


cdef public void TF_NewWritableFile(const char* path, WritableFile** handle, Status* status) noexcept nogil:
    cdef WritableFile* writable
    if not begin_call(handle, "the place for the handle", status):
        return
    handle[0] = NULL
    if not not_null(path, "the path", status):
        return
    writable = <WritableFile*>memory_alloc(sizeof(WritableFile) + strlen(path) + 1)
    if (allocated(writable != NULL, status)
            and file_create(&writable.file, <const char*>memcpy(writable + 1, path, strlen(path) + 1), status)):
        handle[0] = writable
    else:
        memory_free(writable)


cdef public void TF_AppendWritableFile(WritableFile* handle, const char* data, size_t length,
                                       Status* status) noexcept nogil:
    if begin_call(handle, "the file", status) and (length == 0 or not_null(data, "the data", status)):
        file_append(&handle.file, slice_make(data, length), status)


cdef public void TF_FlushWritableFile(WritableFile* handle, Status* status) noexcept nogil:
    """No effect: writes are not buffered."""
    begin_call(handle, "the file", status)


cdef public void TF_SyncWritableFile(WritableFile* handle, Status* status) noexcept nogil:
    if begin_call(handle, "the file", status):
        file_sync(&handle.file, status)


cdef public void TF_CloseWritableFile(WritableFile* handle, Status* status) noexcept nogil:
    if begin_call(handle, "the file", status):
        file_finish(&handle.file, True, status)
        memory_free(handle)


cdef public CBool TF_StringStreamNext(StringStream* stream, const char** result) noexcept nogil:
    cdef const char* string = NULL
    if stream != NULL and stream.position < stream.strings.count:
        string = <const char*>vector_pointer(&stream.strings, stream.position)
        stream.position += 1
    if result != NULL:
        result[0] = string
    return string != NULL


cdef public void TF_StringStreamDone(StringStream* stream) noexcept nogil:
    if stream != NULL:
        vector_free(&stream.strings)
        arena_free(&stream.arena)
        memory_free(stream)


cdef public StringStream* TF_GetChildren(const char* path, Status* status) noexcept nogil:
    cdef StringStream* stream = <StringStream*>memory_alloc_zeroed(1, sizeof(StringStream))
    cdef int folder, error
    if not (begin_call(path, "the path", status) and allocated(stream != NULL, status)):
        return stream
    folder = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC)
    error = errno if folder < 0 else folder_list(folder, &stream.strings, &stream.arena)
    if folder >= 0:
        close(folder)
    if error != 0:
        stream.strings.count = 0
        status_from_errno(status, error, path)
    return stream


cdef bint write_temporary_folder(WireWriter* path) noexcept nogil:
    """With a slash at its end. False if there is none."""
    cdef (const char*)[4] candidates = [getenv("TEST_TMPDIR"), getenv("TMPDIR"), getenv("TMP"), <const char*>"/tmp"]
    cdef const char* folder
    cdef struct_stat facts
    for folder in candidates:
        if folder != NULL and stat(folder, &facts) == 0 and S_ISDIR(facts.st_mode) and access(folder, W_OK | X_OK) == 0:
            text_add(path, folder)
            text_add(path, either(folder[strlen(folder) - 1] == c"/", "", "/"))
            return not path.out_of_memory
    return False


cdef public StringStream* TF_GetLocalTempDirectories() noexcept nogil:
    cdef StringStream* stream = <StringStream*>memory_alloc_zeroed(1, sizeof(StringStream))
    cdef WireWriter path = wire_writer()
    cdef const char* folder
    if stream != NULL and write_temporary_folder(&path):
        folder = arena_copy(&stream.arena, wire_written(&path))
        if folder != NULL:
            vector_push_pointer(&stream.strings, folder)
    wire_writer_free(&path)
    return stream


cdef public char* TF_GetTempFileName(const char* extension) noexcept nogil:
    cdef Slice ending = slice_of(extension)
    cdef WireWriter path = wire_writer()
    cdef int descriptor = -1
    if write_temporary_folder(&path):
        text_add(&path, either(ending.size > 0, "tfc-XXXXXX.", "tfc-XXXXXX"))
        wire_append(&path, ending)
        text_add_byte(&path, 0)
        if not path.out_of_memory:
            descriptor = mkostemps(<char*>path.bytes.items, <int>ending.size + (ending.size > 0), O_CLOEXEC)
    if descriptor < 0:
        wire_writer_free(&path)
        return NULL
    close(descriptor)
    return <char*>path.bytes.items
