//! References from the edited module to types and members of others.
//!
//! Everything is looked up in the module's own references, so the framework that runs the build never leaks in.

use crate::framework::COMPATIBILITY_FACADES;
use crate::signature::{MethodSig, TypeSig};
use crate::{
    AssemblyName, AssemblyRefId, Definition, FrameworkType, Home, Module, References, Resolver,
    Token, Unresolved, Version, flags, rows,
};

/// Before .NET 5, `System.Runtime` was numbered 4.x and held fewer types.
const FIRST_UNIFIED_MAJOR: u16 = 5;

impl Module {
    pub fn framework_type(
        &mut self,
        references: &dyn References,
        wanted: FrameworkType,
    ) -> Result<Token, Unresolved> {
        self.public_type(references, wanted.namespace, wanted.name, wanted.assemblies)
    }

    /// Looks in the core library, then in `others`.
    fn public_type(
        &mut self,
        references: &dyn References,
        namespace: &str,
        name: &str,
        others: &[&str],
    ) -> Result<Token, Unresolved> {
        if (self.is_core_library() || others.iter().any(|other| self.is_assembly(other)))
            && let Some(own) = self.find_type(namespace, name)
        {
            return Ok(own.token());
        }
        let core = self.core_reference().map(|id| self.referenced_name(id));
        let core = core.ok_or_else(|| Unresolved::Assembly("System.Runtime".to_owned()))?;
        let core_library =
            references.assembly(&core).ok_or_else(|| Unresolved::Assembly(core.name.to_owned()))?;

        let offers = |library: &&Module| match library.find_type(namespace, name) {
            Some(id) => {
                library.get(id).flags & flags::type_def::VISIBILITY == flags::type_def::PUBLIC
            }
            None => library.find_exported_type(namespace, name).is_some(),
        };
        let in_others = || {
            let mut libraries = others.iter().filter_map(|&other| {
                let referenced = self.find_assembly_ref(other).map(|id| self.referenced_name(id));
                references.assembly(&referenced.unwrap_or(AssemblyName::simple(other)))
            });
            libraries.find(offers)
        };
        let in_core = || Some(core_library).filter(offers);
        // A newer framework standing in for the module's own has moved types into its core library.
        let is_stand_in = core_library
            .assembly_name()
            .is_some_and(|found| found.version.0[0] > core.version.0[0]);
        let library = if is_stand_in
            && core.name == "System.Runtime"
            && core.version.0[0] < FIRST_UNIFIED_MAJOR
        {
            in_others().or_else(in_core)
        } else {
            in_core().or_else(in_others)
        };
        let library = library.ok_or_else(|| Unresolved::Type {
            assembly: core.name.to_owned(),
            name: format!("{namespace}.{name}"),
        })?;

        let newest = is_stand_in.then_some(Version([core.version.0[0], 0, 0, 0]));
        let scope = match self.core_reference().filter(|_| std::ptr::eq(library, core_library)) {
            Some(core) => core,
            None => self.assembly_ref(library, newest),
        };
        Ok(self.type_ref(scope.token(), namespace, name).token())
    }

    /// The reference to an assembly, which is added if the module has none.
    pub fn refer_to_assembly(&mut self, library: &Module) -> AssemblyRefId {
        self.assembly_ref(library, None)
    }

    /// An existing reference is reused whatever its version, since two to one assembly break hot reload.
    fn assembly_ref(&mut self, library: &Module, newest: Option<Version>) -> AssemblyRefId {
        let identity = library.assembly_name().unwrap_or_default();
        self.find_assembly_ref(identity.name).unwrap_or_else(|| {
            let [major, minor, build, revision] =
                newest.map_or(identity.version, |it| it.min(identity.version)).0;
            let row = rows::AssemblyRef {
                major,
                minor,
                build,
                revision,
                public_key_or_token: self
                    .add_blob(identity.token().as_ref().map_or(&[], |token| token)),
                name: self.add_string(identity.name),
                culture: self.add_string(identity.culture),
                ..Default::default()
            };
            self.add(row)
        })
    }

    /// The `TypeDef` or `TypeRef` by which this module names the type.
    pub fn import_type(
        &mut self,
        references: &dyn References,
        definition: Definition<'_, rows::TypeDef>,
    ) -> Result<Token, Unresolved> {
        let Home::Foreign(library) = definition.home else { return Ok(definition.id.token()) };
        let parts = library.nesting(definition.id).filter_map(|part| library.type_name_parts(part));
        let mut path: Vec<_> = parts
            .map(|(namespace, name)| (library.string(namespace), library.string(name)))
            .collect();
        let (namespace, name) = path.pop().unwrap_or_default();
        let mut token = self.import_outermost(references, library, namespace, name)?;
        while let Some((namespace, name)) = path.pop() {
            token = self.type_ref(token, namespace, name).token();
        }
        Ok(token)
    }

