//! Drives the built weft and the packed packages against real .NET tools.
