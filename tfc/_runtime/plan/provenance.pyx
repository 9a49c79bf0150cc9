from libc.errno cimport ENOMEM, errno
from libc.string cimport strchr, strncmp
from posix.fcntl cimport AT_FDCWD, O_CLOEXEC, O_DIRECTORY, O_RDONLY, open
from posix.stat cimport S_ISDIR, S_ISREG, mkdir, stat, struct_stat
from posix.stdlib cimport realpath
from posix.time cimport timespec
from posix.unistd cimport close

from tfc._runtime.core.base cimport (
    Arena, Slice, Vector, WireReader, arena_empty, arena_free, slice_of, vector_empty, vector_free, vector_pointer,
    vector_push, wire_append, wire_next, wire_reader, wire_writer_free,
)
from tfc._runtime.core.file_writing cimport file_copy
from tfc._runtime.core.folders cimport folder_list, folder_sync, path_in
from tfc._runtime.core.objects cimport OBJECT_INTERNAL, object_new
from tfc._runtime.core.public_types cimport TF_FAILED_PRECONDITION
from tfc._runtime.core.resources cimport resources_obtain
from tfc._runtime.core.status cimport Status, allocated, arena_text, either, status_fail, status_from_errno
from tfc._runtime.formats.model_fields cimport META_GRAPH_GRAPH_DEF
from tfc._runtime.graph.graph cimport Graph
from tfc._runtime.plan.session cimport Session


cdef extern from "<limits.h>":
    enum:
        PATH_MAX

cdef extern from "<fcntl.h>":
    enum:
        O_NOFOLLOW

cdef extern from "<sys/stat.h>" nogil:
    int utimensat(int folder, const char* path, const timespec* times, int flags)


cdef void finalize(void* instance) noexcept nogil:
    cdef Provenance* self = <Provenance*>instance
    wire_writer_free(&self.rest)
    vector_free(&self.side_files)
    arena_free(&self.arena)


cdef void* create(Slice name, Status* status) noexcept nogil:
    return object_new(sizeof(Provenance), OBJECT_INTERNAL, finalize, status)


cdef Provenance* obtain(Session* session, Status* status) noexcept nogil:
    return <Provenance*>resources_obtain(&session.engine.resources, OBJECT_INTERNAL, slice_of(""),
                                         slice_of("provenance"), create, status)


cdef SideFile* side_file(const Provenance* self, size_t index) noexcept nogil:
    return <SideFile*>self.side_files.items + index


cdef bint note_file(Provenance* self, const char* name, Arena* scratch, Status* status) noexcept nogil:
    """Passes over whatever cannot be examined, or is neither a file nor a folder."""
    cdef struct_stat facts
    cdef SideFile* file
    if name == NULL:
        return False
    cdef const char* path = path_in(self.folder, name, scratch, status)
    if path == NULL:
        return False
    if stat(path, &facts) != 0 or not (S_ISDIR(facts.st_mode) or S_ISREG(facts.st_mode)):
        return True
    file = <SideFile*>vector_push(&self.side_files, sizeof(SideFile))
    if file != NULL:
        file[0] = SideFile(name=name, is_folder=S_ISDIR(facts.st_mode), size=facts.st_size, modified=facts.st_mtim)
    return allocated(file != NULL, status)


cdef bint note_contents(Provenance* self, const char* name, Arena* scratch, Status* status) noexcept nogil:
    """Below the top, links to folders are not followed, since they may form a circle."""
    cdef const char* path = path_in(self.folder, name, scratch, status)
    cdef Vector names = vector_empty()
    cdef size_t i
    if path == NULL:
        return False
    cdef int descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC | (O_NOFOLLOW if strchr(name, c"/") else 0))
    if descriptor < 0:
        return True
    cdef bint succeeded = allocated(folder_list(descriptor, &names, scratch) != ENOMEM, status)
    close(descriptor)
    for i in range(names.count):
        succeeded = succeeded and note_file(
            self, path_in(name, <const char*>vector_pointer(&names, i), &self.arena, status), scratch, status)
    vector_free(&names)
    return succeeded


cdef bint note_side_files(Provenance* self, Status* status) noexcept nogil:
    cdef Arena scratch = arena_empty()
    cdef size_t done = 0
    cdef bint succeeded = (note_file(self, "assets", &scratch, status)
                           and note_file(self, "assets.extra", &scratch, status)
                           and note_file(self, "keras_metadata.pb", &scratch, status))
    while succeeded and done < self.side_files.count:
        if side_file(self, done).is_folder:
            succeeded = note_contents(self, side_file(self, done).name, &scratch, status)
        done += 1
    arena_free(&scratch)
    return succeeded


cdef bint provenance_record(Session* session, const char* folder, Slice meta_graph, Status* status) noexcept nogil:
    cdef Provenance* self = obtain(session, status)
    cdef const Graph* graph = session.engine.graph
    cdef WireReader fields = wire_reader(meta_graph)
    cdef char absolute[PATH_MAX]
    if self == NULL:
        return False
    if realpath(either(folder[0] == 0, ".", folder), absolute) == NULL:
        return status_from_errno(status, errno, folder)
    self.folder = arena_text(&self.arena, slice_of(absolute), status)
    self.graph_def = (<Slice*>graph.imports.items)[graph.imports.count - 1]
    self.revision = graph.revision
    while wire_next(&fields):
        if fields.number != META_GRAPH_GRAPH_DEF:
            wire_append(&self.rest, fields.whole)
    return self.folder != NULL and allocated(not self.rest.out_of_memory, status) and note_side_files(self, status)


cdef bint provenance_find(Session* session, const Provenance** found, Status* status) noexcept nogil:
    cdef Provenance* self = obtain(session, status)
    found[0] = NULL if self == NULL or self.folder == NULL else self
    return self != NULL


cdef bint is_unchanged(const SideFile* file, const char* path) noexcept nogil:
    cdef struct_stat facts
    return (stat(path, &facts) == 0 and facts.st_size == file.size and facts.st_mtim.tv_sec == file.modified.tv_sec
            and facts.st_mtim.tv_nsec == file.modified.tv_nsec)


cdef bint copy_side_file(const SideFile* file, const char* source, const char* target, Status* status) noexcept nogil:
    """The copy gets the original's time, so that it counts as unchanged once it has taken the original's place."""
    cdef timespec[2] times = [file.modified, file.modified]
    if file.is_folder:
        return mkdir(target, 0o777) == 0 or status_from_errno(status, errno, target)
    if not is_unchanged(file, source):
        return strncmp(file.name, "assets/", 7) != 0 or status_fail(
            status, TF_FAILED_PRECONDITION, "the asset %s has changed or gone since the model was loaded", source)
    return file_copy(source, target, status) and (utimensat(AT_FDCWD, target, times, 0) == 0
                                                  or status_from_errno(status, errno, target))


cdef bint provenance_copy_files(const Provenance* self, const char* folder, Arena* arena,
                                Status* status) noexcept nogil:
    cdef const char* source
    cdef const char* target
    cdef size_t i
    for i in range(self.side_files.count):
        source = path_in(self.folder, side_file(self, i).name, arena, status)
        target = path_in(folder, side_file(self, i).name, arena, status)
        if source == NULL or target == NULL or not copy_side_file(side_file(self, i), source, target, status):
            return False
    for i in range(self.side_files.count):
        if side_file(self, i).is_folder:
            target = path_in(folder, side_file(self, i).name, arena, status)
            if target == NULL or not folder_sync(target, status):
                return False
    return True
