//! What the user wrote is found again in what each compiler made of it.

use weft_e2e::{Compile, Configuration, require};
use weft_model::{Module, TypeDefId, flags::method::SPECIAL_NAME};
use weft_toolkit::source::{Annotation, FieldRole, await_sites, backing_field};

use crate::{assert_same_facts, open};

const AWAITED: [&str; 4] = ["Task", "ConfiguredTaskAwaitable`1", "YieldAwaitable", "Int32"];

fn members(extension: &str) -> Compile {
    Compile::fixture(&format!("toolkit/Members.{extension}")).library()
}

#[test]
fn fields_have_their_names_in_the_source() {
    require!(Dotnet);
    use FieldRole::{Backing, Captured, Declared, Event};
    let expected: [(_, &[_]); 3] = [
        ("cs", &[Captured("captured"), Declared("_own"), Backing("Name"), Event("Changed")]),
        ("vb", &[Declared("_own"), Backing("Name"), Event("Changed")]),
        ("fs", &[Declared("_own"), Backing("Name")]),
    ];
    for (extension, expected) in expected {
        let module = open(&members(extension).cached());
        let class = module.find_type("", "Members").unwrap();
        let roles: Vec<_> = module.fields(class).map(|it| FieldRole::of(&module, it)).collect();
        assert_eq!(roles, expected, "{extension}");
        let field = backing_field(&module, module.find_property(class, "Name").unwrap());
        assert_eq!(FieldRole::of(&module, field.unwrap()), Backing("Name"));
    }
}

#[test]
fn each_await_is_found_and_nothing_else() {
    require!(Dotnet);
    for configuration in Configuration::BOTH {
        let awaited =
            |compile: Compile| awaited(&open(&compile.configuration(configuration).cached()));
        assert_eq!(awaited(members("cs")), AWAITED);
        assert_eq!(
            awaited(members("cs").flag("-features:runtime-async=on").flag("-nowarn:SYSLIB5007")),
            AWAITED
        );
        assert_eq!(awaited(members("vb")), AWAITED[..3]);
        assert_eq!(awaited(members("fs")), AWAITED[..3]);
    }
}

fn awaited(module: &Module) -> Vec<String> {
    let bodies = module.ids().filter(|&it| module.has_body(it)).map(|it| module.body(it).unwrap());
    let sites = bodies.flat_map(|body| await_sites(module, &body).unwrap());
    sites
        .map(|it| module.reflection_name(&it.awaited).rsplit('.').next().unwrap().to_owned())
        .collect()
}

#[test]
fn nullability_is_what_the_runtime_reads() {
    require!(Dotnet);
    let source = Compile::fixture("toolkit/Nullable.cs");
    for program in [source.build(), source.flag("-features:nullablePublicOnly").build()] {
        let module = open(&program.path());
        let shapes = module
            .ids()
            .filter(|&id: &TypeDefId| module.string_is(module.get(id).namespace, "Shapes"));
        let found = shapes.flat_map(|id| annotations(&module, id)).collect();
        assert_same_facts(&program.run().success().stdout, found, 45);
    }
}

fn annotations(module: &Module, class: TypeDefId) -> Vec<String> {
    let mut all = Vec::new();
    let mut add = |name: &str, annotation: weft_model::Result<Annotation>| {
        let Annotation { input, output, .. } = annotation.unwrap();
        all.push(format!("{}.{name} {input:?} {output:?}", module.string(module.get(class).name)));
    };
    for field in module.fields(class) {
        if let FieldRole::Declared(name) = FieldRole::of(module, field) {
            add(name, Annotation::of_field(module, field));
        }
    }
    for property in module.properties(class) {
        add(module.string(module.get(property).name), Annotation::of_property(module, property));
    }
    for method in module.methods(class).filter(|&it| module.get(it).flags & SPECIAL_NAME == 0) {
        for sequence in 0..=module.call_shape(method.token()).unwrap().params as u16 {
            let name = format!("{}#{sequence}", module.string(module.get(method).name));
            add(&name, Annotation::of_parameter(module, method, sequence));
        }
    }
    all
}
