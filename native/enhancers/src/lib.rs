//! The enhancers, and the selection and wrapping that they share.