    fn import_outermost(
        &mut self,
        references: &dyn References,
        library: &Module,
        namespace: &str,
        name: &str,
    ) -> Result<Token, Unresolved> {
        let assembly = library.assembly_name().unwrap_or_default().name;
        let is_referenced = self.find_assembly_ref(assembly).is_some();
        let core =
            self.core_reference().and_then(|id| references.assembly(&self.referenced_name(id)));
        let core_offers = core.is_some_and(|core| {
            let found =
                Resolver::new(self, references).find_type(Home::Foreign(core), namespace, name);
            found.is_ok_and(|found| found.home == Home::Foreign(library))
        });
        if core_offers {
            return self.public_type(references, namespace, name, &[]);
        }
        if assembly.starts_with("System.Private.") && !is_referenced {
            // Only a runtime has these. Compilers need the public assembly that forwards to them.
            let names = references.assembly_names();
            let public = names.iter().map(String::as_str).filter(|name| {
                name.starts_with("System.")
                    && !name.starts_with("System.Private.")
                    && !COMPATIBILITY_FACADES.contains(name)
            });
            return self.public_type(references, namespace, name, &public.collect::<Vec<_>>());
        }
        // The parts of one framework share its version, which may be newer than the module's.
        let framework = core.and_then(Module::assembly_name).map(|core| core.version);
        let is_framework = assembly.starts_with("System.")
            && library.assembly_name().map(|it| it.version) == framework;
        let newest = self
            .core_reference()
            .filter(|_| is_framework)
            .map(|id| self.referenced_name(id).version);
        let scope = self.assembly_ref(library, newest);
        Ok(self.type_ref(scope.token(), namespace, name).token())
    }

    /// A type from a signature of `home`, in this module's terms.
    pub fn import_type_sig<'r>(
        &mut self,
        references: &'r dyn References,
        home: Home<'r>,
        signature: &TypeSig,
    ) -> Result<TypeSig, Unresolved> {
        signature.try_map_tokens(&mut |token| self.import_token(references, home, token))
    }

    pub fn import_method_sig<'r>(
        &mut self,
        references: &'r dyn References,
        home: Home<'r>,
        signature: &MethodSig,
    ) -> Result<MethodSig, Unresolved> {
        signature.try_map_tokens(&mut |token| self.import_token(references, home, token))
    }

    fn import_token<'r>(
        &mut self,
        references: &'r dyn References,
        home: Home<'r>,
        token: Token,
    ) -> Result<Token, Unresolved> {
        if home == Home::Own {
            return Ok(token);
        }
        let definition = Resolver::new(self, references).resolve_type(home, token)?;
        self.import_type(references, definition)
    }

    /// The token that calls a method whose type has these arguments, which are in this module's terms.
    /// A generic method still needs its [`method_spec`](Self::method_spec).
    pub fn import_method<'r>(
        &mut self,
        references: &'r dyn References,
        method: Definition<'r, rows::MethodDef>,
        type_arguments: &[TypeSig],
    ) -> Result<Token, Unresolved> {
        let Home::Foreign(library) = method.home else {
            return Ok(self.member_on(method.id, type_arguments));
        };
        let parent = self.import_parent(
            references,
            library,
            library.declaring_type(method.id),
            type_arguments,
        )?;
        let signature = self.import_method_sig(
            references,
            method.home,
            &library.method_sig(method.id.token())?,
        )?;
        Ok(self.method_ref(parent, library.string(library.get(method.id).name), &signature))
    }

    pub fn import_field<'r>(
        &mut self,
        references: &'r dyn References,
        field: Definition<'r, rows::Field>,
        type_arguments: &[TypeSig],
    ) -> Result<Token, Unresolved> {
        let Home::Foreign(library) = field.home else {
            return Ok(self.member_on(field.id, type_arguments));
        };
        let parent = self.import_parent(
            references,
            library,
            library.declaring_type(field.id),
            type_arguments,
        )?;
        let field_type =
            self.import_type_sig(references, field.home, &library.field_type(field.id.token())?)?;
        Ok(self
            .member_ref(
                parent,
                library.string(library.get(field.id).name),
                &field_type.encode_as_field(),
            )
            .token())
    }

    fn import_parent<'r>(
        &mut self,
        references: &'r dyn References,
        library: &'r Module,
        owner: crate::TypeDefId,
        type_arguments: &[TypeSig],
    ) -> Result<Token, Unresolved> {
        let token =
            self.import_type(references, Definition { home: Home::Foreign(library), id: owner })?;
        let parent = TypeSig::named(token, library.is_value_type(owner))
            .with_arguments(type_arguments.to_vec());
        Ok(self.type_token(&parent))
    }
}
