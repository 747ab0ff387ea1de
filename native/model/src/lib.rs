//! The editable module: types, members, signatures, attributes, bodies and debug information.
