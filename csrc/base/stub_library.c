#include "base/stub_library.h"

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { CLOSE_ON_EXEC = 1, MOST_ENTRIES = 12, FIXED_ENTRIES = 7 };

typedef struct {
  ElfW(Ehdr) header;
  ElfW(Phdr) segments[3];
  ElfW(Dyn) dynamic[MOST_ENTRIES];
  ElfW(Sym) no_symbol;
  Elf32_Word hash_table[4];
  char names[2 * 4096];
} Image;

extern const ElfW(Ehdr) __ehdr_start __attribute__((visibility("hidden"))); /* This library's own, from the linker. */

static void describe_segments(Image *image) {
  image->header = __ehdr_start;
  image->header.e_type = ET_DYN;
  image->header.e_entry = image->header.e_shoff = image->header.e_shnum = image->header.e_shstrndx = 0;
  image->header.e_phoff = offsetof(Image, segments);
  image->header.e_phnum = 3;
  image->segments[0] = (ElfW(Phdr)){.p_type = PT_LOAD,
                                    .p_flags = PF_R | PF_W,
                                    .p_filesz = sizeof *image,
                                    .p_memsz = sizeof *image,
                                    .p_align = sysconf(_SC_PAGESIZE)};
  image->segments[1] = (ElfW(Phdr)){.p_type = PT_DYNAMIC,
                                    .p_flags = PF_R | PF_W,
                                    .p_offset = offsetof(Image, dynamic),
                                    .p_vaddr = offsetof(Image, dynamic),
                                    .p_filesz = sizeof image->dynamic,
                                    .p_memsz = sizeof image->dynamic};
  /* Without this, the loader would make every stack executable. */
  image->segments[2] = (ElfW(Phdr)){.p_type = PT_GNU_STACK, .p_flags = PF_R | PF_W};
}

static bool describe_names(Image *image, const char *soname, const char *const *needed, size_t count) {
  ElfW(Dyn) *entry = image->dynamic;
  size_t used = 1;
  if (count > MOST_ENTRIES - FIXED_ENTRIES) return false;
  for (size_t i = 0; i < count + (soname != NULL); i++) {
    const char *name = i < count ? needed[i] : soname;
    if (strlen(name) >= sizeof image->names - used) return false;
    *entry++ = (ElfW(Dyn)){i < count ? DT_NEEDED : DT_SONAME, {used}};
    used = stpcpy(image->names + used, name) + 1 - image->names;
  }
  *entry++ = (ElfW(Dyn)){DT_STRTAB, {offsetof(Image, names)}};
  *entry++ = (ElfW(Dyn)){DT_STRSZ, {used}};
  *entry++ = (ElfW(Dyn)){DT_SYMTAB, {offsetof(Image, no_symbol)}};
  *entry++ = (ElfW(Dyn)){DT_SYMENT, {sizeof image->no_symbol}};
  *entry++ = (ElfW(Dyn)){DT_HASH, {offsetof(Image, hash_table)}};
  image->hash_table[0] = image->hash_table[1] = 1; /* One empty bucket, and one symbol. */
  return true;
}

bool stub_library_open(StubLibrary *stub, const char *soname, const char *const *needed, size_t count) {
  Image image = {0};
  char path[32];
  dlerror();
  describe_segments(&image);
  if (!describe_names(&image, soname, needed, count)) {
    errno = ENAMETOOLONG;
    return false;
  }
  stub->file = syscall(SYS_memfd_create, "tfc-stub", CLOSE_ON_EXEC); /* glibc 2.17 has no function for it. */
  if (stub->file < 0) return false;
  snprintf(path, sizeof path, "/proc/self/fd/%d", stub->file);
  bool is_written = write(stub->file, &image, sizeof image) == (ssize_t)sizeof image;
  stub->handle = is_written ? dlopen(path, RTLD_NOW | RTLD_LOCAL) : NULL;
  if (stub->handle == NULL) close(stub->file);
  return stub->handle != NULL;
}

void stub_library_close(StubLibrary *stub) {
  dlclose(stub->handle);
  close(stub->file);
}
