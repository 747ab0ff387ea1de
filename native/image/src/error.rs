/// Why an image, a PDB, a key or a resource file cannot be read or written.
///
/// A message is a clause without the file's name, which only the caller knows.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("{}", .0.message)]
pub struct Error(Box<Details>);

pub type Result<T, E = Error> = std::result::Result<T, E>;

// Boxed so that the `Result` of a hot read stays two words wide.
#[derive(Debug, Clone, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    message: String,
}

/// The kinds of failure that call for different cures.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum ErrorKind {
    /// Not a PE file, or one without a CLI header.
    NotManaged,
    /// The file ends before the data that its headers announce.
    Truncated,
    /// The bytes contradict the format.
    Malformed,
    /// Valid, but not something that can be rewritten, such as a mixed-mode image.
    Unsupported,
    /// Past one of the [`limits`](crate::limits), or too large for the format.
    Limit,
    /// The symbols are in the Windows PDB format.
    WindowsPdb,
    /// The symbols belong to another build of the assembly.
    PdbMismatch,
    /// An edit asked for something that no valid module can hold.
    InvalidEdit,
}

impl Error {
    #[cold]
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self(Box::new(Details { kind, message: message.into() }))
    }

    #[cold]
    pub fn malformed(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Malformed, message)
    }

    #[cold]
    pub fn unsupported(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Unsupported, message)
    }

    #[cold]
    pub fn limit(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Limit, message)
    }

    #[cold]
    pub fn invalid_edit(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidEdit, message)
    }

    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// Says where the failure happened: "`place`: `message`".
    #[cold]
    pub fn within(mut self, place: impl std::fmt::Display) -> Self {
        self.0.message = format!("{place}: {}", self.0.message);
        self
    }
}
