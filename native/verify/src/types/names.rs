//! Types in words, for messages.

use super::{Kind, List, Signature, Ty, World};

impl World<'_> {
    pub fn name(&self, ty: Ty) -> String {
        match self.kind(ty) {
            Kind::Unknown(_) => "?".to_owned(),
            Kind::Null => "null".to_owned(),
            Kind::Primitive(primitive) => primitive.keyword().to_owned(),
            Kind::Named(def, arguments) => {
                let name = self.def(def).module.type_name(self.def(def).id);
                if arguments.is_empty() {
                    name
                } else {
                    format!("{name}<{}>", self.names(arguments, ", "))
                }
            }
            Kind::TypeParam(number) => format!("!{number}"),
            Kind::MethodParam(number) => format!("!!{number}"),
            Kind::Vector(element) => format!("{}[]", self.name(element)),
            Kind::Array(element, 1) => format!("{}[*]", self.name(element)),
            Kind::Array(element, rank) => {
                format!("{}[{}]", self.name(element), ",".repeat(rank as usize - 1))
            }
            Kind::Pointer(target) => format!("{}*", self.name(target)),
            Kind::ByRef(target) => format!("{}&", self.name(target)),
            Kind::Function(signature) => format!("method {}", self.signature_text("*", signature)),
            Kind::Either(alternatives) => self.names(alternatives, " or "),
        }
    }

    fn names(&self, types: List, separator: &str) -> String {
        self.items(types).iter().map(|&ty| self.name(ty)).collect::<Vec<_>>().join(separator)
    }

    pub fn signature_text(&self, name: &str, signature: Signature) -> String {
        format!("{} {name}({})", self.name(signature.result), self.names(signature.params, ", "))
    }

    /// Two types' names, with their assemblies if they would read the same.
    pub fn distinct_names(&self, a: Ty, b: Ty) -> (String, String) {
        let names = (self.name(a), self.name(b));
        let assembly = |ty| Some(self.info(ty)?.module.assembly_name()?.name);
        match (assembly(a), assembly(b)) {
            (Some(of_a), Some(of_b)) if names.0 == names.1 => {
                (format!("[{of_a}]{}", names.0), format!("[{of_b}]{}", names.1))
            }
            _ => names,
        }
    }
}
