//! The code that lets plain classes be stored.
