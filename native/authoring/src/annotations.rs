//! The attributes in which a compiler writes what a signature cannot say, such as `in`, tuple names and nullability.

use weft_model::attribute::{Arguments, Value};
use weft_model::signature::{MethodSig, Primitive, TypeSig};
use weft_model::{CloneOptions, Cloner, Home, Module, Table, Token, TypeDefId};
use weft_toolkit::types::Index;

use crate::Call;
use crate::libraries::{Library, Row};
use crate::source_facts::is_embedded;
use crate::wire::Reply;

const SERVICES: &str = "System.Runtime.CompilerServices";
const NULLABLE: &str = "NullableAttribute";
const CONTEXT: &str = "NullableContextAttribute";

/// Whether an assembly declares the class only because its framework lacks it. Compilers know those by their names.
pub(crate) fn is_compiler_class(module: &Module, id: TypeDefId) -> bool {
    let namespace = module.string(module.get(id).namespace);
    (namespace.starts_with("System") || namespace == "Microsoft.CodeAnalysis")
        && is_embedded(module, id)
}

/// What holds for the types in a declaration that says nothing itself. Zero is "oblivious".
fn nullable_context(module: &Module, declaration: Token) -> u64 {
    let owner = module.declared_member(declaration).map_or(declaration, |it| it.0.token());
    let mut scopes = [declaration].into_iter().chain(module.nesting(owner));
    let context = scopes.find_map(|it| module.find_attribute(it, SERVICES, CONTEXT));
    context.and_then(|it| module.plain_arguments(it).ok()?.first_integer()).unwrap_or(0) as u64
}

impl Call<'_> {
    /// The edited module's class of this name, or its framework's, or else a copy of the one that `source` has.
    pub(crate) fn compiler_class(
        &mut self,
        source: Library,
        namespace: &str,
        name: &str,
    ) -> Reply<Option<Token>> {
        if let Some(own) = self.module.find_type(namespace, name) {
            return Ok(Some(own.token()));
        }
        let index = Index::new(self.references);
        if let Ok(found) = index.types(self.module).core(namespace, name, Vec::new())
            && self
                .resolver()
                .module(found.definition.home)
                .visibility(found.definition.id)
                .is_public()
        {
            return Ok(Some(self.module.import_type(self.references, found.definition)?));
        }
        let home @ Home::Foreign(module) = self.home(source)? else { return Ok(None) };
        let Some(class) = module.find_type(namespace, name) else { return Ok(None) };
        let options = CloneOptions { retarget: true, ..CloneOptions::default() };
        let mut cloner = Cloner::new(home, self.references, options);
        let copy = cloner.declare(self.module, class, None)?;
        for marker in module.attributes(class).filter_map(|it| module.attribute_type(it).id()) {
            self.bind_compiler_class(&mut cloner, source, marker)?;
        }
        cloner.finish(self.module)?;
        self.run.source_facts.get_mut().remove(&Library::OWN);
        Ok(Some(copy))
    }

    pub(crate) fn bind_compiler_class(
        &mut self,
        cloner: &mut Cloner<'_>,
        source: Library,
        class: TypeDefId,
    ) -> Reply<()> {
        let Home::Foreign(module) = self.home(source)? else { return Ok(()) };
        let row = module.get(class);
        let (namespace, name) = (module.string(row.namespace), module.string(row.name));
        if let Some(counterpart) = self.compiler_class(source, namespace, name)? {
            cloner.bind(class, counterpart);
        }
        Ok(())
    }

    /// Has a copy say what the types around its original said, where those around itself say otherwise.
    pub(crate) fn keep_nullability(&mut self, original: Row, copy: Token) -> Reply<()> {
        let name = match copy.table() {
            Some(Table::TypeDef | Table::MethodDef) => CONTEXT,
            Some(Table::Field | Table::Property | Table::Event) => NULLABLE,
            _ => return Ok(()),
        };
        let context = nullable_context(self.module_of(original.library)?, original.token);
        if context != nullable_context(self.module, copy)
            && self.module.find_attribute(copy, SERVICES, name).is_none()
            && let Some(class) = self.compiler_class(original.library, SERVICES, name)?
        {
            self.annotate(copy, class, context);
        }
        Ok(())
    }

    fn annotate(&mut self, row: Token, class: Token, flag: u64) {
        let [void, byte] = [Primitive::Void, Primitive::Byte].map(TypeSig::Primitive);
        let signature = MethodSig::new_instance(void, [byte]);
        let constructor = self.module.method_ref(class, ".ctor", &signature);
        let fixed = vec![Value::Scalar(Primitive::Byte, flag)];
        self.module.add_attribute(
            row,
            constructor,
            &Arguments { fixed, named: Vec::new() }.encode(),
        );
    }

    /// Those that spell out the parts of the old type would make compilers refuse the declaration.
    pub(crate) fn drop_annotations(&mut self, row: Token, old: &TypeSig, new: &TypeSig) {
        let (old, new) = (old.unmodified(), new.unmodified());
        if row.is_null() || old == new {
            return;
        }
        let mut stale =
            vec!["TupleElementNamesAttribute", "DynamicAttribute", "NativeIntegerAttribute"];
        if !matches!(new, TypeSig::ByRef(_)) {
            stale.extend(["IsReadOnlyAttribute", "RequiresLocationAttribute"]);
        }
        for name in stale {
            if let Some(id) = self.module.find_attribute(row, SERVICES, name) {
                self.module.remove(id);
            }
        }
        if let Some(id) = self.module.find_attribute(row, SERVICES, NULLABLE)
            && let Ok(arguments) = self.module.plain_arguments(id)
            && let [Value::Vector(flags)] = &arguments.fixed[..]
        {
            let class = self.module.attribute_type(id);
            self.module.remove(id);
            // Whether the value itself can be null still holds.
            let outer = flags.iter().flatten().next().and_then(Value::as_integer);
            self.annotate(row, class, outer.unwrap_or(0) as u64);
        }
    }
}
