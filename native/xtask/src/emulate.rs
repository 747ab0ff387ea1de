//! `cargo xtask emulate`: runs the cross-built binaries, and compares what they write.

use crate::dotnet::Dotnet;
use crate::native::{Binaries, CrossTools};
use crate::pack::{Feed, Package};
use crate::platform::{LINUX_ARM64, LINUX_MUSL_X64, LINUX_X64, Platform, System, WIN_X64, WIN_X86};
use crate::process::{Run, command, step};
use crate::wine::{Wine, windows_path};
use crate::{install, paths};
use anyhow::{Context, Result, ensure};
use camino::{Utf8Path, Utf8PathBuf};
use std::fs;
use std::process::Command;

/// The platforms that run here, with zig's name for each. The others are compared with the first.
const RUNNABLE: [(Platform, &str); 5] = [
    (LINUX_X64, "x86_64-linux-gnu"),
    (LINUX_MUSL_X64, "x86_64-linux-musl"),
    (LINUX_ARM64, "aarch64-linux-gnu"),
    (WIN_X64, "x86_64-windows-gnu"),
    (WIN_X86, "x86-windows-gnu"),
];

const SAMPLE: [&str; 2] = ["Tracing.dll", "Tracing.pdb"];
/// Roslyn's IL-only build: large, signed, and in every SDK.
const LARGE_FOLDER: &str = "DotnetTools/dotnet-format";
const LARGE: &str = "Microsoft.CodeAnalysis.dll";

struct Emulation {
    cross: CrossTools,
    wine: Wine,
    natives: Vec<Binaries>,
    references: Utf8PathBuf,
    large: Utf8PathBuf,
}

pub fn everything() -> Result<()> {
    ensure!(Platform::host()?.rid == LINUX_X64.rid, "this needs {}", LINUX_X64.rid);
    install::debian_packages(&["qemu-user", "libc6-arm64-cross", "musl"])?;
    let dotnet = Dotnet::set_up()?;
    let cross = CrossTools::set_up()?;
    let wine = Wine::set_up(&cross, &work("nuget-cache"))?;
    let natives = cross.build_all()?;
    Feed::current().pack(&dotnet, Package::ALL, &natives)?;

    paths::empty_folder(&work(""))?;
    let windows_sdk = &wine.dotnet_root;
    let pack = only_subfolder(&windows_sdk.join("packs/Microsoft.NETCore.App.Ref"))?;
    let references = only_subfolder(&pack.join("ref"))?;
    let large = only_subfolder(&windows_sdk.join("sdk"))?.join(LARGE_FOLDER);
    let emulation = Emulation { cross, wine, natives, references, large };

    step("build and run the sample with the Windows SDK", || emulation.windows_sdk())?;
    for (platform, zig_target) in RUNNABLE {
        step(&format!("run the C client and weft on {}", platform.rid), || {
            emulation.c_client(platform, zig_target)?;
            emulation.weft(platform)
        })?;
    }
    step("compare with linux-x64", compare)
}

impl Emulation {
    /// Leaves the compiler's output in `plain`, for the other steps to enhance.
    fn windows_sdk(&self) -> Result<()> {
        let built = work("artifacts/bin/Tracing/debug");
        for (name, setting) in [("plain", "WeftEnabled=false"), ("msbuild", "WeftTrace=console")] {
            let mut build = self.wine.dotnet();
            build.args(["build", "samples/Tracing", "-m:1", "--disable-build-servers"]);
            build.args(["--artifacts-path", &windows_path(&work("artifacts"))]);
            eprint!("{}", build.arg(format!("-p:{setting}")).read()?);
            SAMPLE.iter().try_for_each(|it| paths::copy(&built.join(it), &work(name).join(it)))?;
        }

        // Wine can exit with 0 after a failure, so only the output counts.
        let ran = self.wine.dotnet().arg(windows_path(&built.join(SAMPLE[0]))).output()?;
        let tree = String::from_utf8_lossy(&ran.stderr);
        eprint!("{tree}");
        ensure!(tree.lines().any(|line| line == "  Shop.Checkout.Pay"), "there is no call tree");
        Ok(())
    }

