//! An enhanced compiler must compile to the same bytes.

use camino::{Utf8Path, Utf8PathBuf};
use weft_e2e::{
    Assembly, Case, Change, Compile, Framework, Listener, Roslyn, Run, Scratch, Tool, Verdict,
    judge_all, newest_version_in, read, require, sdk_folder, weft, weft_runtime, write,
};
use weft_model::il::{Instruction, Item, Op};
use weft_model::{MethodId, Module, TypeRefId, rows, split_arity};

fn with_symbols(dll: Utf8PathBuf) -> [Vec<u8>; 2] {
    [read(&dll), read(dll.with_extension("pdb"))]
}

fn trace(file: &Utf8Path) {
    weft().arg("enhance").arg(file).args(["--trace", "--public-sign"]).run().success();
}

#[test]
fn traced_roslyn_compiles_the_same_bytes_and_ends_at_depth_zero() {
    require!(Dotnet);
    let (original, traced) = (Roslyn::copy_from_sdk(), Roslyn::copy_from_sdk());
    let mut cases = Vec::new();
    for (before, after) in original.libraries().iter().zip(traced.libraries()) {
        trace(&after);
        cases.push(Case { probe: None, ..Case::new(before, &after, Change::Trace) });
    }
    let mut total = Verdict::default();
    judge_all(&cases).iter().for_each(|verdict| total.add(verdict));
    let total = total.clean();

    let (expected, actual) = (original.compile(), traced.compile());

    println!("{} of {} bodies traced, {} calls", total.wrapped, total.bodies, actual.calls);
    assert!(total.bodies > 55_000 && total.wrapped * 10 > total.bodies * 9, "{total:?}");
    assert!(expected.bytes.len() > 30_000 && expected.bytes == actual.bytes);
    assert_eq!((expected.calls, actual.depth), (0, 0));
    assert!(actual.calls > 10_000_000, "{} calls", actual.calls);
}

#[test]
fn the_sdks_traced_csc_compiles_a_project_to_the_same_bytes() {
    require!(Dotnet);
    let csc = Assembly::copy_of(&sdk_folder().join("Roslyn/bincore/csc.dll"));
    for name in Roslyn::LIBRARIES.into_iter().chain(["csc.dll"]) {
        trace(&csc.folder().join(name));
    }
    let project = Compile::tool("tests/hosts/Forge");
    let folder = Scratch::new();

    let ran =
        Listener::Count.attach(&mut project.with_compiler(&csc.path(), &folder)).run().success();

    println!("{} calls", Listener::calls(&ran));
    assert!(Listener::calls(&ran) > 10_000_000, "{ran}");
    assert!(with_symbols(folder.join("out/Forge.dll")) == with_symbols(project.cached()));
}

#[test]
fn roslyn_with_advice_on_every_value_verifies_and_compiles_the_same_bytes() {
    require!(Dotnet);
    let probes = Compile::fixture("aspects/Probes").library().release();
    let roslyn = Roslyn::beside(&probes.reference(&weft_runtime(Framework::Net10)).build());
    for library in roslyn.libraries() {
        let mut enhance = weft();
        enhance.arg("enhance").arg(library).args([
            "--aspect",
            "EveryValue",
            "--verify",
            "all",
            "--public-sign",
        ]);
        println!("{}", enhance.run().success().says(" fields").stdout);
    }

    let compiled = roslyn.compile();

    assert!(compiled.bytes == Roslyn::copy_from_sdk().compile().bytes);
    let calls =
        compiled.stderr.split_once("advised calls: ").and_then(|(_, rest)| rest.split_once(','));
    assert!(calls.unwrap().0.parse::<u64>().unwrap() > 10_000_000, "{}", compiled.stderr);
}

/// Roslyn configures each await itself. This takes that back for `Task` and `Task<T>`, and returns how often.
fn unconfigure(file: &Utf8Path) -> usize {
    let (mut module, mut count) = (Module::read(read(file).into()).unwrap(), 0);
    let callee = |module: &Module, item: &Item| match item {
        Item::Instruction(call) => module.member_parts(call.token()).map(|(owner, name)| {
            let definition = module.type_name(module.generic_definition(owner));
            (format!("{}.{}", split_arity(&definition).0, module.string(name)), owner, call.token())
        }),
        _ => None,
    };
    for method in module.ids().filter(|&it| module.has_body(it)).collect::<Vec<MethodId>>() {
        let mut body = module.body(method).unwrap();
        let before = count;
        for at in (0..body.items.len().saturating_sub(3)).rev() {
            // The flag, ConfigureAwait, a store and a load of the awaitable, and its GetAwaiter.
            if let Some((name, task, _)) = body.items.get(at).and_then(|it| callee(&module, it))
                && name == "System.Threading.Tasks.Task.ConfigureAwait"
                && let Some((_, _, get_awaiter)) = callee(&module, &body.items[at + 3])
            {
                let signature = module.method_sig(get_awaiter).unwrap();
                let plain = module.method_ref(task, "GetAwaiter", &signature);
                let code = [Instruction::new(Op::Pop, ()), Instruction::new(Op::Callvirt, plain)];
                body.items.splice(at..at + 4, code.map(Item::Instruction));
                count += 1;
            }
        }
        if count > before {
            module.set_body(method, &body).unwrap();
        }
    }
    for id in module.ids().collect::<Vec<TypeRefId>>() {
        let row = module.get(id);
        if module.string_is(row.name, "ConfiguredTaskAwaiter") {
            let awaitable: rows::TypeRef = module.get(row.scope.id().unwrap());
            let name =
                module.string(awaitable.name).replace("ConfiguredTaskAwaitable", "TaskAwaiter");
            let name = module.add_string(&name);
            module.update(id, |row| *row = rows::TypeRef { name, ..awaitable });
        }
    }
    write(file, module.write(None).unwrap().assembly);
    count
}

#[test]
fn the_sdks_csc_with_configured_awaits_compiles_a_project_to_the_same_bytes() {
    require!(Dotnet);
    let csc = Assembly::copy_of(&sdk_folder().join("Roslyn/bincore/csc.dll"));
    let configure = |name: &str| {
        let mut enhance = weft();
        enhance.arg("enhance").arg(csc.folder().join(name)).arg("--public-sign");
        enhance.args(["--enable", "ConfigureAwait"]);
        enhance.args(["--set", "ConfigureAwait.ContinueOnCapturedContext=false"]).run().success()
    };
    for name in Roslyn::LIBRARIES.into_iter().chain(["csc.dll"]) {
        configure(name).says("is unchanged");
    }
    let count = unconfigure(&csc.folder().join(Roslyn::LIBRARIES[0]));
    assert!(count > 30, "{count} awaits");
    configure(Roslyn::LIBRARIES[0]).says(&format!("configured {count} awaits"));

    // The compiler awaits only when it runs analyzers.
    let pack =
        newest_version_in(&Tool::Dotnet.folder().join("packs/Microsoft.NETCore.App.Ref"), 10);
    let analyzer =
        pack.unwrap().join("analyzers/dotnet/cs/System.Text.RegularExpressions.Generator.dll");
    let project = Compile::tool("tests/hosts/Forge").flag(&format!("-analyzer:{analyzer}"));
    let folder = Scratch::new();
    project.with_compiler(&csc.path(), &folder).run().success();

    assert!(with_symbols(folder.join("out/Forge.dll")) == with_symbols(project.cached()));
}
