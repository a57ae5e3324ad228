// Constant folding and algebraic rewriting of one instruction.
#ifndef IR_SIMPLIFY_H
#define IR_SIMPLIFY_H

#include "ir/builder.h"

// A simpler value that equals `model`, built at the cursor, or NULL if there is none. `model` may
// be an instruction or a builder's model. A rewrite brings in no operation or width that lowering
// would have to remove, unless `model` is such itself or the function `awaits_lowering`, so the
// two never undo each other.
struct ir_value *ir_simplify(struct ir_builder *builder, const struct ir_value *model);

#endif
