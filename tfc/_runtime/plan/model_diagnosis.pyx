from libc.stdio cimport snprintf
from libc.string cimport memcmp, strlen

from tfc._runtime.core.file cimport File, file_close, file_open, file_read
from tfc._runtime.core.status cimport Status, status_clear, status_ok, status_prefix


cdef extern from "<dirent.h>" nogil:
    ctypedef struct DIR
    struct dirent:
        char d_name[256]
    DIR* opendir(const char* path)
    dirent* readdir(DIR* folder)
    int closedir(DIR* folder)

cdef enum:
    PATH_SIZE = 4096

ctypedef bint (*PathTest)(const char* path) noexcept nogil

cdef bint join(char* path, const char* folder, const char* name) noexcept nogil:
    return snprintf(path, PATH_SIZE, "%s/%s", folder, name) < PATH_SIZE

cdef bint file_starts_with(const char* path, const char* start) noexcept nogil:
    cdef Status ignored = status_ok()
    cdef char head[64]
    cdef bint matches = False
    cdef File file
    if file_open(&file, path, &ignored):
        matches = file_read(&file, 0, strlen(start), head, &ignored) and memcmp(head, start, strlen(start)) == 0
        file_close(&file)
    status_clear(&ignored)
    return matches

cdef bint is_file(const char* path) noexcept nogil:
    return file_starts_with(path, "")

cdef bint is_lfs_pointer(const char* path) noexcept nogil:
    return file_starts_with(path, "version https://git-lfs.github.com/spec/")

cdef bint holds_model(const char* folder) noexcept nogil:
    cdef char path[PATH_SIZE]
    return join(path, folder, "saved_model.pb") and is_file(path)

cdef bint find_entry(const char* folder, PathTest test, char* path) noexcept nogil:
    cdef DIR* listing = opendir(folder)
    cdef dirent* entry
    cdef bint found = False
    if listing == NULL:
        return False
    while not found:
        entry = readdir(listing)
        if entry == NULL:
            break
        found = entry.d_name[0] != c"." and join(path, folder, entry.d_name) and test(path)
    closedir(listing)
    return found

cdef void model_diagnose(const char* directory, Status* status) noexcept nogil:
    cdef char variables[PATH_SIZE]
    cdef char path[PATH_SIZE]
    if is_file(directory):
        status_prefix(status, "%s is a file, not a SavedModel's folder; `tfc show` on it says what it is", directory)
    elif ((join(path, directory, "saved_model.pb") and is_lfs_pointer(path))
          or (join(variables, directory, "variables") and find_entry(variables, is_lfs_pointer, path))):
        status_prefix(status, "%s is a Git LFS pointer; run `git lfs pull` in its repository", path)
    elif not holds_model(directory) and find_entry(directory, holds_model, path):
        status_prefix(status, "%s is a folder above the model; give one such as %s", directory, path)
