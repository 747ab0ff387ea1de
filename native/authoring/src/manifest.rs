//! An assembly as a whole, its references and its resources.

use rustc_hash::FxHashMap;
use weft_model::attribute::TypeName;
use weft_model::{AssemblyName, ManifestResourceId, ModuleId, Token, rows};

use crate::Call;
use crate::attributes::attribute_name;
use crate::libraries::Library;
use crate::protocol::{Kind, Verb};
use crate::wire::{Arguments, Handle, Refusal, Reply, Value};

const PUBLIC_RESOURCE: u32 = 1;

impl Call<'_> {
    pub(crate) fn about_manifest(
        &self,
        verb: Verb,
        subject: Handle,
        arguments: Arguments<'_>,
    ) -> Reply {
        let (library, module) = (subject.library, self.module_of(subject.library)?);
        let identity = || match subject.token().id() {
            Some(reference) => module.referenced_name(reference),
            None => module.assembly_name().unwrap_or_default(),
        };
        Ok(match verb {
            Verb::Version => identity().version.to_string().into(),
            Verb::Types => library.all(module.ids::<rows::TypeDef>()),
            Verb::FindType => {
                let name = TypeName::parse(&arguments.text(0)?).ok();
                let plain = name.filter(|it| it.arguments.is_empty() && it.suffixes.is_empty());
                library.one(plain.and_then(|name| module.find_named_type(&name)))
            }
            Verb::EntryPoint => {
                let method = module.image.headers.entry_point.id::<rows::MethodDef>();
                library.one(method.filter(|it| module.contains(it.token())))
            }
            Verb::ModuleAttributes => library.all(module.attributes(ModuleId::new(1))),
            Verb::AttributeUses => {
                // Thousands of attributes share a few constructors.
                let (wanted, mut is_wanted) = (arguments.text(0)?, FxHashMap::default());
                let uses = module.rows::<rows::CustomAttribute>().filter(|&(id, row)| {
                    let entry = is_wanted.entry(row.constructor);
                    *entry.or_insert_with(|| attribute_name(module, id) == wanted)
                });
                library.all(uses.map(|(id, _)| id))
            }
            Verb::References => library.all(module.ids::<rows::AssemblyRef>()),
            Verb::Resources => library.all(module.ids::<rows::ManifestResource>()),
            Verb::Resolve if subject.kind == Kind::Reference => {
                let home = self.resolver().assembly(&identity())?;
                self.library_at(home).assembly(self.resolver().module(home))
            }
            Verb::Contents => {
                let row: rows::ManifestResource = module.get(subject.id()?);
                if !row.implementation.is_null() {
                    return Refusal::operation(format!(
                        "The resource {} is linked, so its contents are in another file. Read that file.",
                        module.string(row.name)
                    ));
                }
                Value::Bytes(module.image.managed_resource(row.offset)?.to_vec())
            }
            _ => return Err(Refusal::protocol()),
        })
    }

    pub(crate) fn add_resource(&mut self, name: &str, contents: &[u8]) -> Reply {
        crate::renames::check_name(name)?;
        self.check_resource_is_new(name)?;
        let name = self.module.add_string(name);
        let row = rows::ManifestResource { name, flags: PUBLIC_RESOURCE, ..Default::default() };
        let id = self.module.add(row);
        self.set_contents(id, contents)?;
        Ok(Library::OWN.one(Some(id)))
    }

    pub(crate) fn check_resource_is_new(&self, name: &str) -> Reply<()> {
        let mut all = self.module.rows::<rows::ManifestResource>();
        if all.any(|(_, row)| self.module.string_is(row.name, name)) {
            return Refusal::argument(format!(
                "The assembly already has the resource {name}. Choose another name, or call SetContents on that one."
            ));
        }
        Ok(())
    }

    pub(crate) fn set_contents(&mut self, id: ManifestResourceId, contents: &[u8]) -> Reply<()> {
        let offset = self.module.image.add_managed_resource(contents)?;
        self.module.update(id, |row| (row.offset, row.implementation) = (offset, Token::NULL));
        Ok(())
    }

    pub(crate) fn add_reference(&mut self, name: &str) -> Reply {
        let library = self.references.assembly(&AssemblyName::simple(name));
        let Some(library) = library.filter(|_| !self.module.is_assembly(name)) else {
            return Refusal::argument(format!(
                "'{name}' is not among the project's references. Add it to the project, and give its name without a path or .dll."
            ));
        };
        Ok(Library::OWN.one(Some(self.module.refer_to_assembly(library))))
    }
}
