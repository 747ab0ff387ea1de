//! Builds the native library and the `weft` program, for this machine or for every platform.

use crate::platform::{self, Platform, System};
use crate::process::{Run, cargo, command, step};
use crate::{install, paths};
use anyhow::{Context, Result, ensure};
use camino::Utf8PathBuf;
use std::process::Command;

/// The oldest systems that the libraries load on.
const GLIBC: &str = "2.17";
const MACOS: &str = "11.0";

/// One platform's library and program.
pub struct Binaries {
    pub platform: Platform,
    pub folder: Utf8PathBuf,
}

pub fn release() -> Result<Binaries> {
    let platform = Platform::host()?;
    step("cargo build --release", || cargo().args(["build", "--release"]).run())?;
    Ok(Binaries { platform, folder: paths::cargo_target()?.join("release") })
}

/// What the dev build and the tests cover. The features of dependencies follow from this choice,
/// so any other would compile them again. xtask stays out: Windows cannot replace it while it runs.
pub const WORKSPACE: [&str; 3] = ["--workspace", "--exclude", "xtask"];

pub fn debug(with_tests: bool) -> Result<Binaries> {
    let platform = Platform::host()?;
    let targets = with_tests.then_some("--all-targets");
    step("cargo build", || cargo().arg("build").args(WORKSPACE).args(targets).run())?;
    Ok(Binaries { platform, folder: paths::cargo_target()?.join("debug") })
}

/// Rust's standard library is compiled from source, and zig supplies each system's C library.
pub struct CrossTools {
    rust: Utf8PathBuf,
    zig: Utf8PathBuf,
}

impl CrossTools {
    pub fn set_up() -> Result<Self> {
        ensure!(cfg!(target_os = "linux"), "building for all platforms needs Linux");
        let rust = rust_with_source()
            .context("get the source of Rust's library with `rustup component add rust-src`")?;
        let zig = install::once("zig", |venv| {
            command("python3").args(["-m", "venv", venv.as_str()]).run()?;
            let packages = ["ziglang==0.15.2", "cargo-zigbuild==0.24.1"];
            command(venv.join("bin/pip")).args(["install", "--quiet"]).args(packages).run()
        })
        .context("zig is installed with Python: get it with `sudo apt-get install python3-venv`")?;
        Ok(Self { rust, zig })
    }

    pub fn build_all(&self) -> Result<Vec<Binaries>> {
        let build = |platform: Platform| {
            step(&format!("build for {}", platform.rid), || self.build(platform))
        };
        platform::ALL.into_iter().map(build).collect()
    }

    fn build(&self, platform: Platform) -> Result<Binaries> {
        let target = platform.target();
        let output = paths::generated("cross");
        let mut build = match platform.system {
            System::Windows => self.zigbuild(&target, ""),
            System::Glibc => self.zigbuild(&format!("{target}.{GLIBC}"), ""),
            System::Musl => self.zigbuild(&target, "-Ctarget-feature=-crt-static"),
            System::MacOs => self.build_for_macos(&target)?,
        };
        build
            .args(["--release", "-Zbuild-std=std,panic_unwind", "--target-dir"])
            .arg(&output)
            .search_first(self.zig.join("bin"))?
            .search_first(self.rust.join("bin"))?
            .env("CARGO", self.rust.join("bin/cargo"))
            .env("RUSTC_BOOTSTRAP", "1")
            // rustup points it at its own compiler's libraries, which another rustc would then load.
            .env_remove("LD_LIBRARY_PATH")
            .run()?;
        Ok(Binaries { platform, folder: output.join(target).join("release") })
    }

    fn zigbuild(&self, target: &str, flags: &str) -> Command {
        let mut build = command(self.zig.join("bin/cargo-zigbuild"));
        build.args(["zigbuild", "--target", target]).env("RUSTFLAGS", flags);
        build
    }

    /// Links with LLVM's own linker, since zig's is reported to break unwinding on macOS.
    fn build_for_macos(&self, target: &str) -> Result<Command> {
        let sdk = install::once("macos-sdk", |sdk| {
            let locate = "import ziglang; print(ziglang.__path__[0])";
            let zig = command(self.zig.join("bin/python3")).args(["-c", locate]).read()?;
            let symbols = Utf8PathBuf::from(zig.trim()).join("lib/libc/darwin/libSystem.tbd");
            ["libSystem", "libc", "libm", "libiconv"].iter().try_for_each(|name| {
                paths::copy(&symbols, &sdk.join(format!("usr/lib/{name}.tbd")))
            })
        })?;
        let mut build = command(self.rust.join("bin/cargo"));
        build
            .args(["build", "--target", target])
            .env("RUSTFLAGS", "-Clinker=rust-lld -Crpath")
            .env("SDKROOT", sdk)
            .env("MACOSX_DEPLOYMENT_TARGET", MACOS);
        Ok(build)
    }

    /// Zig's C compiler, for a target in zig's own notation.
    pub fn cc(&self, target: &str) -> Command {
        let mut cc = command(self.zig.join("bin/python3"));
        cc.args(["-m", "ziglang", "cc", "-target", target]);
        cc
    }
}

fn rust_with_source() -> Result<Utf8PathBuf> {
    let own = Utf8PathBuf::from(command("rustc").args(["--print", "sysroot"]).read()?.trim());
    if own.join("lib/rustlib/src/rust/library").is_dir() {
        return Ok(own);
    }
    let version = env!("CARGO_PKG_RUST_VERSION");
    let packages: [&str; 2] = [&format!("rust={version}"), &format!("rust-src={version}")];
    install::once("rust-cross", |prefix| install::micromamba(prefix, &packages)?.run())
}
