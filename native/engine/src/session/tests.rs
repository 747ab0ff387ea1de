//! What only an enhancer of our own making can show: a faulty edit, and one that others can see.

use std::fs;

use camino::Utf8PathBuf;
use tempfile::TempDir;
use weft_image::{Image, Metadata};
use weft_model::flags::{access, method};
use weft_model::il::{Body, Op};
use weft_model::signature::{MethodSig, TypeSig};
use weft_model::{Module, Token, TypeDefId, rows};
use weft_toolkit::{Applied, Context, Enhancer, Failure};

use super::{Session, State};
use crate::{Level, Report, Request, Status};

const GLOBALS: TypeDefId = TypeDefId::new(1);

/// A method that should return an integer, and does so if it is sound.
fn add_method(module: &mut Module, name: &str, is_sound: bool) {
    let signature = MethodSig::new_static(TypeSig::INT32, []);
    let id = module.add_method(GLOBALS, name, access::PUBLIC | method::STATIC, &signature);
    let mut body = Body::default();
    // Without its `ret`, the body runs off its end.
    body.emit(Op::LdcI4, 7).emit(if is_sound { Op::Ret } else { Op::Pop }, ());
    module.set_body(id, &body).unwrap();
}

struct Adder {
    is_sound: bool,
    changes_surface: bool,
}

impl Enhancer for Adder {
    fn name(&self) -> &'static str {
        "adder"
    }

    fn apply(&self, context: &mut Context<'_>) -> Result<Option<Applied>, Failure> {
        add_method(context.module, "Added", self.is_sound);
        Ok(Some(Applied {
            changes_surface: self.changes_surface,
            ..Applied::new("added".to_owned())
        }))
    }
}

/// An assembly that already has a faulty method, and a copy as its reference assembly.
struct Project {
    folder: TempDir,
    original: Vec<u8>,
}

impl Project {
    fn new() -> Self {
        let mut module = Module::from_image(Image::new(Metadata::new("v4.0.30319"))).unwrap();
        let (name, mvid) = (module.add_string("Lib"), module.add_guid([1; 16]));
        module.add(rows::Module { name, mvid, ..Default::default() });
        module.add(rows::Assembly { name, ..Default::default() });
        module.add_type("", "<Module>", 0, Token::NULL);
        add_method(&mut module, "Inherited", false);
        let project = Self {
            folder: TempDir::new().unwrap(),
            original: module.write(None).unwrap().assembly,
        };
        for name in ["Lib.dll", "Ref.dll"] {
            fs::write(project.path(name), &project.original).unwrap();
        }
        project
    }

    fn path(&self, name: &str) -> Utf8PathBuf {
        self.folder.path().join(name).try_into().unwrap()
    }

    fn enhance(&self, adder: Adder, verify: &str) -> Report {
        let mut session = Session::open(&Request {
            input: self.path("Lib.dll"),
            reference_assembly: Some(self.path("Ref.dll")),
            explicit_references_only: true,
            verify: Some(verify.to_owned()),
            ..Request::default()
        });
        let State::Open(job) = &mut session.state else { panic!("{:?}", session.report) };
        job.settings.chain.after_custom.push(Box::new(adder));
        session.commit()
    }

    /// Whether the assembly and the reference assembly have the new method.
    fn changed(&self) -> [bool; 2] {
        ["Lib.dll", "Ref.dll"].map(|name| {
            let bytes = fs::read(self.path(name)).unwrap();
            let is_untouched = bytes == self.original;
            let has_method =
                Module::read(bytes.into()).unwrap().find_method(GLOBALS, "Added").is_some();
            assert_ne!(is_untouched, has_method);
            has_method
        })
    }
}

#[test]
fn a_new_finding_names_its_enhancer_and_nothing_is_written() {
    for verify in ["changed", "all"] {
        let project = Project::new();
        let report = project.enhance(Adder { is_sound: false, changes_surface: true }, verify);
        let errors: Vec<_> =
            report.diagnostics.iter().filter(|it| it.severity == Level::Error).collect();
        let [error] = errors[..] else { panic!("{errors:?}") };
        assert!(error.message.contains("Added") && error.message.contains("adder"), "{error:?}");
        assert!(report.to_json().contains(r#""enhancer": "adder""#));
        assert_eq!((report.status, report.written), (Status::Failed, false));
        assert_eq!(project.changed(), [false, false]);
    }
}

#[test]
fn neither_the_inputs_findings_nor_unverified_edits_stop_a_run() {
    for (is_sound, verify) in [(true, "all"), (false, "off")] {
        let project = Project::new();
        let report = project.enhance(Adder { is_sound, changes_surface: false }, verify);
        assert_eq!(report.status, Status::Ok, "{report:?}");
        assert_eq!(project.changed(), [true, false]);
    }
}

#[test]
fn the_reference_assembly_follows_a_visible_change() {
    let project = Project::new();
    let report = project.enhance(Adder { is_sound: true, changes_surface: true }, "changed");
    assert_eq!(project.changed(), [true, true], "{report:?}");
}
