/* An entry point is checked against its declaration, and exported, only if its module includes that. */
#pragma once
#include "tensorflow/c/c_api_experimental.h"
#include "tensorflow/c/eager/c_api_experimental.h"
#include "tensorflow/c/eager/dlpack.h"
#include "tfc/dlpack.h"
#include "tfc/gradients.h"
#include "tfc/tfc.h"
#include "tfc/tracing.h"
