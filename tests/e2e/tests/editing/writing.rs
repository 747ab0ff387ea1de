//! The work of an edit is bounded by the edit, and its output carries nothing that it replaced.

use weft_e2e::cloning::load;
use weft_e2e::{Assembly, Change, Compile, judge, read, require};
use weft_model::il::{Body, Op};
use weft_model::{Blob, MethodId, Module, ModuleId, Pieces, rows};

use crate::member_named;

const METHODS: usize = 600;

fn program() -> Assembly {
    let method = |number| {
        let steps = format!("if (n > {number}) n = Abs(n - {number});\n").repeat(12);
        format!("static int M{number}(int n) {{\n{steps}return n; }}\n")
    };
    let methods: String = (0..METHODS).map(method).collect();
    let source = format!(
        "using static System.Math; using Out = System.Console;
         class Program {{ static void Main() => Out.Write(M7(100)); {methods} }}"
    );
    Compile::source("Many.cs", source).build()
}

#[test]
fn tracing_one_method_decodes_no_other_body() {
    require!(Dotnet);
    let sound = program();
    let module = Module::read(sound.bytes().into()).unwrap();
    let needed = ["Main", "M7"].map(|name| member_named(&module, &format!("Program::{name}")));
    let (mut bytes, mut spoiled) = (sound.bytes(), 0);
    for method in module.ids().filter(|it: &MethodId| !needed.contains(&it.token())) {
        let code = module.raw_body(method).unwrap().unwrap().code;
        // No instruction starts with this byte, so whatever decoded the body would fail.
        bytes[code.as_ptr().addr() - module.image.file().as_ptr().addr()] = 0xA6;
        spoiled += 1;
    }
    assert!(spoiled >= METHODS);

    let damaged = sound.with_bytes(&bytes);
    damaged.copy().enhance(&["--trace"]).exits_with(1).says("0xA6 is not an opcode");
    let traced = damaged.enhanced(&["--trace=console", "--include", "Program.M7"]);
    traced.run().success().says("Program.M7").says("16");
}

#[test]
fn a_small_edit_copies_no_code_and_no_heap() {
    require!(Dotnet);
    let mut module = load(&program().path());
    let mut body = Body::default();
    body.emit(Op::LdcI4, 1).emit(Op::Ret, ());
    module.set_body(member_named(&module, "Program::M7").id().unwrap(), &body).unwrap();

    let written: Pieces = module.write_pieces(None).unwrap().assembly;
    let input = module.image.file().as_ptr_range();
    let copies = written.iter().filter(|piece| !input.contains(&piece.as_ptr()));
    // The table of methods holds their addresses, and the rest is headers, resources and padding.
    let (copied, bound) = (copies.map(|piece| piece.len()).sum::<usize>(), 14 * METHODS + 5_000);
    assert!(copied < bound && written.len() > 10 * bound, "{copied} of {} bytes", written.len());
}

#[test]
fn tracing_every_method_leaves_no_old_body_and_no_old_sequence_points() {
    require!(Dotnet);
    let before = program();
    let after = before.enhanced(&["--trace"]);
    judge(&before, &after, Change::Trace).clean();

    let growth = |old: Vec<u8>, new: Vec<u8>| new.len() as f64 / old.len() as f64;
    let growths = [
        growth(before.bytes(), after.bytes()),
        growth(read(before.pdb_path()), read(after.pdb_path())),
    ];
    assert!(growths.iter().all(|&it| it < 1.5), "{growths:?}");

    // The blobs that hold the offsets of others have followed them.
    let texts = |assembly: &Assembly| {
        let module = load(&assembly.path());
        let (symbols, mut texts) = (module.symbols().unwrap(), Vec::new());
        let text = |blob: Blob| String::from_utf8_lossy(symbols.metadata.blob(blob)).into_owned();
        for (_, scope) in symbols.metadata.rows::<rows::ImportScope>() {
            let imports =
                weft_image::symbols::Import::decode_all(symbols.metadata.blob(scope.imports));
            texts.extend(
                imports.unwrap().iter().flat_map(|it| [it.alias, it.namespace]).flatten().map(text),
            );
        }
        texts.extend(symbols.metadata.ids().map(|id| symbols.document_name(id).unwrap()));
        texts
    };
    assert!(texts(&before).iter().any(|it| it == "Out"));
    assert_eq!(texts(&before), texts(&after));
}

/// Debuggers, symbol servers and incremental builds take equal ids for equal files.
#[test]
fn the_ids_of_an_assembly_and_its_pdb_follow_their_content() {
    require!(Dotnet);
    let input = program();
    let ids = |method| {
        let module = load(&input.enhanced(&["--trace", "--include", method]).path());
        let mvid = module.guid(module.get(ModuleId::new(1)).mvid);
        [mvid, module.image.code_view().unwrap().guid]
    };
    let [first, again, other] = ["Program.M7", "Program.M7", "Program.M8"].map(ids);
    assert_eq!(first, again);
    assert!(first[0] != other[0] && first[1] != other[1]);
}
