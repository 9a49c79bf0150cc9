/* Optional libraries that lie in the same folder as libtfc.so. */
#pragma once

/* The address of a symbol in one of them, which then stays loaded. NULL on failure, which dlerror() explains. */
const void *companion_symbol(const char *file_name, const char *symbol);
