//! Sets up tools, then tests, packs and demonstrates Weft.

fn main() {}
