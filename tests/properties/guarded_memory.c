/* The allocator of a copy of libtfc.so that is loaded as this library's dependency, with RTLD_DEEPBIND.
 *
 * Each block ends at an inaccessible page, as nearly as its alignment allows, or begins at one. Fresh and freed memory
 * is all ones: NaN, -1 or a wild pointer. Large requests are refused, which bounds the work that an op can take on. */
#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

enum { PAGE = 1 << 12, LARGEST_ORDER = 12, PAGE_COUNT = 1 << 19, MALLOC_ALIGNMENT = 16 };

/* PAGE << order accessible bytes, between two pages that are not. */
typedef struct Span {
  char *start;
  int order;
  size_t block_size;
  struct Span *next_free;
} Span;

void __libc_free(void *block);

bool guards_starts;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char *region;
static size_t pages_used = 1, span_count;
static Span spans[PAGE_COUNT / 2], *span_of_page[PAGE_COUNT], *free_spans[LARGEST_ORDER + 1];

__attribute__((constructor)) static void reserve_region(void) {
  region = mmap(NULL, (size_t)PAGE * PAGE_COUNT, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
}

static Span *take_span(int order) {
  Span *span = free_spans[order];
  if (span) {
    free_spans[order] = span->next_free;
    return span;
  }
  size_t pages = (size_t)1 << order;
  char *start = region + pages_used * PAGE;
  if (pages_used + pages >= PAGE_COUNT || mprotect(start, pages * PAGE, PROT_READ | PROT_WRITE)) return NULL;
  span = &spans[span_count++];
  *span = (Span){.start = start, .order = order};
  for (size_t i = 0; i < pages; i++) span_of_page[pages_used + i] = span;
  pages_used += pages + 1;
  return span;
}

static Span *span_of(const void *block) {
  size_t page = ((uintptr_t)block - (uintptr_t)region) / PAGE;
  return page < PAGE_COUNT ? span_of_page[page] : NULL;
}

void *memalign(size_t alignment, size_t size) {
  if (size > (size_t)PAGE << LARGEST_ORDER) return NULL;
  int order = 0;
  while ((size_t)PAGE << order < size) order++;
  pthread_mutex_lock(&lock);
  Span *span = take_span(order);
  pthread_mutex_unlock(&lock);
  if (!span) return NULL;
  span->block_size = size;
  size_t room = ((size_t)PAGE << order) - (size ? size : 1);
  return memset(span->start + (guards_starts ? 0 : room / alignment * alignment), 0xff, size);
}

void *malloc(size_t size) { return memalign(MALLOC_ALIGNMENT, size); }

int posix_memalign(void **block, size_t alignment, size_t size) {
  return (*block = memalign(alignment, size)) ? 0 : ENOMEM;
}

void *calloc(size_t count, size_t item_size) {
  size_t size;
  void *block = __builtin_mul_overflow(count, item_size, &size) ? NULL : malloc(size);
  return block ? memset(block, 0, size) : NULL;
}

void free(void *block) {
  Span *span = span_of(block);
  if (!span) {
    __libc_free(block); /* The C library's own functions still use its allocator. */
    return;
  }
  if (span->block_size == SIZE_MAX) __builtin_trap(); /* Freed twice. */
  memset(block, 0xff, span->block_size);
  span->block_size = SIZE_MAX;
  pthread_mutex_lock(&lock);
  span->next_free = free_spans[span->order];
  free_spans[span->order] = span;
  pthread_mutex_unlock(&lock);
}

void *realloc(void *block, size_t size) {
  void *moved = malloc(size);
  if (moved && block) {
    size_t old_size = span_of(block)->block_size;
    memcpy(moved, block, old_size < size ? old_size : size);
    free(block);
  }
  return moved;
}
