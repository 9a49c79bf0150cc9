/* The size above which the allocator refuses a block, even if the kernel would promise it. */
#pragma once
#include <stddef.h>

/* The machine's memory and swap together, or the process's limit on its address space if that is less. */
size_t memory_limit(void);
