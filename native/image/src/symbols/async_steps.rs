//! Where an async method gives up its thread and where it goes on.

use crate::{Cursor, MethodId, Put, Result};

/// `P` is a position in the method: an IL offset in the file, a label in the model.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct AsyncSteps<P = u32> {
    /// The handler that the compiler added to an `async void` method.
    pub catch_handler: Option<P>,
    pub awaits: Vec<Await<P>>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Await<P = u32> {
    pub suspend: P,
    pub resume: P,
    pub resume_method: MethodId,
}

impl<P: Copy> AsyncSteps<P> {
    pub fn try_map<Q>(&self, mut position: impl FnMut(P) -> Result<Q>) -> Result<AsyncSteps<Q>> {
        let catch_handler = self.catch_handler.map(&mut position).transpose()?;
        let awaits = self.awaits.iter().map(|step| {
            let (suspend, resume) = (position(step.suspend)?, position(step.resume)?);
            Ok(Await { suspend, resume, resume_method: step.resume_method })
        });
        Ok(AsyncSteps { catch_handler, awaits: awaits.collect::<Result<_>>()? })
    }
}

impl AsyncSteps {
    pub fn decode(blob: &[u8]) -> Result<Self> {
        let mut cursor = Cursor::new(blob);
        let mut steps = Self { catch_handler: cursor.u32()?.checked_sub(1), awaits: Vec::new() };
        while !cursor.is_empty() {
            let (suspend, resume) = (cursor.u32()?, cursor.u32()?);
            steps.awaits.push(Await {
                suspend,
                resume,
                resume_method: MethodId::new(cursor.compressed()?),
            });
        }
        Ok(steps)
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut blob = Vec::new();
        blob.put_u32(self.catch_handler.map_or(0, |offset| offset + 1));
        for step in &self.awaits {
            blob.put_u32(step.suspend);
            blob.put_u32(step.resume);
            blob.put_compressed(step.resume_method.row());
        }
        blob
    }
}
