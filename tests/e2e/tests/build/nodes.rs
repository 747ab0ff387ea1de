//! MSBuild's worker processes live on between builds, and Weft is a guest in them.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{env, fs, process, thread};

use weft_e2e::{Ran, Run, dotnet, require};

use crate::workspace::{CALLS, TRACE, Traced, VERSION, WEFT, Workspace};

/// Has each project note the process that built it, and that process's memory after a collection.
const PROBE: &str = r#"<Project>
  <Target Name="Probe" AfterTargets="WeftEnhance">
    <WriteLinesToFile File="node.txt" Overwrite="true"
                      Lines="$([System.Environment]::ProcessId) $([System.DateTime]::UtcNow.Ticks) $([System.GC]::GetTotalMemory(true))" />
  </Target>
</Project>"#;

/// A build knocks at every idle node, and a node that is answering a stranger looks busy to its owner.
static TURN: Mutex<()> = Mutex::new(());

/// Workers that no other test shares, and that stop when this is dropped.
struct Nodes<'a> {
    workspace: &'a Workspace,
    salt: String,
    _turn: MutexGuard<'static, ()>,
}

impl<'a> Nodes<'a> {
    fn new(workspace: &'a Workspace) -> Self {
        workspace.write("Directory.Build.targets", PROBE);
        let salt = format!("weft-{}-{:?}", process::id(), thread::current().id());
        Self { workspace, salt, _turn: TURN.lock().unwrap_or_else(PoisonError::into_inner) }
    }

    fn dotnet(&self, arguments: &[&str]) -> Ran {
        let mut dotnet = self.workspace.command(dotnet());
        dotnet.args(arguments).env_remove("MSBUILDDISABLENODEREUSE").envs([
            ("MSBUILDNODEHANDSHAKESALT", self.salt.as_str()),
            ("MSBUILDNOINPROCNODE", "1"),
            ("MSBUILDENABLEALLPROPERTYFUNCTIONS", "1"),
            // Recompiling hot methods would look like growth.
            ("DOTNET_TieredCompilation", "0"),
            // All that glibc allocates is then in one region, which `usage` measures.
            ("MALLOC_ARENA_MAX", "1"),
            ("MALLOC_MMAP_MAX_", "0"),
        ]);
        dotnet.run()
    }

    /// The process id, time and managed bytes that the probe noted in a project.
    fn probe(&self, project: &str) -> [u64; 3] {
        let text = self.workspace.text(&format!("{project}/node.txt"));
        let numbers: Vec<_> = text.split_whitespace().map(|word| word.parse().unwrap()).collect();
        numbers.try_into().unwrap()
    }
}

impl Drop for Nodes<'_> {
    fn drop(&mut self) {
        self.dotnet(&["build-server", "shutdown", "--msbuild"]);
    }
}

#[test]
fn two_versions_of_the_package_share_a_node() {
    require!(Dotnet, Feed);
    let (Ok(feed), Ok(next)) = (env::var("WEFT_NEXT_FEED"), env::var("WEFT_NEXT_VERSION")) else {
        panic!("this test needs a second version: run it with `cargo xtask test`");
    };
    let workspace = Workspace::new().with_own_package_folder("packages");
    workspace.restore_from(&[feed.as_str().into()]);
    let projects = ["First", "Second", "Third"];
    for (project, version) in projects.into_iter().zip([VERSION, &next, VERSION]) {
        workspace.app(project, "", &WEFT.replace(VERSION, version));
    }
    workspace.solution(&projects);
    let nodes = Nodes::new(&workspace);
    // One build, because a second one is not sure to get the same node.
    nodes.dotnet(&["build", "-m:1", TRACE]).success();

    let [node, ..] = nodes.probe("First");
    for project in projects {
        workspace.run_app(project).prints("hello", CALLS);
        assert_eq!(nodes.probe(project)[0], node);
    }
    if cfg!(target_os = "linux") {
        let mapped = fs::read_to_string(format!("/proc/{node}/maps")).unwrap();
        for version in [VERSION, &next] {
            assert!(mapped.contains(&format!("weft.enhancer/{version}/tasks/native/")), "{mapped}");
        }
    }
}

