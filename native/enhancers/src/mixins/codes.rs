//! See `docs/diagnostics/mixins.md`.

use weft_model::Code;

pub const UNFIT_HOST: Code = Code(4501);
pub const UNFIT_MIXIN: Code = Code(4502);
pub const TYPE_ARGUMENTS: Code = Code(4503);
pub const CONSTRUCTOR: Code = Code(4504);
pub const CLASH: Code = Code(4505);
pub const HALF_A_MEMBER: Code = Code(4506);
pub const CANNOT_FORWARD: Code = Code(4507);
pub const CYCLE: Code = Code(4508);
pub const NEAR_MISS: Code = Code(4509);
pub const ADDS_NOTHING: Code = Code(4510);
