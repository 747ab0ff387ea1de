//! Which framework an assembly was compiled for.

use weft_model::Module;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Family {
    /// .NET Core, and .NET 5 and later.
    Core,
    /// .NET Standard and portable libraries.
    Standard,
    /// .NET Framework and Mono.
    Framework,
}

#[derive(Debug, Clone, Copy)]
pub(super) struct Target {
    pub family: Family,
    pub version: [u16; 2],
    /// Whether the version is more than a guess.
    pub is_declared: bool,
    /// Whether it was compiled against the runtime's own assemblies instead of a reference pack.
    pub uses_implementation: bool,
}

impl Target {
    /// The core reference decides the family, since runtimes go by it; the attribute refines the version.
    pub fn of(module: &Module) -> Self {
        let core = module.core_reference().map(|id| module.referenced_name(id));
        let core = core.or_else(|| module.assembly_name()).unwrap_or_default();
        let [major, minor, ..] = core.version.0;
        let declared = module.target_framework().and_then(parse_moniker);
        let (family, version) = match core.name {
            "mscorlib" => (Family::Framework, [major, minor]),
            "netstandard" => (Family::Standard, [major, minor]),
            "System.Runtime" if major < 5 => declared.unwrap_or((Family::Standard, [1, 0])),
            "System.Runtime" | "System.Private.CoreLib" => (Family::Core, [major, minor]),
            _ => declared.unwrap_or((Family::Standard, [2, 0])),
        };
        let declared = declared.filter(|&(declared, _)| declared == family);
        Self {
            family,
            version: declared.map_or(version, |(_, version)| version),
            is_declared: declared.is_some() || version[0] < 4,
            uses_implementation: module.find_assembly_ref("System.Private.CoreLib").is_some(),
        }
    }
}

/// Reads `.NETCoreApp,Version=v10.0`.
fn parse_moniker(moniker: &str) -> Option<(Family, [u16; 2])> {
    let mut parts = moniker.split(',').map(str::trim);
    let family = match parts.next()? {
        ".NETCoreApp" => Family::Core,
        ".NETStandard" => Family::Standard,
        ".NETFramework" => Family::Framework,
        _ => return None,
    };
    let mut numbers = parts.find_map(|part| part.strip_prefix("Version=v"))?.split('.');
    Some((family, [numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?]))
}
