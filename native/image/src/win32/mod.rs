//! Win32 resources, as a PE section and as a `.res` file.
