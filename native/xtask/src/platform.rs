//! The platforms that the packages support.

use anyhow::{Context, Result};
use std::env::consts::{ARCH, OS};

#[derive(Clone, Copy, PartialEq)]
pub enum System {
    Windows,
    Glibc,
    Musl,
    MacOs,
}

#[derive(Clone, Copy)]
pub struct Platform {
    /// .NET's runtime identifier.
    pub rid: &'static str,
    /// Rust's name for the processor.
    arch: &'static str,
    pub system: System,
}

pub const WIN_X64: Platform = Platform::new("win-x64", "x86_64", System::Windows);
pub const WIN_X86: Platform = Platform::new("win-x86", "x86", System::Windows);
pub const LINUX_X64: Platform = Platform::new("linux-x64", "x86_64", System::Glibc);
pub const LINUX_ARM64: Platform = Platform::new("linux-arm64", "aarch64", System::Glibc);
pub const LINUX_MUSL_X64: Platform = Platform::new("linux-musl-x64", "x86_64", System::Musl);

pub const ALL: [Platform; 8] = [
    LINUX_X64,
    WIN_X64,
    Platform::new("osx-arm64", "aarch64", System::MacOs),
    LINUX_ARM64,
    LINUX_MUSL_X64,
    WIN_X86,
    Platform::new("win-arm64", "aarch64", System::Windows),
    Platform::new("osx-x64", "x86_64", System::MacOs),
];

impl Platform {
    const fn new(rid: &'static str, arch: &'static str, system: System) -> Self {
        Self { rid, arch, system }
    }

    pub fn host() -> Result<Self> {
        let system = match OS {
            "windows" => Some(System::Windows),
            "macos" => Some(System::MacOs),
            "linux" if cfg!(target_env = "musl") => Some(System::Musl),
            "linux" => Some(System::Glibc),
            _ => None,
        };
        ALL.into_iter()
            .find(|platform| platform.arch == ARCH && Some(platform.system) == system)
            .with_context(|| format!("the packages do not support {OS} on {ARCH} with this libc"))
    }

    /// The Rust target of a cross build.
    pub fn target(self) -> String {
        let arch = if self.arch == "x86" { "i686" } else { self.arch };
        let system = match self.system {
            System::Windows => "pc-windows-gnullvm",
            System::Glibc => "unknown-linux-gnu",
            System::Musl => "unknown-linux-musl",
            System::MacOs => "apple-darwin",
        };
        format!("{arch}-{system}")
    }

    pub fn library(self) -> &'static str {
        match self.system {
            System::Windows => "weft_native.dll",
            System::Glibc | System::Musl => "libweft_native.so",
            System::MacOs => "libweft_native.dylib",
        }
    }

    pub fn program(self) -> &'static str {
        if self.system == System::Windows { "weft.exe" } else { "weft" }
    }
}