    fn c_client(&self, platform: Platform, zig_target: &str) -> Result<()> {
        let folder = work(platform.rid);
        let library = folder.join(platform.library());
        paths::copy(&self.folder_of(platform)?.join(platform.library()), &library)?;

        let client = folder.join("client.exe");
        let mut cc = self.cross.cc(zig_target);
        cc.args(["-Iinclude", "tests/c/client.c", library.as_str(), "-o", client.as_str()]);
        cc.args((platform.system != System::Windows).then_some("-dynamic")).run()?;

        fs::create_dir(folder.join("client"))?;
        let files = [work("plain").join(SAMPLE[0]), folder.join("client").join(SAMPLE[0])];
        let arguments = files.iter().chain([&self.references]).map(|file| path_on(platform, file));
        eprint!("{}", self.start(platform, &client).args(arguments).read()?);
        Ok(())
    }

    fn weft(&self, platform: Platform) -> Result<()> {
        let program = self.folder_of(platform)?.join(platform.program());
        let output = work(platform.rid).join("weft");
        fs::create_dir(&output)?;
        let jobs = [(work("plain"), SAMPLE[0]), (self.large.clone(), LARGE)];
        for (folder, name) in jobs {
            let mut weft = self.start(platform, &program);
            // The pattern is that of the sample's project file.
            weft.args(["enhance", "--trace=console", "--exclude=*.get_*", "--public-sign"]);
            weft.arg(path_on(platform, &folder.join(name)));
            weft.args(["-o", &path_on(platform, &output.join(name))]);
            eprint!("{}", weft.args(["-r", &path_on(platform, &self.references)]).read()?);
        }
        Ok(())
    }

    fn folder_of(&self, platform: Platform) -> Result<&Utf8Path> {
        let built = self.natives.iter().find(|native| native.platform.rid == platform.rid);
        Ok(&built.with_context(|| format!("{} was not built", platform.rid))?.folder)
    }

    fn start(&self, platform: Platform, program: &Utf8Path) -> Command {
        if platform.system == System::Windows {
            self.wine.command(program)
        } else if platform.rid == LINUX_ARM64.rid {
            let mut qemu = command("qemu-aarch64");
            qemu.args(["-L", "/usr/aarch64-linux-gnu", program.as_str()]);
            qemu
        } else {
            command(program)
        }
    }
}

fn compare() -> Result<()> {
    let expected = work(LINUX_X64.rid);
    let plain = fs::read(work("plain").join(SAMPLE[0]))?;
    ensure!(fs::read(expected.join("weft").join(SAMPLE[0]))? != plain, "nothing was enhanced");

    for name in SAMPLE {
        same_bytes(&work("msbuild").join(name), &expected.join("weft").join(name))?;
    }
    let sample = ["client", "weft"].map(|by| SAMPLE.map(|name| format!("{by}/{name}"))).concat();
    for (platform, _) in &RUNNABLE[1..] {
        for file in sample.iter().chain([&format!("weft/{LARGE}")]) {
            same_bytes(&work(platform.rid).join(file), &expected.join(file))?;
        }
    }
    Ok(())
}

fn same_bytes(actual: &Utf8Path, expected: &Utf8Path) -> Result<()> {
    let read = |file: &Utf8Path| fs::read(file).with_context(|| format!("cannot read {file}"));
    let bytes = read(actual)?;
    ensure!(bytes == read(expected)?, "{actual} differs from {expected}");
    eprintln!("identical: {} ({} bytes)", actual.strip_prefix(work(""))?, bytes.len());
    Ok(())
}

fn work(name: &str) -> Utf8PathBuf {
    paths::generated("emulate").join(name)
}

fn path_on(platform: Platform, path: &Utf8Path) -> String {
    if platform.system == System::Windows { windows_path(path) } else { path.to_string() }
}

fn only_subfolder(folder: &Utf8Path) -> Result<Utf8PathBuf> {
    let entry = folder.read_dir_utf8()?.next().with_context(|| format!("{folder} is empty"))?;
    Ok(entry?.into_path())
}
