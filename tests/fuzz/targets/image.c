/* The input is an image file, in one of the two formats that tfc decodes without another library. */
#include "../ops.h"

static void try_input(Slice input) {
  execute_and_consume(new_op(the_context(), "DecodeGif", string(input), NULL));
  for (int channels = 0; channels <= 4; channels += channels ? 1 : 3) {
    TFE_Op *op = new_op(the_context(), "DecodeImage", string(input), NULL);
    TFE_OpSetAttrInt(op, "channels", channels);
    TFE_OpSetAttrBool(op, "expand_animations", channels == 3);
    execute_and_consume(op);
  }
}
