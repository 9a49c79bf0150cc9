/* Marks a function that takes the place of the C library's or the sanitizer's. */
#pragma once

/* The sanitizer calls some of them before it is ready to check anything. */
#define REPLACEMENT __attribute__((visibility("default"), no_sanitize("address", "undefined")))