#[derive(Debug, Clone, Copy)]
struct Usage {
    open_files: usize,
    managed_kb: u64,
    /// What `malloc` has, which is where Rust allocates.
    native_kb: u64,
}

fn usage(node: u64, managed_bytes: u64, workspace: &Workspace) -> Usage {
    let links = fs::read_dir(format!("/proc/{node}/fd")).unwrap().flatten();
    let files: Vec<_> = links.filter_map(|link| fs::read_link(link.path()).ok()).collect();
    let files: Vec<_> = files.into_iter().filter(|file| file.is_absolute()).collect();
    assert!(!files.iter().any(|file| file.starts_with(&workspace.root)), "{files:#?}");

    let maps = fs::read_to_string(format!("/proc/{node}/smaps")).unwrap();
    let resident = |region: &str| -> u64 {
        let size = region.split_once("Rss:").unwrap().1;
        size.split_whitespace().next().unwrap().parse().unwrap()
    };
    let native_kb = maps.split("[heap]").skip(1).map(resident).sum();
    Usage { open_files: files.len(), managed_kb: managed_bytes / 1024, native_kb }
}

/// Rebuilds a solution with two nodes, until one and the same node has served `rounds` builds.
fn soak(projects: usize, rounds: usize) {
    let workspace = Workspace::new();
    let names: Vec<_> = (0..projects).map(|index| format!("P{index}")).collect();
    for (index, name) in names.iter().enumerate() {
        // A tree: projects can be built side by side, and some wait for others.
        let parent = index.checked_sub(1).map(|index| &names[index / 8]);
        let parent =
            parent.map(|name| format!(r#"<ProjectReference Include="../{name}/{name}.csproj" />"#));
        workspace.app(name, "", &(parent.unwrap_or_default() + WEFT));
    }
    workspace.solution(&names);
    let nodes = Nodes::new(&workspace);
    nodes.dotnet(&["restore", "-m:2"]).success();

    let mut outputs = BTreeSet::new();
    let mut history = BTreeMap::<u64, Vec<Usage>>::new();
    let mut builds = 0;
    // MSBuild starts a new node when an idle one takes 50 ms to answer, as on a busy machine.
    while history.values().all(|usages| usages.len() < rounds) {
        builds += 1;
        assert!(builds <= rounds + 20, "the nodes were not reused: {history:#?}");
        let built = nodes.dotnet(&["build", "--no-restore", "-t:Rebuild", "-m:2", TRACE]).success();
        assert_eq!(built.weft_lines().len(), projects, "{built}");
        let files = names.iter().flat_map(|name| {
            ["dll", "pdb"].map(|kind| format!("{name}/bin/Debug/net10.0/{name}.{kind}"))
        });
        outputs.insert(files.map(|file| weft_e2e::read(workspace.path(&file))).collect::<Vec<_>>());

        let mut probes: Vec<_> = names.iter().map(|name| nodes.probe(name)).collect();
        probes.sort_unstable();
        let latest: BTreeMap<_, _> =
            probes.into_iter().map(|[node, _, bytes]| (node, bytes)).collect();
        for (node, bytes) in latest {
            history.entry(node).or_default().push(usage(node, bytes, &workspace));
        }
    }
    assert_eq!(outputs.len(), 1, "the rounds' outputs differ");
    workspace.run_app(&names[projects - 1]).prints("hello", CALLS);

    println!("{builds} builds: {history:#?}");
    for usages in history.values() {
        // The first round loads MSBuild's tasks and fills the caches.
        let [_, warm, .., last] = usages[..] else { continue };
        assert!(last.open_files <= warm.open_files + 4, "{usages:#?}");
        assert!(last.managed_kb <= warm.managed_kb + 64 * 1024, "{usages:#?}");
        assert!(last.native_kb <= warm.native_kb + 8 * 1024, "{usages:#?}");
    }
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "reads /proc")]
fn repeated_builds_are_identical_and_leave_nothing_behind() {
    require!(Dotnet, Feed);
    soak(5, 3);
}

#[test]
#[ignore = "takes minutes; docs/testing.md has the command"]
fn fifty_projects_ten_times() {
    require!(Dotnet, Feed);
    soak(50, 10);
}
